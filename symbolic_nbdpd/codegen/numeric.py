"""The formulation as functions of this process, in NumPy or mpmath, with their arguments checked."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from mpmath import mp, mpf

from symbolic_nbdpd.codegen import precise
from symbolic_nbdpd.codegen.arguments import Ranges, check_shapes, distribution, real
from symbolic_nbdpd.codegen.chords import ENDS
from symbolic_nbdpd.codegen.exact_printer import ExactPrinter, identifiers
from symbolic_nbdpd.codegen.pieces import pieces
from symbolic_nbdpd.codegen.printer import Printer
from symbolic_nbdpd.codegen.runtime import loaded
from symbolic_nbdpd.defaults import GAMMA, P, Q, S, Z
from symbolic_nbdpd.errors import InputError, suggestion
from symbolic_nbdpd.theory.generators import Generator

BACKENDS = ("numpy", "mpmath")
# what: the function of the formulation, and the arrays that it takes
QUANTITIES = {
    "divergence": ("_divergence", (Q.value, P.value)),
    "cross_entropy": ("_cross_entropy", (Q.value, P.value)),
    "entropy": ("_entropy", (Q.value,)),
    "psi": ("_psi", (P.value, S.value)),
    "redescending_limit": ("_redescending_limit", (P.value, S.value)),
}
_GUARD_BITS = 200


@lru_cache(maxsize=64)
def in_doubles(generator: Generator) -> dict[str, Any]:
    """The formulation for one generator, in NumPy."""
    namespace = loaded(*pieces(generator).functions(Printer()).values())
    namespace.update(_limiting(generator, 53, lambda found: found.astype(float)))
    return namespace


@lru_cache(maxsize=64)
def ranges_of(generator: Generator) -> Ranges:
    return Ranges(generator, in_doubles(generator)["_slope"])


def _limiting(generator: Generator, bits: int, rounded: Callable[[Any], Any]) -> dict[str, Callable[..., Any]]:
    """The pieces for which no stable form was found. They are evaluated in mpmath, which is slow and right."""
    found = pieces(generator)

    def piece(name: str) -> Callable[..., Any]:
        exact = precise.limiting(found.inexact[name][0], ENDS if name == "_chord" else [Z.value], found.values, bits)
        return lambda *given: rounded(exact(*given))

    return {name: piece(name) for name in found.inexact}


def lambdify(generator: Generator, what: str = "divergence", backend: str = "numpy") -> Callable[..., Any]:
    """A quantity as a function of masses on the last axis, of gamma, and of the generator's parameters.

    With `weights=`, the arrays are densities on a grid with those cell sizes. Each distribution must sum to 1, and
    what rounding left over is divided out. The mpmath backend answers at the precision in force when it is called.

    >>> from symbolic_nbdpd.theory.generators import read_generator
    >>> divergence = lambdify(read_generator("bh"), "divergence")
    >>> float(divergence([0.5 + 2**-40, 0.5 - 2**-40], [0.5, 0.5], gamma=0, kappa=2)) * 2**80
    4.0
    """
    for kind, name, known in (("quantity", what, QUANTITIES), ("backend", backend, BACKENDS)):
        if name not in list(known):
            raise InputError(
                f"there is no {kind} {name!r}" + (suggestion(str(name), known) or f"; use {', '.join(known)}")
            )
    return _Function(generator, what, backend)


class _Function:
    def __init__(self, generator: Generator, what: str, backend: str) -> None:
        self.generator, self.what, self.backend = generator, what, backend
        self.ranges, self.namespace = ranges_of(generator), in_doubles(generator)
        self.kernel, self.arrays = QUANTITIES[what]
        self.spellings = identifiers(self.ranges.names, ["weights"])
        self.order = (*self.arrays, *self.spellings.values())
        self.__name__ = what
        self.__doc__ = f"{what}({', '.join(self.order)}, weights=1), with masses on the last axis."
        plain = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in self.order]
        self.__signature__ = inspect.Signature(
            [*plain, inspect.Parameter("weights", inspect.Parameter.KEYWORD_ONLY, default=1)]
        )

    def __repr__(self) -> str:
        return f"<function {self.what}{self.__signature__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return lambdify, (self.generator, self.what, self.backend)

    def __call__(self, /, *args: Any, weights: Any = None, **named: Any) -> Any:
        given = self._bound(args, named)
        raw, raw_weights = [given.pop(name) for name in self.arrays], 1.0 if weights is None else weights
        raw_values = self.ranges.ordered(given)
        values = self.ranges.checked(raw_values)
        arrays, cells = [real(name, x) for name, x in zip(self.arrays, raw, strict=True)], real("weights", raw_weights)
        check_shapes(
            dict(zip(self.arrays, arrays, strict=True)), cells, dict(zip(self.ranges.names, values, strict=True))
        )
        for name, array in zip(self.arrays, arrays, strict=True):
            distribution(name, array, cells)
        if self.backend == "mpmath":
            return self._precisely([*raw, raw_weights], raw_values, GAMMA.value in given)
        with np.errstate(all="ignore"):
            result = self._run(self.namespace, [*arrays, cells], values)
        if not np.isfinite(result).all() and (np.isnan(result).any() or np.all(values[0] > 1e-300)):
            raise InputError(f"the {self.what} overflows double precision here; use backend='mpmath'")
        return result[()]

    def _bound(self, args: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
        if len(args) > len(self.order):
            raise InputError(f"{self.what} takes {', '.join(self.order)}; give weights by name")
        own = {spelling: name for name, spelling in self.spellings.items()}
        given: dict[str, Any] = {}
        for name, value in [*zip(self.order, args, strict=False), *named.items()]:
            if own.get(name, name) in given:
                raise InputError(f"{name} is given twice")
            given[own.get(name, name)] = value
        for name in self.arrays:
            if name not in given:
                raise InputError(f"{self.what} needs {name}: it takes {', '.join(self.order)}")
        return given

    def _run(self, namespace: dict[str, Any], arrays: Sequence[Any], values: Sequence[Any]) -> Any:
        result = namespace[self.kernel](*arrays, [value[..., None] for value in values])
        shape = np.broadcast_shapes(result.shape, *((*value.shape, 1) for value in values))
        result = result if shape == result.shape else np.broadcast_to(result, shape).copy()
        return result if self.what == "psi" else result[..., 0]

    def _precisely(self, arrays: Sequence[Any], values: Sequence[Any], has_gamma: bool) -> Any:
        namespace, bits = loaded(*pieces(self.generator).functions(ExactPrinter()).values()), mp.prec
        wide = precise.arithmetic(3 * bits + _GUARD_BITS)
        wide.adapt(namespace, bits)
        namespace.update(_limiting(self.generator, 3 * bits + _GUARD_BITS, wide.numbers))
        gamma, *others = map(wide.numbers, values)
        if not has_gamma:  # an assumption fixed it, perhaps at a number that no double holds
            fixed = dict(self.generator.fixed)[GAMMA.value]
            gamma = wide.numbers(wide.compiled(fixed, self.ranges.names[1:])(*others))
        result = self._run(namespace, [*map(wide.numbers, arrays)], [gamma, *others])
        return np.frompyfunc(lambda x: mpf(x, prec=bits), 1, 1)(result)
