"""The sign of a formula in one real: balls on the inside, and the mean value theorem where it touches 0 or has an end.

Near such a place the formula is differentiated, and divided so that each derivative loses a function, until the sign is
plain. Each theorem is about a variable of its own on an interval, and is then taken at what it is wanted for.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import count, pairwise
from typing import NamedTuple

from flint import arb, fmpq

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel import analysis, rules
from symbolic_nbdpd.kernel.balls import enclose, endpoint, signs_of
from symbolic_nbdpd.kernel.domain import NEGATIVE, NIL, NONNEGATIVE, NONPOSITIVE, POSITIVE, SIGNS, Domain, having
from symbolic_nbdpd.kernel.limits import in_field
from symbolic_nbdpd.kernel.normal_form import NormalForm
from symbolic_nbdpd.kernel.obligations import inside
from symbolic_nbdpd.kernel.ratios import RANK
from symbolic_nbdpd.kernel.rules import ENDS
from symbolic_nbdpd.kernel.subdivision import by_subdivision
from symbolic_nbdpd.kernel.theorem import Theorem
from symbolic_nbdpd.kernel.trees import rational_tree
from symbolic_nbdpd.precision import working_precision
from symbolic_nbdpd.search.landmarks import zeros
from symbolic_nbdpd.search.moving import atom_of, moving
from symbolic_nbdpd.terms.derivative import derivative, variation
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.tree import ONE, Node, bare, number, symbol, walk

MAX_DERIVATIVES = 14
BITS = 512
_NEARER = [fmpq(3, 4) ** k for k in (0, 1, 2, 3, 5, 7, 10, 14, 20, 30)]  # fractions of the way out from an end


class Edge(NamedTuple):
    """The part of an interval from one end up to a rational. `side` is 1 if it lies above that end."""

    end: Node
    side: int
    reach: fmpq

    def sides(self) -> tuple[Node, Node]:
        return (self.end, rational_tree(self.reach))[:: self.side]  # type: ignore[return-value]

    def points(self) -> list[fmpq]:
        """From the reach towards the end."""
        if self.end in ENDS:
            return [self.reach - self.side * (1 / share - 1) * (1 + abs(self.reach)) for share in _NEARER[:-2]]
        end = _rational(self.end)
        return [_short(end + (self.reach - end) * share, abs(self.reach - end) * share / 20) for share in _NEARER]


class Signed(NamedTuple):
    """A formula in a variable of its own has one strict sign on an edge."""

    theorem: Theorem
    variable: Node
    sign: int
    edge: Edge


def _rational(constant: Node, side: int = 0) -> fmpq:
    if constant.op == "num":
        return fmpq(*constant.value.as_integer_ratio())
    with working_precision(80):
        return endpoint(enclose(constant, {}), side)


def _short(value: fmpq, tolerance: fmpq) -> fmpq:
    scale = 2 ** max(0, int((1 / tolerance).ceil()).bit_length())
    return fmpq((value * scale).floor(), scale)


def _value(formula: Node, x: Node, point: fmpq | arb) -> arb:
    with suppress(Undecided), working_precision(BITS):
        return enclose(formula, {x.value: point})
    return arb("nan")


def _at_end(formula: Node, x: Node, end: Node) -> arb:
    """Not finite, unless the formula is smooth there."""
    return (
        arb("nan")
        if end in ENDS
        else _value(Node("given", (formula, derivative(formula, x))), x, _value(end, x, fmpq(0)))
    )


def _need(theorem: Theorem | None) -> Theorem:
    if theorem is None:
        raise Undecided("a step on an interval was not shown")
    return theorem


class Intervals:
    """Theorems that assume nothing of the `base` domain, but its brackets' finiteness."""

    def __init__(self, base: Domain) -> None:
        self._empty = Domain((), (), base.ledger, base.finite, base.assumed_finite)
        self._numbers = count()

    def variable(self) -> Node:
        return symbol(f"t#i{next(self._numbers)}")

    def shown(self, formula: Node, x: Node, wanted: int, ranges: list[Node], low: Node, high: Node) -> Theorem:
        """That a formula is positive, or at least 0, on the `ranges`, which lie between two ends."""
        claim, domain = having(formula, wanted), self._empty.where(*ranges)
        if any(_value(formula, x, point) < 0 for point in self._grid(low, high)):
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
                return in_field(own, lambda field: rules.by_parts(field, claim, claim.args[0], [proof(field)]))

            if stop in ENDS:
                return before(case)
            later = lambda own: self._joined(claim, x, own, stop, rest)  # noqa: E731
            each = lambda own: before(own) if own.facts[-1].value == "<" else later(own)  # noqa: E731
            return _need(rules.by_split(claim, case, x - stop, (NEGATIVE, NONNEGATIVE), each))

        if start in ENDS:
            return beyond(domain)
        return _need(rules.by_split(claim, domain, x - start, (NONPOSITIVE, POSITIVE), part))

    def _grid(self, low: Node, high: Node) -> list[fmpq]:
        if low in ENDS or high in ENDS:
            anchor = next((_rational(end) for end in (low, high) if end not in ENDS), fmpq(0))
            steps = [fmpq(k, 32 - k) * 2 for k in range(1, 32)]
            return [*(anchor - s for s in steps[::-1] if low in ENDS), *(anchor + s for s in steps if high in ENDS)]
        return [_rational(low) + (_rational(high) - _rational(low)) * fmpq(k, 32) for k in range(1, 32)]

    def _touches(self, field: NormalForm, formula: Node, x: Node, low: Node, high: Node) -> list[Node]:
        """The exact zeros within, in order. They are sought at turning points and at simple fractions."""
        guesses = [number(Fraction(k, 12)) for k in range(-24, 49)]
        with suppress(Undecided):
            atom = atom_of(field, x)
            guesses += [*zeros(field, formula, atom), *zeros(field, bare(variation(formula, {x: ONE})), atom)]
        found = {}
        for guess in guesses:
            place = _value(guess, x, fmpq(0))
            is_inside = all(
                end in ENDS or (place - _value(end, x, fmpq(0))) * s > 0 for end, s in ((low, 1), (high, -1))
            )
            if is_inside and abs(_value(formula, x, place)) < 1e-100:
                found[float(place)] = guess
        return [found[place] for place in sorted(found)]

    def _between(
        self, formula: Node, x: Node, low: Node, high: Node
    ) -> Iterator[tuple[Node, Callable[[NormalForm], Theorem]]]:
        grid = self._grid(low, high)
        middle, edges, box = _short(grid[len(grid) // 2], (grid[1] - grid[0]) / 64), [], []
        for end, side in ((low, 1), (high, -1)):
            is_plain, edge = _at_end(formula, x, end) > 0, Edge(end, side, middle)
            edges.append(None if is_plain else self._near(self._off_poles(formula, x, edge), x, edge, 0))
            box.append(edges[-1].edge.reach if edges[-1] else _rational(end, -side))
        first, last = edges
        if first:
            yield rational_tree(box[0]), lambda field: self._at(field, first, x)
        if box[0] < box[1]:
            stop = rational_tree(box[1]) if last else high
            yield stop, lambda field: by_subdivision(field, formula, {x: (box[0], box[1])})
        if last:
            yield high, lambda field: self._at(field, last, x)

    def _off_poles(self, formula: Node, x: Node, edge: Edge) -> Node:
        """A gamma function that has a pole at the end, written with its value one step further on."""
        calls = (node for node in walk(formula) if node.value in ("Gamma", "digamma", "polygamma"))
        poles = [node for node in calls if edge.end not in ENDS and _at_end(node.args[-1], x, edge.end) == 0]
        if not poles:
            return formula
        t = self.variable()
        shifted = (node.with_args(*node.args[:-1], node.args[-1] + 1) for node in poles)
        whole = substitute(
            Node("given", (formula, *shifted)), {x.value: t}
        )  # the normal form keeps those that it meets first
        return substitute(in_field(self._on(t, edge), lambda field: field.tree(field.convert(whole))), {t.value: x})

    def _at(self, field: NormalForm, signed: Signed, value: Node) -> Theorem:
        return rules.instance(field, signed.theorem, {signed.variable.value: value}, [])

    def _near(self, formula: Node, x: Node, edge: Edge, depth: int, is_divided: bool = False) -> Signed:
        """The sign that a formula has next to an end, on as much of an edge as it can be shown."""
        t, points = self.variable(), edge.points()
        formula = substitute(formula, {x.value: t})
        signs = [signs_of(_value(formula, t, point)) for point in points]
        known = [sign for sign in signs if sign in (POSITIVE, NEGATIVE)]
        if not known or depth > MAX_DERIVATIVES:
            raise Undecided("a formula has no sign that is seen near an end")
        self._empty.ledger.spend(300)
        sign, wrong = (
            known[-1],
            [place for place, other in enumerate(signs) if other + known[-1] == POSITIVE + NEGATIVE],
        )
        edge = edge._replace(reach=points[min(wrong[-1] + 2, len(points) - 1)]) if wrong else edge
        claim, there = having(formula, sign), _at_end(formula, t, edge.end)
        oscillates = edge.end in ENDS and any(node.value in ("sin", "cos") for node in walk(formula))
        for reach in edge.points()[:6] if oscillates else [edge.reach]:  # far enough out, their bounds may do
            if theorem := rules.by_cases(claim, self._on(t, far := edge._replace(reach=reach))):
                return Signed(theorem, t, sign, far)
        if oscillates and depth:
            raise Undecided("a formula oscillates")
        if signs_of(there) == sign:
            box = sorted((_rational(edge.end, -edge.side), edge.reach))
            job = lambda field: by_subdivision(field, formula if sign == POSITIVE else -formula, {t: (box[0], box[1])})  # noqa: E731
            return self._from_parts(claim, t, edge, formula, lambda field: [job(field)])
        factors = (
            [] if there.is_finite() or is_divided else in_field(self._on(t, edge), lambda f: _factors(f, formula, t))
        )
        if not factors:
            return self._by_slope(claim, t, edge, depth, there.is_finite())
        parts = []
        for factor, _, is_ready in factors:
            parts.append(self._near(factor, t, edge, depth + 1, is_ready))
            edge = parts[-1].edge
        form = Node("mul", tuple(factor for factor, power, _ in factors for _ in range(power)))
        return self._from_parts(claim, t, edge, form, lambda field: [self._at(field, part, t) for part in parts])

    def _on(self, t: Node, edge: Edge) -> Domain:
        low, high = edge.sides()
        return self._empty.where(*inside(low, "<", t, high))

    def _from_parts(
        self, claim: Node, t: Node, edge: Edge, form: Node, parts: Callable[[NormalForm], list[Theorem]]
    ) -> Signed:
        theorem = in_field(self._on(t, edge), lambda field: rules.by_parts(field, claim, form, parts(field)))
        return Signed(theorem, t, SIGNS[claim.value], edge)

    def _by_slope(self, claim: Node, t: Node, edge: Edge, depth: int, is_smooth: bool) -> Signed:
        """From the end if the formula grows away from 0 on the way in, and otherwise from the reach."""
        formula, sign, xi = claim.args[0], SIGNS[claim.value], self.variable()
        slope = bare(derivative(formula, t))
        normal = in_field(self._on(t, edge), lambda field: field.tree(field.convert(slope)))
        is_plain = not is_smooth or _at_end(normal, t, edge.end).is_finite()
        rate = self._near(normal if is_plain else slope, t, edge, depth + 1)
        edge = rate.edge
        from_end = (rate.sign == sign) == (edge.side > 0)
        anchor = edge.end if from_end else rational_tree(edge.reach)
        side = POSITIVE if from_end == (edge.side > 0) else NEGATIVE
        outer = self._on(t, edge)
        placed = outer.where(having(t - anchor, side)) if anchor not in ENDS else outer
        path = analysis.Path(placed, formula, t, anchor, side, xi)
        start = having(path.limit if from_end and not is_smooth else path.smooth_start, sign | NIL)
        on_way = having(path.slope, rate.sign)
        moving_ = in_field(
            path.between, lambda field: rules.by_parts(field, on_way, path.slope, [self._at(field, rate, xi)])
        )
        theorem = path.mean_value(sign, _need(rules.by_cases(start, placed)), moving_)
        if placed is not outer:
            theorem = _need(rules.by_split(claim, outer, t - anchor, (side,), lambda _: theorem))
        return Signed(theorem, t, sign, edge)


def _factors(field: NormalForm, formula: Node, t: Node) -> list[tuple[Node, int, bool]]:
    """Its factors and their powers, each with whether it is ready to be differentiated. None, if it is its own."""
    value = field.convert(formula)
    scale, powers = field.factors(value)
    parts = [(field.whole(factor), power) for factor, power in powers]
    unsure = [(part, power) for part, power in parts if field.sign(part) not in (POSITIVE, NEGATIVE)]
    if len(parts) > 1 or parts[0][1] != 1:
        sure = (Node("pow", (field.tree(part), number(power))) for part, power in parts if (part, power) not in unsure)
        rest = Node("mul", (rational_tree(scale), *sure))
        if any(power < 0 for _, power in unsure):
            raise Undecided("a denominator has no sign that is seen")
        return [(rest, 1, False), *((field.tree(part), power, False) for part, power in unsure)]
    atom = atom_of(field, t)
    own = sorted(moving(value, atom), key=lambda part: (part.logarithm is None and part is not atom, RANK(part)))
    tops = [part for part in own if all(part not in other.below for other in own)]
    top, coefficients = tops[-1], field.coefficients(value.num, tops[-1])
    divisor = field.whole(coefficients[0 if top.logarithm is not None or top.label == -1 else -1])
    if top.kind in ("symbol", "cos", "sin") or not moving(divisor, atom) or field.sign(divisor) & NIL:
        return []
    return [(field.tree(divisor), 1, False), (field.tree(value / divisor), 1, True)]
