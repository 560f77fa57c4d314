"""One column of observations and its model: what a fit at any gamma needs of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from symbolic_nbdpd.stats import starts
from symbolic_nbdpd.stats.densities import Density, Point
from symbolic_nbdpd.stats.divergences import DivergenceLoss, with_numbers
from symbolic_nbdpd.stats.estimates import estimate
from symbolic_nbdpd.stats.influence import MEstimator
from symbolic_nbdpd.stats.losses import GeneratorLoss
from symbolic_nbdpd.stats.objective import objective
from symbolic_nbdpd.stats.quadrature import Array
from symbolic_nbdpd.stats.results import Fit
from symbolic_nbdpd.theory.divergences import Divergence
from symbolic_nbdpd.theory.generators import Generator

Phi = Generator | Divergence


@dataclass(frozen=True, eq=False)
class Sample:
    density: Density
    x: Array

    def start(self, given: Any, *, robust: bool) -> Point:
        return starts.start(self.density, self.x, robust=robust) if given is None else self.density.point(given)

    def estimate(self, phi: Phi, gamma: float | None, values: Mapping[str, float], start: Point) -> Fit:
        if isinstance(phi, Divergence):
            return estimate(DivergenceLoss(with_numbers(phi, gamma, values), self.density, self.x), start)
        return estimate(GeneratorLoss(objective(phi, self.density.model), self.x, gamma, values), start)

    def central(self, theta: Point) -> Point:
        """The parameters of the density at a typical observation."""
        return theta

    def covariance_at_model(self, found: Fit, estimator: MEstimator) -> Array:
        """For one observation, given the estimator at the central point."""
        return estimator.covariance

    def of(self, density: Density, x: Array) -> "Sample":
        """The same sample on another scale."""
        return Sample(density, x)

    def reported(self, found: Fit) -> Fit:
        return found
