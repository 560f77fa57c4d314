"""Derivatives: in a symbol, in the model's parameter, and of a functional in its density.

A derivative is taken on the tree, so that it can carry the conditions under which it exists.
"""

from collections.abc import Callable, Mapping, Sequence

from symbolic_nbdpd.calculus.tree import (
    ONE,
    ZERO,
    Node,
    P,
    S,
    add,
    bracket,
    function,
    given,
    is_pointwise,
    multiply,
    number,
    relation,
    rewrite,
    substitute,
    symbol,
    walk,
)
from symbolic_nbdpd.errors import Undecided

_SLOPES: dict[str, Callable[[Node], Node]] = {
    "exp": lambda u: function("exp", u),
    "log": lambda u: 1 / u,
    "sqrt": lambda u: given(1 / (2 * function("sqrt", u)), relation(u, ">", 0)),
    "abs": lambda u: given(function("sign", u), relation(u, "!=", 0)),
    "sign": lambda u: given(ZERO, relation(u, "!=", 0)),
    "sinh": lambda u: function("cosh", u),
    "cosh": lambda u: function("sinh", u),
    "tanh": lambda u: 1 / function("cosh", u) ** 2,
    "atan": lambda u: 1 / (1 + u**2),
    "Gamma": lambda u: function("Gamma", u) * function("digamma", u),
    "digamma": lambda u: function("polygamma", ONE, u),
}


def variation(root: Node, moves: Mapping[Node, Node], *, in_brackets: bool = True) -> Node:
    """The rate of change of `root` when each symbol or bracket in `moves` changes at the rate given there."""
    moving = frozenset[str]().union(*(node.symbols for node in moves))

    def rule(node: Node, rate: Callable[[Node], Node]) -> Node:
        if node in moves:
            return moves[node]
        if node.symbols.isdisjoint(moving) or node.op == "sym" or (node.op == "bracket" and not in_brackets):
            return ZERO
        return _chain_rule(node, rate)

    return rewrite(root, rule)


def _chain_rule(node: Node, rate: Callable[[Node], Node]) -> Node:
    args = node.args
    match node.op:
        case "add":
            return add(*map(rate, args))
        case "neg":
            return -rate(args[0])
        case "mul":
            moving = (i for i, arg in enumerate(args) if rate(arg) is not ZERO)
            return add(*(multiply(*args[:i], rate(args[i]), *args[i + 1 :]) for i in moving))
        case "div":
            return rate(args[0]) / args[1] - args[0] * rate(args[1]) / args[1] ** 2
        case "pow":
            return _power_slope(*args) * rate(args[0]) + node * function("log", args[0]) * rate(args[1])
        case "fn" if node.value == "polygamma":
            return function("polygamma", args[0] + 1, args[1]) * rate(args[1])
        case "fn":
            return _SLOPES[node.value](args[0]) * rate(args[0])
        case "apply":
            name, orders = node.value
            raised = ((*orders[:i], orders[i] + 1, *orders[i + 1 :]) for i in range(len(args)))
            return add(*(Node("apply", args, (name, new)) * rate(arg) for new, arg in zip(raised, args, strict=True)))
        case "bracket":
            return ZERO if rate(args[0]) is ZERO else bracket(rate(args[0]))
        case "given":
            return rate(args[0])
    raise Undecided("the derivative of a limit is not taken; state the limit's value first")


def _power_slope(base: Node, exponent: Node) -> Node:
    slope = exponent * base ** (exponent - 1)
    if exponent.op == "num" and exponent.value.denominator == 1:
        return slope
    return given(slope, Node("or", (relation(base, "!=", 0), relation(exponent, ">=", 1))))


def derivative(root: Node, variable: Node, order: int = 1) -> Node:
    """The derivative in a symbol, defined only where `root` is. `calculus.tree.bare` drops those conditions.

    >>> from symbolic_nbdpd.calculus.tree import Z, bare
    >>> bare(derivative(Z**3, Z))
    mul(num(3), pow(sym(z), num(2)))
    """
    for _ in range(order):
        root = given(variation(root, {variable: ONE}), root)
    return root


def model_moves(root: Node) -> dict[Node, Node]:
    """How the model moves with its parameter: p at the rate p*s, s at s', s' at s''."""
    scores = (name for name in root.symbols if is_pointwise(name) and name.startswith("s"))
    return {P: P * S, **{symbol(name): symbol(name + "'") for name in scores}}


def gateaux_gradient(functional: Node, density: Node) -> Node:
    """The function G with d/dt functional(density + t*h) = <G*h> at t = 0, for every h."""
    terms = []
    for inner in walk(functional, below=lambda node: () if node.op == "bracket" else node.args):
        if inner.op == "bracket" and density.value in inner.symbols:
            weight, integrand = variation(functional, {inner: ONE}, in_brackets=False), inner.args[0]
            terms.append(weight * variation(integrand, {density: ONE}, in_brackets=False))
            terms.append(weight * _through_inner_brackets(integrand, density))
    return add(*terms)


def _through_inner_brackets(integrand: Node, density: Node) -> Node:
    inners = walk(integrand, below=lambda node: () if node.op == "bracket" else node.args)
    return add(
        *(
            bracket(variation(integrand, {inner: ONE}, in_brackets=False)) * gateaux_gradient(inner, density)
            for inner in inners
            if inner.op == "bracket" and density.value in inner.symbols
        )
    )


def arbitrary(name: str, *args: Node | int) -> Node:
    """The value of an arbitrary smooth function."""
    return Node("apply", tuple(map(number, args)), (name, (0,) * len(args)))


def instantiate(root: Node, name: str, variables: Sequence[Node], body: Node) -> Node:
    """Put `body`, a formula in `variables`, for the arbitrary function `name` and its derivatives."""

    def rule(node: Node, again: Callable[[Node], Node]) -> Node | None:
        if "apply" not in node.ops:
            return node
        if node.op != "apply" or node.value[0] != name:
            return None
        derived = body
        for variable, order in zip(variables, node.value[1], strict=True):
            derived = derivative(derived, variable, order)
        return substitute(derived, {v.value: again(arg) for v, arg in zip(variables, node.args, strict=True)})

    return rewrite(root, rule)
