"""Definite integrals, piece by piece: from an antiderivative, or from a table.

For the table a piece is stretched over the line of u. There each term is c u^k exp(b u) times a kernel, and its
integral is c times the k-th derivative in b of

    Gaussian, exp(-a u^2):          sqrt(pi/a) exp(b^2/(4a))                        if a > 0
    gamma, exp(-a exp(m u)):        Gamma(b/m) a^(-b/m) / |m|                       if a, b/m > 0
    beta, (r + s exp(m u))^(-a):    Beta(b/m, a - b/m) r^(b/m - a) s^(-b/m) / |m|   if r, s, b/m, a - b/m > 0

A factor log(r + s exp(m u))^j is as many derivatives in -a.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel.domain import Invalid
from symbolic_nbdpd.kernel.obligations import INFINITIES, Obligations, inside, total
from symbolic_nbdpd.terms.derivative import derivative
from symbolic_nbdpd.terms.functions import COMPOSITES
from symbolic_nbdpd.terms.logic import defined
from symbolic_nbdpd.terms.substitution import fresh, substitute
from symbolic_nbdpd.terms.tree import INFINITY, ONE, PI, ZERO, Node, add, bare, function, given, relation, walk

ABSOLUTE = "absolute"  # marks a model's bracket, which has to converge absolutely and cannot be infinite


class Term(NamedTuple):
    c: Node
    k: int
    b: Node
    a: Node
    m: Node | None = None  # None for the Gaussian kernel
    base: tuple[Node, Node] | None = None  # r and s of the beta kernel
    j: int = 0


class Primitive(NamedTuple):
    formula: Node
    limits: tuple[Node, Node]  # at the lower end and the upper


class Substituted(NamedTuple):
    point: Node  # of the piece, as the integral's variable runs over the line
    terms: tuple[Term, ...]


class Odd(NamedTuple):
    part: Node  # of the integrand
    cuts: tuple[Node, ...]  # they rise from the middle of the range, which is the first
    margin: Node


class Pieces(NamedTuple):
    """The cuts rise from one end to the other. With no pieces, the ends are equal."""

    is_reversed: bool
    cuts: tuple[Node, ...]
    pieces: tuple[tuple[Term, ...] | Substituted | Primitive, ...]
    odd: Odd | None = None  # the pieces are those of the integrand less this


def on_the_line(lower: Node, upper: Node, u: Node) -> tuple[Node, Node]:
    """A point of an open interval as a function of u, and the size of its slope."""
    rise = function("exp", u)
    if lower is -INFINITY:
        return (u, ONE) if upper is INFINITY else (upper - rise, rise)
    if upper is INFINITY:
        return lower + rise, rise
    return (lower + upper * rise) / (1 + rise), (upper - lower) * rise / (1 + rise) ** 2


def stretched(body: Node, x: Node, lower: Node, upper: Node, u: Node) -> Node:
    point, slope = on_the_line(lower, upper, u)
    return Node("mul", (substitute(body, {x.value: point}), slope))


def value(must: Obligations, body: Node, x: Node, ends: Node, *, plan: Pieces) -> Node:
    first, last = ends.args[:: -1 if plan.is_reversed else 1]
    if not plan.pieces:
        must.show(relation(Node("add", (first, -last)), "==", 0))
        return total()
    must.constant(*plan.cuts)
    if plan.odd:
        _check_odd(must, x, first, last, *plan.odd)
        body = Node("add", (body, -plan.odd.part))
    for cut in plan.cuts if "given" in body.ops or must.node.value == ABSOLUTE else ():
        must.show(defined(substitute(body, {x.value: cut})))  # where a derivative is missing, a point mass may be meant
    parts, u = [], fresh("u", must.node)
    for (lower, upper), piece in zip(pairwise((first, *plan.cuts, last)), plan.pieces, strict=True):
        must.less(lower, "<", upper)
        if isinstance(piece, Primitive):
            parts += _by_primitive(must, body, x, lower, upper, piece)
        elif isinstance(piece, Substituted):
            parts += _by_table(must, _substituted(must, body, x, lower, upper, piece.point, u), u, piece.terms)
        else:
            parts += _by_table(must, stretched(body, x, lower, upper, u), u, piece)
    return total(*(-part if plan.is_reversed else part for part in parts))


def _check_odd(must: Obligations, x: Node, first: Node, last: Node, f: Node, cuts: tuple[Node, ...], e: Node) -> None:
    """A function that is odd about the middle of a range has the integral 0, if that converges on the upper half.

    It does, and absolutely, if on each piece f has a derivative, and is o(d^(e - 1)) at a distance d from a finite end
    and o(x^(-e - 1)) at oo, for some e > 0.
    """
    must.formula(f, x)
    must.constant(e, *cuts)
    must.show(relation(e, ">", 0))
    if (first, last) != (-INFINITY, INFINITY):
        if first in INFINITIES or last in INFINITIES:
            raise Invalid("a half line has no middle")
        must.show(relation(first + last, "==", 2 * cuts[0]))
    for lower, upper in pairwise((*cuts, last)):
        must.less(lower, "<", upper)
        for claim in (relation(substitute(f, {x.value: 2 * cuts[0] - x}), "==", -f), defined(derivative(f, x))):
            must.show(claim, *inside(lower, "<", x, upper))
        must.tends(f * (x - lower) ** (1 - e), x, lower, "+", ZERO)
        must.tends(f * (x ** (1 + e) if upper is INFINITY else (upper - x) ** (1 - e)), x, upper, "-", ZERO)


def check_convergence(must: Obligations, body: Node, *limits: Node) -> None:
    """Without a sine or a cosine, a formula keeps one sign near each end, so it converges absolutely if at all."""
    oscillates = "apply" in body.ops or any(node.op == "fn" and node.value in ("sin", "cos") for node in walk(body))
    if must.node.value == ABSOLUTE and (oscillates or not set(limits).isdisjoint(INFINITIES)):
        raise Undecided("a bracket of the model is not shown to be finite")


def _by_primitive(must: Obligations, body: Node, x: Node, lower: Node, upper: Node, piece: Primitive) -> list[Node]:
    must.constant(substitute(piece.formula, {x.value: 0}))
    check_convergence(must, body, *piece.limits)
    must.show(relation(derivative(piece.formula, x), "==", body), *inside(lower, "<", x, upper))
    for end, side, there in zip((lower, upper), "+-", piece.limits, strict=True):
        must.tends(piece.formula, x, end, side, there)
    return [piece.limits[1], -piece.limits[0]]


def _substituted(must: Obligations, body: Node, x: Node, lower: Node, upper: Node, point: Node, u: Node) -> Node:
    """If g' > 0 on the whole line and g tends to the ends, f has the integral of f(g) g', and converges with it."""
    must.formula(point, x)
    point = substitute(point, {x.value: u})
    must.show(relation(slope := derivative(point, u), ">", 0))
    must.tends(point, u, -INFINITY, "", lower)
    must.tends(point, u, INFINITY, "", upper)
    return Node("mul", (substitute(body, {x.value: point}), slope))


def _by_table(must: Obligations, integrand: Node, u: Node, terms: Sequence[Term]) -> list[Node]:
    for term in terms:
        must.constant(term.c, term.b, term.a, term.m or ONE, *term.base or ())
        if not all(isinstance(n, int) and n >= 0 for n in (term.k, term.j)) or (term.base and not term.m):
            raise Invalid("this is no term of the table")
    must.show(relation(integrand, "==", add(*(_integrand(term, u) for term in terms))))
    return [Node("mul", (term.c, _integral(term))) for term in terms]


def _integrand(term: Term, u: Node) -> Node:
    decay = u**2 if term.m is None else function("exp", term.m * u)
    if term.base:
        decay = function("log", term.base[0] + term.base[1] * decay)
    return term.c * u**term.k * decay ** (term.j if term.base else 0) * function("exp", term.b * u - term.a * decay)


def converges(term: Term) -> list[Node]:
    """What has to be positive."""
    if term.m is None:
        return [term.a]
    shape = Node("div", (term.b, term.m))
    return [*term.base, shape, term.a - shape] if term.base else [term.a, shape]


def _integral(term: Term) -> Node:
    m, parts = term.m, (term.a, term.b, term.m or ONE, *(term.base or ()))
    a, b = fresh("a", *parts), fresh("b", *parts)
    if m is None:
        base = function("sqrt", PI / a) * function("exp", b**2 / (4 * a))
    elif term.base:
        r, s = term.base
        base = COMPOSITES["Beta"](b / m, a - b / m) * r ** (b / m - a) * s ** (-b / m) / function("abs", m)
        base = (-1) ** term.j * bare(derivative(base, a, term.j))
    else:
        base = function("Gamma", b / m) * a ** (-b / m) / function("abs", m)
    moment = substitute(bare(derivative(base, b, term.k)), {a.value: term.a, b.value: term.b})
    return given(moment, *(relation(part, ">", 0) for part in converges(term)))
