"""M-estimates from data, with sandwich standard errors."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np

from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.estimation.densities import BadObservation, Density, NotFinite, OutOfRange, Point, as_data, blocks
from symbolic_nbdpd.estimation.descent import FitError, descend
from symbolic_nbdpd.estimation.efficiency import generator_and_model, read_number, read_settings
from symbolic_nbdpd.estimation.influence import inverse
from symbolic_nbdpd.estimation.objective import Objective, objective, psi_rows
from symbolic_nbdpd.estimation.quadrature import Array
from symbolic_nbdpd.estimation.slopes import Slopes
from symbolic_nbdpd.estimation.starts import start as first_guess
from symbolic_nbdpd.estimation.tables import Column
from symbolic_nbdpd.theory.models import Model, resolve

AUTO_POWERS = [step / 100 for step in range(101)]
LOW_WEIGHT = 0.01
_LEAST_SEPARATION = 2e-6  # the least eigenvalue of the scores' correlation at which the Hessian keeps three digits


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model. A standard error is `inf` where the estimator has no finite variance at the fitted model."""

    params: dict[str, float]
    covariance: Array  # of the estimates, in the order of `params`
    gamma: float
    data: Array = field(repr=False)
    density: Density = field(repr=False)

    @property
    def n(self) -> int:
        return self.data.size

    @property
    def theta(self) -> Point:
        return tuple(self.params.values())

    @property
    def stderr(self) -> dict[str, float]:
        return dict(zip(self.params, np.sqrt(np.diag(self.covariance)).tolist(), strict=True))

    @cached_property
    def weights(self) -> Array:
        """Each observation's p^gamma, over the largest."""
        if not self.gamma:
            return np.ones(self.n)
        log_p = np.concatenate([self.density.log_p(block, self.theta) for block in blocks(self.data)])
        return np.exp(self.gamma * (log_p - log_p.max()))

    def __str__(self) -> str:
        width = max(len("parameter"), *map(len, self.params))
        rows = (f"{name:<{width}}  {estimate:>12}  {error:>12}" for name, estimate, error in self._cells())
        return "\n".join([self._title(), *rows])

    def _repr_markdown_(self) -> str:
        head, *rows = (f"| `{name}` | {estimate} | {error} |" for name, estimate, error in self._cells())
        return "\n".join([f"`{self._title()}`", "", head.replace("`", ""), "|---|--:|--:|", *rows])

    def _title(self) -> str:
        low = int((self.weights < LOW_WEIGHT).sum())
        return f"{self.density.model.name}, gamma = {self.gamma:g}, n = {self.n} ({low} with weight under {LOW_WEIGHT})"

    def _cells(self) -> list[tuple[str, str, str]]:
        """An estimate has six digits, or more if its standard error needs them."""
        cells = [("parameter", "estimate", "std. error")]
        for (name, value), error in zip(self.params.items(), self.stderr.values(), strict=True):
            digits = int(np.clip(np.log10(abs(value) / error) + 3, 6, 17)) if value and 0 < error < np.inf else 6
            cells.append((name, f"{value:#.{digits}g}".rstrip("."), f"{error:#.4g}".rstrip(".")))
        return cells


def fit(
    x: Any,
    model: Model | str,
    generator: object = "dp",
    gamma: float | str = "auto",
    *,
    support: str | None = None,
    assume: Iterable[str] = (),
    start: Any = None,
    **values: float,
) -> Fit:
    """The local minimum of the empirical cross-entropy that is reached from a robust start, or from `start`.

    `values` are the generator's parameters. gamma = 0 is maximum likelihood.

    >>> found = fit([9.1, 10.4, 9.8, 11.0, 10.2, 9.5, 10.0, 55.0], "normal", generator="ps", gamma=0.5)
    >>> round(found.params["mu"], 1), float(found.weights[-1])
    (10.0, 0.0)
    """
    return _fit(x, objective(*generator_and_model(generator, model, support, assume)), gamma, values, start)


def typed_fit(
    column: Column,
    model: str,
    generator: str,
    gamma: str,
    support: str | None,
    assume: Iterable[str],
    settings: Mapping[str, str],
    start: Mapping[str, str],
) -> Fit:
    """`fit` for a column of a file and values as typed. Setting a parameter of a typed density holds it fixed."""
    numbers, ties = read_settings(settings)
    held = [name for name in resolve(model, support).parameters if name in numbers]
    phi, found = generator_and_model(
        generator, model, support, [*assume, *ties, *(f"{k} == {settings[k]}" for k in held)]
    )
    values = {name: value for name, value in numbers.items() if name not in held}
    power = "auto" if gamma.strip().lower() == "auto" else read_number("gamma", gamma)
    try:
        return _fit(
            column.values,
            objective(phi, found),
            power,
            values,
            {k: read_number(k, v) for k, v in start.items()} or None,
        )
    except BadObservation as error:
        raise InputError(
            f"line {column.lines[error.index]} (row {error.index + 1} of the data): {error.complaint}"
        ) from None


