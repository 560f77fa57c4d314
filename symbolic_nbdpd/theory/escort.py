"""A generator's derived divergence, loss, gradient, J and K, in letters for which numbers or formulas are put.

With N the model's norm and A = N^(1+gamma), the weight of a point is w = p^gamma/A. The escort density is p w, and the
score has the mean v and the covariance C under it.
"""

from collections.abc import Mapping, Sequence
from functools import cache

from symbolic_nbdpd import search
from symbolic_nbdpd.arrangement.expansion import Expansion
from symbolic_nbdpd.defaults import GAMMA, P, S, Z
from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.terms.derivative import arbitrary, derivative, model_moves, variation
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.tree import ONE, ZERO, Node, bare, bracket, function, relation, rewrite, symbol
from symbolic_nbdpd.theory.constructions import (
    CROSS_INTEGRAL,
    DATA_INTEGRAL,
    MODEL_NORM,
    POWER_INTEGRAL,
    PSI_SCALE,
    general,
    point_loss,
)
from symbolic_nbdpd.theory.generators import POSITIVE_POWER

RISE = symbol("rise#0")  # (phi(N) - phi(1))/gamma
FIRST, SECOND = symbol("first#0"), symbol("second#0")  # N phi'(N) and N^2 phi''(N)
LEAN = symbol("lean#0")  # N phi''(N)/(gamma phi'(N))
WEIGHT, EXCESS = symbol("weight#0"), symbol("excess#0")  # w and (w - 1)/gamma
GROWTH = symbol("growth#0")  # the mean of w^2
# In one parameter and in another: the score, v, and v for twice the power gamma.
SCORES, MEANS, DOUBLE_MEANS = ((symbol(f"{name}#0"), symbol(f"other_{name}#0")) for name in ("score", "mean", "double"))
COVARIANCE, DOUBLE_COVARIANCE = symbol("covariance#0"), symbol("double_covariance#0")
# With M the data's norm: (phi(M) - phi(N) - phi'(N) (M - N))/gamma, phi'(N), and (M - <q p^gamma>/N^gamma)/gamma.
REMAINDER, SLOPE, GAP = symbol("remainder#0"), symbol("slope#0"), symbol("gap#0")
LEVEL = symbol("level#0")  # log(A)/gamma
_LOG_N, _LOG_M = symbol("log_n#0"), symbol("log_m#0")


def _in_letters(term: Node) -> Node:
    """A derived term, with each quotient by gamma gathered into EXCESS. The kernel confirms that it is the same."""
    n, facts, tidy = function("exp", _LOG_N), [POSITIVE_POWER, relation(WEIGHT, ">", 0)], Expansion((), ()).tidy
    mass = function("exp", (1 + GAMMA) * _LOG_N)
    values = {POWER_INTEGRAL: mass, bracket(P ** (1 + GAMMA) * S): mass * MEANS[0]}
    known = {search.normal_form(old, facts): new for old, new in values.items()}
    known |= {S: SCORES[0], P: (WEIGHT * mass) ** (1 / GAMMA), arbitrary("phi", 1): ZERO}
    slopes = (GAMMA * RISE, FIRST / n, SECOND / n**2)

    def rule(node: Node, _: object) -> Node | None:
        return known.get(node) or (slopes[node.value.orders[0]] if node.op == "apply" else None)

    exact = search.normal_form(rewrite(search.normal_form(term, facts), rule), facts)
    singular = substitute(tidy(exact * GAMMA), {GAMMA.value: ZERO}) / GAMMA
    stable = tidy(exact - singular + substitute(singular, {WEIGHT.value: 1 + GAMMA * EXCESS}))
    if not search.holds(relation(_without_excess(stable), "==", exact), facts):
        raise Undecided("the stable form of the loss was not confirmed")
    return stable


def _without_excess(term: Node) -> Node:
    return substitute(term, {EXCESS.value: (WEIGHT - 1) / GAMMA})


