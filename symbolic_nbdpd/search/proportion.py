"""Equality up to a positive factor that is free of the densities."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from symbolic_nbdpd.terms.tree import Node, function, given, is_pointwise, relation, walk
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.search.deciding import Problem, decide, refute
from symbolic_nbdpd.kernel.points import summed
from symbolic_nbdpd.search.spaces import score_orders, space
from symbolic_nbdpd.kernel.trees import rational_tree
from symbolic_nbdpd.search.witnesses import described_space
from symbolic_nbdpd.verdicts import Verdict


def is_constant(formula: Node) -> bool:
    """Whether a formula is free of the densities and of the space."""
    return "bracket" not in formula.ops and not formula.pointwise


def proportional(a: Node, b: Node, assumptions: Sequence[Node]) -> Verdict:
    """a = c*b with c > 0. It fails if a and b differ in sign, or if a/b differs between two pairs of densities."""
    same = Node("rel", (a, b), "==")
    problem, reason = Problem(same, assumptions), "no factor free of p and q was found"
    factor = problem.guess(a, b, lambda top, bottom: top / bottom if bottom else top.ring.one)
    if factor:  # on the domain of a and b, so that the factor's own denominators leave nothing out
        own = list(problem.decide(relation(Node("add", (a, b)), "==", Node("add", (b, a)))).conditions)
        verdict = problem.decide(Node("and", (relation(a, "==", Node("mul", (factor, b))), relation(factor, ">", 0))))
        if verdict and verdict.conditions == own:
            return replace(verdict, factor=to_text(factor))
        reason = verdict.reason or reason
    verdict = against_reference(a, b, assumptions, lambda a0, b0: relation(a * b0, "==", a0 * b), "a*b0 == a0*b")
    if verdict.witness:
        return verdict
    signs = decide(relation(function("sign", a), "==", function("sign", b)), assumptions)
    if signs.witness:
        return replace(signs, witness=signs.witness | {"of": "sign(a) == sign(b)"})
    return Verdict("undecided", reason=reason)


def against_reference(
    a: Node, b: Node, assumptions: Sequence[Node], necessary: Callable[[Node, Node], Node], name: str, index: int = 2
) -> Verdict:
    """Refute a relation between a, b and their values a0, b0 at one fixed pair of densities."""
    densities = set(filter(is_pointwise, a.symbols | b.symbols))
    if not all(map(is_constant, assumptions)):
        return Verdict("undecided", reason="the assumptions restrict the densities")
    if any(node.op == "bracket" and not node.args[0].pointwise for node in walk(a, b)):
        return Verdict("undecided", reason="<1> is the same for all densities, but not for all spaces")
    reference = space(index, score_orders(densities))
    first = {name: rational_tree(value) for name, value in reference[0][1].items()}
    claim = necessary(*(substitute(summed(side, reference), first) for side in (a, b)))
    verdict = refute(claim.with_args(given(claim.args[0], a, b), claim.args[1]), assumptions)
    more = {"reference": described_space(reference, densities), "of": name}
    return replace(verdict, witness=verdict.witness | more) if verdict.witness else verdict
