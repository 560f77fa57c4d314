"""The estimator of any divergence, T(q) = argmin over theta, and its behaviour at the model.

The score s is taken in any one direction of the parameter. psi is the derivative of the estimating equation as the
data move from p towards one point, so no linearity in q is needed.
"""

from functools import cached_property, lru_cache

from symbolic_nbdpd import search
from symbolic_nbdpd.defaults import P, Q, S
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.terms.derivative import gateaux_gradient, model_moves, variation
from symbolic_nbdpd.terms.substitution import fresh, replace_at_point, substitute
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import INFINITY, ONE, ZERO, Node, bare, bracket, limit, relation, walk
from symbolic_nbdpd.theory.divergences import Divergence


class MinimumDivergence:
    """Each formula is in the kernel's normal form."""

    def __init__(self, divergence: Divergence) -> None:
        self.divergence, written = divergence, bare(divergence.formula)
        self.equation = self.reduced(bare(variation(written, model_moves(S.value, written))))  # the gradient in theta
        if (drift := self.reduced(substitute(self.equation, {Q.value: P}))) is not ZERO:
            raise InputError(f"the formula is not least at p = q: its slope there is {to_text(drift)}, and not 0")

    def reduced(self, term: Node) -> Node:
        return search.normal_form(term, self.divergence.ranges)

    @cached_property
    def psi(self) -> Node:
        pull = substitute(bare(gateaux_gradient(self.equation, Q)), {Q.value: P})
        return self.reduced(pull - bracket(P * pull))

    def slope(self, other: Node = S) -> Node:
        """J, the mean derivative of psi in the direction that has the `other` score: psi has mean 0 for every theta."""
        return self.reduced(-bracket(P * self.psi * other))

    def spread(self, other: Node = S) -> Node:
        """K, the covariance of psi with that of the `other` score."""
        return self.reduced(bracket(P * self.psi * substitute(self.psi, {S.value: other})))

    @cached_property
    def is_linear(self) -> bool:
        """Whether each bracket of the estimating equation is linear in q, so that a sample mean can stand for it."""

        def rate(term: Node) -> Node:
            return bare(variation(term, {Q: ONE}, in_brackets=False))

        integrands = (node.args[0] for node in walk(self.equation) if node.op == "bracket")
        return all(self.reduced(rate(rate(integrand))) is ZERO for integrand in integrands)

    def without_data(self, integrand: Node) -> Node | None:
        """The limit of an integrand, linear in the score if it has one, as q tends to 0; None if that is infinite."""
        small = fresh("h", integrand, *self.divergence.ranges)
        body = replace_at_point(integrand, {Q: small, S: ONE})
        found = self.reduced(limit(body, small, 0, "+", relation(small, ">", 0)))
        return None if INFINITY in walk(found) else found * (S if S.value in integrand.symbols else ONE)


minimum_divergence = lru_cache(maxsize=64)(MinimumDivergence)
