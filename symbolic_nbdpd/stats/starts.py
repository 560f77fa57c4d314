"""Where a fit starts: a first guess that a minority of wild observations cannot move far."""

from collections.abc import Callable
from itertools import islice, product
from math import exp, log, pi, sqrt

import numpy as np
from scipy.special import gammaincinv

from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.stats.coordinates import Coordinates
from symbolic_nbdpd.stats.densities import Density, OutOfRange, Point
from symbolic_nbdpd.stats.quadrature import Array

_Summary = Callable[[Array], tuple[float, float]]
_SAMPLE, _MAX_GUESSES = 400, 3000


def _median_and_spread(x: Array) -> tuple[float, float]:
    """The spread is the median absolute deviation, scaled to a normal sigma; if most values tie, that of the rest."""
    centre = float(np.median(x))
    deviations = abs(x - centre)
    spread = np.median(deviations) or (np.median(deviations[deviations > 0]) if deviations.any() else 0.0)
    return centre, 1.4826 * float(spread)


def _mean_and_spread(x: Array) -> tuple[float, float]:
    return float(x.mean()), float(x.std())


def _gamma(x: Array, summary: _Summary) -> Point:
    centre, spread = summary(np.log(x))
    shape = (1 + sqrt(1 + 3 * spread**2)) / (2 * spread**2)  # log x has a variance near 1/shape + 3/(4 shape^2)
    return shape, exp(centre) / float(gammaincinv(shape, 0.5))


def _weibull(x: Array, summary: _Summary) -> Point:
    centre, spread = summary(np.log(x))
    shape = pi / sqrt(6) / spread
    return shape, exp(centre - log(log(2)) / shape)


def _exponential(x: Array, summary: _Summary) -> Point:
    return (log(2) / (summary(x)[0] or summary(x[x > 0])[0]),)


_RULES: dict[str, Callable[[Array, _Summary], Point]] = {
    "normal": lambda x, summary: summary(x),
    "lognormal": lambda x, summary: summary(np.log(x)),
    "exponential": _exponential,
    "gamma": _gamma,
    "weibull": _weibull,
    "rayleigh": lambda x, summary: (summary(x)[0] / sqrt(2 * log(2)),),
    "poisson": lambda x, summary: (summary(x)[0] or -log(float(np.mean(x == 0))),),
}


def start(density: Density, x: Array, *, robust: bool) -> Point:
    """Parameters that match the median and the spread, or the mean and standard deviation if not `robust`."""
    summary = _median_and_spread if robust else _mean_and_spread
    if density.typed:
        return _searched(density, x, robust)
    try:
        with np.errstate(all="ignore"):
            return density.point(_RULES[density.model.name](x, summary))
    except (ArithmeticError, ValueError):
        raise InputError(
            "the data are too large or too close together for floating point; change their units"
        ) from None


def _searched(density: Density, x: Array, robust: bool) -> Point:
    """For a typed density: the best trimmed likelihood, from guesses made of the data's own magnitudes."""
    sample = np.quantile(x, np.linspace(0, 1, min(x.size, _SAMPLE)), method="nearest")
    kept = max(int(0.75 * sample.size) if robust else sample.size, 1)
    coordinates = Coordinates(density)

    def misfit(theta: Point) -> float:
        try:
            log_p = np.sort(np.nan_to_num(density.log_p(sample, density.point(theta)), nan=-np.inf, neginf=-1e200))
        except OutOfRange:
            return np.inf
        return -float(log_p[-kept:].mean())

    def is_density(theta: Point) -> bool:
        try:
            density.moments(density.point(theta), 0.0)
        except OutOfRange:
            return False
        return True

    centre, spread = _median_and_spread(x)
    sizes = [size for size in (spread, abs(centre), spread**2) if size]
    guesses = [1.0, centre, *sizes, 0.5, 3.0, *(1 / size for size in sizes), *np.quantile(x, [0.25, 0.75]).tolist()]
    guesses += [log(centre)] if centre > 0 else []
    ranges = [
        [g for g in dict.fromkeys(guesses) if low < g < high] or [_inside(low, high)] for low, high in coordinates.ends
    ]
    width = int(_MAX_GUESSES ** (1 / density.size))
    ranked = sorted(product(*(values[:width] for values in ranges)), key=misfit)
    return next(filter(is_density, islice(ranked, 20)), ranked[0])


def _inside(lower: float, upper: float) -> float:
    return lower + 1 if upper == np.inf else upper - 1 if lower == -np.inf else (lower + upper) / 2
