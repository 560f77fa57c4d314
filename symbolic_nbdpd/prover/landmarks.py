"""Values of one symbol that are worth trying: where facts or formulas change sign, and between those places."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice, pairwise

from flint import ctx, fmpq, fmpq_poly

from symbolic_nbdpd.calculus.tree import Node, function, number, relation
from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.prover import cells
from symbolic_nbdpd.prover.balls import enclose, endpoint, precisions
from symbolic_nbdpd.prover.cases import cases
from symbolic_nbdpd.prover.domain import Domain, Exhausted, gap
from symbolic_nbdpd.prover.field import Field
from symbolic_nbdpd.prover.trees import rational_tree


def landmarks(variable: Node, domain: Domain, formulas: Sequence[Node]) -> list[Node]:
    """Exact values. They are only proposals, so nothing here has to be right."""

    def job(field: Field) -> list[Node]:
        atom = field.atoms[0]
        found = [field.convert(variable), *(value for value, _ in atom.lower + atom.upper)]
        roots: list[Node] = []
        for formula in [*map(gap, domain.facts), *formulas]:
            with suppress(Undecided):
                for factor, _ in field.factors(value)[1] if (value := field.convert(formula)) else ():
                    if field.atoms_of(factor) == [atom] and factor.total_degree() <= cells.MAX_DEGREE:
                        roots += _roots(cells.univariate(field, factor, atom))
                    elif factor.degrees()[atom.slot] == 1:
                        found.append(field.ratio(-(factor % atom.poly), factor // atom.poly))
        return roots + [field.tree(value) for value in found if all(part.constant for part in value.atoms)]

    first = Domain((relation(variable, "==", variable), *domain.facts), (), domain.ledger)  # bounds fall on it last
    marks = [mark for _, found in islice(cases(first, job), 12) if isinstance(found, list) for mark in found]
    places: dict[Fraction, Node] = {}
    for mark in marks:
        try:
            with ctx.workprec(precisions(mark)[1]):
                ball = enclose(mark, {})
                if ball == 0 or 2.0**-1000 < abs(ball) < 2.0**1000 or mark.op == "num":
                    places[mark.value if mark.op == "num" else _fraction(endpoint(ball, 0))] = mark
        except Exhausted:
            raise
        except Undecided:
            continue
    order = sorted(places)
    around = [order[0] - max(2, abs(order[0])), *order, order[-1] + max(2, abs(order[-1]))] if order else []
    return [*places.values(), *(number(_between(low, high)) for low, high in pairwise(around))]


def _roots(poly: fmpq_poly) -> Iterator[Node]:
    """The real roots of an irreducible polynomial: exact for a quadratic or a binomial, else rationals near them."""
    degree, coefficients = poly.degree(), (poly / poly.leading_coefficient()).coeffs()
    if degree == 1:
        yield rational_tree(-coefficients[0])
    elif degree == 2:
        middle = -coefficients[1] / 2
        if (square := middle**2 - coefficients[0]) > 0:
            radius = function("sqrt", rational_tree(square))
            yield from (rational_tree(middle) + radius, rational_tree(middle) - radius)
    else:
        for root in cells.real_roots(poly):
            size = rational_tree(abs(coefficients[0])) ** Fraction(1, degree)
            yield rational_tree(endpoint(root, 0)) if any(coefficients[1:-1]) else size if root > 0 else -size


def _fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def _between(low: Fraction, high: Fraction) -> Fraction:
    """A simple fraction in the middle half of an interval."""
    middle, size = (low + high) / 2, 1
    while abs(middle.limit_denominator(size) - middle) > (high - low) / 4:
        size = size * size + 1
    return middle.limit_denominator(size)
