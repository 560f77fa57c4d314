"""`fit`: a model fitted to data, from Python or from what was typed."""

from collections.abc import Iterable, Mapping
from typing import Any

from symbolic_nbdpd.defaults import GAMMA
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.stats.densities import BadObservation, as_data
from symbolic_nbdpd.stats.descent import FitError
from symbolic_nbdpd.stats.efficiency import generator_and_model, read_number, read_settings
from symbolic_nbdpd.stats.estimates import estimate
from symbolic_nbdpd.stats.objective import Objective, objective
from symbolic_nbdpd.stats.results import Fit
from symbolic_nbdpd.stats.starts import start as first_guess
from symbolic_nbdpd.stats.tables import Column
from symbolic_nbdpd.stats.tuning import tuned
from symbolic_nbdpd.theory.models import Model, resolve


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

    `values` are the generator's parameters. gamma = 0 is maximum likelihood, and "auto" is a robust choice.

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
    power = "auto" if gamma.strip().lower() == "auto" else read_number(GAMMA.value, gamma)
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
    if isinstance(gamma, str) and GAMMA.value not in dict(loss.generator.fixed):
        return tuned(loss, data, values, given or first_guess(density, data, robust=True))
    phi = loss.slopes(None if isinstance(gamma, str) else gamma, values)
    return estimate(loss, data, phi, given or first_guess(density, data, robust=phi.gamma > 0))


def maximum_likelihood(found: Fit) -> Fit:
    """The same model fitted to the same data with gamma = 0."""
    return fit(found.data, found.density.model, "ps", 0)
