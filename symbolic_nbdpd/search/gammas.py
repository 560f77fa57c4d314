"""Identities that need the reflection or the multiplication formula at a point where the normal form did not use it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from symbolic_nbdpd.kernel import rules
from symbolic_nbdpd.kernel.domain import NIL, POSITIVE, having
from symbolic_nbdpd.kernel.limits import in_field
from symbolic_nbdpd.kernel.normal_form import NormalForm
from symbolic_nbdpd.kernel.ratios import RANK, Atom, Ratio
from symbolic_nbdpd.kernel.theorem import Theorem
from symbolic_nbdpd.search.moving import alone, degree, gamma_order
from symbolic_nbdpd.terms.substitution import fresh, substitute
from symbolic_nbdpd.terms.tree import ONE, ZERO, Node, add, relation

SHIFTS = (0, 1, 2)  # by which an argument may come to lie between 0 and 1
MAX_POINTS = 3


def by_functional_equations(field: NormalForm, value: Ratio) -> Theorem | None:
    """That a value is 0, as a sum of multiples of instances of the formulas. At fractions it may take two."""
    instances = cache(lambda atom: list(_instances(field, atom)))

    def reduced(value: Ratio, depth: int) -> Iterator[list[tuple[Node, Theorem]]]:
        for lemma in (lemma for atom in _gammas(value) for lemma in instances(atom)):
            known = field.convert(formula := rules.stated(lemma)[0])
            for atom in (atom for atom in _gammas(known) if degree(known, atom) == 1 and atom in value.atoms):
                quotient, rest = _divided(field, value, known, atom)
                if not rest or depth > 1:
                    step = Node("mul", (field.tree(quotient), formula)), lemma
                    yield from ([step, *later] for later in (reduced(rest, depth - 1) if rest else [[]]))

    points = [atom.args[0].rational for atom in _gammas(value)]
    for depth in (1, 2) if all(points) and len(points) <= MAX_POINTS else (1,):
        for steps in reduced(value, depth):
            form = Node("add", (ZERO, *(term for term, _ in steps)))
            zeros = [rules.by_parts(field, having(term, NIL), term, [lemma]) for term, lemma in steps]
            return rules.by_parts(field, having(form, NIL), form, zeros)
    return None


def _divided(field: NormalForm, value: Ratio, known: Ratio, atom: Atom) -> tuple[Ratio, Ratio]:
    """A quotient and a remainder, by Horner's rule. The divisor is linear in the atom."""
    constant, slope = map(field.whole, field.coefficients(known.num, atom))
    quotient = rest = field.zero
    for coefficient in reversed(field.coefficients(value.num, atom)):
        quotient = quotient * field.whole(atom.poly) + rest
        rest = field.whole(coefficient) - rest * constant / slope
    return quotient * field.ratio(known.den, value.den) / slope, rest / field.whole(value.den)


def _gammas(value: Ratio) -> list[Atom]:
    return sorted((atom for atom in value.atoms if gamma_order(atom) is not None), key=RANK)


def _instances(field: NormalForm, atom: Atom) -> Iterator[Theorem]:
    call, domain = field.tree(field.whole(atom.poly)), field.domain
    t, point = fresh("t", call, *domain.facts), atom.args[0]

    def at(own: Node) -> Node:
        return call.with_args(*call.args[:-1], own)

    def general(points: list[Node], *ranges: Node) -> Theorem | None:
        """The normal form writes the last value in terms of the others."""
        free, (*earlier, last) = alone(domain, *ranges), map(at, points)
        written = in_field(free, lambda own: own.tree(own.convert(add(*earlier)) * 0 + own.convert(last)))
        return rules.by_cases(having(last - written, NIL), free)

    positive = relation(t, ">", 0)
    places: list[tuple[Ratio, list[Node], list[Node]]] = [
        (point - n, [t, 1 - t], [relation(t, "<", 1)]) for n in SHIFTS
    ]
    for n in (2, 3) if point.rational else ():
        places += [(place, [t + k * ONE / n for k in range(n)], []) for place in (point, point / field.number(n))]
    for place, points, ranges in places:
        values = {t.value: field.tree(place)}
        is_inside = field.sign(place) == field.sign(field.convert(substitute(points[-1], values))) == POSITIVE
        if is_inside and (theorem := general(points, positive, *ranges)):
            yield rules.instance(field, theorem, values, [])
