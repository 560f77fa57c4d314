"""The sign of a formula in one real: balls on the inside, and `edges` where it touches 0 or has an end."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise

from flint import fmpq

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel import rules
from symbolic_nbdpd.kernel.domain import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    SIGNS,
    Domain,
    having,
)
from symbolic_nbdpd.kernel.limits import in_field
from symbolic_nbdpd.kernel.normal_form import NormalForm
from symbolic_nbdpd.kernel.rules import ENDS
from symbolic_nbdpd.kernel.subdivision import by_subdivision
from symbolic_nbdpd.kernel.theorem import Theorem
from symbolic_nbdpd.kernel.trees import rational_tree
from symbolic_nbdpd.search.edges import Edge, Edges, at_end, ball_at, from_premises, rational_near, required, shortened
from symbolic_nbdpd.search.landmarks import zeros
from symbolic_nbdpd.search.moving import atom_of
from symbolic_nbdpd.terms.derivative import variation
from symbolic_nbdpd.terms.tree import ONE, PI, Node, bare, number


class Intervals(Edges):
    def shown(self, formula: Node, x: Node, wanted: int, ranges: list[Node], low: Node, high: Node) -> Theorem:
        """That a formula is positive, or at least 0, on the `ranges`, which lie between two ends."""
        claim, domain = having(formula, wanted), self.empty.where(*ranges)
        if any(ball_at(formula, x, point) < 0 for point in self._grid(low, high)):
            raise Undecided("the formula is negative")
        places = [low, *in_field(domain, lambda field: self._touches(field, formula, x, low, high)), high]
        regions: list[tuple[Node, Callable[[NormalForm], Theorem]]] = []  # each proof holds up to its place
        for first, last in pairwise(places):
            regions += self._between(formula, x, first, last)
        return self._joined(claim, x, domain, low, regions)

    def _joined(
        self,
        claim: Node,
        x: Node,
        domain: Domain,
        start: Node,
        regions: list[tuple[Node, Callable[[NormalForm], Theorem]]],
    ) -> Theorem:
        """The places themselves are left to the normal form."""

        def part(case: Domain) -> Theorem | None:
            if SIGNS[case.facts[-1].value] != POSITIVE or not regions:
                return rules.by_cases(claim, case)
            return beyond(case)

        def beyond(case: Domain) -> Theorem:
            (stop, proof), *rest = regions

            def before(own: Domain) -> Theorem:
                return in_field(own, lambda field: from_premises(field, claim, claim.args[0], [proof(field)]))

            if stop in ENDS:
                return before(case)
            later = lambda own: self._joined(claim, x, own, stop, rest)  # noqa: E731
            each = lambda own: before(own) if own.facts[-1].value == "<" else later(own)  # noqa: E731
            return required(rules.by_split(claim, case, x - stop, (NEGATIVE, NONNEGATIVE), each))

        if start in ENDS:
            return beyond(domain)
        return required(rules.by_split(claim, domain, x - start, (NONPOSITIVE, POSITIVE), part))

    def _grid(self, low: Node, high: Node) -> list[fmpq]:
        if low in ENDS or high in ENDS:
            anchor = next((rational_near(end) for end in (low, high) if end not in ENDS), fmpq(0))
            steps = [fmpq(k, 32 - k) * 2 for k in range(1, 32)]
            return [*(anchor - s for s in steps[::-1] if low in ENDS), *(anchor + s for s in steps if high in ENDS)]
        return [rational_near(low) + (rational_near(high) - rational_near(low)) * fmpq(k, 32) for k in range(1, 32)]

    def _touches(self, field: NormalForm, formula: Node, x: Node, low: Node, high: Node) -> list[Node]:
        """The exact zeros within, in order. They are sought at turning points and at simple fractions."""
        guesses = [number(Fraction(k, 12)) for k in range(-24, 49)] + [PI * k / 4 for k in range(-8, 9) if k]
        with suppress(Undecided):
            atom = atom_of(field, x)
            guesses += [*zeros(field, formula, atom), *zeros(field, bare(variation(formula, {x: ONE})), atom)]
        found = {}
        for guess in guesses:
            place = ball_at(guess, x, fmpq(0))
            is_inside = all(
                end in ENDS or (place - ball_at(end, x, fmpq(0))) * s > 0 for end, s in ((low, 1), (high, -1))
            )
            if is_inside and abs(ball_at(formula, x, place)) < 1e-100:
                found[float(place)] = guess
        return [found[place] for place in sorted(found)]

    def _between(
        self, formula: Node, x: Node, low: Node, high: Node
    ) -> Iterator[tuple[Node, Callable[[NormalForm], Theorem]]]:
        grid = self._grid(low, high)
        middle, edges, box = shortened(grid[len(grid) // 2], (grid[1] - grid[0]) / 64), [], []
        for end, side in ((low, 1), (high, -1)):
            is_plain, edge = at_end(formula, x, end) > 0, Edge(end, side, middle)
            edges.append(None if is_plain else self.near(self.off_poles(formula, x, edge), x, edge, 0))
            box.append(edges[-1].edge.reach if edges[-1] else rational_near(end, -side))
        first, last = edges
        if first:
            yield rational_tree(box[0]), lambda field: self.at(field, first, x)
        if box[0] < box[1]:
            stop = rational_tree(box[1]) if last else high
            yield stop, lambda field: by_subdivision(field, formula, {x: (box[0], box[1])})
        if last:
            yield high, lambda field: self.at(field, last, x)
