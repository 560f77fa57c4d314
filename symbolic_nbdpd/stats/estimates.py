"""The M-estimate at one gamma: its sandwich covariance, and what a user must be told about it."""

from collections.abc import Iterator
from math import log

import numpy as np

from symbolic_nbdpd.stats.densities import Density, NotFinite, OutOfRange, Point, blocks
from symbolic_nbdpd.stats.descent import FitError, descend, hessian_at
from symbolic_nbdpd.stats.influence import expected_hessian, inverse
from symbolic_nbdpd.stats.objective import Objective, psi_rows
from symbolic_nbdpd.stats.quadrature import Array
from symbolic_nbdpd.stats.results import LOW_WEIGHT, Fit
from symbolic_nbdpd.stats.slopes import Slopes

_LARGE_SHARE = 0.2
_COLLAPSED = 0.4  # of the observations that had weight at the start, the share that a fit must keep
_COLLAPSED_ON_A_POLE = 0.75  # the same where the variance is infinite: the few values nearest the pole then rule
_ON_BOUNDARY = 0.02  # standard errors


def estimate(loss: Objective, x: Array, phi: Slopes, start: Point) -> Fit:
    """The local minimum that is reached from `start`. One that is no fit to the data is a FitError."""
    density, gamma = loss.density, phi.gamma
    try:
        theta = descend(loss, x, phi, start)
    except OutOfRange as error:
        advice = "; try a smaller gamma" if isinstance(error, NotFinite) and gamma else ""
        raise FitError(f"the fit cannot start: {error}{advice}") from None
    has_variance, weighted = density.is_finite(theta, 2 * gamma), kept(density, x, theta, gamma)
    least = _COLLAPSED if has_variance else _COLLAPSED_ON_A_POLE
    if weighted < least * x.size and weighted < least * kept(density, x, start, gamma):
        raise FitError(
            f"the scale collapses at gamma = {gamma:g}: the density narrows to {density.at(theta)}, where only "
            f"{weighted} of the {x.size} observations have any weight; try a smaller gamma"
        )
    at_model = inverse(density.moments(theta, gamma).covariance)
    if at_model is None:
        raise FitError(f"at {density.at(theta)} the parameters are too nearly redundant for floating point")
    variances = np.diag(at_model) / x.size
    notes = [*_boundaries(density, theta, np.sqrt(variances))]
    if has_variance:
        covariance = _sandwich(loss, x, phi, theta, on_boundary=bool(notes))
    else:
        covariance = np.full(at_model.shape, np.inf)
        notes.append("this estimator has no finite variance at the fitted model; one with a smaller gamma may have")
    if (np.diag(covariance) < 1e-10 * variances).any():
        raise FitError(f"at {density.at(theta)} too few distinct values have any weight to give standard errors")
    if (rejected := x.size - weighted) >= _LARGE_SHARE * x.size:
        notes.append(f"the fit rejects {rejected} of the {x.size} observations ({rejected / x.size:.0%})")
    if not (density.model.discrete or phi.is_power):
        notes.append("the generator is not a power of z, so the fit depends on the units of the data")
    return Fit(dict(zip(density.names, theta, strict=True)), covariance, gamma, x, density, rejected, tuple(notes))


def kept(density: Density, x: Array, theta: Point, gamma: float) -> int:
    """How many observations have some weight p^gamma, against its geometric mean under the model.

    The largest weight is no yardstick: where the density has a pole, one observation can dwarf all the others.
    """
    if not gamma:
        return x.size
    step = min(gamma, 1e-4)
    mean_log_p = (density.derivatives(theta, step)[0] - density.derivatives(theta, 0.0)[0]) / step
    least = mean_log_p + log(LOW_WEIGHT) / gamma
    return sum(int(np.count_nonzero(density.log_p(block, theta) > least)) for block in blocks(x))


def _boundaries(density: Density, theta: Point, errors: Array) -> Iterator[str]:
    for name, move in zip(density.names, np.diag(_ON_BOUNDARY * errors), strict=True):
        if not all(density.allows(tuple((theta + side * move).tolist())) for side in (-1, 1)):
            yield f"{name} lies on the boundary of its range, where standard errors do not hold"


def _sandwich(loss: Objective, x: Array, phi: Slopes, theta: Point, *, on_boundary: bool) -> Array:
    """J^-1 K J^-1/n, with J the Hessian of the loss and K the mean of psi psi', both over the data.

    On a boundary the loss need not be convex, so J is taken at the model.
    """
    density, gamma = loss.density, phi.gamma
    log_mass, *mean = density.derivatives(theta, gamma)[: 1 + density.size]
    rho = phi.curvature(log_mass / (1 + gamma))
    if on_boundary:
        bread = inverse(expected_hessian(density.moments(theta, gamma), gamma, rho))
    else:
        bread = inverse(hessian_at(loss, x, phi, theta))
    if bread is None:
        raise FitError(f"the data do not determine the parameters: the loss is flat at {density.at(theta)}")
    pulls = (bread @ psi_rows(*density.pointwise(b, theta), gamma, log_mass, np.array(mean), rho) for b in blocks(x))
    covariance = np.sum([[rows @ row for row in rows] for rows in pulls], axis=0) / x.size**2
    if not np.isfinite(covariance).all():
        raise density.beyond(theta)
    return covariance
