"""The sign of a formula in one real next to an end of its range, where balls alone do not show it.

The formula is differentiated, and divided so that each derivative loses a function, until the sign is plain. Each
theorem is about a variable of its own on an interval, and is then taken at what it is wanted for.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import count
from math import inf
from typing import NamedTuple

from flint import arb, fmpq

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel import analysis, rules
from symbolic_nbdpd.kernel.balls import enclose, endpoint, signs_of
from symbolic_nbdpd.kernel.domain import (
    NEGATIVE,
    NIL,
    NONNEGATIVE,
    POSITIVE,
    SIGNS,
    SIGNUM,
    Domain,
    Exhausted,
    having,
)
from symbolic_nbdpd.kernel.limits import in_field
from symbolic_nbdpd.kernel.normal_form import NormalForm
from symbolic_nbdpd.kernel.obligations import inside
from symbolic_nbdpd.kernel.ratios import RANK
from symbolic_nbdpd.kernel.rules import ENDS
from symbolic_nbdpd.kernel.subdivision import by_subdivision
from symbolic_nbdpd.kernel.theorem import Theorem
from symbolic_nbdpd.kernel.trees import rational_tree
from symbolic_nbdpd.precision import working_precision
from symbolic_nbdpd.search.moving import alone, atom_of, moving, terms
from symbolic_nbdpd.terms.derivative import derivative
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.tree import Node, add, bare, number, symbol, walk

MAX_DERIVATIVES = 14
BITS = 512
GLANCE_STEPS = (1_000, 10_000)  # for the normal form, at an end where the formula is smooth and at any other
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
        end = rational_near(self.end)
        return [shortened(end + (self.reach - end) * share, abs(self.reach - end) * share / 20) for share in _NEARER]


class Signed(NamedTuple):
    """A formula in a variable of its own has one strict sign on an edge."""

    theorem: Theorem
    variable: Node
    sign: int
    edge: Edge


def rational_near(constant: Node, side: int = 0) -> fmpq:
    if constant.op == "num":
        return fmpq(*constant.value.as_integer_ratio())
    with working_precision(80):
        return endpoint(enclose(constant, {}), side)


def shortened(value: fmpq, tolerance: fmpq) -> fmpq:
    scale = 2 ** max(0, int((1 / tolerance).ceil()).bit_length())
    return fmpq((value * scale).floor(), scale)


def ball_at(formula: Node, x: Node, point: fmpq | arb) -> arb:
    with suppress(Undecided), working_precision(BITS):
        return enclose(formula, {x.value: point})
    return arb("nan")


def at_end(formula: Node, x: Node, end: Node) -> arb:
    """Not finite, unless the formula is smooth there."""
    return (
        arb("nan")
        if end in ENDS
        else ball_at(Node("given", (formula, derivative(formula, x))), x, ball_at(end, x, fmpq(0)))
    )


def required(theorem: Theorem | None) -> Theorem:
    if theorem is None:
        raise Undecided("a step on an interval was not shown")
    return theorem


def from_premises(field: NormalForm, claim: Node, form: Node, premises: list[Theorem]) -> Theorem:
    """The rule would also seek the signs that the premises give, which costs more than all else. That is cut short."""
    for value in [field.convert(node) for node in (form, *(premise.conclusion.args[0] for premise in premises))]:
        with suppress(Exhausted), field.ledger.at_most(0):
            field.sign(value)
    return rules.by_parts(field, claim, form, premises)


class Edges:
    """Theorems that assume nothing of the `base` domain, but its brackets' finiteness."""

    def __init__(self, base: Domain) -> None:
        self.empty = alone(base)
        self._numbers = count()

    def variable(self) -> Node:
        return symbol(f"t#i{next(self._numbers)}")

    def off_poles(self, formula: Node, x: Node, edge: Edge) -> Node:
        """A gamma function that has a pole at the end, written with its value one step further on."""
        calls = (node for node in walk(formula) if node.value in ("Gamma", "digamma", "polygamma"))
        poles = [node for node in calls if edge.end not in ENDS and at_end(node.args[-1], x, edge.end) == 0]
        if not poles:
            return formula
        t = self.variable()
        shifted = (node.with_args(*node.args[:-1], node.args[-1] + 1) for node in poles)
        whole = substitute(
            Node("given", (formula, *shifted)), {x.value: t}
        )  # the normal form keeps those that it meets first
        return substitute(in_field(self._on(t, edge), lambda field: field.tree(field.convert(whole))), {t.value: x})

    def at(self, field: NormalForm, signed: Signed, value: Node) -> Theorem:
        return rules.instance(field, signed.theorem, {signed.variable.value: value}, [])

    def near(self, formula: Node, x: Node, edge: Edge, depth: int, is_divided: bool = False) -> Signed:
        """The sign that a formula has next to an end, on as much of an edge as it can be shown."""
        t, points = self.variable(), edge.points()
        formula = substitute(formula, {x.value: t})
        signs = [signs_of(ball_at(formula, t, point)) for point in points]
        known = [sign for sign in signs if sign in (POSITIVE, NEGATIVE)]
        if not known or depth > MAX_DERIVATIVES:
            raise Undecided("a formula has no sign that is seen near an end")
        self.empty.ledger.spend(300)
        sign, wrong = (
            known[-1],
            [place for place, other in enumerate(signs) if other + known[-1] == POSITIVE + NEGATIVE],
        )
        edge = edge._replace(reach=points[min(wrong[-1] + 2, len(points) - 1)]) if wrong else edge
        claim, there = having(formula, sign), at_end(formula, t, edge.end)
        oscillates = edge.end in ENDS and any(node.value in ("sin", "cos") for node in walk(formula))
        for reach in edge.points()[:6] if oscillates else [edge.reach]:  # far enough out, their bounds may do
            with suppress(Exhausted), self.empty.ledger.at_most(GLANCE_STEPS[not there.is_finite()]):
                if theorem := rules.by_cases(claim, self._on(t, far := edge._replace(reach=reach))):
                    return Signed(theorem, t, sign, far)
        if oscillates and depth:
            raise Undecided("a formula oscillates")
        if signs_of(there) == sign:
            box = sorted((rational_near(edge.end, -edge.side), edge.reach))
            positive, sides = formula if sign == POSITIVE else -formula, {t: (box[0], box[1])}
            return self._from_parts(claim, t, edge, formula, lambda field: [by_subdivision(field, positive, sides)])
        if not there.is_finite() and (lows := self._termwise(formula, t, sign, edge)):
            edge, summands = lows
            parts = [self.near(summand, t, edge, depth + 1) for summand in summands]
            edge = min((part.edge for part in parts), key=lambda own: own.reach * own.side)
            return self._from_parts(claim, t, edge, add(*summands), lambda f: [self.at(f, part, t) for part in parts])
        job = partial(_divided, end=edge.end) if there.is_finite() else _factors
        factors = [] if is_divided else in_field(self._on(t, edge), lambda field: job(field, formula, t))
        if not factors:
            return self._extended(self._by_slope(claim, t, edge, depth, there.is_finite()), edge)
        parts = []
        for factor, _, is_ready in factors:
            parts.append(self.near(factor, t, edge, depth + 1, is_ready))
            edge = parts[-1].edge
        form = Node("mul", tuple(factor for factor, power, _ in factors for _ in range(power)))
        return self._from_parts(claim, t, edge, form, lambda field: [self.at(field, part, t) for part in parts])

    def _termwise(self, formula: Node, t: Node, sign: int, edge: Edge) -> tuple[Edge, list[Node]] | None:
        """No derivative loses one of two gamma functions, so each term is set against a constant, if there is room."""
        if len({node for node in walk(formula) if node.value == "Gamma" and node.symbols}) < 2:
            return None

        def apart(field: NormalForm) -> list[Node]:
            return [field.tree(c * part) for c, part in terms(field, field.convert(formula), atom_of(field, t))]

        summands, points, turn = in_field(self._on(t, edge), apart), edge.points(), SIGNUM[sign]
        values = [[float(ball_at(summand, t, point)) * turn for point in points] for summand in summands]
        for start in range(len(points) // 2) if len(summands) > 1 else ():
            lows = [min(row[start:]) for row in values]
            if 1e-3 < (room := sum(lows)) < inf:
                floors = [Fraction(round(1e6 * turn * (low - room / len(lows))), 10**6) for low in lows[1:]]
                shifted = [term - number(c) for term, c in zip(summands, (-sum(floors), *floors), strict=True)]
                return edge._replace(reach=points[start]), shifted
        return None

    def _extended(self, signed: Signed, edge: Edge) -> Signed:
        """By balls, as far as the sign lasts. They serve better here than for a formula that is flatter at the end."""
        if edge.end in ENDS or signed.edge == edge:
            return signed
        t, box = self.variable(), sorted((signed.edge.reach, edge.reach))
        claim = substitute(signed.theorem.conclusion, {signed.variable.value: t})
        formula = claim.args[0]

        def job(field: NormalForm) -> Theorem:
            if field.domain.facts[-1].value in "<>":
                return self.at(field, signed, t)
            balls = by_subdivision(field, formula if signed.sign == POSITIVE else -formula, {t: (box[0], box[1])})
            return from_premises(field, claim, formula, [balls])

        past, sides = (t - rational_tree(signed.edge.reach)) * edge.side, (NEGATIVE, NONNEGATIVE)
        with suppress(Undecided), self.empty.ledger.at_most(GLANCE_STEPS[1]):
            theorem = rules.by_split(claim, self._on(t, edge), past, sides, lambda case: in_field(case, job))
            return Signed(required(theorem), t, signed.sign, edge)
        return signed

    def _on(self, t: Node, edge: Edge) -> Domain:
        low, high = edge.sides()
        return self.empty.where(*inside(low, "<", t, high))

    def _from_parts(
        self, claim: Node, t: Node, edge: Edge, form: Node, parts: Callable[[NormalForm], list[Theorem]]
    ) -> Signed:
        theorem = in_field(self._on(t, edge), lambda field: from_premises(field, claim, form, parts(field)))
        return Signed(theorem, t, SIGNS[claim.value], edge)

    def _by_slope(self, claim: Node, t: Node, edge: Edge, depth: int, is_smooth: bool) -> Signed:
        """From the end if the formula grows away from 0 on the way in, and otherwise from the reach."""
        formula, sign, xi = claim.args[0], SIGNS[claim.value], self.variable()
        slope = bare(derivative(formula, t))
        normal = in_field(self._on(t, edge), lambda field: field.tree(field.convert(slope)))
        is_plain = not is_smooth or at_end(normal, t, edge.end).is_finite()
        rate = self.near(normal if is_plain else slope, t, edge, depth + 1)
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
            path.between, lambda field: from_premises(field, on_way, path.slope, [self.at(field, rate, xi)])
        )
        theorem = path.mean_value(sign, required(rules.by_cases(start, placed)), moving_)
        if placed is not outer:
            theorem = required(rules.by_split(claim, outer, t - anchor, (side,), lambda _: theorem))
        return Signed(theorem, t, sign, edge)


def _divided(field: NormalForm, formula: Node, t: Node, end: Node) -> list[tuple[Node, int, bool]]:
    """Where it is smooth: by the coefficient of a function that a derivative then loses, or else to clear fractions."""
    value, atom = field.convert(formula), atom_of(field, t)
    tops = sorted((part for part in moving(value, atom) if part.kind in ("log", "atan", "erf")), key=RANK)[-1:]
    for above in (*(field.coefficients(value.num, top)[-1] for top in tops), field.unit):
        divisor = field.ratio(above, value.den)
        if not moving(divisor, atom):
            break
        if field.sign(divisor) in (POSITIVE, NEGATIVE) and at_end(field.tree(divisor), t, end) != 0:
            return [(field.tree(divisor), 1, True), (field.tree(field.ratio(value.num, above)), 1, True)]
    return []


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
