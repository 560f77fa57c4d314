"""SymPy's functions in the notation. Those that have cases are put by `sign` and `abs`."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import sympy

from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.syntax.arguments import shown
from symbolic_nbdpd.syntax.symbolic import SYMPY_FUNCTIONS
from symbolic_nbdpd.terms.tree import ONE, ZERO, Node, add, multiply
from symbolic_nbdpd.theory.bridge.primitives import Known

Translate = Callable[[Any], Node]

_FUNCTIONS = {kind: name for name, kind in SYMPY_FUNCTIONS.items()}


def call(name: str, *args: Node) -> Node:
    return Node("call", args, name)


def _larger(a: Node, b: Node, sign: int = 1) -> Node:
    return (a + b + sign * call("abs", a - b)) / 2


def _indicator(gap: Node, kind: str) -> Node:
    """1 where the gap stands in this relation to 0, and 0 elsewhere."""
    sign = call("sign", gap)
    strict = {"!=": sign**2, ">": (sign**2 + sign) / 2, "<": (sign**2 - sign) / 2}
    return strict[kind] if kind in strict else 1 - strict[{"==": "!=", "<=": ">", ">=": "<"}[kind]]


def spelled_call(kind: Any, *args: Node) -> Node | None:
    """A function of the notation, or one that it spells with others. Every value is real."""
    match kind, args:
        case sympy.Max | sympy.Min, _:
            return reduce(partial(_larger, sign=1 if kind is sympy.Max else -1), args)
        case sympy.Heaviside, (u, at_zero):
            return _indicator(u, ">") + at_zero * _indicator(u, "==")
        case sympy.factorial, (u,):
            return call("Gamma", u + 1)
        case sympy.loggamma, (u,):
            return call("log", call("Gamma", u))
        case sympy.log, (u, base):
            return call("log", u) / call("log", base)
        case sympy.UnevaluatedExpr | sympy.re | sympy.conjugate, (u,):
            return u
        case sympy.im, (u,):
            return Node("mul", (ZERO, u))
    return call(_FUNCTIONS[kind], *args) if kind in _FUNCTIONS else None


def by_cases(given: sympy.Piecewise, written: Translate, known: Known) -> Node:
    """Each value times the indicator of its case. That is exact if it is defined in the other cases too."""
    terms, remaining = list[Node](), ONE
    for value, condition in given.args:
        if (share := _holds_where(condition, written, known)) is ZERO:
            continue
        if share is ONE and not terms:
            return written(value)
        if not known.is_defined(term := written(value)):
            raise Undecided(
                f"a Piecewise is read only if each value is defined in all its cases, and {shown(value)} may not be"
            )
        terms.append(multiply(remaining, share, term))
        if share is ONE:
            return add(*terms)
        remaining *= 1 - share
    if not known.holds(Node("rel", (remaining, ZERO), "==")):
        raise Undecided(f"{shown(given)} may have no value; end it with a case whose condition is True")
    return add(*terms)


def _holds_where(condition: Any, written: Translate, known: Known) -> Node:
    where = partial(_holds_where, written=written, known=known)
    match condition:
        case sympy.And():
            return multiply(*map(where, condition.args))
        case sympy.Or():
            return 1 - multiply(*(1 - where(part) for part in condition.args))
        case sympy.Not():
            return 1 - where(condition.args[0])
        case sympy.ITE():
            return where(condition.to_nnf(simplify=False))
        case sympy.Rel():
            stated = written(condition)
            for claim, share in ((stated, ONE), (written(condition.negated), ZERO)):
                if known.holds(claim):
                    return share
            gap = stated.args[0] - stated.args[1]
            if not known.is_defined(gap):
                raise Undecided(f"the condition {shown(condition)} of a Piecewise may not be defined")
            return _indicator(gap, condition.rel_op)
    if condition not in (sympy.true, sympy.false):
        raise InputError(f"the condition of a Piecewise is due to be a relation, not {shown(condition)}")
    return ONE if condition else ZERO
