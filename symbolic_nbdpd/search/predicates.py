"""The search for what `kernel.criteria` and `kernel.level_curves` need: factors, inner quantities, surfaces, losses."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from itertools import chain, permutations

from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.kernel import criteria
from symbolic_nbdpd.kernel.criteria import Argument, is_constant
from symbolic_nbdpd.kernel.domain import MAX_STEPS, Domain, Exhausted
from symbolic_nbdpd.kernel.level_curves import A, B, Plane
from symbolic_nbdpd.kernel.problem import Goal
from symbolic_nbdpd.kernel.refutation import Counterexample
from symbolic_nbdpd.kernel.theorem import Theorem
from symbolic_nbdpd.search.inequalities import shows
from symbolic_nbdpd.search.normal_forms import constant_between, simplified
from symbolic_nbdpd.search.relations import Outcome, outcome_of, witness
from symbolic_nbdpd.search.sampling import PLAIN_ATTEMPTS
from symbolic_nbdpd.terms.derivative import derivative, variation
from symbolic_nbdpd.terms.substitution import at_point, fresh, substitute
from symbolic_nbdpd.terms.tree import ONE, ZERO, Node, functions_in, relation, rewrite, symbol, walk
from symbolic_nbdpd.terms.variables import Sort

_BEYOND = "this is decided for formulas in <q*p^gamma> and <p^(1+gamma)> with gamma > 0"


def _prove(claim: Node, domain: Domain) -> Theorem | None:
    domain.ledger.allow(MAX_STEPS)
    with suppress(Exhausted):
        return shows(claim, domain)
    return None


class Predicate:
    def __init__(self, goal: Goal) -> None:
        self.goal, self.domain, self.name = goal, goal.domain, goal.claim.value
        self.formulas = goal.claim.args[: 1 if self.name == "m_estimable" else 2]
        self.factor: Node | None = None  # of `proportional`, once it is proved

    def outcome(self) -> Outcome:
        """A glance for a witness comes first, since an obligation that is false can take long to fail."""
        methods = {
            "proportional": [self._by_factor],
            "equivalent": [self._by_affine_map, self._by_level_curves, self._by_one_bracket],
            "m_estimable": [self._by_slope, self._by_mean_loss],
        }[self.name]
        reason = ""
        for implied in criteria.consequences(self.goal):
            if "lim" not in implied.claim.ops and (found := witness(implied, [], range(PLAIN_ATTEMPTS // 2))):
                return found
        for method in methods:
            try:
                if theorem := method():
                    return theorem
            except (Undecided, InputError) as why:
                reason = reason or str(why)
        for implied in chain(self._in_plane(), criteria.consequences(self.goal)):
            with suppress(InputError):
                if isinstance(outcome := outcome_of(implied, MAX_STEPS // 10), Counterexample):
                    return outcome
        return reason or ("no factor free of the densities was found" if self.name == "proportional" else _BEYOND)

    def _argument(self) -> Argument:
        return Argument(self.goal, _prove, simplified)

    def _in_plane(self) -> list[Goal]:
        with suppress(Undecided, InputError):
            return list(plane.consequences()) if self.name != "proportional" and (plane := self.plane()) else []
        return []

    def _by_factor(self) -> Theorem | None:
        a, b = self.formulas
        self.factor = constant_between(a, b, self.domain, lambda top, bottom: top / bottom if bottom else top.ring.one)
        return criteria.proportional(self._argument(), self.factor) if self.factor else None

    @cached_property
    def plain(self) -> list[Node]:
        """The formulas with their limits taken, and with each bracket expanded into brackets of single products."""

        def rule(node: Node, _: object) -> Node | None:
            return simplified(node, self.domain) if node.op in ("bracket", "lim", "dominated") else None

        return [rewrite(formula, rule) for formula in self.formulas]

    @cached_property
    def _symbols(self) -> dict[Node, Node]:
        """A symbol for each bracket."""
        standing: dict[Node, Node] = {}
        for node in (node for node in walk(*self.plain) if node.op == "bracket"):
            same = (other for other in standing if simplified(node - other, self.domain) is ZERO)
            standing[node] = standing.get(next(same, node)) or fresh(
                "integral", self.goal.claim, *self.domain.facts, *standing.values()
            )
        return standing

    def _with(self, values: dict[Node, Node]) -> list[Node]:
        return [rewrite(formula, lambda node, _: values.get(node)) for formula in self.plain]

    def _by_affine_map(self) -> Theorem | None:
        (u, v), (a, b), y = self._with(self._symbols), self.formulas, fresh("y", self.goal.claim, *self.domain.facts)
        positive = (relation(name, ">", 0) for node, name in self._symbols.items() if self._is_positive(node))
        domain = self.domain.where(*positive)
        for variable in list(self._symbols.values())[:2]:
            with suppress(InputError, Undecided):
                factor = simplified(Node("div", (derivative(u, variable), derivative(v, variable))), domain)
                if factor.symbols.isdisjoint(name.value for name in self._symbols.values()):
                    offset = simplified(a - factor * b, self.domain)
                    return criteria.equivalent_through(self._argument(), b, y, (factor * y + offset, y), positive=False)
        return None

    def _is_positive(self, node: Node) -> bool:
        return bool(_prove(relation(node, ">", 0), self.domain))

    def _by_one_bracket(self) -> Theorem | None:
        if len(set(self._symbols.values())) != 1:
            return None
        inner, y = next(iter(self._symbols.items()))
        return criteria.equivalent_through(
            self._argument(), inner, y, self._with(self._symbols), self._is_positive(inner)
        )

    def plane(self) -> Plane | None:
        """The plane of the formulas, if their brackets are <p^(1+g)> and <q*p^g> for two densities and one g."""
        densities = [symbol(name) for name in functions_in(self.goal.claim) if name.sort is Sort.DENSITY]
        pairs = (
            [tuple(map(symbol, criteria.densities_of(self.goal)))]
            if self.name == "m_estimable"
            else permutations(densities, 2)
        )
        for data, model in pairs:
            powers = {node: self._power(node.args[0], data, model) for node in self._symbols}
            power = next(iter(powers.values()), None)
            if (
                power
                and is_constant(power)
                and all(other and simplified(other - power, self.domain) is ZERO for other in powers.values())
            ):
                surfaces = self._with({node: B if data.value in node.symbols else A for node in powers})
                return Plane(self._argument(), data, model, power, surfaces)
        return None

    def _power(self, integrand: Node, data: Node, model: Node) -> Node | None:
        lead = data if data.value in integrand.symbols else model
        rest = integrand / lead
        power = simplified(at_point(model * variation(rest, {model: ONE}) / rest), self.domain)
        return power if is_constant(power) and simplified(at_point(rest - model**power), self.domain) is ZERO else None

    def _by_level_curves(self) -> Theorem | None:
        plane = self.plane()
        if plane is None:
            return None
        rises = _prove(relation(derivative(plane.surfaces[0], B), ">=", 0), self.domain.where(*plane.smooth))
        return plane.equivalent(-1 if rises else 1)

    def curvature(self, plane: Plane) -> Node:
        """The derivative in B of the slope of the level curves."""
        surface, domain = plane.surfaces[0], self.domain.where(*plane.smooth)
        slope = simplified(Node("div", (derivative(surface, A), derivative(surface, B))), domain)
        return simplified(derivative(slope, B), domain)

    def _by_slope(self) -> Theorem | None:
        plane = self.plane()
        return plane.m_estimable(self.curvature(plane)) if plane else None

    def _by_mean_loss(self) -> Theorem | None:
        """With the data's mass all at one point, the formula is the loss, up to a term that is free of the model."""
        data, model = criteria.densities_of(self.goal)
        held = {node: ONE for node in self._symbols if model not in node.symbols}
        losses = {
            node: substitute(node.args[0], {data: ONE}) for node in self._symbols if node.symbols >= {data, model}
        }
        (loss,), (rest,) = (
            self._with(held | losses),
            self._with({node: ONE for node in self._symbols if model in node.symbols}),
        )
        (both,) = self._with(dict.fromkeys(self._symbols, ONE))
        with suppress(Undecided):
            return criteria.mean_loss(self._argument(), loss, rest - both)
        return None
