"""The picture of a fit. What lies far out is drawn as a triangle on the edge of its panel, which keeps its scale."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import ndtri

from symbolic_nbdpd.arrays import Array
from symbolic_nbdpd.defaults import GAMMA, X
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.stats.distributions import frozen
from symbolic_nbdpd.stats.losses import LOW_WEIGHT
from symbolic_nbdpd.stats.plots import legend_above, write_panels
from symbolic_nbdpd.stats.quadrature import Index
from symbolic_nbdpd.stats.regression.results import Regression
from symbolic_nbdpd.stats.regression.starts import sampled
from symbolic_nbdpd.stats.results import Fit
from symbolic_nbdpd.tables.frames import Factor

_POWERS = (0.0, 0.05, 0.1, 0.175, 0.25, 0.35, 0.5, 0.625, 0.75, 1.0)
_MOST_POINTS, _MOST_TYPED, _MOST_PATHS = 3000, 500, 9
_FAR, _FAR_RESIDUAL, _FAR_ESTIMATE = 3.0, 6.0, 10.0  # ranges of the kept values; standard deviations; standard errors


def fit_plot(found: Fit, path: str | Path, label: str = X.value) -> None:
    """The data with the fit, a Q-Q plot, residuals against weights, and then each estimate along gamma."""
    fits = {found.gamma: found}
    for gamma in _POWERS if found.at_gamma else ():
        with suppress(InputError):
            fits[gamma] = fits.get(gamma) or found.at_gamma(gamma)  # type: ignore[misc]
    curves = {found.loss.setting.replace(GAMMA.value, "γ") or "the fit": found}
    curves |= {"maximum likelihood": fits[0.0]} if found.gamma and 0.0 in fits else {}
    names = [*found.params][-_MOST_PATHS:] if len(fits) > 1 else []
    shown = sampled(np.ones(found.n), _MOST_TYPED if found.density.typed else _MOST_POINTS)
    weights, residuals = np.asarray(found.weights)[shown], _residuals(found, shown)
    low = (weights < LOW_WEIGHT) & (abs(residuals) > 2)

    def draw(axes: Any) -> None:
        data, quantiles, weighted, *paths = axes.flat
        if isinstance(found, Regression):
            _scatter(data, found, curves, shown, low)
        else:
            _histogram(data, found, curves, found.data[shown][~low], label)
        legend_above(data)
        _quantiles(quantiles, residuals, low)
        _points(weighted, residuals, weights, low, _residual_range(residuals), (-0.04, 1.04))
        weighted.set(xlabel="quantile residual", ylabel="weight")
        for axis, name in zip(paths, names, strict=False):
            _path(axis, name, found, fits)
        for axis in paths[len(names) :]:
            axis.remove()

    write_panels(path, 1 + -(-len(names) // 3), 3, str(found).partition("\nparameter")[0].replace("\n", ": "), draw)


def _law(found: Fit, shown: Index) -> Any:
    return frozen(found.density, {k: v[shown] if np.ndim(v) else v for k, v in found.of_rows().items()})


def _residuals(found: Fit, shown: Index) -> Array:
    """Each observation's level under its model, as a normal quantile. That of a count is drawn within its step."""
    law, x, share = _law(found, shown), found.data[shown], np.random.default_rng(0).random(shown.size)
    with np.errstate(all="ignore"):
        step = law.pmf(x) if found.density.model.discrete else 0.0
        below, above = law.cdf(x) - share * step, law.sf(x) + share * step
    return np.where(below < 0.5, ndtri(below.clip(0, 1)), -ndtri(above.clip(0, 1)))


def _residual_range(residuals: Array) -> tuple[float, float]:
    near = residuals.clip(-_FAR_RESIDUAL, _FAR_RESIDUAL)
    return min(near.min(), -2) - 0.3, max(near.max(), 2) + 0.3


