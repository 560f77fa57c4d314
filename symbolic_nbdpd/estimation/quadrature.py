"""Nodes for integrals and sums that have no closed form, wherever on the line a density has its mass."""

from collections.abc import Callable, Iterable
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from symbolic_nbdpd.errors import Undecided

Array = NDArray[np.float64]

MAX_PANELS = 20_000
MAX_TERMS = 1_000_000
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_OFFSETS = 4.0 ** np.arange(-250, 251)
_NEGLIGIBLE = 60.0  # in log units below the largest panel or term
_TOLERANCE, _LEAST_ACCURACY = 1e-13, 1e-7


class Divergent(Undecided):
    """The integrand is still not negligible where the floats end."""


def ladder(anchors: Iterable[float], lower: float, upper: float) -> Array:
    """Points within an interval, at distances from each anchor that grow fourfold, over the range of the floats."""
    points = np.unique([anchor + side * _OFFSETS for anchor in anchors for side in (-1, 0, 1)])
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
    """Gauss-Legendre nodes and weights for exp(f)*g over an interval, where `terms(x)` is f and g, and g > 0.

    Panels spread geometrically from the anchors, the ends and the peak, and are halved until their halves agree.

    >>> x, weights = integration_nodes(lambda x: (-(x - 1e4) ** 2, 1 + 0 * x), -np.inf, np.inf, [0])
    >>> round(float(weights @ np.exp(-(x - 1e4) ** 2)) ** 2, 9)
    3.141592654
    """
    anchors = [a for a in (*anchors, lower, upper) if np.isfinite(a) and lower <= a <= upper]
    edges = ladder([*anchors, _peak(lambda x: terms(x)[0], ladder(anchors, lower, upper))], lower, upper)
    logs, sizes = terms(edges)
    heights = np.nan_to_num(logs + np.nan_to_num(np.log(sizes), posinf=0), nan=-np.inf, neginf=-np.inf)
    masses = np.maximum(heights[:-1], heights[1:]) + np.log(np.diff(edges))
    kept = masses > masses.max() - _NEGLIGIBLE
    if not kept.any() or max(masses[0], masses[-1]) > masses.max() + np.log(_LEAST_ACCURACY):
        raise Divergent("an integral is not finite, or converges too slowly at an end of the support")
    left, right, scale = edges[:-1][kept], edges[1:][kept], float(masses.max())

    def areas(left: Array, right: Array) -> Array:
        x, weights = _panels(left, right)
        logs, sizes = terms(x)
        return np.nan_to_num(np.exp(logs - scale + np.log(weights)) * sizes).sum(axis=1)

    done: list[tuple[Array, Array]] = []
    whole = areas(left, right)
    total = whole.sum()
    while True:
        middle = left + (right - left) / 2
        first, second = areas(left, middle), areas(middle, right)
        errors = abs(first + second - whole)
        total += (first + second - whole).sum()
        noise = np.spacing(abs(middle)) / (right - left) * whole  # what rounding the nodes does to a panel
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
        whole = np.r_[first[rough], second[rough]]


def summation_nodes(log_term: Callable[[Array], Array], lower: float, centre: float) -> Array:
    """The whole numbers from `lower` up that carry a log-concave series, but for a fraction under 1e-26.

    Beyond the last term t the terms fall at least by its ratio r to the one before, so they sum to under t r/(1 - r).
    """
    reach = 12 * sqrt(abs(centre)) + 30
    while 2 * reach <= MAX_TERMS:
        x = np.arange(max(lower, np.floor(centre - reach)), centre + reach)
        logs = log_term(x)
        ends = [(logs[-1], logs[-2]), *([(logs[0], logs[1])] if x[0] > lower else [])]
        if all(
            last < before and last - np.log(np.expm1(before - last)) < logs.max() - _NEGLIGIBLE for last, before in ends
        ):
            return x
        reach *= 2
    raise Undecided(f"a bracket needs a sum of more than {MAX_TERMS} terms")
