"""A cross-entropy as a surface over A = <p^(1+g)> and B = <q*p^g>, and the slope of its level curves."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from symbolic_nbdpd import search
from symbolic_nbdpd.terms.derivative import derivative, variation
from symbolic_nbdpd.terms.tree import INFINITY, ONE, Node, bare, bracket, limit, relation, rewrite, symbol, walk
from symbolic_nbdpd.defaults import P, Q
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.theory.admissibility import pole
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.search.deciding import factors
from symbolic_nbdpd.search.kernel import follows
from symbolic_nbdpd.search.proportion import is_constant
from symbolic_nbdpd.verdicts import Verdict

A, B = symbol("A#0a"), symbol("B#0b")


def with_plain_brackets(formula: Node, assumptions: Sequence[Node]) -> Node:
    """The formula with its limits taken, and with each bracket expanded into brackets of single products."""

    def rule(node: Node, _: object) -> Node | None:
        return search.normal_form(node, assumptions) if node.op in ("bracket", "lim") else None

    return rewrite(formula, rule)


def brackets_of(*formulas: Node) -> list[Node]:
    return [node for node in walk(*formulas) if node.op == "bracket"]


@dataclass(frozen=True)
class Plane:
    """The quadrant A, B > 0. On the line, every point of it belongs to some pair of densities."""

    power: Node
    brackets: dict[Node, Node]  # each bracket, and A or B
    assumptions: tuple[Node, ...]

    @staticmethod
    def of(formulas: Sequence[Node], assumptions: Sequence[Node]) -> "Plane | None":
        """The plane of formulas with plain brackets, if those are <p^(1+g)> and <q*p^g> for one g > 0."""
        power, brackets = None, {}
        for node in brackets_of(*formulas):
            integrand, mixed = node.args[0], "q" in node.symbols
            if power is None and "p" in node.symbols:
                power = search.normal_form(P * variation(integrand, {P: ONE}) / integrand - int(not mixed), assumptions)
            if power is None or power.pointwise or "bracket" in power.ops:
                return None
            if not search.holds(relation(integrand, "==", (Q if mixed else P) * P**power), assumptions):
                return None
            brackets[node] = B if mixed else A
        if (
            power is None
            or any(f.pointwise for f in formulas)
            or not search.holds(relation(power, ">", 0), assumptions)
        ):
            return None
        return Plane(power, brackets, tuple(assumptions))

    def flat(self, formula: Node) -> Node:
        return rewrite(formula, lambda node, _: self.brackets.get(node))

    def facts(self, *surfaces: Node) -> list[Node]:
        """The assumptions, on the quadrant less the kinks of these surfaces."""
        smooth = [relation(kink, "!=", 0) for kink in _kinks(*surfaces)]
        return [*self.assumptions, relation(A, ">", 0), relation(B, ">", 0), *smooth]

    def refuted(self, reason: str, *necessary: tuple[Node, str, str]) -> Verdict:
        """Actual distributions at which a necessary claim (with its name, and why it is necessary) fails."""
        values = {A.value: bracket(P ** (1 + self.power)), B.value: bracket(Q * P**self.power)}
        free = all(map(is_constant, self.assumptions))  # to roam the plane
        for claim, name, fact in necessary if free else ():
            with suppress(InputError):
                verdict = search.decide(substitute(claim, values), self.assumptions)
                if verdict.witness:
                    return replace(verdict, witness=verdict.witness | {"of": name}, relies_on=[fact])
        return Verdict("undecided", reason=reason)

    def falling(self, surface: Node) -> list[Verdict]:
        """Proofs that the surface is continuous, and strictly decreasing in B. Raises `Undecided` otherwise."""
        facts, rate = self.facts(surface), derivative(surface, B)
        if part := pole(surface, [A, B], self.facts()):
            raise Undecided(f"the cross-entropy is not defined where {to_text(part)} is 0")
        steps = [self.proved(relation(surface, "==", surface), "the cross-entropy is real", self.facts())]
        for kink in _kinks(surface):
            place = search.normal_form(B - kink / derivative(kink, B), self.facts()) if B.value in kink.symbols else B
            if B.value in place.symbols:
                raise Undecided(f"the kink at {to_text(kink)} == 0 is not a graph over A")
            near = symbol("B#1b")
            meets = relation(
                limit(substitute(surface, {B.value: near}), near, place), "==", substitute(surface, {B.value: place})
            )
            with suppress(InputError):  # the kink lies outside the quadrant
                steps.append(
                    self.proved(meets, "the cross-entropy is continuous", [*self.facts(), relation(place, ">", 0)])
                )
        falls = "the cross-entropy falls as <q*p^gamma> rises"
        if verdict := search.decide(relation(rate, "<", 0), facts):
            return [*steps, verdict]
        steps.append(self.proved(relation(rate, "<=", 0), falls, facts))
        normal = search.normal_form(rate, facts)
        top = normal.args[0] if normal.op == "neg" else normal
        for factor in factors(top.args[0] if top.op == "div" else top):  # each may vanish at one B only
            if not search.holds(relation(factor, "!=", 0), facts):
                steps.append(self.proved(relation(derivative(factor, B), "!=", 0), falls, facts))
        return steps

    def connected(self, surface: Node) -> bool:
        """Whether each level set of a falling surface is one curve: so it is, if its two edges are monotone in A."""
        facts, edge = self.facts(surface), symbol("B#1b")

        def monotone(formula: Node, known: list[Node]) -> bool:
            return any(search.holds(relation(derivative(formula, A), kind, 0), known) for kind in (">=", "<="))

        if monotone(surface, facts):
            return True
        try:
            moved = substitute(surface, {B.value: edge})
            ends = [search.normal_form(limit(moved, edge, *end), self.facts()) for end in ((0, "+"), (INFINITY, ""))]
        except Undecided:
            return False
        return all(A.value not in end.symbols or monotone(end, self.facts()) for end in ends)

    def concluded(self, steps: list[Verdict], fact: str, *surfaces: Node) -> Verdict:
        """Only the surfaces' own denominators are left out. Continuity closes the gaps where a slope has none."""
        real = (self.proved(relation(surface, "==", surface), "it is real", self.facts()) for surface in surfaces)
        return replace(follows(steps, [fact]), conditions=follows(list(real)).conditions)

    @staticmethod
    def proved(claim: Node, meaning: str, facts: Sequence[Node]) -> Verdict:
        verdict = search.decide(claim, facts)
        if not verdict:
            raise Undecided(f"it was not shown that {meaning}" + (f": {verdict.reason}" if verdict.reason else ""))
        return verdict


def slope(surface: Node) -> Node:
    """d_A/d_B, which a strictly increasing map of d leaves as it is."""
    return Node("div", (derivative(surface, A), derivative(surface, B)))


def _kinks(*surfaces: Node) -> list[Node]:
    corners = (node for node in walk(*map(bare, surfaces)) if node.op == "fn" and node.value in ("abs", "sign"))
    return list(dict.fromkeys(node.args[0] for node in corners if not node.symbols.isdisjoint((A.value, B.value))))
