"""The lines of a derivation: what each quantity is called, how it is defined, and the steps that lead to it."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from symbolic_nbdpd import search
from symbolic_nbdpd.arrangement.arrange import arranged
from symbolic_nbdpd.arrangement.layout import length
from symbolic_nbdpd.defaults import GAMMA, P, Q, Z
from symbolic_nbdpd.syntax.reading import read
from symbolic_nbdpd.terms.derivative import arbitrary, derivative, gateaux_gradient, instantiate
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.tree import Node, add, bare, relation, rewrite
from symbolic_nbdpd.theory.constructions import FAMILIES, general, norm_functional, point_loss
from symbolic_nbdpd.theory.generators import POSITIVE_POWER, turns

_MANY_TERMS = 8  # a function with more is not arranged as a whole
_LONG = 240  # somewhat longer than the psi of (17)


class Line(NamedTuple):
    """`build` gives its formula for the family's arbitrary function. `{f}` in the text stands for that function."""

    title: str
    name: str
    definition: str  # shown with the working
    build: Callable[[str], Node]
    is_step: bool = False  # shown only with the working
    nb_only: bool = False
    note: str = ""

    def names(self, family: str, working: bool) -> tuple[Node, ...]:
        texts = (self.name, self.definition if working and (family == "nb" or not self.is_bregman) else "")
        return tuple(read(text.format(f=FAMILIES[family])) for text in texts if text)

    @property
    def is_bregman(self) -> bool:
        return "Phi" in self.definition


def _slope(order: int) -> Callable[[str], Node]:
    return lambda family: bare(derivative(arbitrary(FAMILIES[family], Z), Z, order))


def _derived(name: str, truth: Callable[[str], Node]) -> Callable[[str], Node]:
    """SymPy's derivation, once the kernel has confirmed it. The other families are given by their cross-entropy."""

    @cache
    def build(family: str) -> Node:
        if family != "nb":
            return truth(family)
        from symbolic_nbdpd.theory.symbolic import of_generator

        return of_generator().confirmed(getattr(of_generator(), name), truth(family), [POSITIVE_POWER])

    return build


def _quantity(name: str) -> Callable[[str], Node]:
    return _derived(name, partial(general, name))


LINES = {
    "generator": Line("Generator", "{f}(z)", "", _slope(0)),
    "first_derivative": Line("Its first derivative", "{f}'(z)", "", _slope(1), True, True),
    "second_derivative": Line("Its second derivative", "{f}''(z)", "", _slope(2), True, True),
    "functional": Line(
        "The convex functional (9)",
        "Phi(q)",
        "(phi(norm(q, 1+gamma)) - phi(1))/gamma",
        lambda _: norm_functional(),
        True,
        True,
    ),
    "gradient": Line(
        "Its Gateaux derivative at p",
        "G",
        "",
        _derived("slope", lambda _: bare(gateaux_gradient(substitute(norm_functional(), {Q.value: P}), P))),
        True,
        True,
    ),
    "cross_entropy": Line("Cross-entropy", "d(q, p)", "-Phi(p) - <G*(q - p)>", _quantity("cross_entropy")),
    "divergence": Line("Divergence", "D(q, p)", "d(q, p) - d(q, q)", _quantity("divergence")),
    "entropy": Line("Entropy", "d(q, q)", "", _quantity("entropy")),
    "point_loss": Line(
        "The cross-entropy against one observation",
        "L",
        "",
        _derived("point_loss", lambda _: bare(point_loss())),
        True,
        True,
    ),
    "psi": Line(
        "Estimating function", "psi", "gamma*norm(p, 1+gamma)^(1+2*gamma)*diff(L, theta)", _quantity("psi"), False, True
    ),
    "redescending_limit": Line(
        "Redescending limit",
        "psi_tail",
        "",
        partial(general, "redescending_limit"),
        nb_only=True,
        note="This is the limit of psi in a tail where p^gamma and p^gamma*s tend to 0. In a heavy tail they may not.",
    ),
}

# The limits as gamma tends to 0. psi has gamma as a factor there, which is divided out.
LIMITS = {
    f"{name}_limit": LINES[name]._replace(
        title=f"{LINES[name].title} as the power tends to 0", name=f"lim({limited}, gamma -> 0)", definition=""
    )
    for name, limited in {"cross_entropy": "d(q, p)", "divergence": "D(q, p)", "psi": "psi/gamma"}.items()
}


def for_function(general: Node, function: Node, name: str, assumptions: tuple[Node, ...]) -> Node:
    """A general formula with a function of z put in for `name`, and arranged.

    If that comes out long, or the function has many terms, the general formula may keep its shape,
    with each term of the function arranged alone.
    """
    terms = function.args if function.op == "add" else (function,)
    forms = [arranged(instantiate(general, name, [Z], function), assumptions)] if len(terms) <= _MANY_TERMS else []
    if forms and general.op == "apply" and any(general.value.orders):  # a derivative may be shortest as it comes
        forms = [min(forms[0], bare(instantiate(general, name, [Z], function)), key=length)]
    if len(terms) < 3 and length(forms[0]) <= _LONG:
        return forms[0]

    def rule(node: Node, _: object) -> Node | None:
        if node.op != "apply":
            return None
        return add(*(arranged(instantiate(node, name, [Z], term), assumptions) for term in terms))

    return min([*forms, rewrite(arranged(general, assumptions), rule)], key=length)


def requirements(function: Node, family: str) -> dict[str, Node]:
    """What makes (19) or (22) a cross-entropy, for all z > 0, by name."""
    if family == "fdpd":
        slope = derivative(function, Z)
        return {
            "v is strictly increasing": relation(slope, ">", 0),
            "v(exp(x)) is convex": relation(derivative(Z * slope, Z), ">=", 0),
        }
    return {
        "H(1) == -1": relation(substitute(function, {Z.value: 1}), "==", -1),
        "H(z) >= -z^(1 + gamma)": relation(function, ">=", -(Z ** (1 + GAMMA))),
    }


def has_kink_at_one(function: Node) -> bool:
    """Whether the function may turn at z = 1, where every norm tends as gamma tends to 0."""
    return any(
        search.holds(relation(substitute(inner, {Z.value: 1, GAMMA.value: 0}), "==", 0)) for inner in turns(function)
    )
