"""`fit`: a model fitted to data, from Python or from what was typed."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from symbolic_nbdpd.defaults import GAMMA, X
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.stats.densities import BadObservation, Density, as_data, density_of
from symbolic_nbdpd.stats.descent import FitError
from symbolic_nbdpd.stats.efficiency import as_given
from symbolic_nbdpd.stats.frames import CASE_WEIGHTS, Factor, Frame, columns_of, frame_of, names_of
from symbolic_nbdpd.stats.quadrature import Array
from symbolic_nbdpd.stats.regression.design import Design, values_of
from symbolic_nbdpd.stats.regression.samples import regression_sample, weighted_sample
from symbolic_nbdpd.stats.results import Fit
from symbolic_nbdpd.stats.samples import Phi, Sample
from symbolic_nbdpd.stats.tuning import tuned
from symbolic_nbdpd.syntax.arguments import Formulas, is_symbolic, listed
from symbolic_nbdpd.syntax.formulas import assumptions
from symbolic_nbdpd.theory.generators import Generator
from symbolic_nbdpd.theory.links import linked
from symbolic_nbdpd.theory.models import Model, confined, resolve
from symbolic_nbdpd.theory.predictors import Formula, read_formula


def fit(
    x: Any,
    model: object,
    generator: object = "dp",
    gamma: float | str = "auto",
    *,
    formula: str | None = None,
    parameter: str | None = None,
    weights: Any = None,
    missing: str = "raise",
    support: object = None,
    assume: Formulas = (),
    family: str = "nb",
    start: Any = None,
    **values: Any,
) -> Fit:
    """The local minimum of the empirical cross-entropy that is reached from a robust start, or from `start`.

    `values` are the generator's parameters, and those of the model that are held fixed. gamma = 0 is maximum
    likelihood, and "auto" is a robust choice. In place of a generator may stand a divergence in brackets, or with a
    `family`, that family's function of z.

    With a `formula`, x is a DataFrame or a dict of columns, and the formula predicts the model's location or mean, or
    else the `parameter`. Case `weights` say how many observations each row stands for. `missing` may be "drop".

    >>> found = fit([9.1, 10.4, 9.8, 11.0, 10.2, 9.5, 10.0, 55.0], "normal", generator="ps", gamma=0.5)
    >>> round(found.params["mu"], 1), float(found.weights[-1])
    (10.0, 0.0)
    """
    by_row = tuple(value for value in values.values() if isinstance(value, str))
    taken = (*by_row, weights if isinstance(weights, str) else CASE_WEIGHTS)
    read = None if formula is None else read_formula(str(formula), names_of(x), taken)
    if isinstance(x, Frame):
        frame = x
    else:
        columns = columns_of(x, [*read.columns, *by_row]) if read else {X.value: as_data(x)}
        if weights is not None:
            columns[CASE_WEIGHTS] = columns_of(x, [weights])[weights] if isinstance(weights, str) else weights
        frame = frame_of(columns, x)
    frame = frame.complete(missing) if read or missing != "raise" or weights is not None else frame
    own = getattr(model, "free_symbols", ()) if is_symbolic(model) else resolve(model).parameters  # type: ignore[arg-type]
    held = _equations({name: value for name, value in values.items() if name in map(str, own)})
    others = {name: value for name, value in values.items() if name not in map(str, own) or isinstance(value, str)}
    phi, found, numbers = as_given(generator, model, support, [*listed(assume), *held], family, others)
    if isinstance(gamma, str) and gamma != "auto":
        raise InputError(f"gamma is a number or 'auto', not {gamma!r}")
    if read:
        sample, notes = _regression(frame, read, found, parameter, numbers)
    elif parameter:
        raise InputError(f"{parameter} is predicted by a formula, and there is none")
    else:
        sample, notes = _plain(frame, found), ()
    at_gamma = partial(_fitted, sample, frame, notes, phi, numbers, start)
    has_power = GAMMA.value not in dict(phi.fixed) and (isinstance(phi, Generator) or GAMMA.value in phi.parameters)
    return replace(at_gamma(None if isinstance(gamma, str) else gamma), at_gamma=at_gamma if has_power else None)


def _equations(values: Mapping[str, Any]) -> list[str]:
    """That the parameters are held at these numbers. A text names a column, and holds nothing yet."""
    try:
        numbers = {name: float(value) for name, value in values.items() if not isinstance(value, str)}
    except (TypeError, ValueError):
        numbers = dict.fromkeys(values, np.nan)
    if not np.isfinite([*numbers.values()]).all():
        raise InputError(f"to be held fixed, {' and '.join(values)} must be given a finite number")
    return [f"{name} == {number!r}" for name, number in numbers.items()]


def _fitted(
    sample: Sample,
    frame: Frame,
    notes: Iterable[str],
    phi: Phi,
    values: dict[str, float],
    given: Any,
    gamma: float | None,
) -> Fit:
    """With no gamma, it is chosen, unless the generator has fixed it."""
    fixed = dict(phi.fixed).get(GAMMA.value)
    start = sample.start(given, robust=(gamma if fixed is None else fixed.value) != 0)
    if gamma is None and fixed is None and isinstance(phi, Generator):
        found = tuned(sample, phi, values, start)
    else:
        found = sample.estimate(phi, gamma, values, start)
    return sample.reported(replace(found, frame=frame, notes=(*found.notes, *notes)))


def _checked(frame: Frame, density: Density, x: Array, names: Iterable[str]) -> Array | None:
    """Refuse data that the model cannot be fitted to. Gives the case weights."""
    density.require_smooth()
    try:
        density.check(x)
    except BadObservation as error:
        raise InputError(f"{frame.place(error.index)}: {error.complaint}") from None
    counts = frame.numbers(CASE_WEIGHTS) if CASE_WEIGHTS in frame.columns else None
    if counts is not None:
        frame.refuse(~(counts >= 0) | np.isinf(counts), lambda row: f"a case weight cannot be {counts[row]:g}")
    counted, size = x if counts is None else x[counts > 0], len(names := [*names])
    if (total := x.size if counts is None else counts.sum()) <= size or counted.size < size:
        weighed = "" if counts is None else "; a case weight is the number of observations that its row stands for"
        what = ", ".join(names) if size < 10 else f"{size} parameters"
        raise InputError(
            f"a fit of {what} needs more than {size} observations, not {min(total, counted.size):g}{weighed}"
        )
    if counted.min() == counted.max():
        raise FitError(f"every observation is {counted[0]:.10g}, so the spread of the data cannot be estimated")
    return counts


def _plain(frame: Frame, model: Model) -> Sample:
    density, x = density_of(model), frame.numbers(X.value).astype(float)
    counts = _checked(frame, density, x, density.names)
    return Sample(density, x) if counts is None else weighted_sample(density, x, counts)


def _regression(
    frame: Frame, formula: Formula, model: Model, parameter: str | None, values: dict[str, Any]
) -> tuple[Sample, tuple[str, ...]]:
    """Takes out of `values` those of the row's model: numbers, and the name of a column of trials."""
    link, notes = linked(model, parameter), list[str]()
    own = {name: values.pop(name) for name in link.model.parameters[1:] if name in values}
    model = confined(link.model, assumptions(_equations(own)))
    columns = {name: frame.numbers(value) for name, value in own.items() if isinstance(value, str)}
    for name, sizes in columns.items():
        if not model.discrete or name not in model.bounding:
            raise InputError(f"{name} can be held at a number, but not at a column")
        frame.refuse(~(sizes >= 1) | (sizes % 1 != 0), lambda _, name=name: f"{name} must be a whole number above 0")
    density = density_of(confined(model, assumptions(_equations({k: v.max() for k, v in columns.items()}))))
    x, text = values_of(formula.response, frame), formula.response.text
    if isinstance(x, Factor):
        if len(x.levels) != 2 or not model.discrete or density.upper != 1:
            raise InputError(f"the response {text} holds text, which can stand only for the two values of bernoulli")
        notes.append(f"{text} counts as 1 where it is {x.levels[1]!r}, and as 0 where it is {x.levels[0]!r}")
        x = x.codes
    for sizes in columns.values():
        frame.refuse(x > sizes, lambda _: f"{text} is more than the number of trials")
    design, x = Design(formula, frame), x.astype(float)
    counts = _checked(frame, density, x, [*design.names, *density.names[1:]])
    model = replace(model, parameters=density.names)
    return regression_sample(design, frame, link, model, density, x, counts, *columns.values()), tuple(notes)
