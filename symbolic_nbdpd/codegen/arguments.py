"""Checks of what users pass to a numeric function: masses, shapes, and a generator's parameters."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from symbolic_nbdpd.codegen import precise
from symbolic_nbdpd.codegen.runtime import formulas, satisfied
from symbolic_nbdpd.defaults import GAMMA, S, Z
from symbolic_nbdpd.errors import InputError, suggestion
from symbolic_nbdpd.kernel.problem import denominators
from symbolic_nbdpd.terms.derivative import derivative
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import Node, bare, relation
from symbolic_nbdpd.theory.divergences import Divergence
from symbolic_nbdpd.theory.generators import Generator

TOTAL_TOLERANCE = 1e-5  # covers masses that were normalised in single precision


def real(name: str, value: Any) -> Any:
    """An array of doubles."""
    try:
        array = np.asarray(value)
        if array.dtype.kind in "cmM" or np.ma.is_masked(value):
            raise TypeError
        return np.asarray(array, float, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be a real number, or a rectangular array of them") from None


def _first(name: str, array: Any, bad: Any) -> str:
    place = tuple(np.argwhere(bad)[0].tolist())
    return f"{name}{list(place) if place else ''} is {array[place]:.10g}"


def check_shapes(arrays: Mapping[str, Any], weights: Any, values: Mapping[str, Any]) -> None:
    """The arrays share their last axis; the others broadcast with each other and with the parameters."""
    for name, array in arrays.items():
        if not array.ndim or not array.shape[-1]:
            raise InputError(f"{name} needs one value for each point, on its last axis")
    lengths = {name: array.shape[-1] for name, array in {**arrays, "weights": weights}.items() if array.ndim}
    if len(set(lengths.values())) > 1:
        raise InputError("the last axes differ: " + ", ".join(f"{name} has {n} points" for name, n in lengths.items()))
    outer = {name: array.shape[:-1] for name, array in {**arrays, "weights": weights}.items()}
    outer |= {name: value.shape for name, value in values.items()}
    try:
        if len(distinct := {*outer.values()} - {()}) > 1:
            np.broadcast_shapes(*distinct)
    except ValueError:
        shapes = ", ".join(f"{name} has {shape}" for name, shape in outer.items() if shape)
        raise InputError(f"the shapes before the last axis do not broadcast: {shapes}") from None
    ends = (weights.min(initial=0), weights.max(initial=0)) if weights.ndim else (weights.item(),) * 2
    if not 0 <= ends[0] <= ends[1] < np.inf:
        bad = ~np.isfinite(weights) | (weights < 0)
        raise InputError(f"weights must be finite and not negative, but {_first('weights', weights, bad)}")


def distribution(name: str, array: Any, weights: Any) -> None:
    """Masses are not negative and sum to 1. A score need only be finite."""
    if name == S.value:
        if not np.isfinite(array).all():
            raise InputError(f"a score must be finite, but {_first(name, array, ~np.isfinite(array))}")
        return
    if array.size and not np.minimum.reduce(array, None) >= 0:
        raise InputError(f"masses must be numbers that are not negative, but {_first(name, array, ~(array >= 0))}")
    totals = np.einsum("...i,...i", array, weights) if weights.ndim else np.einsum("...i->...", array) * weights
    bad = ~(abs(totals - 1) <= TOTAL_TOLERANCE)
    if np.count_nonzero(bad):
        advice = "" if weights.ndim or weights != 1 else ", or give the cell sizes of a grid as weights="
        found = _first(f"the sum of {name}", totals, bad)
        raise InputError(f"a distribution must sum to 1, but {found}: divide it by its sum{advice}")


class Ranges:
    """Where gamma and a generator's parameters may lie, or those of a divergence. `slope` is the generator's."""

    def __init__(self, owner: Generator | Divergence, slope: Callable[..., Any] | None = None) -> None:
        self._slope, self._fixed, relations = slope, dict(owner.fixed), [*owner.ranges]
        if isinstance(owner, Divergence):
            self.names, self._kind = owner.values, "divergence"
        else:
            self.names, self._kind = (GAMMA.value, *owner.parameters), "generator"
            self._exact_slope = precise.limiting(bare(derivative(bare(owner.phi), Z)), [Z.value], self.names, 53)
            self._denominators = [part for part in denominators(owner.phi) if Z.value not in part.symbols]
            relations.insert(0, relation(GAMMA, ">=", 0))
        known = (r for r in relations if r.symbols <= set(self.names))
        self._relations = [(r, satisfied(r, self.names, closed=not slope)) for r in known]
        self._remembered = lru_cache(maxsize=128)(self._checked)

    def ordered(self, given: Mapping[str, Any]) -> list[Any]:
        """The values in the order of `names`. A symbol that an assumption fixed may be left out."""
        given = dict(given)
        for name in given.keys() - {*self.names, *self._fixed}:
            advice = suggestion(name, self.names) or f"; it takes {', '.join(self.names) or 'none'}"
            raise InputError(f"the {self._kind} has no parameter {name}{advice}")
        for name in self.names:
            if name not in given and name not in self._fixed:
                raise InputError(f"give a value for {name}: --set {name}=VALUE, or the keyword {name} in Python")
        for name, formula in self._fixed.items():
            if formula.symbols <= given.keys():
                self._fix(name, formula, given)
        return [given[name] for name in self.names]

    def _fix(self, name: str, formula: Node, given: dict[str, Any]) -> None:
        others = sorted(formula.symbols)
        (value,) = formulas([formula], others)(*(real(other, given[other]) for other in others))
        if not np.allclose(real(name, given.setdefault(name, value)), value, rtol=1e-12, atol=0):
            raise InputError(f"{name} was fixed at {to_text(formula)}, so it cannot be {given[name]}")

    def checked(self, given: Sequence[Any]) -> tuple[Any, ...]:
        """Arrays of doubles. The open end of a range is allowed where it stands for a limit."""
        return (self._remembered if all(type(value) in (int, float) for value in given) else self._checked)(*given)

    def _checked(self, *given: Any) -> tuple[Any, ...]:
        values = tuple(real(name, value) for name, value in zip(self.names, given, strict=True))
        for name, value in zip(self.names, values, strict=True):
            if not np.isfinite(value).all():
                raise InputError(f"a parameter must be finite, but {_first(name, value, ~np.isfinite(value))}")
        try:
            np.broadcast_shapes(*(value.shape for value in values))
        except ValueError:
            shapes = ", ".join(f"{name} has {v.shape}" for name, v in zip(self.names, values, strict=True) if v.ndim)
            raise InputError(f"the parameters' shapes do not broadcast: {shapes}") from None
        with np.errstate(all="ignore"):
            for asked, test in self._relations:
                if not np.all(good := test(*values)):
                    good = good | self._is_limit(asked, values) if self._slope else good
                    self._require(good, f"{to_text(asked)} is required", values)
            slope = self._slope(np.float64(1), values) if self._slope else 0
            if not np.all(np.isfinite(slope) & (slope >= 0)):  # floating point may be at fault, and not the values
                good = np.asarray(self._exact_slope(1, values) >= 0, bool)
                self._require(good, "phi'(1) must be finite and not negative", values)
        return values

    def _is_limit(self, asked: Node, values: Sequence[Any]) -> Any:
        """Where the values are on the edge of a range, and that edge is gamma = 0 or makes a denominator of phi 0."""
        vanishing = [part for part in (GAMMA, *self._denominators) if part.symbols & asked.symbols]
        zero = np.False_
        for part in vanishing:
            zero = zero | (formulas([part], self.names)(*values)[0] == 0)
        return zero & satisfied(asked, self.names, closed=True)(*values)

    def _require(self, good: Any, cause: str, values: Sequence[Any]) -> None:
        if not np.all(good):
            good, *spread = np.broadcast_arrays(good, *values)
            found = (f"{name} = {value[~good][0]:.15g}" for name, value in zip(self.names, spread, strict=True))
            raise InputError(f"{cause}, and fails at {', '.join(found)}")