def _is_skewed(values: Array) -> bool:
    low, middle, high = np.quantile(values, [0.05, 0.5, 0.95])
    return bool(
        values.min() >= 0 and high - middle > 3 * (middle - low) and values.max() > 10 * values[values > 0].min()
    )


def _range(own: Any, values: Array, kept: Array, is_log: bool | None = None) -> tuple[float, float]:
    """Sets one scale, logarithmic if the values that count are skewed, and gives ends that hold all but the far."""
    own.get_major_locator().set_params(nbins=5)
    if _is_skewed(kept) if is_log is None else is_log:
        scale = {"value": "log"} if kept.min() > 0 else {"value": "symlog", "linthresh": kept[kept > 0].min()}
        getattr(own.axes, f"set_{own.axis_name}scale")(**scale)
        own.set_major_formatter("{x:g}")
        own.set_minor_formatter("")
        own.get_major_locator().set_params(subs=(1, 2, 5) if kept.max() < 200 * kept.min() else (1,))
    transform = own.get_transform()
    places, (low, high) = transform.transform(values), np.quantile(transform.transform(kept), [0.05, 0.95])
    width = high - low or np.ptp(transform.transform(kept)) or 1.0
    near = places[(places >= low - _FAR * width) & (places <= high + _FAR * width)]
    margin = 0.05 * (np.ptp(near) or 1.0)
    return tuple(transform.inverted().transform([near.min() - margin, near.max() + margin]))


def _points(axis: Any, across: Array, up: Array, low: Index, *ranges: tuple[float, float]) -> None:
    (left, right), (bottom, top) = ranges
    marks = np.select([up > top, up < bottom, across > right, across < left], [*"^v><"], ".")
    for mark, is_low in sorted({*zip(marks.tolist(), low.tolist(), strict=True)}):
        own = (marks == mark) & (low == is_low)
        look = {"color": "C3" if is_low else "0.35", "markersize": 5 if across.size < 500 else 3, "clip_on": False}
        axis.plot(across[own].clip(left, right), up[own].clip(bottom, top), mark, **look)
        if mark != "." and own.sum() > 1:  # they may lie on one another
            place = np.median(across[own].clip(left, right)), np.median(up[own].clip(bottom, top))
            shift = (8 if mark == "<" else -8, 8 if mark == "v" else -8 if mark == "^" else 6)
            words = {"ha": "left" if mark == "<" else "right", "va": "center", "color": look["color"], "fontsize": 8}
            axis.annotate(f"{own.sum()} beyond", place, shift, textcoords="offset points", **words)
    axis.set(xlim=ranges[0], ylim=ranges[1])


def _quantiles(axis: Any, residuals: Array, low: Index) -> None:
    """The rows of low weight take no rank from the others, and stand beyond them."""
    expected, count = np.empty(residuals.size), np.count_nonzero(~low)
    expected[~low] = ndtri((residuals[~low].argsort().argsort() + 0.5) / count)
    reach = expected[~low].max() + 0.3
    expected[low] = np.sign(residuals[low]) * reach
    axis.axline((0, 0), slope=1, color="C0", linewidth=1)
    _points(axis, expected, residuals, low, (-reach - 0.3, reach + 0.3), _residual_range(residuals))
    axis.set(xlabel="normal quantile", ylabel="quantile residual")
    axis.set_title(f"Q–Q plot; in red, weight under {LOW_WEIGHT}" if low.any() else "Q–Q plot", fontsize=8)


