"""A model's closed-form brackets, once the kernel has confirmed them. No others are shown, or printed as code."""

from functools import cache

from symbolic_nbdpd import search
from symbolic_nbdpd.defaults import GAMMA, X
from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel.integrals import on_the_line
from symbolic_nbdpd.terms.derivative import derivative
from symbolic_nbdpd.terms.substitution import fresh, substitute
from symbolic_nbdpd.terms.tree import INFINITY, ZERO, Node, add, bare, function, relation, symbol, walk
from symbolic_nbdpd.theory.models import Model, log_density
from symbolic_nbdpd.theory.moments import Brackets, brackets


@cache
def known_brackets(model: Model) -> Brackets | None:
    """None if there is no closed form, or it is not confirmed."""
    try:
        found = brackets(model)
    except Undecided:
        return None
    return found if confirmed(found, model) else None


def confirmed(found: Brackets, model: Model) -> bool:
    """Whether A, the scores' means and their covariances are proved, wherever log p is defined and they are finite.

    They are the coefficients of <p^(1+gamma) (1 + c.s)^2> as a polynomial in c, so one integral serves for all.
    """
    c = {name: fresh(f"c{index}", model.density) for index, name in enumerate(model.parameters)}
    score = add(*(c[name] * bare(derivative(model.density, symbol(name))) for name in c)) / model.density
    mean = add(*(c[name] * found.score[name] for name in c))
    variance = add(*((1 if a == b else 2) * c[a] * c[b] * value for (a, b), value in found.covariance.items()))
    integrand, (lower, upper) = model.density ** (1 + GAMMA) * (1 + score) ** 2, model.ends()
    ends = (lower or -INFINITY, upper or INFINITY)
    if model.discrete:  # only two points have a closed form
        total = add(*(substitute(integrand, {X.value: point}) for point in (0, 1)))
    else:
        total = Node("integral", (integrand, X, Node("ends", ends)))
    inside = substitute(log_density(model), {X.value: on_the_line(*ends, ZERO)[0]})
    partial = (part for part in walk(inside) if part.op == "fn" and part.value in ("log", "Gamma"))
    defined = (relation(part.args[0], ">", 0) for part in partial if part.symbols)
    facts = (relation(GAMMA, ">=", 0), *model.ranges, *defined, *found.finite)
    claim = relation(total, "==", function("exp", found.log_mass) * ((1 + mean) ** 2 + variance))
    return search.holds(claim, [fact for fact in facts if X.value not in fact.symbols])
