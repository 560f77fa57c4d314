"""The estimator of any divergence, T(q) = argmin over theta, and its behaviour at the model.

The score s is taken in any one direction of the parameter. psi is the derivative of the estimating equation as the
data move from p towards one point, so no linearity in q is needed.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache

from symbolic_nbdpd import search
from symbolic_nbdpd.arrangement.expansion import Expansion
from symbolic_nbdpd.defaults import P, Q, S
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.terms.derivative import gateaux_gradient, model_moves, variation
from symbolic_nbdpd.terms.substitution import fresh, replace_at_point, substitute
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import INFINITY, ONE, ZERO, Node, bare, bracket, limit, relation, rewrite, symbol, walk
from symbolic_nbdpd.terms.variables import Sort, Variable
from symbolic_nbdpd.theory.divergences import Divergence
from symbolic_nbdpd.theory.generators import turns
from symbolic_nbdpd.theory.models import Model

FREQUENCY = symbol(Variable("frequency#0", Sort.MEASURE))
ESTIMATOR = ("estimating_equation", "psi", "slope", "variance", "influence", "efficiency")


class MinimumDivergence:
    """Each formula is in the kernel's normal form."""

    def __init__(self, divergence: Divergence) -> None:
        self.divergence, written = divergence, bare(divergence.formula)
        self._reduced: dict[Node, Node] = {}
        self.equation = self.reduced(bare(variation(written, model_moves(S.value, written))))  # the gradient in theta
        drift = self.reduced(substitute(self.equation, {Q.value: P}))
        if drift is not ZERO:  # within one bracket, a denominator that its terms share may cancel
            drift = self.reduced(bracket(self.reduced(bare(gateaux_gradient(drift, S))) * S))
        if drift is not ZERO and search.refute(relation(drift, "==", 0), divergence.ranges).witness:
            raise InputError(f"the formula is not least at p = q: its slope there is {to_text(drift)}, and not 0")
        if drift is not ZERO:
            raise Undecided(f"the formula's slope at p = q is {to_text(drift)}, which was not shown to be 0")

    def reduced(self, term: Node) -> Node:
        if term not in self._reduced:
            self._reduced[term] = search.normal_form(term, self.divergence.ranges)
        return self._reduced[term]

    def formula(self, what: str) -> Node:
        """One of `ESTIMATOR`, for a model with one parameter."""
        match what:
            case "estimating_equation":
                return self.equation
            case "psi":
                return self.psi
            case "slope":
                return self.slope()
            case "variance":
                return self.spread()
            case "influence":
                return self.reduced(-self.psi / self.slope())
        return self.reduced(self.slope() ** 2 / (self.spread() * bracket(P * S**2)))

    @cached_property
    def _pull(self) -> Node:
        """psi before it is centred. J and K are written in it, or a denominator would spread to the constant."""
        return substitute(bare(gateaux_gradient(self.equation, Q)), {Q.value: P})

    @cached_property
    def psi(self) -> Node:
        return self.reduced(self._pull - bracket(P * self._pull))

    def slope(self, other: Node = S) -> Node:
        """J, the mean derivative of psi in the direction that has the `other` score: psi has mean 0 for every theta."""
        return self.reduced(-bracket(P * self._pull * other))

    def spread(self, other: Node = S) -> Node:
        """K, the covariance of psi with that of the `other` score."""
        this, that = self._pull, substitute(self._pull, {S.value: other})
        return self.reduced(bracket(P * this * that) - bracket(P * this) * bracket(P * that))

    @cached_property
    def is_linear(self) -> bool:
        """Whether each bracket of the estimating equation is linear in q, so that a sample mean can stand for it."""

        def rate(term: Node) -> Node:
            return bare(variation(term, {Q: ONE}, in_brackets=False))

        if any(Q.value in turn.symbols and turn.pointwise for turn in turns(self.equation)):
            return False
        integrands = (node.args[0] for node in walk(self.equation) if node.op == "bracket")
        return all(self.reduced(rate(rate(integrand))) is ZERO for integrand in integrands)

    @cached_property
    def is_free_of_units(self) -> bool:
        """Whether a change of the data's unit only multiplies the estimating equation, by a factor with no score."""
        unit = fresh("c", self.equation, *self.divergence.ranges)

        def rule(node: Node, again: Callable[[Node], Node]) -> Node | None:
            return (
                bracket(again(node.args[0])) / unit if node.op == "bracket" else node * unit if node in (P, Q) else None
            )

        rate = substitute(bare(variation(rewrite(self.equation, rule), {unit: ONE})), {unit.value: ONE})
        return S.value not in self.reduced(rate / self.equation).symbols

    @cached_property
    def on_samples(self) -> tuple[Node, ...]:
        """What the loss needs beyond the ranges: that the powers of q, and those of p alone, vanish with them."""
        integrands = (node.args[0] for node in walk(self.reduced(self.divergence.formula)) if node.op == "bracket")
        powers = ((n.args, Q if Q.value in f.symbols else P) for f in integrands for n in walk(f) if n.op == "pow")
        exponents = dict.fromkeys(power for (base, power), density in powers if base is density and power.symbols)

        def has_sign(power: Node) -> bool:
            return any(search.holds(relation(power, kind, 0), self.divergence.ranges) for kind in "><")

        return tuple(relation(Expansion().tidy(power), ">", 0) for power in exponents if not has_sign(power))

    def without_data(self, integrand: Node, density: Node = Q) -> Node | None:
        """The limit of an integrand, linear in any score, as a density tends to 0; None if it is infinite."""
        small = fresh("h", integrand, *self.divergence.ranges)
        body = limit(replace_at_point(integrand, {density: small, S: ONE}), small, 0, "+", relation(small, ">", 0))
        try:
            found = search.normal_form(body, (*self.divergence.ranges, *self.on_samples))
        except Undecided:
            where = f"the limit of {to_text(integrand)} as {to_text(density)} tends to 0"
            raise Undecided(f"{where} was not found; assume the ranges of the parameters") from None
        return None if INFINITY in walk(found) else found * (S if S.value in integrand.symbols else ONE)

    def parted(self, node: Node) -> tuple[Node, Node]:
        """A bracket's integrand for no data, and what the data add to it, which is 0 but at the observations."""
        if (empty := self.without_data(node.args[0])) is None:
            raise InputError(
                f"the estimating equation has {to_text(node)}, which is infinite where a sample has no observation, "
                "so this divergence cannot be fitted"
            )
        return empty, node.args[0] - empty

    def require_sample(self, *, discrete: bool) -> None:
        if not (discrete or self.is_linear):
            raise InputError(
                "this divergence is not linear in q, so a sample cannot stand for the data's density; "
                "it fits only a discrete model"
            )

    def require_finite(self, model: Model) -> None:
        """On an unbounded support, refuse a bracket of J whose integrand is seen not to vanish with p."""
        if None in model.ends() and self._lasting:
            raise InputError(f"J has {to_text(self._lasting[0])}, which is infinite on an unbounded support")

    @cached_property
    def _lasting(self) -> list[Node]:
        found = []
        for node in (node for node in walk(self.slope()) if node.op == "bracket"):
            with suppress(Undecided):
                found += [] if self.without_data(node.args[0], P) is ZERO else [node]
        return found

    @cached_property
    def loss(self) -> Node:
        """The formula at a sample. A bracket with q is a mean over it, in which `FREQUENCY` is q at an observation.

        Where a sample stands for a density, a bracket of q alone is taken at one point's mass. It moves no estimate.
        """

        def rule(node: Node, _: object) -> Node | None:
            if node.op != "bracket":
                return None
            empty, observed = self.parted(node)
            each = substitute(self.reduced(observed / Q), {Q.value: ONE if self.is_linear else FREQUENCY})
            if (far_out := self.without_data(empty, P)) is None:
                raise InputError(f"the loss has {to_text(node)}, whose terms grow without bound as p tends to 0")
            of_model = self.reduced(empty - far_out)
            return (ZERO if of_model is ZERO else bracket(of_model)) + (bracket(Q * each) if each.pointwise else each)

        return rewrite(self.reduced(self.divergence.formula), rule)

    @cached_property
    def gradient(self) -> Node:
        """Of the loss."""
        return bare(variation(self.loss, model_moves(S.value, self.loss)))

    @cached_property
    def is_affine(self) -> bool:
        """Whether the loss is the mean of a loss at each observation."""
        means = [node for node in walk(self.loss) if node.op == "bracket" and Q.value in node.symbols]
        rates = (self.reduced(bare(variation(self.loss, {mean: ONE}, in_brackets=False))) for mean in means)
        return self.is_linear and all(Q.value not in rate.symbols for rate in rates)


minimum_divergence = lru_cache(maxsize=64)(MinimumDivergence)
