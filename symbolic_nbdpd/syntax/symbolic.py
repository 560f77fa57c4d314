"""The SymPy twin of a tree. SymPy represents formulas for users and for code generation; no verdict rests on it."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy

from symbolic_nbdpd.defaults import Z
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.syntax.vocabulary import DEFAULT_VARIABLES
from symbolic_nbdpd.terms import tree
from symbolic_nbdpd.terms.functions import FUNCTIONS
from symbolic_nbdpd.terms.tree import Node
from symbolic_nbdpd.terms.variables import plain_name

_FUNCTIONS = {
    **{name: getattr(sympy, name, None) for name in FUNCTIONS},
    "abs": sympy.Abs,
    "Gamma": sympy.gamma,
}
_CONSTANTS = {"pi": sympy.pi, "e": sympy.E, "oo": sympy.oo}


class Bracket(sympy.Function):
    """The integral <f> over the sample space, left unevaluated.

    >>> sympy.latex(Bracket(sympy.Symbol("p") ** 2))
    '\\\\langle p^{2} \\\\rangle'
    """

    nargs = 1

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return rf"\langle {printer._print(self.args[0])} \rangle" + (f"^{{{exp}}}" if exp else "")

    def _sympystr(self, printer: Any) -> str:
        return f"<{printer._print(self.args[0])}>"

    def _eval_derivative(self, variable: sympy.Symbol) -> sympy.Expr:
        return Bracket(self.args[0].diff(variable))


def to_sympy(root: Node, symbol: Callable[[str], sympy.Expr] = sympy.Symbol) -> sympy.Expr:
    """A formula as SymPy holds it. Symbols are plain, so that `sympy.Symbol("gamma")` is the one in the result.

    >>> to_sympy(tree.symbol("z") ** (1 + tree.symbol("gamma")))
    z**(gamma + 1)
    """
    done: dict[Node, sympy.Expr] = {}
    for node in tree.walk(root, below=lambda node: node.args[:1] if node.op == "given" else node.args):
        args = [done[arg] for arg in node.args if arg in done]
        done[node] = symbol(plain_name(node.value)) if node.op == "sym" else _built(node, args)
    return done[root]


def _built(node: Node, args: list[sympy.Expr]) -> sympy.Expr:
    match node.op:
        case "num":
            return sympy.Rational(node.value.numerator, node.value.denominator)
        case "const":
            return _CONSTANTS[node.value]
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
            return _FUNCTIONS[node.value](*args)
        case "bracket":
            return Bracket(args[0])
        case "given":
            return args[0]
        case "rel":
            return sympy.Rel(*args, node.value, evaluate=False)
        case "apply":
            name, orders = node.value.name, node.value.orders
            if not any(orders):
                return sympy.Function(name)(*args)
            slots = [sympy.Dummy(Z.value) for _ in args]
            derived = sympy.Function(name)(*slots).diff(*zip(slots, orders, strict=True))
            return sympy.Subs(derived, slots, args)
    raise InputError(f"a '{node.op}' has no SymPy form")


def from_sympy(expression: sympy.Basic) -> Node:
    """The tree of a SymPy expression. A Float is taken as the decimal that it prints as.

    >>> from_sympy(sympy.Symbol("z") ** 1.5)
    pow(sym(z), num(3/2))
    """
    if not isinstance(expression, sympy.Basic):
        raise InputError(f"a formula is text or a SymPy expression, not {type(expression).__name__}")
    if expression.is_Symbol:
        return tree.symbol(DEFAULT_VARIABLES.get(expression.name, expression.name))
    if expression.is_Rational or expression.is_Float:
        return tree.number(Fraction(str(expression)))
    for name, constant in _CONSTANTS.items():
        if expression is constant:
            return Node("const", (), name)
    args = tuple(map(from_sympy, expression.args))
    if expression.is_Add or expression.is_Mul or expression.is_Pow:
        return Node(type(expression).__name__.lower(), args)
    if expression.is_Relational:
        return Node("rel", args, expression.rel_op)
    if isinstance(expression, Bracket):
        return tree.bracket(*args)
    for name, kind in _FUNCTIONS.items():
        if expression.func is kind:
            return tree.function(name, *args)
    raise InputError(f"the notation has no {type(expression).__name__}, as in {expression}")
