"""An inequality with square roots, `min` or `max`, from lemmas without them.

The normal form would first split on signs, and in a case where a radicand is 0 the classical inequalities no longer
find their brackets. So each lemma is proved on the whole domain, and only then taken to those cases.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel import rules
from symbolic_nbdpd.kernel.domain import NONNEGATIVE, Domain, gap, having
from symbolic_nbdpd.kernel.limits import in_field
from symbolic_nbdpd.kernel.normal_form import NormalForm
from symbolic_nbdpd.kernel.theorem import Prove, Theorem
from symbolic_nbdpd.search.inequalities import impossible, shows
from symbolic_nbdpd.search.moving import alone, replaced
from symbolic_nbdpd.terms.functions import COMPOSITES
from symbolic_nbdpd.terms.substitution import fresh
from symbolic_nbdpd.terms.tree import Node, add, bare, number, walk


def by_squares(claim: Node, domain: Domain, prove: Prove) -> Theorem | None:
    """For two or three terms, from their squares. In one or two reals the other methods do as well."""
    if claim.value not in ("<=", ">=") or "lim" in claim.ops or not ("bracket" in claim.ops or len(claim.symbols) > 2):
        return None
    small, large = map(bare, claim.args[:: 1 if claim.value == "<=" else -1])
    terms = [*_summands(large), -small]
    squares = [_square(term) for term in terms]
    if len(terms) > 3 or not all(map(_has_root, terms[:-1])):
        return None
    if not (lemma := prove(having(_margin(*squares), NONNEGATIVE), domain)):
        return None
    names = [fresh(name, claim, *domain.facts) for name in "uvw"[: len(terms)]]
    facts = [having(part, NONNEGATIVE) for part in (*names[:-1], _margin(*(name**2 for name in names)))]
    general = shows(having(add(*names), NONNEGATIVE), alone(domain, *facts))

    values = {name.value: term for name, term in zip(names, terms, strict=True)}
    return general and restated(claim, domain, lambda field: [rules.instance(field, general, values, [lemma])])


def by_branches(claim: Node, domain: Domain, prove: Prove) -> Theorem | None:
    """A claim about brackets that holds for each argument of a `min` or `max`."""
    pairs = (node.args[0].args for node in walk(claim) if node.value == "abs" and node.args[0].op == "add")
    for first, second in (
        pair for pair in pairs if len(pair) == 2 and not pair[0].pointwise and "bracket" in pair[0].ops
    ):
        for node in {*walk(claim)} & {COMPOSITES[name](first, -second) for name in ("min", "max")}:
            lemmas = []
            for branch in (first, -second):
                if not (lemma := prove(replaced(claim, node, branch), domain)):
                    return None
                lemmas.append(lemma)
            return restated(claim, domain, lambda field: [*lemmas, _mean(field, lemmas)])  # noqa: B023
    return None


def _mean(field: NormalForm, lemmas: list[Theorem]) -> Theorem:
    """Which is what the claim comes to where the two arguments are equal."""
    formulas, signs = zip(*map(rules.stated, lemmas), strict=True)
    total = rules.by_parts(field, having(Node("add", formulas), signs[0]), Node("add", formulas), lemmas)
    half = Node("div", (total.conclusion.args[0], number(2)))
    return rules.by_parts(field, having(half, signs[0]), half, [total])


def restated(claim: Node, domain: Domain, lemmas: Callable[[NormalForm], list[Theorem]]) -> Theorem | None:
    """A claim that is a lemma but for its spelling. A case in which it is not defined is shown to be empty."""

    def otherwise(case: Domain, why: Undecided) -> Theorem | None:
        if isinstance(why, rules.Open):
            return in_field(case, lambda field: rules.by_parts(field, claim, gap(claim), lemmas(field)))
        return impossible(case, domain)

    return rules.by_cases(claim, domain, otherwise)


def _summands(node: Node) -> Iterator[Node]:
    yield from (term for arg in node.args for term in _summands(arg)) if node.op == "add" else [node]


def _has_root(term: Node) -> bool:
    return term.value == "sqrt" or (term.op in ("mul", "div") and any(map(_has_root, term.args)))


def _square(term: Node) -> Node:
    """Without its square roots, if it has any as factors."""
    if term.value == "sqrt":
        return term.args[0]
    if term.op == "neg" or term.value == "abs":
        return _square(term.args[0])
    if term.op in ("mul", "div") and _has_root(term):
        return term.with_args(*map(_square, term.args))
    return term**2


def _margin(first: Node, second: Node, third: Node | None = None) -> Node:
    """From the squares: at least 0 if the first is the larger of two, or if three are the sides of a triangle."""
    return first - second if third is None else 4 * first * second - (third - first - second) ** 2
