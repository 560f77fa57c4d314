"""SymPy's functions and cases in the notation."""

from collections.abc import Callable
from typing import Any

import sympy

from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.syntax.arguments import shown
from symbolic_nbdpd.syntax.scope import EULER
from symbolic_nbdpd.syntax.symbolic import SYMPY_FUNCTIONS
from symbolic_nbdpd.terms.tree import ONE, ZERO, Node

Translate = Callable[[Any], Node]

NAMES = {
    **{kind: name for name, kind in SYMPY_FUNCTIONS.items()},
    **{getattr(sympy, name): name for name in ("tan", "asin", "acos", "erfc", EULER)},
    sympy.beta: "Beta",
    sympy.Min: "min",
    sympy.Max: "max",
    sympy.Integral: "integral",
    sympy.Sum: "sum",
    sympy.Piecewise: "cases",
}
# The further names that a translation uses, to which a claim must then give no meaning of its own.
SPELLED_WITH = {sympy.cot: ("cos", "sin"), sympy.sec: ("cos",), sympy.csc: ("sin",), sympy.Sum: ("cases",)}


def call(name: str, *args: Node) -> Node:
    return Node("call", args, name)


def spelled_call(kind: Any, *args: Node) -> Node | None:
    """A function of the notation, or one that it spells with others. Every value is real."""
    match kind, args:
        case sympy.Heaviside, (u, at_zero):
            sign = call("sign", u)
            return (sign**2 + sign) / 2 + at_zero * (1 - sign**2)
        case sympy.beta, (u,):
            return call("Beta", u, u)
        case sympy.cot, (u,):
            return call("cos", u) / call("sin", u)
        case sympy.sec | sympy.csc, (u,):
            return ONE / call("cos" if kind is sympy.sec else "sin", u)
        case sympy.factorial, (u,):
            return call("Gamma", u + 1)
        case sympy.loggamma, (u,):
            return call("log", call("Gamma", u + 1)) - call("log", u)  # SymPy's is real only for u > 0
        case sympy.log, (u, base):
            return call("log", u) / call("log", base)
        case sympy.UnevaluatedExpr | sympy.re | sympy.conjugate | sympy.Max | sympy.Min, (u,):
            return u
        case sympy.im, (u,):
            return Node("mul", (ZERO, u))
    return call(NAMES[kind], *args) if kind in NAMES else None


def by_cases(given: sympy.Piecewise, written: Translate) -> Node:
    """Where no condition holds, there is no value."""

    def chosen(value: Node, condition: Any, otherwise: Node) -> Node:
        match condition:
            case sympy.Rel():
                return call("cases", value, written(condition), otherwise)
            case sympy.And():
                first, *rest = condition.args
                return chosen(chosen(value, sympy.And(*rest), otherwise), first, otherwise)
            case sympy.Or():
                first, *rest = condition.args
                return chosen(value, first, chosen(value, sympy.Or(*rest), otherwise))
            case sympy.Not():
                return chosen(otherwise, condition.args[0], value)
            case sympy.ITE():
                return chosen(value, condition.to_nnf(simplify=False), otherwise)
        if condition not in (sympy.true, sympy.false):
            raise InputError(f"the condition of a Piecewise is due to be a relation, not {shown(condition)}")
        return value if condition else otherwise

    found = call("log", ZERO)
    for value, condition in reversed(given.args):
        found = chosen(written(value), condition, found)
    return found
