"""A cross-entropy as a surface over A = <p^(1+g)> and B = <q*p^g>, and the criteria that its level curves give.

On the line, every point of the quadrant A, B > 0 belongs to some pair of densities.
"""

from __future__ import annotations

from collections.abc import Iterator

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel.criteria import LEAST_AT_Q, Argument, densities_of, implied, is_constant
from symbolic_nbdpd.kernel.domain import Invalid
from symbolic_nbdpd.kernel.problem import Goal, factors
from symbolic_nbdpd.kernel.theorem import Theorem
from symbolic_nbdpd.terms.derivative import derivative
from symbolic_nbdpd.terms.functions import is_kink
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import INFINITY, Node, bare, bracket, limit, relation, symbol, walk
from symbolic_nbdpd.terms.variables import Sort

A, B, _NEAR = symbol("A#0a"), symbol("B#0b"), symbol("B#1b")
QUADRANT = (relation(A, ">", 0), relation(B, ">", 0))
LEVEL_CURVES = "two cross-entropies in A and B are equivalent exactly when they share level curves and their order"
AFFINE_SLOPE = "a cross-entropy in A and B gives an M-estimator for every model exactly when d_A/d_B is affine in B"


class Plane:
    """The formulas of a predicate as `surfaces`, which are checked to have their values at A and B."""

    def __init__(self, argument: Argument, data: Node, model: Node, power: Node, surfaces: list[Node]) -> None:
        self.argument, self.power, self.surfaces, goal = argument, power, tuple(surfaces), argument.goal
        formulas = argument.args if goal.claim.value == "equivalent" else argument.args[:1]
        two = data is not model and all(node.op == "sym" and node.value.sort is Sort.DENSITY for node in (data, model))
        if goal.claim.value != "equivalent" and (data.value, model.value) != densities_of(goal):
            raise Invalid("these are not the claim's densities")
        plain = all(argument.is_fixed(term) and "bracket" not in term.ops for term in (power, *surfaces))
        own = (A.value, B.value, _NEAR.value)
        if not (two and plain and goal.problem.free.isdisjoint(own) and power.symbols.isdisjoint(own)):
            raise Invalid("these are no surfaces over the plane")
        self._brackets = {A.value: bracket(model ** (1 + power)), B.value: bracket(data * model**power)}
        argument.need(relation(power, ">", 0), "the power is positive")
        for formula, surface in zip(formulas, surfaces, strict=True):
            argument.need(relation(formula, "==", substitute(surface, self._brackets)), "it is a formula in A and B")
        corners = (node for node in walk(*map(bare, surfaces)) if is_kink(node) and not node.symbols.isdisjoint(own))
        self._kinks = list(dict.fromkeys(node.args[0] for node in corners))
        self.smooth = (*QUADRANT, *(relation(kink, "!=", 0) for kink in self._kinks))

    def equivalent(self, flip: int) -> Theorem:
        """Both fall in B, after a common change of sign if `flip` is -1, and their level curves are the same."""
        if self.argument.goal.claim.value != "equivalent" or flip not in (1, -1):
            raise Invalid("the rule is for another kind of claim")
        u, v = (flip * surface for surface in self.surfaces)
        self.argument.need(self._parallel(), "the level curves are the same", *self.smooth)
        self._falls(u)
        self._falls(v)
        if not (self._is_connected(u) or self._is_connected(v)):
            raise Undecided("it was not shown that each level set is one curve")
        return self.argument.concluded(LEVEL_CURVES)

    def m_estimable(self, curvature: Node) -> Theorem:
        """The level curves have the slope -g/(1+g) + (B - A)*curvature, for a curvature in A alone.

        By Hölder's inequality B is at most Q^(1/(1+g))*A^(g/(1+g)), and along that curve a surface that falls in B is
        least at A = Q, provided that (1+g)*A*curvature + g is not negative.
        """
        d, g, need = self.surfaces[0], self.power, self.argument.need
        if (
            self.argument.goal.claim.value != "m_estimable"
            or B.value in curvature.symbols
            or not self.argument.is_fixed(curvature)
        ):
            raise Invalid("the curvature is no formula in A")
        self._falls(d)
        slope = -g / (1 + g) + (B - A) * curvature
        need(relation(derivative(d, A), "==", slope * derivative(d, B)), "the slope is affine in B", *self.smooth)
        need(relation((1 + g) * A * curvature + g, ">=", 0), "it is least at equal densities", *QUADRANT)
        return self.argument.concluded(AFFINE_SLOPE)

    def _parallel(self) -> Node:
        u_a, u_b, v_a, v_b = (derivative(surface, axis) for surface in self.surfaces for axis in (A, B))
        return relation(Node("mul", (u_a, v_b)), "==", Node("mul", (u_b, v_a)))

    def _falls(self, surface: Node) -> None:
        """The surface is continuous, and strictly decreasing in B."""
        argument, rate = self.argument, derivative(surface, B)
        argument.need(relation(surface, "==", surface), "the cross-entropy is defined for all A and B", *QUADRANT)
        argument.need(relation(derivative(surface, A), "==", derivative(surface, A)), "it is smooth in A", *self.smooth)
        for kink in self._kinks:
            crossing = derivative(kink, B)
            argument.need(relation(crossing, "!=", 0), f"the kink at {to_text(kink)} == 0 crosses B", *QUADRANT)
            place = argument.simplified(B - kink / crossing, *QUADRANT)
            if B.value in place.symbols:
                raise Undecided(f"the kink at {to_text(kink)} == 0 is not a graph over A")
            near, there = (substitute(surface, {B.value: value}) for value in (_NEAR, place))
            continuous = relation(limit(near, _NEAR, place), "==", there)
            argument.need(continuous, "the cross-entropy is continuous", *QUADRANT, relation(place, ">", 0))
        if argument.holds(relation(rate, "<", 0), *self.smooth):
            return
        falls = "the cross-entropy falls as B rises"
        argument.need(relation(rate, "<=", 0), falls, *self.smooth)
        top = argument.simplified(rate, *self.smooth)
        top = top.args[0] if top.op == "neg" else top
        for factor in factors(top.args[0] if top.op == "div" else top):  # each may vanish at one B only
            if not argument.holds(relation(factor, "!=", 0), *self.smooth):
                argument.need(relation(derivative(factor, B), "!=", 0), falls, *self.smooth)

    def _is_connected(self, surface: Node) -> bool:
        """Whether each level set of a falling surface is one curve: so it is, if its two edges are monotone in A."""

        def is_monotone(formula: Node, facts: tuple[Node, ...]) -> bool:
            rates = (relation(derivative(formula, A), kind, 0) for kind in (">=", "<="))
            return A.value not in formula.symbols or any(self.argument.holds(rate, *facts) for rate in rates)

        moved = substitute(surface, {B.value: _NEAR})
        edges = (self.argument.simplified(limit(moved, _NEAR, *end), *QUADRANT) for end in ((0, "+"), (INFINITY, "")))
        return is_monotone(surface, self.smooth) or all(is_monotone(edge, QUADRANT) for edge in edges)

    def consequences(self) -> Iterator[Goal]:
        """What the predicate implies at actual densities, if the assumptions let those roam the plane."""
        goal, d, g = self.argument.goal, self.surfaces[0], self.power
        if goal.claim.value == "equivalent":
            ordered = relation(derivative(d, B) * derivative(self.surfaces[1], B), ">=", 0)
            claims = [(self._parallel(), "a_A*b_B == a_B*b_A", LEVEL_CURVES), (ordered, "a_B*b_B >= 0", LEVEL_CURVES)]
        else:
            d_a, d_b = (substitute(derivative(d, axis), {B.value: A}) for axis in (A, B))
            straight = relation(derivative(Node("div", (derivative(d, A), derivative(d, B))), B, 2), "==", 0)
            claims = [
                (relation((1 + g) * d_a + g * d_b, "==", 0), "(1 + gamma)*d_A + gamma*d_B == 0 at q = p", LEAST_AT_Q),
                (relation(d_b, "<=", 0), "d_B <= 0 at q = p", LEAST_AT_Q),
                (straight, "diff(d_A/d_B, B, 2) == 0", AFFINE_SLOPE),
            ]
        for claim, name, theorem in (
            claims if all(map(is_constant, (*goal.domain.facts, *goal.problem.stricter))) else ()
        ):
            yield implied(goal, substitute(claim, self._brackets), name, theorem)
