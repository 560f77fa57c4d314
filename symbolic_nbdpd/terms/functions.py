"""The table of functions."""

from collections.abc import Callable
from dataclasses import dataclass

from symbolic_nbdpd.terms.tree import ONE, PI, ZERO, Node, function, given, is_whole, relation


@dataclass(frozen=True)
class Function:
    """A real function of its last argument. Any earlier argument is a fixed whole number."""

    slope: Callable[..., Node]  # its derivative, given the conditions under which that exists
    smooth: str = ""  # it has every derivative where its argument stands in this relation to 0; else everywhere
    zero: int | None = None  # it has the sign of its argument less this number
    arity: int = 1
    is_reserved: bool = True  # or else a claim may give the name a meaning of its own


FUNCTIONS = {
    "exp": Function(lambda u: function("exp", u)),
    "log": Function(lambda u: 1 / u, ">", zero=1),
    "sqrt": Function(lambda u: given(1 / (2 * function("sqrt", u)), relation(u, ">", 0)), ">"),
    "abs": Function(lambda u: given(function("sign", u), relation(u, "!=", 0)), "!="),
    "sign": Function(lambda u: given(ZERO, relation(u, "!=", 0)), "!="),
    "sinh": Function(lambda u: function("cosh", u), zero=0),
    "cosh": Function(lambda u: function("sinh", u)),
    "tanh": Function(lambda u: 1 / function("cosh", u) ** 2, zero=0),
    "atan": Function(lambda u: 1 / (1 + u**2), zero=0),
    "Gamma": Function(lambda u: function("Gamma", u) * function("digamma", u), ">"),
    "digamma": Function(lambda u: function("polygamma", ONE, u), ">"),
    "polygamma": Function(lambda order, u: function("polygamma", order + 1, u), ">", arity=2),
    "sin": Function(lambda u: function("cos", u), is_reserved=False),
    "cos": Function(lambda u: -function("sin", u), is_reserved=False),
    "erf": Function(lambda u: 2 * function("exp", -(u**2)) / function("sqrt", PI), zero=0, is_reserved=False),
}
ARITIES = {name: row.arity for name, row in FUNCTIONS.items() if row.is_reserved}

# These are written with the functions above, so no rule has to know them.
COMPOSITES: dict[str, Callable[..., Node]] = {
    "tan": lambda u: function("sin", u) / function("cos", u),
    "asin": lambda u: 2 * function("atan", u / (1 + function("sqrt", 1 - u**2))),
    "acos": lambda u: PI / 2 - COMPOSITES["asin"](u),
    "erfc": lambda u: 1 - function("erf", u),
    "Beta": lambda a, b: function("Gamma", a) * function("Gamma", b) / function("Gamma", a + b),
    "min": lambda a, b: (a + b - function("abs", a - b)) / 2,
    "max": lambda a, b: (a + b + function("abs", a - b)) / 2,
}
EULER_GAMMA = -function("digamma", ONE)


def is_order(node: Node) -> bool:
    """Whether a term can be the order of `polygamma`."""
    return is_whole(node) and node.value >= 0


def is_kink(node: Node) -> bool:
    """Whether a term is a function that is defined, but not smooth, where its argument is 0."""
    return node.op == "fn" and FUNCTIONS[node.value].smooth == "!="
