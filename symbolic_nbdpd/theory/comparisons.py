"""Claims about cross-entropies as wholes: equivalence (Definition 2) and reduction to M-estimation."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from symbolic_nbdpd import search
from symbolic_nbdpd.terms.derivative import derivative, variation
from symbolic_nbdpd.terms.tree import ONE, Node, function, given, relation, rewrite
from symbolic_nbdpd.defaults import Q
from symbolic_nbdpd.terms.substitution import fresh, substitute
from symbolic_nbdpd.theory.levels import A, B, Plane, brackets_of, slope, with_plain_brackets
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.search.deciding import Problem
from symbolic_nbdpd.search.kernel import follows
from symbolic_nbdpd.search.proportion import against_reference, is_constant
from symbolic_nbdpd.verdicts import Verdict

LEVEL_CURVES = "two cross-entropies in A and B are equivalent exactly when they share level curves and their order"
AFFINE_SLOPE = "a cross-entropy in A and B gives an M-estimator for every model exactly when d_A/d_B is affine in B"
LEAST_AT_Q = "a cross-entropy is least at p = q"
_BEYOND = "this is decided for formulas in <q*p^gamma> and <p^(1+gamma)> with gamma > 0"


def equivalent(a: Node, b: Node, assumptions: Sequence[Node]) -> Verdict:
    """One is a strictly increasing function of the other, on its range."""
    a, b = (with_plain_brackets(side, assumptions) for side in (a, b))
    if verdict := _affinely_related(a, b, assumptions):
        return verdict
    plane = Plane.of([a, b], assumptions)
    if plane is None:
        return _in_one_bracket(a, b, assumptions)
    u, v = plane.flat(a), plane.flat(b)
    u_a, u_b, v_a, v_b = (derivative(surface, axis) for surface in (u, v) for axis in (A, B))
    parallel = relation(Node("mul", (u_a, v_b)), "==", Node("mul", (u_b, v_a)))
    shared = search.decide(parallel, plane.facts(u, v))
    reason = shared.reason or "the level curves were not shown to be the same"
    for flip in (1, -1) if shared else ():
        try:
            steps = plane.falling(flip * u) + plane.falling(flip * v)
            if plane.connected(flip * u) or plane.connected(flip * v):
                return plane.concluded([shared, *steps], LEVEL_CURVES, u, v)
        except Undecided as why:
            reason = str(why) if flip == 1 else reason
    ordered = relation(u_b * v_b, ">=", 0)
    verdict = plane.refuted(
        reason, (parallel, "a_A*b_B == a_B*b_A", LEVEL_CURVES), (ordered, "a_B*b_B >= 0", LEVEL_CURVES)
    )
    return verdict if verdict.witness else _out_of_order(a, b, assumptions, reason)


def _freed(formulas: Sequence[Node], assumptions: Sequence[Node]) -> tuple[list[Node], dict[Node, Node], list[Node]]:
    """The formulas with a symbol for each bracket, those symbols, and the assumptions with the brackets' signs."""
    standing: dict[Node, Node] = {}
    facts = list(assumptions)
    for node in brackets_of(*formulas):
        same = (other for other in standing if search.holds(relation(node, "==", other), assumptions))
        standing[node] = standing.get(next(same, node)) or fresh("integral", *formulas, *facts, *standing.values())
        if search.holds(relation(node, ">", 0), assumptions):
            facts.append(relation(standing[node], ">", 0))
    return [rewrite(formula, lambda node, _: standing.get(node)) for formula in formulas], standing, facts


def _affinely_related(a: Node, b: Node, assumptions: Sequence[Node]) -> Verdict | None:
    (u, v), standing, facts = _freed([a, b], assumptions)
    names = {variable.value for variable in standing.values()}
    for variable in list(standing.values())[:2]:
        with suppress(InputError, Undecided):
            factor = search.normal_form(Node("div", (derivative(u, variable), derivative(v, variable))), facts)
            offset = search.normal_form(u - factor * v, facts)
            if all(part.symbols.isdisjoint(names) and is_constant(part) for part in (factor, offset)):
                claim = Node("and", (relation(a, "==", given(factor * b + offset, b)), relation(factor, ">", 0)))
                verdict = search.decide(claim, assumptions)
                own = search.decide(relation(a - b, "==", a - b), assumptions)
                if verdict and set(verdict.conditions) <= set(own.conditions):
                    return verdict
    return None


