"""Equality up to a positive factor that is free of the densities."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from symbolic_nbdpd.calculus.tree import ONE, Node, function, given, is_pointwise, relation, substitute
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.notation.text import to_text
from symbolic_nbdpd.prover.deciding import decide, normal_form
from symbolic_nbdpd.prover.points import summed
from symbolic_nbdpd.prover.spaces import space
from symbolic_nbdpd.prover.trees import rational_tree
from symbolic_nbdpd.prover.witnesses import described_space
from symbolic_nbdpd.verdicts import Verdict


def is_constant(formula: Node) -> bool:
    """Whether a formula is free of the densities and of the space."""
    return "bracket" not in formula.ops and not formula.pointwise


def proportional(a: Node, b: Node, assumptions: Sequence[Node]) -> Verdict:
    """a = c*b with c > 0. It fails if a and b differ in sign, or if a/b differs between two pairs of densities."""
    reason = "no factor free of p and q was found"
    for factor in _factors(a, b, assumptions):
        verdict = decide(
            Node("and", (relation(a, "==", Node("mul", (factor, b))), relation(factor, ">", 0))), assumptions
        )
        if verdict and set(verdict.conditions) <= set(decide(relation(a - b, "==", a - b), assumptions).conditions):
            return replace(verdict, factor=to_text(factor))
        reason = verdict.reason or reason
    densities = set(filter(is_pointwise, a.symbols | b.symbols))
    reference = space(2, max((len(name) for name in densities if name[0] == "s"), default=0))
    first = {name: rational_tree(value) for name, value in reference[0][1].items()}
    a0, b0 = (substitute(summed(side, reference), first) for side in (a, b))
    ratios = decide(relation(given(a * b0, b), "==", given(a0 * b, a)), assumptions)
    if ratios.witness:
        more = {"reference": described_space(reference, densities), "of": "a*b(reference) == a(reference)*b"}
        return replace(ratios, witness=ratios.witness | more)
    signs = decide(relation(function("sign", a), "==", function("sign", b)), assumptions)
    if signs.witness:
        return replace(signs, witness=signs.witness | {"of": "sign(a) == sign(b)"})
    return Verdict("undecided", reason=reason)


def _factors(a: Node, b: Node, assumptions: Sequence[Node]) -> Iterator[Node]:
    with suppress(Undecided):
        try:
            factor = normal_form(Node("div", (a, b)), assumptions)
        except InputError:  # b is zero
            factor = ONE
        if is_constant(factor):
            yield factor