def _fit(x: Any, loss: Objective, gamma: float | str, values: dict[str, float], start: Any = None) -> Fit:
    data, density = as_data(x).astype(float), loss.density
    density.check(data)
    if data.size <= density.size:
        raise InputError(
            f"a fit of {', '.join(density.names)} needs more than {density.size} observations, not {data.size}"
        )
    if data.min() == data.max():
        raise FitError(f"every observation is {data[0]:.10g}, so the spread of the data cannot be estimated")
    if isinstance(gamma, str) and gamma != "auto":
        raise InputError(f"gamma is a number or 'auto', not {gamma!r}")
    given = None if start is None else density.point(start)
    if isinstance(gamma, str) and "gamma" not in dict(loss.generator.fixed):
        return _chosen(loss, data, values, given)
    phi = loss.slopes(None if isinstance(gamma, str) else gamma, values)
    return _fitted(loss, data, phi, given or first_guess(density, data, robust=phi.gamma > 0))


def maximum_likelihood(found: Fit) -> Fit:
    """The same model fitted to the same data with gamma = 0."""
    return fit(found.data, found.density.model, "ps", 0)


def _fitted(loss: Objective, x: Array, phi: Slopes, start: Point) -> Fit:
    try:
        theta = descend(loss, x, phi, start)
    except OutOfRange as error:
        advice = "; try a smaller gamma" if isinstance(error, NotFinite) and phi.gamma else ""
        raise FitError(f"the fit cannot start: {error}{advice}") from None
    params = dict(zip(loss.parameters, theta, strict=True))
    return Fit(params, _sandwich(loss, x, phi, theta), phi.gamma, x, loss.density)


def _sandwich(loss: Objective, x: Array, phi: Slopes, theta: Point) -> Array:
    """J^-1 K J^-1/n, with J the Hessian of the loss and K the mean of psi psi', both over the data."""
    density, gamma = loss.density, phi.gamma
    at_model = inverse(density.moments(theta, gamma).covariance, _LEAST_SEPARATION if gamma else 0.0)
    if at_model is None:
        raise FitError(f"at {density.at(theta)} the parameters are too nearly redundant for floating point")
    if not density.is_finite(theta, 2 * gamma):
        return np.full((density.size, density.size), np.inf)
    log_mass, *mean = density.derivatives(theta, gamma)[: 1 + density.size]
    log_norm = log_mass / (1 + gamma)
    bread = inverse(loss.evaluate(x, theta, phi)[2] / phi.scaled(log_norm)[0])
    if bread is None:
        raise FitError(f"the data do not determine the parameters: the loss is flat at {density.at(theta)}")
    rho = phi.curvature(log_norm)
    pulls = (bread @ psi_rows(*density.pointwise(b, theta), gamma, log_mass, np.array(mean), rho) for b in blocks(x))
    covariance = np.sum([[rows @ row for row in rows] for rows in pulls], axis=0) / x.size**2
    if not np.isfinite(covariance).all():
        raise density.beyond(theta)
    if (np.diag(covariance) < 1e-10 * np.diag(at_model) / x.size).any():
        raise FitError(f"at {density.at(theta)} too few distinct values have any weight to give standard errors")
    return covariance


def _chosen(loss: Objective, x: Array, values: dict[str, float], start: Point | None) -> Fit:
    """The iterated Warwick-Jones rule: minimise |estimate - pilot|^2 + trace(covariance), and make that the pilot.

    The first pilot is the fit at the largest gamma that has one. Where a density is unbounded, a large gamma leaves psi
    without a fourth moment; the covariance cannot then be estimated, and that gamma is left out.
    """
    guess = cache(lambda robust: start or first_guess(loss.density, x, robust=robust))
    fits, failures = [], []
    for gamma in AUTO_POWERS:
        try:
            found = _fitted(loss, x, loss.slopes(gamma, values), guess(gamma > 0))
        except InputError as error:
            failures.append(error)
        else:
            fits += [found] * loss.density.is_finite(found.theta, 4 * gamma)
    if not fits:
        raise failures[0]
    estimates, variances = np.array([f.theta for f in fits]), np.array([np.trace(f.covariance) for f in fits])
    pilot = len(fits) - 1
    while (best := int(np.argmin(np.square(estimates - estimates[pilot]).sum(axis=1) + variances))) != pilot:
        pilot = best
    return fits[pilot]
