"""The brackets of a model that have a closed form: those of a power of p times at most two scores."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from symbolic_nbdpd import search
from symbolic_nbdpd.arrangement.expansion import Expansion
from symbolic_nbdpd.codegen.differences import LOG_P, in_logs
from symbolic_nbdpd.defaults import GAMMA
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.tree import Node, add, function, multiply, relation
from symbolic_nbdpd.theory.confirming import known_brackets
from symbolic_nbdpd.theory.models import Model


def closed_form(
    integrand: Node, model: Model, scores: Mapping[Node, str], ranges: Sequence[Node]
) -> tuple[Node, list[Node]] | None:
    """A bracket's value, and the relations under which it is finite. `scores` gives each score's parameter."""
    if not (known := known_brackets(model)):
        return None
    expand, terms, finite = Expansion((), ()), [], list[Node]()
    for monomial, coefficient in expand(in_logs(integrand)).items():
        constant = frozenset(pair for pair in monomial if not pair[0].pointwise)
        names = sorted(
            (scores[a] for a, n in monomial if a in scores for _ in range(int(n))), key=model.parameters.index
        )
        rest = expand.tree({frozenset(pair for pair in monomial - constant if pair[0] not in scores): Fraction(1)})
        power = expand.tidy(function("log", rest) / LOG_P - 1)
        if power.pointwise or len(names) > 2 or not search.holds(relation(power, ">=", 0), ranges):
            return None
        mean = multiply(*(known.score[name] for name in names))
        mean += known.covariance[names[0], names[1]] if names[1:] else 0
        terms.append(expand.tree({constant: coefficient}) * substitute(known.mass * mean, {GAMMA.value: power}))
        finite += (substitute(bound, {GAMMA.value: power}) for bound in known.finite)
    return add(*terms), finite
