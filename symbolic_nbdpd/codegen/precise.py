"""The formulation's vocabulary in mpmath: NumPy arrays of mpmath numbers.

mpmath keeps its precision in a context, which its own functions change as they run. So each thread has contexts of its
own here, and the one that users share is never touched.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from threading import get_ident
from typing import Any

import mpmath
import numpy as np

from symbolic_nbdpd.codegen.exact_printer import ExactPrinter
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.terms.tree import Node

_SAME = ("atan", "cos", "cosh", "erf", "erfc", "floor", "log", "log1p", "sign", "sin", "sinh", "sqrt", "tanh")


class Arithmetic:
    """Numbers of one precision, for one thread."""

    def __init__(self, bits: int) -> None:
        self.context = context = mpmath.MPContext()
        context.prec = bits
        log_zero = -(context.mpf(2) ** 4096)
        # What replaces NumPy's functions and the constants that are good only for doubles.
        self.vocabulary: dict[str, Any] = {name: np.frompyfunc(getattr(context, name), 1, 1) for name in _SAME} | {
            "mpf": context.mpf,
            "pi": context.pi,
            "nan": context.nan,
            "exp": np.frompyfunc(self._exp, 1, 1),
            "expm1": np.frompyfunc(self._expm1, 1, 1),
            "lgamma": np.frompyfunc(context.loggamma, 1, 1),
            "where": lambda test, a, b: np.where(test, self.numbers(a), self.numbers(b)),
            "_polygamma": np.frompyfunc(context.psi, 2, 1),
            "_exprel": np.frompyfunc(lambda x: self._expm1(x) / x if x else context.one, 1, 1),
            "_gauss_rule": self._gauss_rule,
            "_epsilon": lambda _like: +context.eps,
            "_log_zero": lambda _like: log_zero,
        }

    def number(self, value: Any) -> Any:
        if isinstance(value, Fraction):
            return self.context.mpf(value.numerator) / value.denominator
        return self.context.mpf(value.item() if isinstance(value, np.generic) else value)

    def numbers(self, values: Any) -> Any:
        """An array of mpmath numbers, from floats, integers, fractions, decimal strings or mpmath numbers."""
        return np.asarray(np.frompyfunc(self.number, 1, 1)(np.asarray(values, object)), object)

    def compiled(self, root: Node, names: Sequence[str]) -> Callable[..., Any]:
        """A formula as a function of these numbers."""
        namespace = dict(self.vocabulary)
        exec(ExactPrinter().function("_f", names, None, root), namespace)
        return namespace["_f"]

    def adapt(self, namespace: dict[str, Any], bits: int) -> None:
        """Make a loaded formulation good to `bits`, which is at most a third of this precision.

        Its series and its quadrature are kept to where they are that good, and a mean of phi' is taken adaptively.
        """

        def mean_slope(z: Any, step: Any, *values: Any) -> Any:
            def slope(u: Any) -> Any:
                return self._exp(u) * namespace["_slope"](z * self._exp(u), values)

            with self.context.workprec(3 * bits // 2 + 100):
                total = self.context.quad(slope, [0, step])
            return total / self._expm1(step)

        def mean_slopes(z: Any, step: Any, values: Sequence[Any]) -> Any:
            return np.frompyfunc(mean_slope, 2 + len(values), 1)(z, step, *values)

        namespace.update(self.vocabulary, _SMALL=self.number(2) ** -(bits // 8 + 8), _mean_slope=mean_slopes)

    def _exp(self, x: Any) -> Any:
        if abs(x) < 2.0**200:
            return self.context.exp(x)
        return self.context.inf if x > 0 else self.context.zero if x < 0 else x

    def _expm1(self, x: Any) -> Any:
        return self.context.expm1(x) if abs(x) < 1 else self._exp(x) - 1

    def _gauss_rule(self, _like: Any) -> tuple[Any, Any]:
        offset = self.context.sqrt(3) / 6
        return self.numbers([0.5 - offset, 0.5 + offset]), self.numbers([0.5, 0.5])


@lru_cache(maxsize=128)
def _of_thread(bits: int, _thread: int) -> Arithmetic:
    return Arithmetic(bits)


def arithmetic(bits: int) -> Arithmetic:
    """This thread's numbers of a precision."""
    return _of_thread(bits, get_ident())


def limiting(root: Node, arguments: Sequence[str], values: Sequence[str], bits: int) -> Callable[..., Any]:
    """A formula as a function of arrays, good to `bits` however it cancels; NaN where it has no real, finite limit.

    The `values`, which come as one tuple, are moved a little off a removable singularity, of order up to four.
    """

    @lru_cache(maxsize=32)
    def elementwise(wide: Arithmetic) -> Callable[..., Any]:
        run, context = wide.compiled(root, [*arguments, *values]), wide.context
        nudge = context.mpf(2) ** -(bits + 130)

        def moved(point: Sequence[Any], size: Any) -> Any:
            try:
                beside = (wide.number(x) + size * max(0, i + 1 - len(arguments)) for i, x in enumerate(point))
                return context.mpf(np.asarray(run(*beside), object).item())
            except (ArithmeticError, TypeError, ValueError):
                return context.nan

        def at(*point: Any) -> Any:
            if context.isfinite(value := moved(point, 0)):
                return value
            value = moved(point, nudge)
            return value if abs(moved(point, 2 * nudge) - value) < 1e-14 * abs(value) + 1e-30 else context.nan

        return np.frompyfunc(at, len(arguments) + len(values), 1)

    return lambda *given: np.asarray(elementwise(arithmetic(5 * bits + 600))(*given[:-1], *given[-1]), object)


def constant(root: Node) -> float:
    """The double nearest to a formula that has no symbols."""
    try:
        return float(arithmetic(200).compiled(root, [])())
    except (ArithmeticError, TypeError, ValueError):
        raise InputError("a constant in the formula is not a real number") from None
