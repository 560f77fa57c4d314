"""The SymPy twin of a tree. SymPy represents formulas for users and for code generation; no verdict rests on it."""

from collections.abc import Callable, Mapping
from typing import Any

import sympy

from symbolic_nbdpd.defaults import Z
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.syntax.bracket import Bracket
from symbolic_nbdpd.terms import tree
from symbolic_nbdpd.terms.functions import FUNCTIONS
from symbolic_nbdpd.terms.tree import Node
from symbolic_nbdpd.terms.variables import plain_name

SYMPY_FUNCTIONS = {
    **{name: getattr(sympy, name, None) for name in FUNCTIONS},
    "abs": sympy.Abs,
    "Gamma": sympy.gamma,
}
SYMPY_CONSTANTS = {"pi": sympy.pi, "e": sympy.E, "oo": sympy.oo}


def to_sympy(
    root: Node, symbol: Callable[[str], sympy.Expr] = sympy.Symbol, own: Mapping[str, Any] | None = None
) -> sympy.Expr:
    """A formula as SymPy holds it, in the caller's `own` symbols and functions. Any other name is made a `symbol`.

    >>> to_sympy(tree.symbol("z") ** (1 + tree.symbol("gamma")))
    z**(gamma + 1)
    """
    done: dict[Node, sympy.Expr] = {}
    own = own or {}
    for node in tree.walk(root, below=lambda node: node.args[:1] if node.op == "given" else node.args):
        args = [done[arg] for arg in node.args if arg in done]
        if node.op == "sym":
            done[node] = own[name] if (name := plain_name(node.value)) in own else symbol(name)
        else:
            done[node] = _built(node, args, own)
    return done[root]


def _built(node: Node, args: list[sympy.Expr], own: Mapping[str, Any]) -> sympy.Expr:
    match node.op:
        case "num":
            return sympy.Rational(node.value.numerator, node.value.denominator)
        case "const":
            return SYMPY_CONSTANTS[node.value]
        case "add":
            return sympy.Add(*args)
        case "mul":
            return sympy.Mul(*args)
        case "neg":
            return -args[0]
        case "div":
            return args[0] / args[1]
        case "pow":
            return args[0] ** args[1]
        case "fn":
            return SYMPY_FUNCTIONS[node.value](*args)
        case "bracket":
            return Bracket(args[0])
        case "given":
            return args[0]
        case "rel":
            return sympy.Rel(*args, node.value, evaluate=False)
        case "cases":
            return sympy.Piecewise((args[1], sympy.Rel(args[0], 0, node.value)), (args[2], True))
        case "apply":
            slots = [sympy.Dummy(Z.value) for _ in args]
            function = own.get(node.value.name, sympy.Function(node.value.name))
            derived = function(*slots).diff(*zip(slots, node.value.orders, strict=True))
            return derived.subs(list(zip(slots, args, strict=True)))
    raise InputError(f"a '{node.op}' has no SymPy form")
