"""Divided differences of any order, of formulas in brackets, by rules that subtract nothing.

A formula is first written in log q and log p. Its differences then need one function more: exp_difference(x0, ..., xn),
the divided difference of exp at those nodes, whose own differences are again of that kind.
"""

from collections.abc import Callable
from math import factorial

from symbolic_nbdpd.arrangement.expansion import Expansion, Terms
from symbolic_nbdpd.codegen.chords import arithmetic_rule
from symbolic_nbdpd.defaults import P, Q
from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.terms.functions import FUNCTIONS
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import ONE, ZERO, Node, add, bracket, function, is_whole, rewrite, symbol, walk
from symbolic_nbdpd.terms.variables import Sort, Variable

LOG_Q, LOG_P, LOG_RATIO = (symbol(Variable(f"log_{name}#0", Sort.VARIABLE)) for name in (Q.value, P.value, "ratio"))
_DIFFERENCE = "exp_difference"
_Again = Callable[[Node], Node]


def is_exponential(node: Node) -> bool:
    return node.op == "fn" and node.value in ("exp", _DIFFERENCE)


def in_logs(term: Node) -> Node:
    return gathered(substitute(term, {Q.value: function("exp", LOG_Q), P.value: function("exp", LOG_P)}))


def gathered(term: Node) -> Node:
    """With all that varies over the space multiplied out, so that like terms cancel and exponentials merge."""
    expand = Expansion((), ())

    def rule(node: Node, again: _Again) -> Node | None:
        if node.op == "fn" and node.value == _DIFFERENCE:
            return _shifted([expand(again(arg)) for arg in node.args], expand)
        return bracket(expand.tidy(again(node.args[0]))) if node.op == "bracket" else None

    found = rewrite(term, rule)
    return expand.tidy(found) if found.pointwise else found


def _shifted(nodes: list[Terms], expand: Expansion) -> Node:
    """A difference of exp, with its nodes in order. A mass that they all hold is taken out, to meet its like."""
    if all(node == nodes[0] for node in nodes):
        return function("exp", expand.tree(nodes[0])) / factorial(len(nodes) - 1)
    masses = {m: c for m, c in nodes[0].items() if any(is_exponential(atom) for atom, _ in m)}
    common = {m: c for m, c in masses.items() if all(node.get(m) == c for node in nodes)}
    rest = sorted((expand.tree({m: c for m, c in node.items() if m not in common}) for node in nodes), key=to_text)
    return function(_DIFFERENCE, *rest) * (function("exp", expand.tree(common)) if common else ONE)


def difference(root: Node, variable: Node, order: int = 1) -> Node:
    """f[0, ..., 0, t], where t is the variable. That is f/t^order if f vanishes to that order at t = 0.

    >>> to_text(difference(function("exp", 3 * symbol("t")), symbol("t")))
    'exp_difference(0, 3*t)*3'
    """
    for _ in range(order):
        done: dict[Node, Node] = {}
        for node in walk(root):
            moves = variable.value in node.symbols
            done[node] = ONE if node is variable else _rule(node, done, variable) if moves else ZERO
        root = done[root]
    return gathered(root)


def _rule(node: Node, slopes: dict[Node, Node], variable: Node) -> Node:
    def low(part: Node) -> Node:
        return substitute(part, {variable.value: ZERO})

    def of_log(part: Node) -> Node:
        return slopes[part] / function(_DIFFERENCE, function("log", low(part)), function("log", part))

    args = node.args
    if node.op == "bracket":
        return bracket(slopes[args[0]])
    if is_exponential(node):
        moved = (function(_DIFFERENCE, *map(low, args[: i + 1]), *args[i:]) for i in range(len(args)))
        return add(*(each * slopes[arg] for each, arg in zip(moved, args, strict=True)))
    if node.op == "fn" and node.value == "log":
        return of_log(args[0])
    if node.op == "fn" and node.value in ("sinh", "cosh"):
        rising, falling = (function(_DIFFERENCE, sign * low(args[0]), sign * args[0]) for sign in (1, -1))
        return (rising + falling if node.value == "sinh" else rising - falling) * slopes[args[0]] / 2
    if node.op == "pow" and is_whole(args[1]) and args[1].value > 0:
        n = int(args[1].value)
        return add(*(low(args[0]) ** (n - 1 - k) * args[0] ** k for k in range(n))) * slopes[args[0]]
    if node.op == "pow" or (node.op == "fn" and node.value == "sqrt"):
        power, log = args[1] if node.op == "pow" else ONE / 2, function("log", args[0])
        rate = low(power) * of_log(args[0]) + slopes.get(power, ZERO) * log
        return function(_DIFFERENCE, low(power * log), power * log) * rate
    if node.op == "fn" and node.value in FUNCTIONS and not FUNCTIONS[node.value].smooth:
        return _mean_slope(node.value, low(args[0]), slopes[args[0]] * variable) * slopes[args[0]]
    if node.op == "cases" and variable.value not in args[0].symbols:
        return node.with_args(args[0], slopes[args[1]], slopes[args[2]])
    if node.op in ("fn", "cases"):
        raise Undecided(f"no rule gives the divided difference of {to_text(node)}")
    return arithmetic_rule(node, slopes, low, lambda part: part)


def _mean_slope(name: str, start: Node, step: Node) -> Node:
    """(f(start + step) - f(start))/step, for a function that is smooth on the whole line."""
    nodes = (start + step * (1 + side * function("sqrt", ONE * 3 / 5)) / 2 for side in (-1, 0, 1))
    mean = add(*(weight * FUNCTIONS[name].slope(at) for weight, at in zip((5, 8, 5), nodes, strict=True))) / 18
    chord = (function(name, start + step) - function(name, start)) / step
    short = function("_epsilon", step) ** (ONE / 9)  # over such a step, three Gauss nodes give the mean
    return Node("cases", (function("abs", step) - short, mean, chord), "<")
