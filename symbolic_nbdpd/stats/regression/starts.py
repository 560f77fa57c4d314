"""Where a regression starts: least trimmed squares on the link's scale, among the rows of low leverage."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.stats.densities import Density, Point
from symbolic_nbdpd.stats.descent import FitError, descend
from symbolic_nbdpd.stats.programs import FAULTS, compiled
from symbolic_nbdpd.stats.quadrature import Array
from symbolic_nbdpd.stats.regression.losses import Rows, RowsLoss
from symbolic_nbdpd.stats.regression.row_losses import cross_entropy
from symbolic_nbdpd.stats.starts import guessed, start
from symbolic_nbdpd.theory.generators import named
from symbolic_nbdpd.theory.links import Link

_SAMPLE, _SCREEN = 1000, 200  # rows on which the start is found, and on which the subsets are first judged
_SUBSETS, _BEST, _STEPS = 300, 5, 3
_LEVERAGE = 3.0  # robust standard deviations in one covariate
_ROUNDING, _RIDGE = 1e-9, 1e-10
_PILOT_POWER = 0.5


def _median(values: Array) -> Array:
    """Along the last axis; of two, the lower, so that it is one of the values."""
    return np.partition(values, middle := (values.shape[-1] - 1) // 2, axis=-1)[..., middle]


def sampled(size: int, counts: Array | None, most: int = _SAMPLE) -> Array:
    """Rows drawn evenly, in proportion to their case weights."""
    draws = min(size, most) if counts is None else most
    levels = (np.arange(draws) + np.random.default_rng(0).random(draws)) / draws
    return (levels * size).astype(int) if counts is None else np.cumsum(counts).searchsorted(levels * counts.sum())


def core_rows(design: Array, counts: Array | None, names: Sequence[str]) -> tuple[Array, Array]:
    """A sample of the rows of low leverage that determines every coefficient; a basis in which it is orthonormal."""
    rows = sampled(design.shape[1], counts, max(_SAMPLE, 10 * len(design)))
    gaps = abs(design[:, rows] - _median(design[:, rows])[:, None])
    spreads = 1.4826 * _median(gaps)
    far = (gaps[spreads > 0] / spreads[spreads > 0, None]).max(axis=0, initial=0.0)
    least = min(max(rows.size // 2, 3 * len(design)), rows.size - 1)
    rows = rows[far <= max(_LEVERAGE, np.partition(far, least)[least])]
    while True:
        triangle = np.linalg.qr(design[:, rows].T, mode="r")
        units = np.where((norms := np.linalg.norm(triangle, axis=0)) > 0, norms, 1.0)
        _, sizes, axes = np.linalg.svd(triangle / units)
        if sizes.size == len(design) and sizes[-1] > _ROUNDING:
            return rows, np.linalg.inv(triangle) * np.sqrt(rows.size)
        null = np.where(abs(axes[-1]) > 1e-7, axes[-1], 0.0) / units
        others = abs(null @ design) > 1e-6 * (abs(null) @ abs(design))
        others = np.setdiff1d(np.flatnonzero(others if counts is None else others & (counts > 0)), rows)
        if not others.size:
            *rest, last = (name for name, share in zip(names, null, strict=True) if share)
            cause = f"is a linear combination of {', '.join(rest)}" if rest else "is 0 in every row"
            raise InputError(
                f"the terms are collinear: {last} {cause}; leave one out, or centre them if it is rounding"
            )
        rows = np.r_[rows, others[sampled(others.size, None, 10)]]


def _nudged(design: Array, residuals: Array, weights: Array | None = None) -> Array:
    """Least squares, for a stack of problems. What its rows leave open stays 0."""
    weighted = design if weights is None else design * weights[:, None]
    gram = weighted @ design.swapaxes(-1, -2) + _RIDGE * np.eye(design.shape[-2])
    return np.linalg.solve(gram, weighted @ residuals[..., None])[..., 0]


def _trimmed_squares(design: Array, z: Array) -> Array:
    """Fits through as many rows as there are coefficients, the best of them improved by concentration steps."""
    (count, size), random = design.shape, np.random.default_rng(0)
    centre = _nudged(design, z.clip(*np.sort(z)[[size // 4, -1 - size // 4]]))
    subsets = random.integers(size, size=(min(_SUBSETS, int(1e8 / count**3)), count))
    fits = centre + _nudged(design.T[subsets].swapaxes(1, 2), (z - centre @ design)[subsets])
    screen = sampled(size, None, _SCREEN)
    misfit = np.sort(abs(z[screen] - fits @ design[:, screen]))[:, min((screen.size + count) // 2, screen.size - 1)]
    fits, half = (
        np.r_[[centre, _nudged(design, z)], fits[np.argsort(misfit)[:_BEST]]],
        min((size + count) // 2, size - 1),
    )
    for step in range(_STEPS + 1):
        gaps = abs(residuals := z - fits @ design)
        kept = gaps <= np.partition(gaps, half)[:, half, None]
        if step < _STEPS:
            fits = fits + _nudged(design, residuals, kept)
    best = np.argmin(np.nan_to_num(np.square(np.where(kept, gaps, 0.0)).sum(axis=1), nan=np.inf))
    kept = gaps[best] <= 2.5 * 1.4826 * gaps[best, kept[best]].max()
    return fits[best] + _nudged(design, residuals[best], kept[None])[0]


def _on_line(rows: Rows) -> tuple[Array, Array, Array]:
    """The response on the whole line, and the ends from which that is reached. A count keeps half a unit from them."""
    density, margin = rows.space.density, 0.5 * rows.space.density.model.discrete
    lower, upper = density.lower - margin, (rows.columns[0] if rows.columns else density.upper) + margin
    gaps = [(sign, sign * (rows.x - end)) for sign, end in ((1, lower), (-1, upper)) if np.isfinite(end).all()]
    logs = [sign * np.log(np.maximum(gap, gap[gap > 0].min(initial=np.inf) / 2)) for sign, gap in gaps]
    return np.sum(logs, axis=0) if logs else rows.x, lower, density.upper + margin


def _from_line(z: Array, lower: float, upper: float, density: Density) -> Array:
    if np.isfinite(lower) and np.isfinite(upper):
        z = lower + (upper - lower) / (1 + np.exp(-z))
    elif np.isfinite(lower) or np.isfinite(upper):
        z = lower + np.exp(z) if np.isfinite(lower) else upper - np.exp(-z)
    return np.rint(z).clip(density.lower, density.upper) if density.model.discrete else z


def subset(rows: Rows, chosen: Array) -> Rows:
    """These rows, each counted once."""
    offset = None if rows.offset is None else rows.offset[chosen]
    columns = tuple(column[chosen] for column in rows.columns)
    return replace(rows, x=rows.x[chosen], design=rows.design[:, chosen], offset=offset, counts=None, columns=columns)


@np.errstate(all="ignore")
def regression_start(rows: Rows, link: Link, core: Array, cells: Sequence[Array], *, robust: bool) -> Point:
    """The rows are moved to one location by a fit on the whole line, and there they start as a plain sample does."""
    sample, density = subset(rows, core), rows.space.density
    z, *ends = _on_line(sample)
    offset = 0.0 if sample.offset is None else sample.offset
    slopes = _trimmed_squares(sample.design, z - offset) if robust else _nudged(sample.design, z - offset)
    for cell in cells if robust else ():  # a small level may have been trimmed whole, or fitted to its outlier
        some = np.argsort(cell, kind="stable")
        groups = [group[sampled(group.size, None, _SCREEN)] for group in np.split(some, np.cumsum(np.bincount(cell)))]
        gaps = (
            _on_line(subset(rows, own))[0]
            - slopes @ rows.design[:, own]
            - (0 if rows.offset is None else rows.offset[own])
            if own.size
            else np.zeros(1)
            for own in groups
        )
        slopes = slopes + _nudged(sample.design, np.array([*map(_median, gaps)])[cell[core]])
    fitted = slopes @ sample.design + offset
    centre = float(_median(fitted))
    residuals = np.where(abs(z - fitted) > 1e-14 * (abs(z) + abs(centre)), z - fitted, 0.0)
    if not (residuals.any() or density.model.discrete):
        raise FitError("the formula fits the response exactly, so the spread of the data cannot be estimated")
    level, *rest = _plain_start(_from_line(centre + residuals, *ends, density), link, density, robust)

    def misfit(theta: Point) -> float:
        with suppress(*FAULTS):
            log_p = np.fmax(sample.row_model.log_p(sample.x, sample.point(theta))[0], -1e100)
            return -np.sort(log_p)[log_p.size // 2 * robust :].sum()
        return np.inf

    targets = np.array([level + sign * (fitted - centre) - offset for sign in (1, -1)])  # a rate falls as z rises
    theta = min(((*own, *rest) for own in _nudged(sample.design, targets).tolist()), key=misfit)
    if density.model.discrete:  # counts on the line say little, so the rows of low leverage are fitted first
        with suppress(InputError):
            pilot = descend(RowsLoss(cross_entropy(named("ps"), _PILOT_POWER * robust, {}), sample), theta)
            theta = pilot if abs(sample.point(pilot)[0] - sample.point(theta)[0]).max() < 15 else theta
    return theta


def _plain_start(x: Array, link: Link, density: Density, robust: bool) -> Point:
    if density.typed:
        return start(density, x, robust=robust)
    known = guessed(density.model, x, robust=robust)
    for name, formula in link.forward:
        known[name] = compiled([formula], [*known])(*known.values())[0]
    return tuple(known[name] for name in density.names)
