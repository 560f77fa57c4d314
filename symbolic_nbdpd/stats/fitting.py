"""`fit`: a model fitted to data, from Python or from what was typed."""

from collections.abc import Iterable, Mapping
from typing import Any

from symbolic_nbdpd.defaults import GAMMA
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.stats.densities import BadObservation, as_data, density_of
from symbolic_nbdpd.stats.descent import FitError
from symbolic_nbdpd.stats.divergences import DivergenceLoss, with_numbers
from symbolic_nbdpd.stats.efficiency import as_given, generator_and_model, read_number, read_settings
from symbolic_nbdpd.stats.estimates import estimate
from symbolic_nbdpd.stats.losses import GeneratorLoss, Loss
from symbolic_nbdpd.stats.objective import objective
from symbolic_nbdpd.stats.results import Fit
from symbolic_nbdpd.stats.starts import start as first_guess
from symbolic_nbdpd.stats.tables import Column
from symbolic_nbdpd.stats.tuning import tuned
from symbolic_nbdpd.syntax.arguments import Formulas
from symbolic_nbdpd.theory.divergences import Divergence
from symbolic_nbdpd.theory.generators import Generator
from symbolic_nbdpd.theory.models import Model, resolve


def fit(
    x: Any,
    model: object,
    generator: object = "dp",
    gamma: float | str = "auto",
    *,
    support: object = None,
    assume: Formulas = (),
    family: str = "nb",
    start: Any = None,
    **values: float,
) -> Fit:
    """The local minimum of the empirical cross-entropy that is reached from a robust start, or from `start`.

    `values` are the generator's parameters. gamma = 0 is maximum likelihood, and "auto" is a robust choice.
    In place of a generator may stand a divergence in brackets, or with a `family`, that family's function of z.

    >>> found = fit([9.1, 10.4, 9.8, 11.0, 10.2, 9.5, 10.0, 55.0], "normal", generator="ps", gamma=0.5)
    >>> round(found.params["mu"], 1), float(found.weights[-1])
    (10.0, 0.0)
    """
    phi, found, numbers = as_given(generator, model, support, assume, family, values)
    return _fit(x, phi, found, gamma, numbers, start)


def typed_fit(
    column: Column,
    model: str,
    generator: str,
    gamma: str,
    support: str | None,
    assume: Iterable[str],
    settings: Mapping[str, str],
    start: Mapping[str, str],
    family: str,
) -> Fit:
    """`fit` for a column of a file and values as typed. Setting a parameter of a typed density holds it fixed."""
    numbers, ties = read_settings(settings)
    held = [name for name in resolve(model, support).parameters if name in numbers]
    phi, found = generator_and_model(
        generator, model, support, [*assume, *ties, *(f"{k} == {settings[k]}" for k in held)], family
    )
    values = {name: value for name, value in numbers.items() if name not in held}
    power = "auto" if gamma.strip().lower() == "auto" else read_number(GAMMA.value, gamma)
    try:
        return _fit(
            column.values,
            phi,
            found,
            power,
            values,
            {k: read_number(k, v) for k, v in start.items()} or None,
        )
    except BadObservation as error:
        raise InputError(
            f"line {column.lines[error.index]} (row {error.index + 1} of the data): {error.complaint}"
        ) from None


def _fit(
    x: Any, phi: Generator | Divergence, model: Model, gamma: float | str, values: dict[str, float], start: Any
) -> Fit:
    density = density_of(model)
    density.require_smooth()
    data = as_data(x).astype(float)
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
    power = None if isinstance(gamma, str) else gamma
    if isinstance(phi, Divergence):
        loss: Loss = DivergenceLoss(with_numbers(phi, power, values), density, data)
    elif power is None and GAMMA.value not in dict(phi.fixed):
        return tuned(objective(phi, model), data, values, given or first_guess(density, data, robust=True))
    else:
        loss = GeneratorLoss(objective(phi, model), data, power, values)
    return estimate(loss, given or first_guess(density, data, robust=loss.gamma != 0))


def maximum_likelihood(found: Fit) -> Fit:
    """The same model fitted to the same data with gamma = 0."""
    return fit(found.data, found.density.model, "ps", 0)
