"""Statements near a refuted identity. Numbers at the witness pick the candidates; each is then decided afresh."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from operator import sub, truediv

from flint import arb

from symbolic_nbdpd.claims.setting import Reading, Setting
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.kernel.balls import Evaluator, Value
from symbolic_nbdpd.kernel.criteria import is_constant
from symbolic_nbdpd.kernel.domain import ABSENT, NOT_NUMBERS
from symbolic_nbdpd.kernel.points import Point, with_functions
from symbolic_nbdpd.kernel.refutation import Counterexample
from symbolic_nbdpd.precision import working_precision
from symbolic_nbdpd.search.deciding import Decision, posed
from symbolic_nbdpd.search.normal_forms import constant_between, simplified
from symbolic_nbdpd.search.spaces import functions_for, space
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import INFINITY, ZERO, Node, add, bare, multiply, number, relation, walk
from symbolic_nbdpd.theory.builtins import BUILTINS

MAX_FLIPS = 40
MAX_CANDIDATES = 4
QUICK_STEPS = 20_000
_NEAR = Fraction(1, 2**60)
_FAR = {INFINITY: number(1 / _NEAR), -INFINITY: number(-1 / _NEAR)}


class _Roughly(Evaluator):
    """Takes a limit to be the value of its body at the variable's value, which is set near the point."""

    def other(self, node: Node) -> Value:
        return self(node.args[0]) if node.op == "lim" else super().other(node)


def repair(setting: Setting, reading: Reading, found: Counterexample) -> str | None:
    """A proved identity near a refuted one. Its text is read afresh, so it is what is shown that is proved.

    It stands without its conditions, so it may not need a narrower range.
    """
    for candidate in islice(_candidates(reading, found), MAX_CANDIDATES):
        with suppress(InputError, Undecided):
            again = setting.read(setting.parse(text := to_text(candidate)))
            problem = posed(again.statement, found.goal.domain.ledger)
            theorem = Decision(problem, QUICK_STEPS, refuting=False).verdict.theorem
            if theorem and not any(need.op == "rel" and need.value != "!=" for need in theorem.conditions):
                return text
    return None


def _candidates(reading: Reading, found: Counterexample) -> Iterator[Node]:
    """One term's sign changed; a constant added; a constant factor; the value that a limit or an integral has."""
    claim, written, point, there = found.goal.claim, reading.written, found.point, found.there
    closed_forms = [value for node, value in found.goal.problem.record.items() if node.op != "diff" and value.args]
    for index in (1, 0):
        is_worked_out = not set(walk(claim.args[index])).isdisjoint(closed_forms)
        if not is_worked_out and not any(n.op == "call" and n.value in BUILTINS for n in walk(written.args[index])):
            for flipped in _agreeing(point, claim, index):
                yield written.with_args(*(flipped if i == index else side for i, side in enumerate(written.args)))
    (left, right), (a, b) = written.args, there.args
    is_closed = claim.args[0] in closed_forms
    valued = claim.args[0].op == "lim" and "lim" not in claim.args[1].ops and a is not ABSENT
    if {a, b}.isdisjoint(NOT_NUMBERS) and not (valued and is_constant(a)):
        for op, undo in (("add", sub), ("mul", truediv)):
            with suppress(Undecided):
                steady = _looks_constant(undo(a, b), point)
                constant = constant_between(claim.args[0], claim.args[1], found.goal.domain, undo) if steady else None
                if constant and constant is not ZERO and len(constant.symbols) < max(len(there.symbols), 1):
                    parts = (right, constant) if op == "add" else (constant, right)
                    yield relation(left, "==", (add if op == "add" else multiply)(*parts))
    if valued:
        yield relation(left, "==", a)
    with suppress(Undecided, InputError):
        if is_closed:
            yield relation(left, "==", simplified(claim.args[0], found.goal.domain))


def _close(a: Value, b: Value) -> bool:
    return bool(abs(arb(a - b)) <= (abs(arb(a)) + abs(arb(b))) * 1e-12 + 1e-15)


def _agreeing(point: Point, claim: Node, index: int) -> list[Node]:
    """Versions of one side, each with one sign changed, that equal the other side at the point."""
    side, other, found = bare(claim.args[index]), claim.args[1 - index], []
    with working_precision(320), suppress(Undecided):
        values: dict[str, Value] = {name: point.value(value, 320) for name, value in point.values.items()}
        evaluate = _Roughly(values, point.space.points)
        for node in reversed(list(walk(claim))) if "lim" in claim.ops else ():
            if node.op == "lim":
                variable, target = node.args[1:3]
                near = _FAR.get(target) or target + (-_NEAR if node.value == "-" else _NEAR)
                values[variable.value] = arb(evaluate(near))
        wanted = evaluate(with_functions(other, point.functions))
        for flipped in islice(_flips(side), MAX_FLIPS):
            with suppress(Undecided):
                if _close(evaluate(with_functions(flipped, point.functions)), wanted):
                    found.append(flipped)
    return found


def _flips(root: Node) -> Iterator[Node]:
    """The tree with the sign of one term changed, the outermost sums first."""
    waiting: list[tuple[Node, tuple[tuple[Node, int], ...]]] = [(root, ())]
    for node, path in islice(waiting, 20 * MAX_FLIPS):
        if path and path[-1][0].op == "add":
            changed = -node
            for parent, place in reversed(path):
                changed = parent.with_args(*parent.args[:place], changed, *parent.args[place + 1 :])
            yield changed
        below = node.args[:1] if node.op == "lim" else node.args
        waiting += [
            (arg, (*path, (node, place))) for place, arg in enumerate(below) if node.op == "add" or "add" in arg.ops
        ]


def _looks_constant(formula: Node, point: Point) -> bool:
    if "bracket" not in formula.ops:
        return True
    functions = functions_for(point.space.points[0][1])
    moved = (Point(point.values, space(index, functions), point.functions, point.ledger) for index in (2, 4))
    return _close(*(other.value(formula) for other in moved))
