"""Nodes for integrals and sums that have no closed form, wherever on the line a density has its mass."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symbolic_nbdpd.arrays import Array
from symbolic_nbdpd.errors import Undecided

Index = NDArray[Any]  # places, or a mask

MAX_PANELS = 20_000
MAX_TERMS, _SHORT_SUM, _LARGEST_PEAK = 1_000_000, 2000, 1e10
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_OFFSETS = 4.0 ** np.arange(-250, 251)
_NEGLIGIBLE_PANEL, _NEGLIGIBLE_TAIL = 40.0, 60.0  # in log units below the largest
_TOLERANCE, _LEAST_ACCURACY = 1e-13, 1e-6


class Divergent(Undecided):
    """The integral is still growing where the floats end."""


def ladder(anchors: Iterable[float], lower: float, upper: float) -> Array:
    """Points within an interval, at distances from the nearest anchor that grow fourfold up to 1e150."""
    centres = np.unique(list(anchors))
    gaps = np.diff(np.r_[-np.inf, centres, np.inf]) / 2
    rungs = (
        np.r_[centre - _OFFSETS[below > _OFFSETS], centre, centre + _OFFSETS[above > _OFFSETS]]
        for centre, below, above in zip(centres, gaps[:-1], gaps[1:], strict=True)
    )
    points = np.unique(np.concatenate([*rungs, centres[:-1] + gaps[1:-1]]))
    return points[(points > lower) & (points < upper)]


def _peak(log_density: Callable[[Array], Array], points: Array) -> float:
    """Where the density is highest, by zooming in on the best of the points."""
    for _ in range(8):
        best = int(np.argmax(np.nan_to_num(log_density(points), nan=-np.inf)))
        peak = float(points[best])
        points = np.linspace(points[max(best - 1, 0)], points[min(best + 1, points.size - 1)], 257)
    return peak


def _panels(left: Array, right: Array) -> tuple[Array, Array]:
    half = (right - left)[:, None] / 2
    return left[:, None] + half * (1 + _NODES), half * _WEIGHTS


@np.errstate(all="ignore")
def integration_nodes(
    terms: Callable[[Array], tuple[Array, Array]], lower: float, upper: float, anchors: Iterable[float]
) -> tuple[Array, Array]:
    """Gauss-Legendre nodes and weights for exp(f) and exp(f) s^2 over an interval; `terms(x)` is f and the rows of s.

    Panels spread geometrically from the anchors, the ends and the peak, and are halved until their halves agree.

    >>> x, weights = integration_nodes(lambda x: (-(x - 1e4) ** 2, x[None]), -np.inf, np.inf, [0])
    >>> round(float(weights @ np.exp(-(x - 1e4) ** 2)) ** 2, 9)
    3.141592654
    """
    anchors = [a for a in (*anchors, lower, upper) if np.isfinite(a) and lower <= a <= upper]
    edges = ladder([*anchors, _peak(lambda x: terms(x)[0], ladder(anchors, lower, upper))], lower, upper)
    logs, rows = terms(edges)
    logs, rows = np.where(np.isnan(logs), -np.inf, logs), np.nan_to_num(abs(rows), posinf=0)
    shares = logs + np.log(np.gradient(edges))
    shares = np.nan_to_num(np.exp(shares - shares.max()))
    typical = rows @ shares / shares.sum() + 1e-300

    def size(rows: Array) -> Array:
        return 1 + np.square(rows.T / typical).sum(axis=-1).T

    heights = logs + np.log(np.minimum(size(rows), 1e300))
    masses = np.maximum(heights[:-1], heights[1:]) + np.log(np.diff(edges))
    scale = float(masses.max())
    for last, earlier in ((masses[0], masses[1:9].max()), (masses[-1], masses[-9:-1].max())):
        if not last < scale + np.log(_LEAST_ACCURACY):
            slow = Undecided("an integral converges too slowly at an end of the support for floating point")
            raise slow if last < earlier - 1 else Divergent("an integral is not finite")
    kept = masses > scale - _NEGLIGIBLE_PANEL
    left, right = edges[:-1][kept], edges[1:][kept]

    def areas(left: Array, right: Array) -> Array:
        x, weights = _panels(left, right)
        logs, rows = terms(x)
        return np.nan_to_num(np.exp(logs - scale) * weights * size(rows)).sum(axis=1)

    done: list[tuple[Array, Array]] = []
    coarse = areas(left, right)
    total = coarse.sum()
    while True:
        middle = left + (right - left) / 2
        first, second = areas(left, middle), areas(middle, right)
        errors = abs(first + second - coarse)
        total += (first + second - coarse).sum()
        noise = np.spacing(abs(middle)) / (right - left) * coarse  # what rounding the nodes does to a panel
        rough = errors > np.maximum(_TOLERANCE * total, noise)
        if rough.sum() > MAX_PANELS or len(done) > 100:
            if errors.sum() > _LEAST_ACCURACY * total:
                raise Undecided("quadrature does not settle: the density is too rough")
            rough[:] = False
        done.append(_panels(left[~rough], right[~rough]))
        if not rough.any():
            nodes, weights = (np.concatenate(part).ravel() for part in zip(*done, strict=True))
            return nodes, weights
        left, right = np.r_[left[rough], middle[rough]], np.r_[middle[rough], right[rough]]
        coarse = np.r_[first[rough], second[rough]]


def cumulative(function: Callable[[Array], Array], nodes: Array, weights: Array, x: Array) -> Array:
    """The integral of a function up to each x, given its `integration_nodes`."""
    nodes, weights = (part.reshape(-1, _NODES.size)[np.argsort(nodes[:: _NODES.size])] for part in (nodes, weights))
    widths, areas = weights.sum(axis=1), (function(nodes) * weights).sum(axis=1)
    left = nodes.mean(axis=1) - widths / 2
    panel = (left.searchsorted(x) - 1).clip(0)
    points, shares = _panels(left[panel], x.clip(left[panel], (left + widths)[panel]))
    return (np.cumsum(areas) - areas)[panel] + (function(points) * shares).sum(axis=1)


@cache
def _probes(origin: float, lower: float, upper: float) -> Array:
    """Whole numbers in steps of a fifth, out to 5e12."""
    return np.unique((origin + np.rint(np.sinh(np.arange(-30, 30.1, 0.2)))).clip(lower, upper))


@np.errstate(all="ignore")
def summation_nodes(log_term: Callable[[Array], Array], lower: float, upper: float) -> tuple[Array, Array]:
    """Nodes and weights for a sum over the whole numbers of an interval, but for a fraction of about 1e-26.

    A short sum is taken term by term. A long one is smooth past its first terms, so there the steps may widen: the
    trapezium rule on x = t + exp(t/pace) keeps all the digits, once a slower pace changes nothing.

    >>> x, weights = summation_nodes(lambda x: -3 * np.log(x), 1, np.inf)
    >>> round(float(weights @ x**-3.0), 12)
    1.20205690316
    """
    origin = min(max(lower, 0.0), upper)
    x, width = _probes(origin, lower, upper), np.inf
    while True:
        sizes = np.fmax(log_term(x), -np.inf) + np.log1p(abs(x - origin))
        kept = (sizes >= sizes[peak := sizes.argmax()] - _NEGLIGIBLE_TAIL).nonzero()[0]
        if not abs(x[peak] - origin) < _LARGEST_PEAK:
            raise Undecided(f"a sum is not finite, or has its largest terms beyond {_LARGEST_PEAK:g}")
        low, high = x[max(kept[0] - 1, 0)], x[min(kept[-1] + 1, x.size - 1)]
        if high - low < _SHORT_SUM or high - low > width / 2:
            break
        x, width = np.rint(np.linspace(low, high, 257)), high - low
    last, pace = np.nan, 8
    while _SHORT_SUM <= high - low > 100 * pace < MAX_TERMS:
        t = np.arange(pace * (_NEGLIGIBLE_PANEL + np.log(high - low)))
        growth = np.exp(t / pace - _NEGLIGIBLE_PANEL)
        inside = t + growth <= high - low
        x, weights = (low + t + growth)[inside], (1 + growth / pace)[inside]
        if abs((total := np.logaddexp.reduce(log_term(x) + np.log(weights))) - last) < 10 * _LEAST_ACCURACY:
            return x, weights
        last, pace = total, 2 * pace
    if high - low > MAX_TERMS:
        raise Undecided(f"a bracket needs a sum of more than {MAX_TERMS} terms")
    return np.arange(low, high + 1), np.ones(int(high - low) + 1)