def _histogram(axis: Any, found: Fit, curves: dict[str, Fit], kept: Array, label: str) -> None:
    density, bins = found.density, int(np.clip(2 * np.sqrt(found.n), 12, 60))
    if density.model.discrete:
        low, high = max(kept.min() - 1, density.lower), min(np.quantile(kept, 0.995) + 2, density.upper)
        edges = np.arange(low - 0.5, high + 1, max(1, (high - low) // bins))
        x = np.unique(np.rint(np.linspace(low, high, 200)))
        widths, factor = np.diff(edges), np.ones(x.size)
    else:
        ends: Any = np.clip(_range(axis.xaxis, kept, kept[kept != 0]), density.lower, density.upper)
        ends = (transform := axis.xaxis.get_transform()).transform(ends)
        edges, x = (transform.inverted().transform(np.linspace(ends[0], ends[1], size)) for size in (bins + 1, 402))
        widths, factor = np.diff(transform.transform(edges)), np.gradient(x, transform.transform(x))[1:-1]
        x = x[1:-1]
    heights = np.histogram(found.data, edges, weights=found.counts)[0] / (found.loss.total * widths)
    off = np.count_nonzero((found.data < edges[0]) | (found.data > edges[-1]))
    axis.stairs(heights, edges, fill=True, color="0.85")
    for (name, one), line in zip(curves.items(), ("-", "--"), strict=False):
        marker = "." if density.model.discrete and x.size < 60 else ""
        axis.plot(x, np.exp(density.log_p(x, one.theta)) * factor, line, marker=marker, label=name)
    top = 1.1 * max(heights.max(), np.percentile(axis.lines[0].get_ydata(), 99))
    axis.set(xlabel=f"{label} ({off} off the plot)" if off else label, ylim=(0, top), xlim=(edges[0], edges[-1]))
    axis.set_ylabel("density" if axis.get_xscale() == "linear" else "density of the logarithm")


def _scatter(axis: Any, found: Regression, curves: dict[str, Fit], shown: Index, low: Index) -> None:
    """The response against the formula's only column, with the fitted curves; or else against its fitted centre."""
    formula, x = found.design.formula, found.data[shown]
    names = {name for one in formula.covariates for name in one.columns}
    values = found.frame.columns[name := min(names)] if found.frame and len(names) == 1 else Factor((), [])

    def centre(one: Fit) -> Array:
        law = _law(one, shown)
        return law.mean() if found.density.model.discrete else law.median()

    kind = "mean" if found.density.model.discrete else "median"
    if isinstance(values, Factor) or found.design.levels or found.rows.columns:
        across, name = centre(found), f"fitted {kind}"
        axis.plot(np.sort(across), np.sort(across), label=next(iter(curves)))
        ends = _range(axis.xaxis, across, across[~low], _is_skewed(x[~low]))
    else:
        ends = _range(axis.xaxis, across := values[shown], values[shown][~low])
        order = np.argsort(across)
        for (title, one), line in zip(curves.items(), ("-", "--"), strict=False):
            axis.plot(across[order], centre(one)[order], line, label=title)
    _points(axis, across, x, low, ends, _range(axis.yaxis, x, x[~low]))
    axis.set(xlabel=name, ylabel=formula.response.text)


def _path(axis: Any, name: str, found: Fit, fits: dict[Any, Fit]) -> None:
    powers = np.array(sorted(fits))
    values, (lower, upper) = (
        np.array([fits[g].params[name] for g in powers]),
        np.transpose([fits[g].conf_int()[name] for g in powers]),
    )
    centre, error = found.params[name], min(found.stderr[name], np.median([one.stderr[name] for one in fits.values()]))
    error = error if error < np.inf else abs(centre) / _FAR_ESTIMATE
    near = np.r_[values[abs(values - centre) < _FAR_ESTIMATE * error], centre - 2.5 * error, centre + 2.5 * error]
    ends = near.min() - 0.5 * error, near.max() + 0.5 * error
    axis.fill_between(powers, lower.clip(*ends), upper.clip(*ends), color="C0", alpha=0.15, linewidth=0)
    axis.plot(powers, values, color="C0")
    axis.axvline(found.gamma, color="0.6", linewidth=0.8, linestyle=":")
    _points(axis, powers, values, np.full(powers.size, False), (-0.03, max(1, powers[-1]) + 0.03), ends)
    axis.set(xlabel="γ", ylabel=f"{name[:30]}, with 95% interval")
