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
from symbolic_nbdpd.kernel.ratios import RANK, Ratio
from symbolic_nbdpd.kernel.sums import MAX_TERMS, TABLE, Series, Telescoped, Unrolled
from symbolic_nbdpd.search.definite import limit_value
from symbolic_nbdpd.search.moving import atom_of, degree, gamma_order, moving, terms
from symbolic_nbdpd.terms.substitution import fresh, substitute
from symbolic_nbdpd.terms.tree import INFINITY, ONE, ZERO, Node, bare, function, limit, walk

MAX_PARTS = 8  # steps of summation by parts
MAX_SKIPPED = 2  # terms at the start of a series of the table
MAX_SINGLY = 20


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
    if first in INFINITIES:
        return []
    singly = (
        _negative_terms(field, [substitute(point, {k.value: first}) for point in points]) if last is INFINITY else 0
    )
    for (name, row), skipped in product(TABLE.items(), range(MAX_SKIPPED + 1)):
        if row.is_finite == (last is INFINITY):
            continue
        start = row.first + skipped
        for shape in [last - first + start] if row.is_finite else shapes if name == "binomial series" else [ONE]:
            a = field.tree(field.convert(shape if row.is_finite or shape is ONE else shape - start))
            rest = substitute(body, {k.value: k + first - start}) / row.weight(k, a)
            domain = field.domain.where(*inside(ONE * (start + singly), "<=", k, a if row.is_finite else INFINITY))
            with suppress(Undecided, Empty):
                found = in_field(domain, lambda own: _powers(own, rest, k)) if k.value not in a.symbols else ()  # noqa: B023
                needs = (part for _, _, r in found for part in row.positive(r, a))
                if k.value not in a.symbols and all(field.sign(field.convert(part)) & POSITIVE for part in needs):
                    return [Series(name, a, start, found, singly)]
    return []


def _negative_terms(field: NormalForm, starts: list[Node]) -> int:
    """How many terms at most hold Gamma at a negative number, given its arguments in the first."""
    numbers = (field.convert(start).rational for start in starts)
    return min(max((int((-start).ceil()) for start in numbers if start and start < 0), default=0), MAX_SINGLY)


def misses_centre(plan: Plan) -> bool:
    """Whether a plan's row has no value at r = 0, so that it cannot serve in every case."""
    return isinstance(plan, Series) and ZERO in TABLE[plan.row].positive(ZERO, ONE)


def at_centre(field: NormalForm, node: Node) -> list[Plan]:
    """A power series at 0 has only its first term, as that of exp has."""
    body, k, ends = node.args
    first, last = ends.args
    if first in INFINITIES or last is not INFINITY:
        return []
    with suppress(Split):  # the centre alone is not worth a case
        if not in_field(field.domain.where(*inside(first + 1, "<=", k, last)), lambda own: bool(own.convert(body))):
            return [Series("exponential", ONE, 0, ((substitute(body, {k.value: first}), 0, ZERO),), 1)]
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
    """Of waves, logarithms and polygamma functions from the normal form, and of the rest as SymPy has it."""

    def job(own: NormalForm) -> tuple[Node, Node]:
        value, atom, found = own.convert(body), atom_of(own, k), ZERO
        for _ in range(MAX_PARTS):
            if not (part := _by_parts(own, value, k)):
                break
            found, value = found + part, value - own.convert(substitute(part, {k.value: k + 1}) - part)
        if found is not ZERO:
            return found, own.tree(value)
        around = (own.convert(substitute(body, {k.value: k + step})) for step in (1, -1))
        if moving(twice := sum(around, own.zero) / value, atom):  # unlike the cosine of a multiple of k
            raise Undecided
        return (substitute(body, {k.value: k - 1}) - body) / own.tree(own.number(2) - twice), ZERO

    found, rest = ZERO, body
    if any(part.value in ("sin", "cos", "log", "digamma", "polygamma") for part in walk(body)):
        with suppress(Undecided, Empty, Split):
            found, rest = in_field(range_, job)
    return found + _from_sympy(field, rest, k)


def _from_sympy(field: NormalForm, term: Node, k: Node) -> Node:
    if k.value not in term.symbols:
        return k * term
    from symbolic_nbdpd.search.primitives import antidifference

    return antidifference(field, term, k)


def _by_parts(field: NormalForm, value: Ratio, k: Node) -> Node | None:
    """A formula whose difference takes one logarithm or polygamma function out of a term."""
    atom = atom_of(field, k)
    calls = sorted(
        (part for part in moving(value, atom) if part.kind == "log" or gamma_order(part) not in (None, -1)), key=RANK
    )
    for call in calls:
        inner, written = call.args[0], field.tree(field.whole(call.poly))
        factor = field.ratio(field.coefficients(value.num, call)[-1], value.den)
        if degree(inner, atom) != 1 or moving(inner, atom) != {atom} or not moving(factor, atom) <= {atom}:
            raise Undecided
        slope = field.whole(field.coefficients(inner.num, atom)[1])
        if call.kind != "log":
            return _from_sympy(field, field.tree(factor), k) * written
        if not moving(factor, atom):
            return field.tree(factor) * function("log", function("Gamma", field.tree(inner / slope)))
        if any((((inner - other.args[0]) / slope).integer or 0) > 0 for other in calls):
            return substitute(field.tree(factor) * written, {k.value: k - 1})
    return None
