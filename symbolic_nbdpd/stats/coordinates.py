"""Coordinates in which a model's parameters have no ends."""

from math import exp, log, ulp

import numpy as np

from symbolic_nbdpd.arrays import Array
from symbolic_nbdpd.stats.densities import Parameters, Point


class Coordinates:
    """Each parameter on the whole line: through a logarithm where its range has an end, a logit where it has two."""

    def __init__(self, space: Parameters) -> None:
        self.ends = [space.interval(name) for name in space.names]

    def free(self, theta: Point) -> Array:
        def one(value: float, lower: float, upper: float) -> float:
            ends = [(sign, end) for sign, end in ((1, lower), (-1, upper)) if np.isfinite(end)]
            gaps = [sign * log(sign * (value - end) or ulp(end or 1.0)) for sign, end in ends]  # it may lie on an end
            return sum(gaps) if gaps else value

        return np.array([one(value, *ends) for value, ends in zip(theta, self.ends, strict=True)])

    def bound(self, free: Array) -> tuple[Point, Array, Array]:
        """The parameters, and the first and second derivative of each in its own coordinate."""

        def one(u: float, lower: float, upper: float) -> tuple[float, float, float]:
            if lower > -np.inf and upper < np.inf:
                share = 1 / (1 + exp(-u))
                slope = (upper - lower) * share * (1 - share)
                return lower + (upper - lower) * share, slope, slope * (1 - 2 * share)
            if lower > -np.inf:
                return lower + exp(u), exp(u), exp(u)
            return (upper - exp(-u), exp(-u), -exp(-u)) if upper < np.inf else (u, 1.0, 0.0)

        theta, first, second = zip(*(one(u, *e) for u, e in zip(free.tolist(), self.ends, strict=True)), strict=True)
        return theta, np.array(first), np.array(second)
