"""Plans for a definite integral: where to cut it, and each piece as terms of the table or with an antiderivative."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cmp_to_key
from itertools import pairwise

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel.balls import enclose
from symbolic_nbdpd.kernel.closed_forms import Plan
from symbolic_nbdpd.kernel.domain import ABSENT, NEGATIVE, POSITIVE, SIGNS, SIGNUM
from symbolic_nbdpd.kernel.integrals import Pieces, Primitive, Term, converges, on_the_line, stretched
from symbolic_nbdpd.kernel.normal_form import NormalForm
from symbolic_nbdpd.kernel.quadrature import Tails
from symbolic_nbdpd.kernel.ratios import Atom, Ratio
from symbolic_nbdpd.kernel.rules import ENDS, infinite_signs, resolved_side
from symbolic_nbdpd.search.landmarks import zeros
from symbolic_nbdpd.search.moving import atom_of, degree, moving, terms
from symbolic_nbdpd.terms.derivative import variation
from symbolic_nbdpd.terms.functions import is_kink
from symbolic_nbdpd.terms.substitution import fresh, substitute
from symbolic_nbdpd.terms.tree import ONE, Node, bare, limit, number, rewrite, walk

BEYOND = "an integrand is not a sum of Gaussian, gamma and beta integrands"
SEGMENTS = (4, 8, 12, 20, 40, 80, 160, 320)  # where the tails may start
Piece = tuple[Term, ...] | Primitive


def by_table(field: NormalForm, node: Node) -> list[Plan]:
    try:
        return _in_pieces(field, node, _table_terms, _kinks(node))
    except Undecided:
        body, x = node.args[:2]
        sums = (part for part in walk(body) if part.op == "add" and x.value in part.symbols)
        if not set(node.args[2].args) <= ENDS.keys():
            raise
        centres = [variation(part, {x: ONE}) for part in sums if part.ops.isdisjoint(("fn", "given", "cases"))]
        return _in_pieces(field, node, _table_terms, [*_kinks(node), *centres])


def by_primitives(field: NormalForm, node: Node) -> list[Plan]:
    def either(*args: NormalForm | Node) -> Piece:
        with suppress(Undecided):
            return _table_terms(*args)  # type: ignore[arg-type]
        return _primitive(*args)  # type: ignore[arg-type]

    poles = [part.args[1] for part in walk(node.args[0]) if part.op == "div"]
    return _in_pieces(field, node, either, [*_kinks(node), *poles])


def _kinks(node: Node) -> list[Node]:
    return [part.args[0] for part in walk(node.args[0]) if is_kink(part) or part.op == "cases"]


def _order(field: NormalForm, a: Node, b: Node) -> int:
    return SIGNUM[infinite_signs(a, b) if a in ENDS or b in ENDS else field.decide(field.convert(a - b))]


def _in_pieces(field: NormalForm, node: Node, planned: Callable[..., Piece], borders: list[Node]) -> list[Plan]:
    """Cut where one of the borders is zero."""
    body, x, ends = node.args
    if not (direction := _order(field, *ends.args)):
        return [Pieces(False, (), ())]
    (first, last), cuts = ends.args[::-direction], list[Node]()
    for border in (border for border in borders if x.value in border.symbols):
        for cut in _zeros_within(field, border, x, first, last):
            is_inside = _order(field, first, cut) < 0 and _order(field, cut, last) < 0
            cuts += [cut] if is_inside and all(_order(field, cut, other) for other in cuts) else []
    cuts.sort(key=cmp_to_key(lambda a, b: _order(field, a, b)))
    pieces = (planned(field, body, x, *piece) for piece in pairwise((first, *cuts, last)))
    return [Pieces(direction > 0, tuple(cuts), tuple(pieces))]


def _zeros_within(field: NormalForm, formula: Node, x: Node, first: Node, last: Node) -> list[Node]:
    """The formula may be real only between the ends."""
    if formula.ops.isdisjoint(("fn", "pow", "given", "cases")) or {first, last} <= ENDS.keys():
        plain = rewrite(formula, lambda part, again: again(part.args[0]) if part.value == "abs" else None)
        return list(zeros(field, bare(plain), atom_of(field, x)))
    u = fresh("u", formula, first, last)
    point, _ = on_the_line(first, last, u)
    found = zeros(field, substitute(formula, {x.value: point}), atom_of(field, u))
    return [field.tree(field.convert(substitute(point, {u.value: zero}))) for zero in found]


def _table_terms(field: NormalForm, body: Node, x: Node, lower: Node, upper: Node) -> tuple[Term, ...]:
    u = fresh("u", body, lower, upper)
    value, atom = field.convert(stretched(body, x, lower, upper, u)), atom_of(field, u)
    found = tuple(_term(field, constant, part, atom) for constant, part in terms(field, value, atom))
    if any(not field.sign(field.convert(part)) & POSITIVE for term in found for part in converges(term)):
        raise Undecided("a term of an integral diverges")
    return found


def _term(field: NormalForm, constant: Ratio, part: Ratio, u: Atom) -> Term:
    tree, line = field.tree, field.whole(u.poly)
    logs = [atom for atom in moving(part, u) if atom.kind == "log"]
    k, j = degree(part, u), sum(degree(part, atom) for atom in logs)
    for atom in (u, *logs):
        part /= field.whole(atom.poly) ** degree(part, atom)
    if (signs := field.sign(part)) not in (POSITIVE, NEGATIVE):
        raise Undecided(BEYOND)
    b, c, kernels = field.zero, constant * SIGNUM[signs], []
    for factor, piece in terms(field, field.log(part), u):
        if not moving(piece, u):
            c *= field.exp(factor * piece)
        elif not piece - line:
            b += factor
        else:
            kernels.append((tree(-factor), piece))
    if len(kernels) != 1 or any(field.whole(atom.poly) - kernels[0][1] for atom in logs):
        raise Undecided(BEYOND)
    ((a, kernel),) = kernels
    if not kernel - line * line:
        return Term(tree(c), k, tree(b), a)
    sums = [atom.args[0] for atom in kernel.atoms if atom.kind == "log" and atom.poly == kernel.num]
    if not sums:
        return Term(tree(c), k, tree(b), a, _rate(field, kernel, u))
    parts = sorted(terms(field, field.abs(sums[0]), u), key=lambda pair: bool(moving(pair[1], u)))
    if len(parts) != 2 or moving(parts[0][1], u):
        raise Undecided(BEYOND)
    return Term(tree(c), k, tree(b), a, _rate(field, parts[1][1], u), (tree(parts[0][0]), tree(parts[1][0])), j)


def _rate(field: NormalForm, rise: Ratio, u: Atom) -> Node:
    """The m of exp(m*u)."""
    if moving(rate := field.log(rise) / field.whole(u.poly), u):
        raise Undecided(BEYOND)
    return field.tree(rate)


def _primitive(field: NormalForm, body: Node, x: Node, lower: Node, upper: Node) -> Primitive:
    from symbolic_nbdpd.search.primitives import antiderivative

    inner = {x.value: on_the_line(lower, upper, fresh("u", body, lower, upper))[0]}

    def signs(term: Node) -> int:
        return field.decide(field.convert(substitute(term, inner)))

    def smooth(part: Node, again: Callable[[Node], Node]) -> Node | None:
        if part.op == "cases":
            return again(part.args[1 if signs(part.args[0]) & SIGNS[part.value] else 2])
        if is_kink(part):
            return number(SIGNUM[signs(part.args[0])]) * (again(part.args[0]) if part.value == "abs" else ONE)
        return again(part.args[0]) if part.op == "given" else None

    formula = antiderivative(field, rewrite(body, smooth), x, signs)
    ends = (limit(formula, x, end, "" if end in ENDS else side) for end, side in ((lower, "+"), (upper, "-")))
    below, above = (limit_value(field, end) for end in ends)
    return Primitive(formula, (below, above))


def limit_value(field: NormalForm, node: Node) -> Node:
    if (value := resolved_side(field, node)) is ABSENT:
        raise Undecided("a limit does not exist")
    return value if value in ENDS else field.tree(field.convert(value))


def in_balls(field: NormalForm, node: Node) -> list[Plan]:
    body, x, ends = node.args
    if node.symbols:
        return []
    u = fresh("u", node)
    value = field.convert(stretched(body, x, ends.args[0], ends.args[1], u))
    parts = tuple(field.tree(constant * part) for constant, part in terms(field, value, atom_of(field, u)))

    def start(side: int) -> int:
        small = (n for n in SEGMENTS if all(abs(enclose(part, {u.value: side * n})) < 1e-14 for part in parts))
        return side * next(small, SEGMENTS[-1])

    return [Tails(u, parts, (start(-1), start(1)))]