def _in_one_bracket(a: Node, b: Node, assumptions: Sequence[Node]) -> Verdict:
    """Two functions of one integral are equivalent if they rise and fall together."""
    (u, v), standing, facts = _freed([a, b], assumptions)
    if len(set(standing.values())) == 1 and not a.pointwise and not b.pointwise:
        variable = next(iter(standing.values()))
        together = relation(derivative(u, variable) * derivative(v, variable), ">", 0)
        problem = Problem(together, facts)
        verdict = problem.decide(together)
        if verdict and all(variable.value not in part.symbols for part in problem.domain.ledger.left_out):
            return verdict
    return _out_of_order(a, b, assumptions, _BEYOND)


def _out_of_order(a: Node, b: Node, assumptions: Sequence[Node], reason: str) -> Verdict:
    """Two pairs of densities that a and b rank differently."""

    def same_order(a0: Node, b0: Node) -> Node:
        return relation(function("sign", a - a0), "==", function("sign", b - b0))

    for index in (0, 2):
        verdict = against_reference(a, b, assumptions, same_order, "sign(a - a0) == sign(b - b0)", index)
        if verdict.witness:
            return verdict
    return Verdict("undecided", reason=reason)


def m_estimable(d: Node, assumptions: Sequence[Node]) -> Verdict:
    """d is a cross-entropy whose estimating equation is a mean over the observations, whatever the model."""
    d = with_plain_brackets(d, assumptions)
    plane = Plane.of([d], assumptions)
    if plane is None:
        return _mean_loss(d, assumptions)
    surface, g = plane.flat(d), plane.power
    d_a, d_b = (substitute(derivative(surface, axis), {B.value: A}) for axis in (A, B))
    stationary = relation((1 + g) * d_a + g * d_b, "==", 0)
    straight = relation(derivative(slope(surface), B, 2), "==", 0)
    try:
        steps = plane.falling(surface)
        ratio = search.normal_form(slope(surface), plane.facts(surface))
        straight = relation(given(derivative(ratio, B, 2), slope(surface)), "==", 0)
        diagonal = relation(substitute(ratio, {B.value: A}), "==", -g / (1 + g))
        steps += [
            plane.proved(claim, "the slope is affine in B", plane.facts(surface)) for claim in (straight, diagonal)
        ]
        return plane.concluded(steps, AFFINE_SLOPE, surface)
    except Undecided as why:
        reason = str(why)
    return plane.refuted(
        reason,
        (stationary, "(1 + gamma)*d_A + gamma*d_B == 0 at q = p", LEAST_AT_Q),
        (relation(d_b, "<=", 0), "d_B <= 0 at q = p", LEAST_AT_Q),
        (straight, "diff(d_A/d_B, B, 2) == 0", AFFINE_SLOPE),
    )


def _mean_loss(d: Node, assumptions: Sequence[Node]) -> Verdict:
    """Any cross-entropy that is the mean of a loss under q, give or take terms free of p, is an M-estimator's."""
    least = search.decide(relation(d, ">=", substitute(d, {"p": Q})), assumptions)
    if least.witness:
        return replace(least, witness=least.witness | {"of": "d(q, p) >= d(q, q)"}, relies_on=[LEAST_AT_Q])
    (u,), standing, facts = _freed([d], assumptions)
    data = {node: variable for node, variable in standing.items() if "q" in node.symbols}
    claims = []
    for node, variable in standing.items():
        if "p" in node.symbols:
            claims += [relation(derivative(derivative(u, variable), other), "==", 0) for other in data.values()]
            claims.append(relation(variation(variation(node.args[0], {Q: ONE}), {Q: ONE}), "==", 0))
    steps = [least, *(search.decide(claim, facts) for claim in claims)]
    varies = any(
        search.holds(relation(derivative(u, data[node]), "!=", 0), facts) for node in data if "p" in node.symbols
    )
    return follows(steps) if all(steps) and varies and not d.pointwise else Verdict("undecided", reason=_BEYOND)
