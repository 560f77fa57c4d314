"""One relation from the facts at hand. The prover is given as few of them as will do, since each costs time."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel import rules
from symbolic_nbdpd.kernel.atomic import Decider, is_plain
from symbolic_nbdpd.kernel.cases import cases
from symbolic_nbdpd.kernel.domain import NIL, Domain, gap
from symbolic_nbdpd.kernel.instances import with_values
from symbolic_nbdpd.kernel.normal_form import NormalForm
from symbolic_nbdpd.kernel.sequents import Sequent, assumed, cut
from symbolic_nbdpd.kernel.theorem import Theorem
from symbolic_nbdpd.search.closed_forms import decomposed
from symbolic_nbdpd.search.inequalities import shows
from symbolic_nbdpd.terms.logic import defined, negation
from symbolic_nbdpd.terms.tree import FALSE, ZERO, Node, is_spatial, relation, symbol

_SLOTS = _LEFT, _RIGHT, _FACTOR, _THIS, _THAT = tuple(symbol(f"part#{index}") for index in range(5))


def is_atomic(claim: Node) -> bool:
    return is_plain(claim) or claim.op in ("finite", "line", "integer")


def _is_equation(claim: Node) -> bool:
    return (
        claim.op == "rel" and claim.value == "==" and claim.args[0] is not claim.args[1] and not is_definedness(claim)
    )


def is_definedness(claim: Node) -> bool:
    return claim.op == "finite" or (claim.op == "rel" and claim.args[0].args[:1] == (ZERO,) and claim.args[1] is ZERO)


class Relations:
    def __init__(self) -> None:
        self._decider = Decider(lambda facts: partial(decomposed, facts))

    def shown(self, goal: Node, facts: Sequence[Sequent], effort: int) -> Sequent | None:
        """The prover solves each equation for a part, which makes all else larger; so it first goes without them."""
        if not any(is_spatial(claim) for claim in (goal, *(f.conclusion for f in facts if is_plain(f.conclusion)))):
            facts = [fact for fact in facts if not is_spatial(fact.conclusion)]
        equations = [fact for fact in facts if _is_equation(fact.conclusion)]
        if equations and goal is not FALSE and "lim" not in goal.ops:
            others = [fact for fact in facts if fact not in equations]
            plain = (fact for fact in equations if "lim" not in fact.conclusion.ops and not fact.conclusion.pointwise)
            with suppress(Undecided):
                if _is_equation(goal) and not goal.pointwise:
                    found = self._as_multiple(goal, [*plain][:-4:-1], others)
                else:
                    found = self._decider.decided(goal, others, _quickly)
                if found and all(
                    claim.op != "finite" or any(claim in f.hypotheses for f in facts) for claim in found.hypotheses
                ):
                    return found
        return self._decider.decided(goal, facts, partial(_thoroughly, effort) if effort else _quickly)

    def _as_multiple(self, goal: Node, equations: Sequence[Sequent], others: Sequence[Sequent]) -> Sequent | None:
        """An equation that is an identity, or a multiple of one that is known."""
        found: list[tuple[Sequent | None, Node]] = []

        def quotient(field: NormalForm) -> tuple[Sequent | None, Node] | None:
            if not (value := field.convert(gap(goal))):
                return None, ZERO
            for equation in equations:
                if (divisor := field.convert(gap(equation.conclusion))) and not field.sign(
                    field.whole((ratio := value / divisor).den)
                ) & NIL:
                    return equation, field.tree(ratio)
            return None

        def look(_: Node, domain: Domain) -> None:
            outcome = next(iter(cases(domain, quotient)), (domain, None))
            found.extend([outcome[1]] if outcome[0] is domain and isinstance(outcome[1], tuple) else [])

        if "line" not in (fact.conclusion.op for fact in others):
            self._decider.decided(defined(gap(goal)), others, look)
        if not found or not (equation := found[0][0]):
            return self._decider.decided(goal, others, _quickly) if found else None
        values = (*goal.args, found[0][1], *equation.conclusion.args)
        sequent = with_values(self._multiple, {slot.value: value for slot, value in zip(_SLOTS, values, strict=True)})
        needs = (claim for claim in sequent.hypotheses if claim is not equation.conclusion)
        lemmas = [self._decider.decided(claim, others, _quickly) for claim in needs]
        return cut(sequent, equation, *filter(None, lemmas)) if all(lemmas) else None

    @cached_property
    def _multiple(self) -> Sequent:
        facts = relation(_LEFT - _RIGHT, "==", _FACTOR * (_THIS - _THAT)), relation(_THIS, "==", _THAT)
        found = self._decider.decided(relation(_LEFT, "==", _RIGHT), list(map(assumed, facts)), _quickly)
        assert found
        return found


def _quickly(claim: Node, domain: Domain) -> Theorem | None:
    return rules.absurd(domain) if claim is FALSE else rules.by_cases(claim, domain)


def _thoroughly(effort: int, claim: Node, domain: Domain) -> Theorem | None:
    domain.ledger.allow(effort)
    if claim is not FALSE:
        return shows(claim, domain)
    if theorem := rules.absurd(domain):
        return theorem
    for fact in [fact for fact in reversed(domain.facts) if fact.op == "rel"][:3]:
        rest = replace(domain, facts=tuple(other for other in domain.facts if other is not fact))
        if (lemma := shows(negation(fact), rest)) and (theorem := rules.absurd(domain, lemma)):
            return theorem
    return None
