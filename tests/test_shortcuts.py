"""The ways in which a routine step spares the prover work. None may prove more than the facts give."""

import pytest

from symbolic_nbdpd.claims import library, running, worker
from symbolic_nbdpd.claims.files import load_files, paper_files
from symbolic_nbdpd.deduction import relations
from symbolic_nbdpd.kernel import rules
from symbolic_nbdpd.kernel.atomic import Decider
from symbolic_nbdpd.kernel.sequents import assumed
from symbolic_nbdpd.syntax.formulas import assumptions

HEAVY = "(exp(a*b) + log(1 + a^2) - 3*b*c)"


@pytest.mark.parametrize(
    ("fact", "goal", "follows"),
    [
        (f"{HEAVY} > 0", f"k*{HEAVY} > 0", True),
        (f"{HEAVY} > 0", f"-k*{HEAVY} < 0", True),
        (f"{HEAVY} >= 0", f"u^2*{HEAVY} >= 0", True),
        (f"{HEAVY} != 0", f"{HEAVY}/k != 0", True),
        (f"{HEAVY} == 0", f"u*{HEAVY} == 0", True),
        (f"{HEAVY} > 0", f"-k*{HEAVY} > 0", False),
        (f"{HEAVY} >= 0", f"k*{HEAVY} > 0", False),
        (f"{HEAVY} > 0", f"u^2*{HEAVY} > 0", False),
        (f"{HEAVY} > 0", f"u*{HEAVY} >= 0", False),
        (f"{HEAVY} == 0", f"{HEAVY}/u == 0", False),
        (f"u*{HEAVY} == 0", f"{HEAVY} == 0", False),
    ],
)
def test_a_multiple_of_a_fact_is_shown_without_loading_the_fact(fact, goal, follows):
    goal, *facts = assumptions([goal, "k > 0", fact])
    found = relations.Relations()._without({facts[-1]}, goal, [assumed(claim) for claim in facts])
    assert bool(found) is follows
    assert not found or (found.conclusion is goal and set(found.hypotheses) == set(facts))


def test_an_unused_premise_gives_no_sign():
    goal, fact = assumptions(["a > 0", "a > 1"])
    decider = Decider(lambda _: None)
    assert decider.decided(goal, [assumed(fact)], rules.by_cases)
    assert decider.decided(goal, [assumed(fact)], rules.by_cases, {fact}) is None


def test_a_lane_is_handed_the_criteria_that_are_proved(monkeypatch):
    files = load_files([path for path in paper_files() if path.name.startswith(("02", "theorems-1", "theorems-3"))])
    kept, late = {}, []

    def run(job, *arguments, timeout, lane, real=worker.run):
        if job == "library.keep":
            kept.setdefault(lane, set()).add(arguments[0])
        elif job == "judging.judge" and arguments[0].id == "T1-J":
            late.append(set(kept.get(lane, ())))
        return real(job, *arguments, timeout=timeout, lane=lane)

    monkeypatch.setattr(worker, "run", run)
    monkeypatch.setattr(running.worker, "most_lanes", lambda: 1)
    next(outcome for outcome in running.outcomes_of(files, (), 60) if late)
    assert late == [{library._citations().resolve(name, "") for name in ("norm-based", "affine-slope", "level-curves")}]
