"""Brackets over a model's support. A search proposes how an integrand splits into terms; the table does the rest.

With u = x on the line and u = log(x) on a half line, each term is c u^k exp(b u) times a kernel. Its integral is c
times the k-th derivative in b of

    Gaussian, exp(-a u^2):      sqrt(pi/a) exp(b^2/(4a))         if a > 0
    gamma, exp(-a exp(m u)):    Gamma(b/m) a^(-b/m) / |m|        if a > 0 and b/m > 0
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel.domain import Domain, Invalid
from symbolic_nbdpd.kernel.theorem import Prove, premise_on
from symbolic_nbdpd.terms.derivative import DERIVED, derivative
from symbolic_nbdpd.terms.statement import Support
from symbolic_nbdpd.terms.substitution import fresh, substitute
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import ONE, PI, Node, add, bare, function, given, relation, rewrite
from symbolic_nbdpd.terms.variables import Sort


class Term(NamedTuple):
    c: Node
    k: int
    b: Node
    a: Node
    m: Node | None  # None for the Gaussian kernel


# From an integrand in u, u, and relations that it needs: its terms, and relations under which they add up to it.
Decompose = Callable[[Node, Node, Sequence[Node]], tuple[Sequence[Term], Sequence[Node]]]


def on_the_line(lower: Node | None, upper: Node | None, u: Node) -> tuple[Node, Node]:
    """x as a function of u, and its slope."""
    if lower and upper:
        raise Undecided("there is no closed form here for an integral over a bounded interval")
    slope = function("exp", u)
    return (lower + slope, slope) if lower else (upper - slope, slope) if upper else (u, ONE)


def closed_form(node: Node, support: Support, decompose: Decompose, prove: Prove) -> Node:
    """A term without the bracket, which has the bracket's value wherever it is defined."""
    integrand = node.args[0]
    if integrand.op == "sym" and integrand.value.sort is Sort.DENSITY:
        return ONE
    for name in sorted(name for name in node.symbols if name.pointwise):
        raise Undecided(f"under a model, a bracket that holds {to_text(Node('sym', (), name))} has no closed form")
    if support.discrete:
        raise Undecided("a bracket of a discrete model is an infinite sum, which has no closed form here")
    integrand, required = _hoisted(integrand)
    u = fresh("u", integrand, *required)
    x, slope = on_the_line(support.lower, support.upper, u)
    integrand = Node("mul", (substitute(integrand, {support.point.value: x}), slope))
    needs = [part for part in required if part.op == "rel"]
    terms, hypotheses = decompose(integrand, u, needs)
    hypotheses = [*needs, *hypotheses]
    constants = [*hypotheses, *(part for term in terms for part in term if isinstance(part, Node))]
    varies = any(part.pointwise or u.value in part.symbols or "bracket" in part.ops for part in constants)
    if varies or any(fact.op != "rel" for fact in hypotheses):
        raise Invalid("a constant of a closed form varies with the point")
    claim, domain = relation(integrand, "==", add(*(_integrand(term, u) for term in terms))), Domain(tuple(hypotheses))
    if not (theorem := prove(claim, domain)):
        raise Undecided(f"the integrand of {to_text(node)} was not shown to be real, and of a known form, throughout")
    premise_on(domain, theorem, claim)
    asked = (fact.args[0] if fact is relation(fact.args[0], "==", fact.args[0]) else fact for fact in hypotheses)
    return Node("given", (add(*(Node("mul", (term.c, _integral(term))) for term in terms)), *required, *asked), DERIVED)


def _hoisted(integrand: Node) -> tuple[Node, list[Node]]:
    """The integrand without the requirements that are the same at every point, and those."""
    required: dict[Node, None] = {}

    def rule(node: Node, again: Callable[[Node], Node]) -> Node | None:
        if node.op != "given":
            return None if "given" in node.ops and node.op != "lim" else node
        required.update(dict.fromkeys(part for part in node.args[1:] if not part.pointwise))
        return given(*(again(part) for index, part in enumerate(node.args) if not index or part.pointwise))

    return rewrite(integrand, rule), list(required)


def _integrand(term: Term, u: Node) -> Node:
    if not isinstance(term.k, int) or term.k < 0:
        raise Invalid("the order of a moment is a whole number")
    decay = u**2 if term.m is None else function("exp", term.m * u)
    return term.c * u**term.k * function("exp", term.b * u - term.a * decay)


def _integral(term: Term) -> Node:
    _, k, b, a, m = term
    slot, finite = fresh("b", a, m or a), [relation(a, ">", 0)]
    if m is None:
        base = function("sqrt", PI / a) * function("exp", slot**2 / (4 * a))
    else:
        base = function("Gamma", slot / m) * a ** (-slot / m) / function("abs", m)
        finite.append(relation(Node("div", (b, m)), ">", 0))
    return given(substitute(bare(derivative(base, slot, k)), {slot.value: b}), *finite)
