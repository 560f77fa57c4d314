"""The formulation, loaded to run in this process."""

import operator
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, reduce
from types import CodeType
from typing import Any

from symbolic_nbdpd.codegen.printer import Printer
from symbolic_nbdpd.codegen.source import definitions, preamble
from symbolic_nbdpd.terms.tree import Node, bare

# A relation's test, and that of its closure.
_COMPARISONS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    ">": (operator.gt, operator.ge),
    ">=": (operator.ge, operator.ge),
    "<": (operator.lt, operator.le),
    "<=": (operator.le, operator.le),
    "==": (operator.eq, operator.eq),
    "!=": (operator.ne, lambda _left, _right: True),
}


@cache
def _compiled() -> CodeType:
    functions = definitions("formulation") | definitions("numpy")
    return compile("\n".join([preamble("numpy"), *functions.values()]), "<formulation>", "exec")


def loaded(*functions: str) -> dict[str, Any]:
    """A fresh namespace with the NumPy target and some more functions, which the printer wrote."""
    namespace: dict[str, Any] = {}
    exec(_compiled(), namespace)
    exec(compile("\n".join(functions), "<generator>", "exec"), namespace)
    return namespace


@lru_cache(maxsize=256)
def _formulas(roots: tuple[Node, ...], names: tuple[str, ...]) -> Callable[..., Any]:
    return loaded(Printer().function("_f", names, None, roots))["_f"]


def formulas(roots: Sequence[Node], names: Sequence[str]) -> Callable[..., Sequence[Any]]:
    """Some formulas as one NumPy function of the named symbols."""
    return _formulas(tuple(map(bare, roots)), tuple(names))


def satisfied(condition: Node, names: Sequence[str], *, closed: bool = False) -> Callable[..., Any]:
    """A relation as a NumPy test. `closed` admits the boundary too."""
    if condition.op != "rel":
        parts = [satisfied(part, names, closed=closed) for part in condition.args]
        combine = operator.or_ if condition.op == "or" else operator.and_
        return lambda *values: reduce(combine, (part(*values) for part in parts))
    sides, (strict, loose) = formulas(condition.args, names), _COMPARISONS[condition.value]
    return lambda *values: (loose if closed else strict)(*sides(*values))
