"""The formulation's vocabulary in mpmath: NumPy arrays of mpmath numbers, at the precision in force."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

import mpmath
import numpy as np
from mpmath import mp, mpf

from symbolic_nbdpd.terms.tree import Node
from symbolic_nbdpd.emit.source import Printer
from symbolic_nbdpd.errors import InputError

_SAME = ("atan", "cosh", "floor", "log", "log1p", "sign", "sinh", "sqrt", "tanh")
_LOG_ZERO = -(mpf(2) ** 4096)  # stands for log(0)


def _number(value: Any) -> Any:
    if isinstance(value, Fraction):
        return mpf(value.numerator) / value.denominator
    return mpf(value.item() if isinstance(value, np.generic) else value)


def numbers(values: Any) -> Any:
    """An array of mpmath numbers, from floats, integers, fractions, decimal strings or mpmath numbers."""
    return np.asarray(np.frompyfunc(_number, 1, 1)(np.asarray(values, object)), object)


def _exp(x: Any) -> Any:
    return mpmath.exp(x) if abs(x) < 2.0**200 else mpmath.inf if x > 0 else mpf(0) if x < 0 else x


def _expm1(x: Any) -> Any:
    return mpmath.expm1(x) if abs(x) < 1 else _exp(x) - 1


def _gauss_rule(_like: Any) -> tuple[Any, Any]:
    offset = mpmath.sqrt(3) / 6
    return numbers([0.5 - offset, 0.5 + offset]), numbers([0.5, 0.5])


@cache
def vocabulary() -> dict[str, Any]:
    """What replaces NumPy's functions and the constants that are good only for doubles."""
    each = {name: np.frompyfunc(getattr(mpmath, name), 1, 1) for name in _SAME}
    return each | {
        "mpf": mpf,
        "pi": mpmath.pi,
        "exp": np.frompyfunc(_exp, 1, 1),
        "expm1": np.frompyfunc(_expm1, 1, 1),
        "lgamma": np.frompyfunc(mpmath.loggamma, 1, 1),
        "where": lambda test, a, b: np.where(test, numbers(a), numbers(b)),
        "_polygamma": np.frompyfunc(mpmath.psi, 2, 1),
        "_exprel": np.frompyfunc(lambda x: _expm1(x) / x if x else mpf(1), 1, 1),
        "_gauss_rule": _gauss_rule,
        "_epsilon": lambda _like: +mp.eps,
        "_log_zero": lambda _like: _LOG_ZERO,
    }


def adapt(namespace: dict[str, Any], bits: int) -> None:
    """Make a loaded formulation good to `bits`, when it is run at three times that precision or more.

    Its series and its quadrature are kept to where they have that precision, and a mean of phi' is taken adaptively.
    """

    def mean_slope(z: Any, step: Any, *values: Any) -> Any:
        with mp.workprec(3 * bits // 2 + 100):
            total = mpmath.quad(lambda u: _exp(u) * namespace["_slope"](z * _exp(u), values), [0, step])
        return total / _expm1(step)

    namespace.update(vocabulary(), _SMALL=mpf(2) ** -(bits // 8 + 8))
    namespace["_mean_slope"] = lambda z, step, values: np.frompyfunc(mean_slope, 2 + len(values), 1)(z, step, *values)


def compiled(root: Node, names: Sequence[str]) -> Callable[..., Any]:
    """A formula as a function of mpmath numbers."""
    namespace = dict(vocabulary())
    exec(Printer(exact=True).function("_f", names, [], root), namespace)
    return namespace["_f"]


def limiting(root: Node, arguments: Sequence[str], values: Sequence[str], bits: int) -> Callable[..., Any]:
    """A formula as a function of arrays, good to `bits` however it cancels; NaN where it has no real, finite limit.

    The `values`, which come as one tuple, are moved a little off a removable singularity, of order up to four.
    """
    run, nudge = compiled(root, [*arguments, *values]), mpf(2) ** -(bits + 130)

    def moved(point: Sequence[Any], size: Any) -> Any:
        try:
            return mpf(run(*(_number(x) + size * max(0, i + 1 - len(arguments)) for i, x in enumerate(point))))
        except (ArithmeticError, TypeError, ValueError):
            return mpmath.nan

    def at(*point: Any) -> Any:
        with mp.workprec(5 * bits + 600):
            if mpmath.isfinite(value := moved(point, 0)):
                return value
            value = moved(point, nudge)
            return value if abs(value) < 1e10 or abs(moved(point, 2 * nudge) / value - 1) < 1e-9 else mpmath.nan

    each = np.frompyfunc(at, len(arguments) + len(values), 1)
    return lambda *given: np.asarray(each(*given[:-1], *given[-1]), object)


def constant(root: Node) -> float:
    """The double nearest to a formula that has no symbols."""
    with mp.workdps(60):
        try:
            return float(compiled(root, [])())
        except (ArithmeticError, TypeError, ValueError):
            raise InputError("a constant in the formula is not a real number") from None
