"""The theorems behind `equivalent` and `m_estimable`, at the instances that a claim needs."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from symbolic_nbdpd.deduction.lemmas import Lemma
from symbolic_nbdpd.deduction.routine import Routine, added
from symbolic_nbdpd.defaults import GAMMA
from symbolic_nbdpd.kernel import criteria, sequents
from symbolic_nbdpd.kernel.instances import with_functions, with_values
from symbolic_nbdpd.kernel.points import Functions
from symbolic_nbdpd.kernel.problem import Goal
from symbolic_nbdpd.kernel.sequents import Sequent, assumed
from symbolic_nbdpd.search.surfaces import A, B, Surfaces, Z
from symbolic_nbdpd.terms.logic import is_universal
from symbolic_nbdpd.terms.tree import Node, bracket, is_spatial, links

_CONSEQUENCES = {  # the theorem, what it says, and each relation that it concludes
    "equivalent": (
        "level-curves",
        "equivalent cross-entropies in A and B have the same level curves, and rise together",
        ("a_A*b_B == a_B*b_A", "a_B*b_B >= 0"),
    ),
    "m_estimable": (
        "affine-slope",
        "a cross-entropy in A and B gives an M-estimator for every model exactly when d_A/d_B is affine in B",
        ("diff(d_A/d_B, B, 2) == 0",),
    ),
}


class Criteria:
    """`proved` gives a theorem by its id, once the kernel has checked its proof."""

    def __init__(self, proved: Callable[[str], Lemma]) -> None:
        self._proved = proved

    def _instance(self, sequent: Sequent, functions: Functions, power: Node) -> Sequent:
        apart = Routine().copy_of(GAMMA.value)
        return with_values(with_functions(with_values(sequent, {GAMMA.value: apart}), functions), {apart.value: power})

    def norm_based(self, surfaces: Surfaces, generator: Node, cross_entropy: Node) -> Sequent:
        assert surfaces.plane
        lemma, (data, model, power, *_), routine = self._proved("norm-based"), surfaces.plane, Routine()
        sequent = self._instance(lemma.sequent, dict.fromkeys(lemma.functions, ((Z,), generator)), power)
        facts = added((), *(assumed(fact) for fact in surfaces.domain.facts if not is_spatial(fact)))
        claim = criteria.meant("m_estimable", [cross_entropy], data.value, model.value)
        each = zip(claim.args, added((), routine.discharged(sequent, facts)), strict=True)
        return sequents.immediate(claim, *(routine.show(part, (*facts, known)) for part, known in each))

    def consequences(self, surfaces: Surfaces) -> Iterator[Goal]:
        """That the surfaces are smooth is left for the witness to meet."""
        assert surfaces.plane
        goal, (data, model, power, formulas, _) = surfaces.goal, surfaces.plane
        if goal.claim.value == "m_estimable" and surfaces.is_straight():
            return
        (name, says, relations), routine = _CONSEQUENCES[goal.claim.value], Routine()
        sequent = self._proved(name).sequent
        if sequent.conclusion.op == "and":  # of an equivalence, the direction that starts from the predicate
            forward = sequents.immediate(sequent.conclusion.args[0], sequent)
            sequent = sequents.immediate(forward.conclusion.args[1], forward, assumed(forward.conclusion.args[0]))
        sequent = self._instance(sequent, {n: ((A, B), f) for n, f in zip("FG", formulas, strict=False)}, power)
        values = {}
        for value in (bracket(model ** (1 + power)), bracket(data * model**power)):
            variable = routine.variable_for(sequent.conclusion)
            assert variable and is_universal(sequent.conclusion)
            sequent, values[variable.value] = sequents.specialised(sequent, variable), value
        sequent, said = (
            with_values(sequent, values),
            criteria.meant(goal.claim.value, surfaces.formulas, data.value, model.value),
        )
        known = [
            fact
            for fact in (*goal.domain.facts, *sequent.hypotheses)
            if not is_spatial(fact) and "space" not in fact.ops
        ]
        facts = added((), *map(assumed, (*known, *links(said))))
        needs = [claim for claim in sequent.hypotheses if claim.ops & {"space", "implies"}]
        sequent = sequents.cut(sequent, *(routine.show(claim, facts) for claim in needs))
        for part, text in zip(added((), sequent), relations, strict=True):
            yield criteria.implied_by(goal, part, data.value, model.value, text, says)
