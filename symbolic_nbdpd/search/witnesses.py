"""Refutation: a point of the domain at which the claim, as it was written, is certainly false."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from flint import arb, fmpq

from symbolic_nbdpd.terms.tree import ZERO, Node, add, bare, is_pointwise
from symbolic_nbdpd.terms.variables import plain_name
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.precision import working_precision
from symbolic_nbdpd.kernel.balls import precisions
from symbolic_nbdpd.kernel.cases import cases
from symbolic_nbdpd.kernel.domain import ABSENT, ANY, NIL, NOT_NUMBERS, SIGNS, Domain, gap
from symbolic_nbdpd.search.inequalities import shows
from symbolic_nbdpd.search.kernel import infinite_signs, resolved
from symbolic_nbdpd.kernel.points import Point
from symbolic_nbdpd.search.sampling import is_outer, sample
from symbolic_nbdpd.search.spaces import Space
from symbolic_nbdpd.kernel.trees import rational_tree

MAX_POINTWISE_LIMITS = 24  # attempts, when a limit has to be taken anew at each point


def counterexample(claim: Node, domain: Domain, attempts: Iterable[int], written: Node) -> tuple[Point, Node] | None:
    """A point that refutes a relation, and the relation there without its limits.

    `written` is the claim before any limit was taken; the point gives values to its symbols too.
    """
    limited = "lim" in claim.ops
    numbers = [attempt for attempt in attempts if not limited or attempt < MAX_POINTWISE_LIMITS]
    for point in sample(domain, [claim, written], numbers, shows):
        there = _without_limits(claim, point) if limited else claim
        if there and _fails(there, point) and ("bracket" not in claim.ops or _holds_throughout(domain, point)):
            return point, there
    return None


def _without_limits(claim: Node, point: Point) -> Node | None:
    closed = point.closed(claim)
    found = [outcome for _, outcome in cases(Domain(ledger=point.ledger), lambda field: resolved(field, closed))]
    return found[0] if len(found) == 1 and isinstance(found[0], Node) else None


def _fails(claim: Node, point: Point) -> bool:
    wanted, finite = SIGNS[claim.value], [side for side in claim.args if side not in NOT_NUMBERS]
    if len(finite) == 2:
        return not point.signs(gap(claim), exactly=not wanted & NIL) & wanted
    if any(point.signs(side, exactly=True) == ANY for side in finite):
        return False
    if ABSENT in claim.args:
        return claim.value != "!=" and bool(finite or claim.args[0] is not claim.args[1])
    return not infinite_signs(*claim.args) & wanted


def _holds_throughout(domain: Domain, point: Point) -> bool:
    """An assumption on p outside a bracket speaks of one point. A witness meets it at all, in case more was meant."""
    outer = list(filter(is_outer, point.values))
    for _, at in point.space[1:] if outer else ():
        values = {**point.values, **{name: rational_tree(at[plain_name(name)]) for name in outer}}
        moved = replace(point, values=values, _evaluators={})
        if not all(
            moved.meets(fact) for fact in domain.facts if fact.op == "rel" and not fact.symbols.isdisjoint(outer)
        ):
            return False
    return True


def described(point: Point, claim: Node, mentioned: frozenset[str], integrates: bool) -> dict[str, Any]:
    """A witness as plain data. `mentioned` names the symbols and densities that matter."""
    shown = sorted(name for name in point.values if name in mentioned and not is_outer(name) and name[0] != "#")
    witness: dict[str, Any] = {"parameters": {plain_name(name): to_text(point.values[name]) for name in shown}}
    densities = {name for name in map(plain_name, mentioned) if is_pointwise(name)}
    if densities or integrates:
        witness |= described_space(point.space, densities)
    for name, (variables, body) in point.functions.items():
        known = {key: point.values.get(key, ZERO) for key in body.symbols if key[0] == "#"}
        terms = (bare(substitute(term, known)) for term in body.args)
        kept = add(*(term for term in terms if term.op != "mul" or ZERO not in term.args))
        witness.setdefault("functions", {})[f"{name}({', '.join(map(to_text, variables))})"] = to_text(kept)
    return witness | dict(zip(("left", "right"), _sides(claim, point), strict=True))


def described_space(space: Space, densities: set[str]) -> dict[str, list[str]]:
    names = sorted(densities | {"p"} if any(name[0] == "s" for name in densities) else densities)
    return {name: [str(at[name]) for _, at in space] for name in names} | {"weights": [str(w) for w, _ in space]}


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
