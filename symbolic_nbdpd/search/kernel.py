"""The one place where a claim becomes "proved".

That takes three things: the cases cover the domain; in each, the claim is real and holds, or a denominator is zero;
and some point of the domain has been found.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from symbolic_nbdpd.terms.tree import INFINITY, Node, relation
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.kernel.balls import constant_signs
from symbolic_nbdpd.kernel.cases import cases
from symbolic_nbdpd.kernel.domain import (
    ABSENT,
    ANY,
    NEGATIVE,
    NIL,
    POSITIVE,
    SIGNS,
    Domain,
    NoValue,
    Unreachable,
    ZeroDenominator,
    gap,
    having,
    within,
)
from symbolic_nbdpd.kernel.field import Field
from symbolic_nbdpd.search.inequalities import shows
from symbolic_nbdpd.kernel.limits import without_limits
from symbolic_nbdpd.search.sampling import sample
from symbolic_nbdpd.verdicts import Verdict

NONEMPTY_ATTEMPTS = 80
_ENDS = {-INFINITY: -1, INFINITY: 1}


@dataclass(frozen=True)
class Obstacle:
    """A case in which a relation was not proved. Its limits are replaced by their values, where those were found."""

    domain: Domain
    claim: Node
    reason: str


def prove(
    claim: Node, domain: Domain, *, thorough: bool, enough: Callable[[list[Obstacle]], bool] = lambda _: False
) -> Verdict | list[Obstacle]:
    """Prove one relation. A thorough attempt also searches for signs. `enough` may end one that has failed."""
    numeric = not domain.facts and not claim.symbols and claim.ops.isdisjoint(("bracket", "lim", "apply"))
    if numeric and within(constant_signs(gap(claim)), SIGNS[claim.value]):
        return Verdict("proved")
    held, obstacles, left_out = [], [], domain.ledger.left_out
    for case, outcome in cases(domain, lambda field: _obstacle(field, claim, thorough)):
        if outcome is None:
            held.append(case)
        elif isinstance(outcome, ZeroDenominator):
            left_out[outcome.denominator] = None
        elif isinstance(outcome, Unreachable) and case is domain:
            raise InputError(str(outcome))
        elif not (thorough and _is_impossible(case, domain)):
            obstacles.append(outcome if isinstance(outcome, Obstacle) else Obstacle(case, claim, str(outcome)))
            if enough(obstacles):
                break
    if obstacles:
        return obstacles
    if not held:
        possible = list(cases(Domain(domain.facts), lambda field: None))
        raise InputError("a denominator is zero everywhere" if possible else "the assumptions contradict each other")
    conditions, relies_on = [f"{to_text(formula)} != 0" for formula in left_out], list(domain.ledger.relies_on)
    held = [replace(case, denominators=tuple(part for part in case.denominators if part in left_out)) for case in held]
    if not any(next(sample(case, [], [attempt], shows), None) for attempt in range(NONEMPTY_ATTEMPTS) for case in held):
        raise Undecided("no point was found that meets the assumptions, so they may contradict each other")
    return Verdict("proved", conditions, relies_on)


def follows(premises: Sequence[Verdict], facts: Iterable[str] = ()) -> Verdict:
    """What follows from proved claims by the textbook facts named."""
    if not premises or not all(premises):
        raise ValueError("only proved claims can be premises")
    conditions = dict.fromkeys(condition for premise in premises for condition in premise.conditions)
    relies_on = dict.fromkeys([*facts, *(fact for premise in premises for fact in premise.relies_on)])
    return Verdict("proved", list(conditions), list(relies_on))


def _obstacle(field: Field, claim: Node, thorough: bool) -> Obstacle | None:
    wanted = SIGNS[claim.value]
    left, right = (resolved_side(field, side) for side in claim.args)
    if ABSENT in (left, right):
        return Obstacle(field.domain, resolved(field, claim), "a limit does not exist")
    if left in _ENDS or right in _ENDS:
        signs = infinite_signs(left, right)
    else:
        value = field.convert(left) - field.convert(right)
        signs = field.sign(value) if thorough or wanted != NIL or not value else ANY
    if within(signs, wanted):
        return None
    plain = resolved(field, claim)
    if thorough and signs & wanted and shows(plain, field.domain):
        return None
    what = "the two sides do not reduce to one form" if wanted == NIL else "no rule gives the sign of the difference"
    return Obstacle(field.domain, plain, what)


def infinite_signs(left: Node, right: Node) -> int:
    """The sign of left - right, one of which is infinite; two infinities of one sign count as equal."""
    order = _ENDS.get(left, 0) - _ENDS.get(right, 0)
    return POSITIVE if order > 0 else NEGATIVE if order < 0 else NIL


def resolved_side(field: Field, side: Node) -> Node:
    """The side itself, once it is shown to be real; or the infinite or absent value that it has."""
    try:
        if side not in _ENDS:
            field.convert(side)
        return side
    except NoValue as stop:
        if stop.value is not ABSENT and side not in (stop.limit, -stop.limit):
            raise
        return stop.value if side is stop.limit or stop.value is ABSENT else -stop.value


def resolved(field: Field, claim: Node) -> Node:
    """The relation without its limits."""
    left, right = (without_limits(field, resolved_side(field, side)) for side in claim.args)
    return relation(left, claim.value, right)


def _is_impossible(case: Domain, whole: Domain) -> bool:
    """Whether one of the facts that made this case is shown never to hold."""
    for index in reversed(range(len(whole.facts), len(case.facts))):
        fact, before = case.facts[index], Domain(case.facts[:index], case.denominators, case.ledger)
        if not fact.ops.isdisjoint(("bracket", "fn", "pow")) and shows(
            having(gap(fact), ANY - SIGNS[fact.value]), before
        ):
            return True
    return False
