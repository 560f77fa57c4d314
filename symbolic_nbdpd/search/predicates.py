"""The search for what `kernel.criteria` needs: factors, inner quantities, generators and losses."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Protocol

from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.kernel import criteria, rules
from symbolic_nbdpd.kernel.criteria import Argument
from symbolic_nbdpd.kernel.domain import MAX_STEPS, Domain, Exhausted
from symbolic_nbdpd.kernel.problem import Goal
from symbolic_nbdpd.kernel.refutation import Counterexample
from symbolic_nbdpd.kernel.sequents import Sequent
from symbolic_nbdpd.kernel.theorem import Theorem
from symbolic_nbdpd.search.inequalities import shows
from symbolic_nbdpd.search.normal_forms import constant_between, simplified
from symbolic_nbdpd.search.relations import Outcome, outcome_of, witness
from symbolic_nbdpd.search.sampling import PLAIN_ATTEMPTS
from symbolic_nbdpd.search.surfaces import Quantity, Surfaces, Z
from symbolic_nbdpd.terms.derivative import arbitrary, derivative
from symbolic_nbdpd.terms.substitution import fresh, substitute
from symbolic_nbdpd.terms.tree import ONE, Node, relation

MAX_TRIES = 2  # of quantities that fit
_BEYOND = "this is decided for functions of one quantity, and for formulas in <q*p^gamma> and <p^(1+gamma)>"


class Criteria(Protocol):
    """The theorems behind the predicates, at the instances that a claim needs."""

    def norm_based(self, surfaces: Surfaces, generator: Node, cross_entropy: Node) -> Sequent:
        """That a formula, which is the cross-entropy of this generator, reduces to M-estimation."""

    def consequences(self, surfaces: Surfaces) -> Iterator[Goal]:
        """Relations that the claim implies."""


def _prove(claim: Node, domain: Domain) -> Theorem | None:
    domain.ledger.allow(MAX_STEPS)
    with suppress(Exhausted):
        return shows(claim, domain)
    return None


class Predicate:
    def __init__(self, goal: Goal, theorems: Criteria | None) -> None:
        self.goal, self.domain, self.name, self._theorems = goal, goal.domain, goal.claim.value, theorems
        self.surfaces = Surfaces(goal)
        self.formulas = self.surfaces.formulas
        self.factor: Node | None = None  # of `proportional`, once it is proved

    def outcome(self) -> Outcome:
        """A glance for a witness comes first, since an obligation that is false can take long to fail."""
        methods = {
            "proportional": [self._by_factor],
            "equivalent": [self._by_affine_map, self._by_one_quantity],
            "m_estimable": [self._by_generator, self._by_mean_loss],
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
        for implied in chain(self._by_theorems(), criteria.consequences(self.goal)):
            with suppress(InputError):
                if isinstance(outcome := outcome_of(implied, MAX_STEPS // 10), Counterexample):
                    return outcome
        return reason or ("no factor free of the densities was found" if self.name == "proportional" else _BEYOND)

    def _argument(self) -> Argument:
        return Argument(self.goal, _prove)

    def _by_theorems(self) -> Iterator[Goal]:
        with suppress(Undecided, InputError):
            if self._theorems and self.name != "proportional" and self.surfaces.plane:
                yield from self._theorems.consequences(self.surfaces)

    def _by_factor(self) -> Theorem | None:
        a, b = self.formulas
        self.factor = constant_between(a, b, self.domain, lambda top, bottom: top / bottom if bottom else top.ring.one)
        return criteria.proportional(self._argument(), self.factor) if self.factor else None

    def _by_affine_map(self) -> Theorem | None:
        (u, v), (a, b), y = (
            self.surfaces.with_brackets(self.surfaces.symbols),
            self.formulas,
            fresh("y", self.goal.claim, *self.domain.facts),
        )
        positive = (relation(name, ">", 0) for node, name in self.surfaces.symbols.items() if self._is_positive(node))
        domain = self.domain.where(*positive)
        for variable in list(self.surfaces.symbols.values())[:2]:
            with suppress(InputError, Undecided):
                factor = simplified(Node("div", (derivative(u, variable), derivative(v, variable))), domain)
                if factor.symbols.isdisjoint(name.value for name in self.surfaces.symbols.values()):
                    offset = simplified(a - factor * b, self.domain)
                    return criteria.equivalent_through(self._argument(), b, y, (factor * y + offset, y), positive=False)
        return None

    def _is_positive(self, node: Node) -> bool:
        return bool(rules.by_cases(relation(node, ">", 0), self.domain))

    def _by_one_quantity(self) -> Theorem | None:
        failure = None
        for inner, y, outer, _ in islice(self._quantities(), MAX_TRIES):
            try:
                return criteria.equivalent_through(self._argument(), inner, y, outer, self._is_positive(inner))
            except Undecided as why:
                failure = failure or why
        if failure:
            raise failure
        return None

    def _quantities(self) -> Iterator[Quantity]:
        """Those of which the normal form shows each formula to be a function."""
        for quantity in self.surfaces.quantities():
            each = zip(self.formulas, quantity.outer, strict=True)
            claims = (relation(a, "==", substitute(b, {quantity.y.value: quantity.inner})) for a, b in each)
            self.domain.ledger.allow(MAX_STEPS)
            line = self.domain.where(*([relation(quantity.y, ">", 0)] if self._is_positive(quantity.inner) else []))
            are_real = all(rules.by_cases(relation(f, "==", f), line) for f in quantity.outer)
            if are_real and all(rules.by_cases(claim, self.domain, signs=False) for claim in claims):
                yield quantity

    def generators(self) -> Iterator[tuple[Quantity, Node, Node]]:
        """Each quantity that is affine in B, with a generator, whose cross-entropy comes as a function of it."""
        if self.surfaces.plane and self.surfaces.is_straight():
            for quantity in self._quantities():
                with suppress(Undecided):
                    yield from ((quantity, *pair) for pair in self.surfaces.generators(quantity))

    def _by_generator(self) -> Theorem | None:
        failure = None
        for (inner, y, outer, _), generator, affine in islice(self.generators(), MAX_TRIES if self._theorems else 0):
            assert self._theorems
            try:
                other = substitute(affine, {y.value: inner})
                criterion = self._theorems.norm_based(self.surfaces, generator, other)
                outer, positive = (*outer, affine), self._is_positive(inner)
                argument = self._argument()
                argument.record[arbitrary("phi", Z)] = generator
                return criteria.m_estimable_through(argument, criterion, other, inner, y, outer, positive)
            except Undecided as why:
                failure = failure or why
        if failure:
            raise failure
        return None

    def _by_mean_loss(self) -> Theorem | None:
        """With the data's mass all at one point, the formula is the loss, up to a term that is free of the model."""
        data, model = criteria.densities_of(self.goal)
        held = {node: ONE for node in self.surfaces.symbols if model not in node.symbols}
        losses = {
            node: substitute(node.args[0], {data: ONE})
            for node in self.surfaces.symbols
            if node.symbols >= {data, model}
        }
        (loss,), (rest,) = (
            self.surfaces.with_brackets(held | losses),
            self.surfaces.with_brackets({node: ONE for node in self.surfaces.symbols if model in node.symbols}),
        )
        (both,) = self.surfaces.with_brackets(dict.fromkeys(self.surfaces.symbols, ONE))
        with suppress(Undecided):
            return criteria.mean_loss(self._argument(), loss, rest - both)
        return None
