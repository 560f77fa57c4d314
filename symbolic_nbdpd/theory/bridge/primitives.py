"""Integrals and sums in closed form. SymPy proposes a primitive, and the kernel confirms it."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import sympy
from sympy.concrete.gosper import gosper_sum

from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.search.deciding import Decision, posed
from symbolic_nbdpd.syntax.elaboration import elaborated
from symbolic_nbdpd.syntax.scope import Scope
from symbolic_nbdpd.terms.functions import FUNCTIONS
from symbolic_nbdpd.terms.statement import Statement
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import INFINITY, Node, add, limit, relation, symbol, walk
from symbolic_nbdpd.terms.variables import Sort, Variable

_STEPS = 30_000  # of the prover, for one side condition

Proposer = Callable[[Any, Any, bool], Any]


def proposed(term: Any, variable: Any, is_sum: bool) -> Any:
    """An antiderivative, or a G with G(k + 1) - G(k) as the term; None if SymPy has none. Of cases, the generic one."""
    try:
        found = gosper_sum(term, variable) if is_sum else sympy.integrate(term, variable, conds="none")
    except (NotImplementedError, sympy.BasePolynomialError):
        return None
    if found is None or found.has(sympy.Integral):
        return None
    return found.replace(sympy.Piecewise, lambda *cases: cases[0][0])


@dataclass(frozen=True)
class Known:
    """What is assumed at one place in an expression: relations as they are written, and the names that have a sort."""

    facts: tuple[Node, ...]
    variables: Mapping[str, Variable]
    moving: Collection[str] = ()  # the names that may stand for formulas, which are not known here

    def adding(self, *facts: Node) -> "Known":
        return replace(self, facts=(*self.facts, *facts))

    def with_sort(self, sort: Sort, *names: str) -> "Known":
        return replace(self, variables={**self.variables, **{name: Variable(name, sort) for name in names}})

    def meaning(self, written: Node) -> Node:
        """A name that may stand for a formula is any real to arithmetic, but not to an operator."""
        for node in walk(written):
            is_operator = node.op in ("bracket", "lim", "subs") or (node.op == "call" and node.value not in FUNCTIONS)
            if is_operator and not node.symbols.isdisjoint(self.moving):
                raise Undecided(f"{to_text(node)} holds a name that may stand for a formula")
        return elaborated(Scope(self.variables), written)[0]

    def holds(self, claim: Node) -> bool:
        """Whether a relation is proved with no point left out."""
        try:
            statement = Statement(self.meaning(claim), tuple(map(self.meaning, self.facts)))
            verdict = Decision(posed(statement), _STEPS, refuting=False).verdict
        except (InputError, Undecided):
            return False
        return bool(verdict) and not verdict.conditions

    def is_defined(self, value: Node) -> bool:
        return value.ops.isdisjoint(("div", "pow", "call", "lim", "subs")) or self.holds(relation(value, "==", value))


def _is_infinite(end: Node) -> bool:
    return end in (INFINITY, -INFINITY)


def _between(low: Node, kind: str, variable: Node, high: Node) -> list[Node]:
    sides = ((low, variable, low), (variable, high, high))
    return [relation(left, kind, right) for left, right, end in sides if not _is_infinite(end)]


def _is_ordered(known: Known, low: Node, kind: str, high: Node) -> bool:
    if _is_infinite(low) or _is_infinite(high):
        return low is not INFINITY and high is not -INFINITY
    return known.holds(relation(low, kind, high))


def _difference(primitive: Callable[[Node], Node], variable: Node, low: Node, high: Node, is_open: bool) -> Node:
    """A limit may be infinite only as a whole side of a claim, so a value at the other end goes within it."""

    def near(body: Node, end: Node, side: str) -> Node:
        return limit(body, variable, end, "" if _is_infinite(end) else side)

    inner, (at_low, at_high) = primitive(variable), (not (is_open or _is_infinite(end)) for end in (low, high))
    if at_low and at_high:
        return Node("add", (primitive(high), Node("neg", (primitive(low),))))
    if at_low or at_high:
        return near(inner - primitive(low), high, "-") if at_low else near(primitive(high) - inner, low, "+")
    return near(inner, high, "-") - near(inner, low, "+")


def _intervals(known: Known, variable: Node, low: Node, high: Node) -> Iterator[tuple[list[Node], bool]]:
    """Intervals that hold the path of integration, and whether they leave out its ends."""
    yield [], False
    if all(end is INFINITY or known.holds(relation(end, ">", 0)) for end in (low, high)):
        yield [relation(variable, ">", 0)], False
    for first, last in ((low, high), (high, low)):
        if _is_ordered(known, first, "<=", last):
            yield _between(first, "<=", variable, last), False
    if _is_ordered(known, low, "<", high):
        yield _between(low, "<", variable, high), True


def integral(known: Known, integrand: Node, primitive: Callable[[Node], Node], name: str, ends: list[Node]) -> Node:
    """The fundamental theorem, on an interval where the primitive has the integrand as its derivative throughout."""
    variable = symbol(name)
    known.meaning(add(integrand, primitive(variable), *ends))  # or declines; the new variable itself moves no name
    claim = relation(Node("call", (primitive(variable), variable), "diff"), "==", integrand)
    for ranges, is_open in _intervals(known, variable, *ends):
        if replace(known, moving=()).adding(*ranges).holds(claim):
            return _difference(primitive, variable, ends[0], ends[1], is_open)
    raise Undecided("SymPy's antiderivative was not confirmed on the whole interval")


def telescoped(known: Known, term: Node, primitive: Callable[[Node], Node], name: str, ends: list[Node]) -> Node:
    """A sum between whole or infinite ends. One that is empty, or runs backwards, is as SymPy has it."""
    variable, (low, high), whole = symbol(name), ends, known.with_sort(Sort.INTEGER, name)
    past = high if _is_infinite(high) else high + 1
    claim = relation(primitive(variable + 1) - primitive(variable), "==", term)
    is_forwards = _is_ordered(known, low, "<=", past)
    if whole.holds(claim) or (is_forwards and whole.adding(*_between(low, "<=", variable, high)).holds(claim)):
        return _difference(primitive, variable, low, past, is_open=False)
    raise Undecided("SymPy's closed form was not confirmed for every term")
