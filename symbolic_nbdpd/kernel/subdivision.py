"""A strict sign on a box, from balls: each part is enclosed directly or by the mean value theorem, or else halved."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from flint import arb, fmpq

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel.balls import Evaluator
from symbolic_nbdpd.kernel.domain import NONNEGATIVE, Invalid, within
from symbolic_nbdpd.kernel.normal_form import NormalForm
from symbolic_nbdpd.kernel.theorem import Theorem, inferred
from symbolic_nbdpd.precision import working_precision
from symbolic_nbdpd.terms.derivative import derivative
from symbolic_nbdpd.terms.tree import Node, relation, walk

BITS, MAX_BOXES = 128, 1000
Box = Mapping[Node, tuple[fmpq, fmpq]]


def by_subdivision(field: NormalForm, formula: Node, box: Box) -> Theorem:
    """That a formula is positive. The domain must keep each of its symbols within the box."""
    for x, (low, high) in box.items():
        gaps = (field.convert(x) - field.number(low), field.number(high) - field.convert(x))
        if x.op != "sym" or x.pointwise or low > high or not all(within(field.sign(g), NONNEGATIVE) for g in gaps):
            raise Invalid("the domain is not within this box")
    slopes, waiting, count = {x: derivative(formula, x) for x in box}, [box], 0
    cost = sum(1 for _ in walk(formula, *slopes.values())) // 3
    with working_precision(BITS):
        while waiting:
            part, count = waiting.pop(), count + 1
            field.ledger.spend(cost)
            if not _is_positive(formula, slopes, part):
                if count > MAX_BOXES:
                    raise Undecided("balls do not show the sign")
                x = max(part, key=lambda x: (part[x][1] - part[x][0]) / (box[x][1] - box[x][0] or 1))
                middle = sum(part[x], fmpq(0)) / 2
                waiting += [{**part, x: (part[x][0], middle)}, {**part, x: (middle, part[x][1])}]
    return inferred(relation(formula, ">", 0), field.domain, by=("balls", box, count))


def _is_positive(formula: Node, slopes: Mapping[Node, Node], box: Box) -> bool:
    centre = {x.value: (low + high) / 2 for x, (low, high) in box.items()}
    balls = {x.value: arb(low).union(arb(high)) for x, (low, high) in box.items()}
    if not (middle := Evaluator(centre)(formula)) > 0:
        raise Undecided("the formula is not positive throughout the box")
    with suppress(Undecided):
        over = Evaluator(balls)
        if over(formula) > 0:
            return True
        steps = (over(slope) * (balls[x.value] - centre[x.value]) for x, slope in slopes.items())
        return bool(sum(steps, middle) > 0)
    return False
