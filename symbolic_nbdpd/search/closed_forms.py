"""How an integrand splits into the terms whose integrals the kernel knows: see `kernel.model_integrals`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from fractions import Fraction

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel.model_integrals import Term
from symbolic_nbdpd.search.expansion import Expansion, Monomial, Terms, is_positive, parted, total
from symbolic_nbdpd.terms.tree import ZERO, Node, bare, links, relation, rewrite, walk

MAX_MOMENT = 24
BEYOND = "there is no closed form here: each term must be a Gaussian or a gamma integral"


def shape(expand: Expansion, u: Node, monomial: Monomial) -> tuple[int, Node, Node, Node | None]:
    """k, b, a and m of a monomial in u; m is None for the Gaussian kernel."""
    linear, square = (frozenset({(u, Fraction(power))}) for power in (1, 2))

    def exponent_of(part: Monomial) -> tuple[Fraction, dict[Monomial, Terms]]:
        """k and the terms of f, for u^k exp(f)."""
        if any(atom is not u and atom.value != "exp" for atom, _ in part):
            raise Undecided(BEYOND)
        exponent = total(expand(power * atom.args[0]) for atom, power in part if atom is not u)
        return dict(part).get(u, Fraction(0)), parted(exponent, u.value)

    k, exponent = exponent_of(monomial)
    b = expand.tree(exponent.pop(linear, {}))
    if len(exponent) != 1 or k not in range(MAX_MOMENT + 1):
        raise Undecided(BEYOND)
    ((kernel, minus_a),) = exponent.items()
    a = expand.tidy(-expand.tree(minus_a))
    if kernel == square:
        return int(k), b, a, None
    power, inner = exponent_of(kernel)
    if power or inner.keys() != {linear}:
        raise Undecided(BEYOND)
    return int(k), b, a, expand.tree(inner[linear])


def decomposed(
    assumed: Collection[Node], integrand: Node, u: Node, needs: Sequence[Node]
) -> tuple[list[Term], list[Node]]:
    """The terms of an integrand in u, and the relations under which they are likely to add up to it."""
    plain = (
        link
        for fact in assumed
        for link in links(fact)
        if link.op == "rel" and link.ops.isdisjoint(("bracket", "diff", "lim"))
    )
    ranges = [fact for fact in plain if fact.symbols <= integrand.symbols and not fact.pointwise]
    strict = (fact.args[:: 1 if fact.value == ">" else -1] for fact in (*ranges, *needs) if fact.value in ("<", ">"))
    positive = {high for high, low in strict if low is ZERO or is_positive(low, ())}
    formula = rewrite(
        bare(integrand),
        lambda node, again: (
            again(node.args[0]) if node.value == "abs" and is_positive(node.args[0], positive) else None
        ),
    )
    expand = Expansion({node for node in walk(formula) if node.op == "add" and u.value not in node.symbols}, positive)
    terms = [
        Term(expand.tree(c), *shape(expand, u, monomial)) for monomial, c in parted(expand(formula), u.value).items()
    ]
    fixed = walk(integrand, below=lambda node: node.args if u.value in node.symbols else ())
    parts = [
        *(part for part in fixed if u.value not in part.symbols and part.op not in ("rel", "or")),
        *(term.c for term in terms),
    ]
    partial = (part for part in dict.fromkeys(parts) if part.symbols and not part.ops.isdisjoint(("div", "pow", "fn")))
    return terms, [*ranges, *(relation(part, "==", part) for part in partial)]