@cache
def divergence() -> Node:
    """In terms that are not negative, and so cannot cancel. With 1 for M it is the cross-entropy.

    >>> from symbolic_nbdpd.terms.text import to_text
    >>> to_text(divergence())
    'gap*slope + remainder'
    """
    facts, n = [POSITIVE_POWER], function("exp", _LOG_N)

    def in_letters(quantity: str, m: Node) -> Node:
        brackets = {POWER_INTEGRAL: n ** (1 + GAMMA), DATA_INTEGRAL: m ** (1 + GAMMA)}
        brackets[CROSS_INTEGRAL] = n**GAMMA * (m - GAMMA * GAP)
        tangent = {arbitrary("phi", m): arbitrary("phi", n) + SLOPE * (m - n) + GAMMA * REMAINDER}
        tangent[substitute(bare(derivative(arbitrary("phi", Z), Z)), {Z.value: n})] = SLOPE
        return search.normal_form(replaced(replaced(general(quantity), brackets, facts), tangent, facts), facts)

    found = Expansion().tidy(in_letters("divergence", function("exp", _LOG_M)))
    if not search.holds(relation(in_letters("cross_entropy", ONE), "==", found)):
        raise Undecided("the stable form of the cross-entropy was not confirmed")
    return found


def psi_scale() -> Node:
    """What turns the gradient of the loss into the paper's psi."""

    def rule(node: Node, _: object) -> Node | None:
        is_power = node.op == "pow" and node.args[0] is MODEL_NORM
        return function("exp", node.args[1] * GAMMA * LEVEL / (1 + GAMMA)) if is_power else None

    return rewrite(PSI_SCALE, rule)


def replaced(term: Node, values: Mapping[Node, Node], facts: Sequence[Node]) -> Node:
    """The term's normal form, which takes constant factors out of brackets, with values for some of its parts."""
    known = {search.normal_form(part, facts): value for part, value in values.items()}
    return rewrite(search.normal_form(term, facts), lambda node, _: known.get(node))


@cache
def loss() -> Node:
    """At one observation."""
    return _in_letters(bare(point_loss()))


@cache
def gradient() -> Node:
    """Of the loss.

    >>> from symbolic_nbdpd.terms.text import to_text
    >>> to_text(gradient())
    'first*mean*weight - excess*mean*second - first*score*weight'
    """
    return _in_letters(bare(variation(point_loss(), model_moves(S.value, point_loss()))))


@cache
def psi() -> tuple[Node, Node]:
    """The gradient over N phi'(N) is the first of these plus w times the second."""
    whole = substitute(_without_excess(gradient()), {FIRST.value: ONE, SECOND.value: GAMMA * LEAN})
    return Expansion().tidy(substitute(whole, {WEIGHT.value: ZERO})), Expansion().tidy(variation(whole, {WEIGHT: ONE}))


def _other(term: Node) -> Node:
    return substitute(term, {own.value: other for own, other in (SCORES, MEANS)})


def _product_mean(first: Node, second: Node, means: tuple[Node, Node], covariance: Node) -> Node:
    """The mean of a product of two terms, each linear in its own score."""
    parts = [*zip((first, second), SCORES, means, strict=True)]
    at_means = [Expansion().tidy(substitute(term, {score.value: mean})) for term, score, mean in parts]
    rates = [variation(term, {score: ONE}) for term, score, _ in parts]
    return rates[0] * rates[1] * covariance + at_means[0] * at_means[1]


@cache
def slope() -> Node:
    """J = -E[psi s], since psi has mean 0 at every parameter. The part of psi without w meets the score's mean, 0."""
    return Expansion().tidy(-_product_mean(psi()[1], SCORES[1], MEANS, COVARIANCE))


@cache
def spread() -> Node:
    """K = E[psi psi']. As psi has mean 0, its part with w has the negative of the other part as its mean."""
    constant, factor = psi()
    return GROWTH * _product_mean(factor, _other(factor), DOUBLE_MEANS, DOUBLE_COVARIANCE) - constant * _other(constant)
