"""Plans for a sum: write it out, find it in the table of power series, or telescope it."""

from __future__ import annotations

from contextlib import suppress
from itertools import product

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel.closed_forms import Plan
from symbolic_nbdpd.kernel.domain import NEGATIVE, NONNEGATIVE, POSITIVE, Domain, Empty, Split
from symbolic_nbdpd.kernel.limits import in_field
from symbolic_nbdpd.kernel.normal_form import NormalForm
from symbolic_nbdpd.kernel.obligations import INFINITIES, inside
from symbolic_nbdpd.kernel.ratios import Ratio
from symbolic_nbdpd.kernel.sums import MAX_TERMS, TABLE, Series, Telescoped, Unrolled
from symbolic_nbdpd.search.definite import limit_value
from symbolic_nbdpd.search.moving import atom_of, degree, moving, terms
from symbolic_nbdpd.terms.substitution import fresh, substitute
from symbolic_nbdpd.terms.tree import INFINITY, ONE, Node, add, bare, function, limit, walk

MAX_SKIPPED = 2  # terms at the start of a series of the table


def unrolled(field: NormalForm, node: Node) -> list[Plan]:
    first, last = node.args[2].args
    length = None if first in INFINITIES or last in INFINITIES else field.convert(last - first + 1).integer
    return [Unrolled(length)] if length is not None and 0 <= length <= MAX_TERMS else []


def by_table(field: NormalForm, node: Node) -> list[Plan]:
    body, k, ends = node.args
    first, last = ends.args
    if "fn" not in body.ops and last is not INFINITY:
        return []
    gammas = (part.args[0] for part in walk(body) if part.value == "Gamma" and k.value in part.symbols)
    points = list(gammas)
    halves = (point / 2 + shift for point in points for shift in (0, ONE / 2))  # by the duplication formula
    shapes = [ONE, *(point - k + first for point in (*points, *halves))]  # the a of Gamma(n + a), if n starts at 0
    for (name, row), skipped in product(TABLE.items(), range(MAX_SKIPPED + 1)):
        if first in INFINITIES or row.is_finite == (last is INFINITY):
            continue
        start = row.first + skipped
        for shape in [last - first + start] if row.is_finite else shapes if name == "binomial series" else [ONE]:
            a = field.tree(field.convert(shape if row.is_finite or shape is ONE else shape - start))
            rest = substitute(body, {k.value: k + first - start}) / row.weight(k, a)
            domain = field.domain.where(*inside(ONE * start, "<=", k, a if row.is_finite else INFINITY))
            with suppress(Undecided, Empty):
                found = in_field(domain, lambda own: _powers(own, rest, k)) if k.value not in a.symbols else ()  # noqa: B023
                needs = (part for _, _, r in found for part in row.positive(r, a))
                if k.value not in a.symbols and all(field.sign(field.convert(part)) & POSITIVE for part in needs):
                    return [Series(name, a, start, found)]
    return []


def _powers(field: NormalForm, formula: Node, n: Node) -> tuple[tuple[Node, int, Node], ...]:
    """The c, j and r of each term c*n^j*r^n."""
    atom, found = atom_of(field, n), []
    for constant, part in terms(field, field.convert(formula), atom):
        power = field.tree(part / field.convert(n) ** degree(part, atom))
        ratio = field.convert(substitute(power, {n.value: n + 1})) / field.convert(power)
        if moving(ratio, atom):
            raise Undecided("a series is not in the table")
        scale = constant * field.convert(substitute(power, {n.value: 0}))
        found.append((field.tree(scale), degree(part, atom), field.tree(ratio)))
    return tuple(found)


def telescoped(field: NormalForm, node: Node) -> list[Plan]:
    body, k, ends = node.args
    range_ = field.domain.where(*inside(ends.args[0], "<=", k, ends.args[1]))
    formula, x = _antidifference(field, range_, bare(body), k), fresh("t", node)
    if (
        ends.args[1] is not INFINITY
        and field.decide(field.convert(ends.args[1] - ends.args[0] + 1), (NONNEGATIVE, NEGATIVE)) == NEGATIVE
    ):
        raise Undecided("a sum may run backwards; assume that its last index is at least its first")
    field.convert(substitute(formula, {k.value: ends.args[0]}))  # its constants may call for cases
    if ends.args[1] is not INFINITY:
        return [Telescoped(formula)]
    return [Telescoped(formula, limit_value(field, limit(substitute(formula, {k.value: x}), x, INFINITY)))]


def _antidifference(field: NormalForm, range_: Domain, body: Node, k: Node) -> Node:
    """Of waves and of logarithms from the normal form, and of the rest as SymPy has it."""

    def job(own: NormalForm) -> Node:
        value, atom = own.convert(body), atom_of(own, k)
        around = (own.convert(substitute(body, {k.value: k + step})) for step in (1, -1))
        if any(part.kind == "log" for part in moving(value, atom) & value.atoms):
            parts = [(own.tree(c), _of_logarithm(own, part, k)) for c, part in terms(own, value, atom)]
            return add(*(c * found for c, found in parts))
        if not moving(twice := sum(around, own.zero) / value, atom):  # as for the cosine of a multiple of k
            return (substitute(body, {k.value: k - 1}) - body) / own.tree(own.number(2) - twice)
        raise Undecided

    if any(part.value in ("sin", "cos", "log") for part in walk(body)):
        with suppress(Undecided, Empty, Split):
            return in_field(range_, job)
    from symbolic_nbdpd.search.primitives import antidifference

    return antidifference(field, body, k)


def _of_logarithm(field: NormalForm, part: Ratio, k: Node) -> Node:
    """log(a*k + b) is the difference of k*log(a) + log(Gamma(k + b/a))."""
    atom = atom_of(field, k)
    for inner in (log.args[0] for log in part.atoms if log.kind == "log" and not part - field.whole(log.poly)):
        if degree(inner, atom) == 1 and moving(inner, atom) == {atom}:
            slope = field.whole(field.coefficients(inner.num, atom)[1])
            return k * field.tree(field.log(slope)) + function("log", function("Gamma", field.tree(inner / slope)))
    if moving(part, atom):
        raise Undecided
    return k * field.tree(part)
