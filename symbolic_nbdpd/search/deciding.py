"""From a statement to its verdict. Verdicts, repairs and predicates all pass through `kernel.problem.Problem`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.kernel import rules
from symbolic_nbdpd.kernel.domain import MAX_STEPS, Domain, Exhausted, Ledger
from symbolic_nbdpd.kernel.problem import Problem
from symbolic_nbdpd.kernel.refutation import Counterexample
from symbolic_nbdpd.kernel.theorem import Theorem
from symbolic_nbdpd.search.closed_forms import proposed
from symbolic_nbdpd.search.inequalities import shows
from symbolic_nbdpd.search.normal_forms import simplified
from symbolic_nbdpd.search.predicates import Criteria, Predicate
from symbolic_nbdpd.search.reductions import by_any_search
from symbolic_nbdpd.search.relations import ALL_ATTEMPTS, Outcome, outcome_of, witness
from symbolic_nbdpd.search.sampling import sample
from symbolic_nbdpd.search.witnesses import described
from symbolic_nbdpd.terms.statement import Statement
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import Node, symbol
from symbolic_nbdpd.verdicts import Verdict

NONEMPTY_ATTEMPTS = 80


def posed(statement: Statement, ledger: Ledger | None = None) -> Problem:
    return Problem(statement, partial(proposed, statement.hypotheses), by_any_search, ledger)


class Decision:
    """The verdict on a problem, and the `counterexample` behind a refutation. An empty domain raises `InputError`."""

    def __init__(
        self, problem: Problem, steps: int = MAX_STEPS, *, refuting: bool = True, criteria: Criteria | None = None
    ) -> None:
        self.problem, self._steps, self._refuting, self._criteria = problem, steps, refuting, criteria
        self.counterexample: Counterexample | None = None
        self.outcomes: list[Outcome] = []  # of each goal, as far as the first that is refuted
        self.verdict = self._decided()

    def _decided(self) -> Verdict:
        theorems, reasons, factor = [], [], None
        for goal in self.problem.goals:
            if goal.claim.op == "predicate":
                predicate = Predicate(goal, self._criteria)
                outcome, factor = predicate.outcome(), predicate.factor
            else:
                outcome = outcome_of(goal, self._steps, refuting=self._refuting)
            self.outcomes.append(outcome)
            if isinstance(outcome, Counterexample):
                self.counterexample = outcome
                return refutation(outcome)
            if isinstance(outcome, Theorem):
                theorems.append(outcome)
            else:
                reasons.append(outcome)
        try:
            theorem = None if reasons else self._concluded(theorems)
        except Undecided as why:
            theorem, reasons = None, [str(why)]
        if theorem is None:
            return Verdict("undecided", reason=reasons[0])
        conditions = list(dict.fromkeys(map(to_text, theorem.conditions)))
        return Verdict(
            "proved", conditions, list(theorem.uses), factor=to_text(factor) if factor else None, theorem=theorem
        )

    def _concluded(self, theorems: list[Theorem]) -> Theorem:
        problem, domain = self.problem, self.problem.domain
        domain.ledger.allow(MAX_STEPS)
        gaps = [case for theorem in theorems for case in theorem.gaps]
        if () in gaps or ((domain.facts or domain.denominators) and rules.absurd(domain)):
            contradictory = rules.absurd(Domain(domain.facts))
            raise InputError(
                "the assumptions contradict each other" if contradictory else "a denominator is zero everywhere"
            )
        conditions = (part for theorem in theorems for part in theorem.conditions if part.op == "rel")
        nonzero = [
            part.args[0] for part in dict.fromkeys(conditions) if part.symbols <= problem.free and "lim" not in part.ops
        ]
        points = sample(
            replace(domain.where(*problem.further), denominators=tuple(nonzero)),
            [fact for case in gaps for fact in case],
            range(NONEMPTY_ATTEMPTS),
            counting=problem.statement.counting,
        )
        for point in points:
            if theorem := problem.proved(theorems, point, shows):
                return theorem
        raise Undecided("no point was found that meets the assumptions, so they may contradict each other")


def refutation(found: Counterexample) -> Verdict:
    goal = found.goal
    part = goal.name or (to_text(goal.claim) if len(goal.problem.goals) > 1 else "")
    return Verdict("refuted", relies_on=list(goal.uses), witness=described(found) | ({"of": part} if part else {}))


def decide(claim: Node, assumptions: Sequence[Node] = ()) -> Verdict:
    """Prove or refute a claim.

    >>> from symbolic_nbdpd.syntax.formulas import assumptions
    >>> decide(*assumptions(["sqrt(x^2) == x"])).witness["parameters"]
    {'x': '-1'}
    """
    return Decision(posed(Statement(claim, tuple(assumptions)))).verdict


def holds(claim: Node, assumptions: Sequence[Node] = (), steps: int = MAX_STEPS) -> bool:
    """Whether a claim is proved within so many steps."""
    try:
        return bool(Decision(posed(Statement(claim, tuple(assumptions))), steps, refuting=False).verdict)
    except (InputError, Exhausted):
        return False


def refute(claim: Node, assumptions: Sequence[Node] = ()) -> Verdict:
    """Look for a witness against a relation, and not for a proof."""
    found = witness(posed(Statement(claim, tuple(assumptions))).goals[0], [], range(ALL_ATTEMPTS // 2))
    return refutation(found) if found else Verdict("undecided", reason="no witness was found")


def normal_form(formula: Node, assumptions: Sequence[Node] = ()) -> Node:
    """A formula as one factored fraction, with its limits taken and its brackets expanded.

    >>> from symbolic_nbdpd.syntax.formulas import formula
    >>> to_text(normal_form(formula("lim(<q*(p^h - 1)>/h, h -> 0)")))
    '<q*log(p)>'
    """
    problem = posed(Statement(formula, tuple(assumptions)))
    form = simplified(problem.claim, problem.domain)
    return substitute(form, {name: symbol(name.origin) for name in form.symbols if name.is_value and name.origin})
