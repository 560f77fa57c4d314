"""Formulas in the functions that array libraries have."""

from collections.abc import Callable

from symbolic_nbdpd import search
from symbolic_nbdpd.terms.tree import ONE, ZERO, Node, function, relation, rewrite

NAN = Node("const", (), "nan")
_OPPOSITES = {">": "<=", ">=": "<", "<": ">=", "<=": ">", "==": "!=", "!=": "=="}


def lowered(root: Node) -> Node:
    return _selecting(fused(root))


def fused(root: Node, call: Callable[[str, Node], Node] = function) -> Node:
    """With log(Gamma(u)) as one function, since Gamma itself overflows; and 1 - erf(u), which cancels."""

    def rule(node: Node, again: Callable[[Node], Node]) -> Node | None:
        if node.op == "fn" and node.value == "log" and node.args[0].op == "fn" and node.args[0].value == "Gamma":
            return call("lgamma", again(node.args[0].args[0]))
        for term in node.args if node.op == "add" and ONE in node.args and len(node.args) == 2 else ():
            for erf, sign in ((term, -1), (-term, 1)):
                if erf.op == "fn" and erf.value == "erf":
                    return function("erfc", sign * again(erf.args[0]))
        return None

    return rewrite(root, rule)


def _selecting(root: Node) -> Node:
    """Cases by `where`. A value is given its symbols only where it is chosen, so that no NaN reaches a gradient."""

    def only(test: Node, value: Node) -> Node:
        def rule(node: Node, _: object) -> Node | None:
            is_input = node.op == "sym" or (node.op == "fn" and node.value in ("_sum", "_sample_mean"))
            return function("where", test, node, NAN) if is_input else None

        return value if value.ops.isdisjoint(("div", "pow", "fn")) else rewrite(value, rule)

    def rule(node: Node, again: Callable[[Node], Node]) -> Node | None:
        if node.op != "cases":
            return None
        gap, first, second = map(again, node.args)
        test, opposite = (relation(gap, kind, 0) for kind in (node.value, _OPPOSITES[node.value]))
        for sure, value in () if gap.symbols else ((test, first), (opposite, second)):
            if search.holds(sure):
                return value
        if not (first.symbols or second.symbols):  # PyTorch would give two numbers a type of its own
            first = Node("add", (first, Node("mul", (ZERO, function("tanh", gap)))))
        return function("where", test, only(test, first), only(opposite, second))

    return rewrite(root, rule) if "cases" in root.ops else root
