"""Identities that need the reflection or the duplication formula at a point where the normal form did not use it."""

from __future__ import annotations

from collections.abc import Iterator

from symbolic_nbdpd.kernel import rules
from symbolic_nbdpd.kernel.domain import NIL, POSITIVE, having
from symbolic_nbdpd.kernel.limits import in_field
from symbolic_nbdpd.kernel.normal_form import NormalForm
from symbolic_nbdpd.kernel.ratios import RANK, Atom, Ratio
from symbolic_nbdpd.kernel.theorem import Theorem
from symbolic_nbdpd.search.moving import alone, degree, gamma_order
from symbolic_nbdpd.terms.substitution import fresh, substitute
from symbolic_nbdpd.terms.tree import ONE, Node, relation

SHIFTS = (0, 1, 2)  # by which an argument may come to lie between 0 and 1


def by_functional_equations(field: NormalForm, value: Ratio) -> Theorem | None:
    """That a value is 0, as a multiple of an instance of one of the formulas."""
    for lemma in (lemma for atom in _gammas(value) for lemma in _instances(field, atom)):
        known = field.convert(formula := rules.stated(lemma)[0])
        for atom in (atom for atom in _gammas(known)[-1:] if degree(known, atom) == 1):
            constant, slope = map(field.whole, field.coefficients(known.num, atom))
            quotient = rest = field.zero
            for coefficient in reversed(field.coefficients(value.num, atom)):  # by Horner's rule
                quotient = quotient * field.whole(atom.poly) + rest
                rest = field.whole(coefficient) - rest * constant / slope
            if not rest:
                form = Node("mul", (field.tree(quotient * field.ratio(known.den, value.den) / slope), formula))
                return rules.by_parts(field, having(form, NIL), form, [lemma])
    return None


def _gammas(value: Ratio) -> list[Atom]:
    return sorted((atom for atom in value.atoms if gamma_order(atom) is not None), key=RANK)


def _instances(field: NormalForm, atom: Atom) -> Iterator[Theorem]:
    call, domain = field.tree(field.whole(atom.poly)), field.domain
    t, point = fresh("t", call, *domain.facts), atom.args[0]

    def at(own: Node) -> Node:
        return call.with_args(*call.args[:-1], own)

    def general(first: Node, second: Node, *ranges: Node) -> Theorem | None:
        """The normal form writes the second value in terms of the first."""
        free = alone(domain, *ranges)
        written = in_field(free, lambda own: own.tree(own.convert(at(first)) * 0 + own.convert(at(second))))
        return rules.by_cases(having(at(second) - written, NIL), free)

    positive = relation(t, ">", 0)
    places: list[tuple[Ratio, Node, list[Node]]] = [(point - n, 1 - t, [relation(t, "<", 1)]) for n in SHIFTS]
    places += [(place, t + ONE / 2, []) for place in (point, point / field.number(2)) if point.rational]
    for place, other, ranges in places:
        values = {t.value: field.tree(place)}
        is_inside = field.sign(place) == field.sign(field.convert(substitute(other, values))) == POSITIVE
        if is_inside and (theorem := general(t, other, positive, *ranges)):
            yield rules.instance(field, theorem, values, [])
