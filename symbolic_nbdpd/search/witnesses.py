"""The search for a witness, and its description."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from flint import arb, fmpq

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel.balls import precisions
from symbolic_nbdpd.kernel.criteria import REFERENCE
from symbolic_nbdpd.kernel.domain import NIL, NOT_NUMBERS, SIGNS, Domain, Ledger
from symbolic_nbdpd.kernel.points import Point, Space
from symbolic_nbdpd.kernel.problem import Goal
from symbolic_nbdpd.kernel.refutation import Counterexample, refute
from symbolic_nbdpd.precision import working_precision
from symbolic_nbdpd.search.inequalities import shows
from symbolic_nbdpd.search.sampling import is_outer, sample
from symbolic_nbdpd.search.spaces import functions_for
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import ZERO, Node, add, bare
from symbolic_nbdpd.terms.variables import plain_name

MAX_POINTWISE_LIMITS = 24  # attempts, when a limit has to be taken anew at each point
_KEYS = ("parameters", "weights", "functions", "reference", "left", "right", "of")


def counterexample(goal: Goal, case: Domain, there: Node, attempts: Iterable[int], steps: int) -> Counterexample | None:
    """A point of one case that refutes a goal. `there` is its claim, less the limits that were found in that case."""
    anew = "lim" in there.ops
    numbers = [attempt for attempt in attempts if not anew or attempt < MAX_POINTWISE_LIMITS]
    case.ledger.allow(steps)
    stricter = replace(case.where(*goal.problem.stricter), ledger=Ledger(steps))
    for point in sample(stricter, [there, goal.claim], numbers, counting=goal.problem.statement.counting):
        if found := refute(goal, point, shows, None if anew or "lim" not in goal.claim.ops else case):
            return found
    return None


def described(found: Counterexample) -> dict[str, Any]:
    """A witness as plain data."""
    goal, point = found.goal, found.point
    ties = (fact for fact in goal.domain.facts if len(fact.symbols) > 1 or "apply" in fact.ops)
    mentioned = goal.claim.symbols.union(*(fact.symbols for fact in ties))
    shown = sorted(name for name in point.values if name in mentioned and not is_outer(name) and name[0] != "#")
    own = [name for name in shown if f"{REFERENCE}@" not in name]
    witness: dict[str, Any] = {"parameters": {plain_name(name): to_text(point.values[name]) for name in own}}
    functions = [node.value for node in functions_for(name.origin if is_outer(name) else name for name in mentioned)]
    copies = [name for name in functions if REFERENCE in name]
    if functions or "bracket" in goal.claim.ops:
        witness |= _columns(point.space, [name for name in functions if name not in copies])
    if copies or own != shown:
        moved = {plain_name(name): [to_text(point.values[name])] for name in shown if name not in own}
        witness["reference"] = moved | (_columns(point.space, copies) if copies else {})
    for name, (variables, body) in point.functions.items():
        known = {key: point.values.get(key, ZERO) for key in body.symbols if key[0] == "#"}
        terms = (bare(substitute(term, known)) for term in body.args)
        kept = add(*(term for term in terms if term.op != "mul" or ZERO not in term.args))
        witness.setdefault("functions", {})[f"{name}({', '.join(map(to_text, variables))})"] = to_text(kept)
    return witness | dict(zip(("left", "right"), _sides(found.there, point), strict=True))


def _columns(space: Space, names: list[Any]) -> dict[str, list[str]]:
    """A function that is called what a key of the witness is called gets its argument, as in `weights(.)`."""
    labels = {name: name.replace(REFERENCE, "") for name in names}
    labels |= {name: f"{label}(.)" for name, label in labels.items() if label in _KEYS}
    columns = {label: [str(at[name]) for _, at in space.points] for name, label in labels.items()}
    return columns | {"weights": [str(weight) for weight, _ in space.points]}


def _sides(claim: Node, point: Point) -> list[str]:
    """The two values, to enough digits to tell them apart."""
    texts = []
    for digits, bits in ((10, 128), (30, 128), (0, precisions(claim)[1])):
        texts = [_number(side, point, digits or bits // 4, bits) for side in claim.args]
        if texts[0] != texts[1] and not any("+/-" in text or text.startswith("0e") for text in texts):
            return texts
    return [_number(side, point, 10, 1024) for side in claim.args] if SIGNS[claim.value] & NIL == 0 else texts


def _number(side: Node, point: Point, digits: int, bits: int) -> str:
    if side in NOT_NUMBERS:
        return to_text(side)
    try:
        value = point.value(side, bits)
    except Undecided:
        return to_text(bare(point.closed(side)))
    if isinstance(value, fmpq) and value.height_bits() <= 3 * digits:
        return str(value)
    with working_precision(bits):
        return "0" if arb(value).contains(0) else str(arb(value).str(digits, radius=False))
