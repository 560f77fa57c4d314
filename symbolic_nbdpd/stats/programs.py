"""Trees to straight-line Python, each common part computed once. No text of the user's reaches the source.

A scalar is a Python float, whose arithmetic is many times faster than NumPy's and raises one of FAULTS where NumPy's
would give inf or nan.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np

from symbolic_nbdpd.codegen.lowering import lowered
from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.terms.tree import Node, bare, walk

FAULTS = (ArithmeticError, ValueError)
_CONSTANTS = {"pi": "math.pi", "e": "math.e", "oo": "math.inf", "nan": "math.nan"}
_UFUNCS = ("exp", "expm1", "log", "log1p", "sqrt", "sinh", "cosh", "tanh", "atan", "sin", "cos")
# name: the call on floats, and the function of arrays. Any other name is a helper that the caller supplies.
_CALLS = {
    **{name: (f"math.{name}({{}})", f"np.{name}") for name in _UFUNCS},
    "abs": ("abs({})", "np.abs"),
    "sign": ("float(np.sign({}))", "np.sign"),
    **{name: (f"math.{name}({{}})", f"special.{name}") for name in ("erf", "erfc")},
    "Gamma": ("math.gamma({})", "special.gamma"),
    "lgamma": ("math.lgamma({})", "special.gammaln"),
    "digamma": ("float(special.psi({}))", "special.psi"),
    "polygamma": ("float(polygamma(special, {}, {}))", "special.polygamma"),
    "where": ("({1} if {0} else {2})", "np.where"),
    "exprel": ("(math.expm1({0}) / {0} if {0} else 1.0)", "special.exprel"),
}
_OPERATORS = {"add": ("+", "np.add"), "mul": ("*", "np.multiply"), "div": ("/", "np.divide"), "pow": ("**", "np.power")}


def _polygamma(special: Any, order: float, value: float) -> float:
    return (-1) ** (order + 1) * math.gamma(order + 1) * special.zeta(order + 1, value) if order else special.psi(value)


class Program:
    """The body of a function of the named symbols, of which those in `arrays` are arrays.

    With `first`, it is a function of those symbols that does what it can and returns the function of the others.
    """

    def __init__(self, arguments: Sequence[str], arrays: Collection[str] = (), first: Sequence[str] = ()) -> None:
        self.arguments, self.arrays, self.first = arguments, frozenset(arrays), first
        self._symbols = {name: f"a{index}" for index, name in enumerate([*arguments, *first])}
        self._lines: list[tuple[bool, str]] = []  # whether it is run first, and its source
        self._names: dict[Node, str] = {}

    def assign(self, source: str, *, early: bool = False) -> str:
        """Add a line, and give the name of its value."""
        self._lines.append((early, f"v{len(self._lines)} = {source}"))
        return f"v{len(self._lines) - 1}"

    def names(self, formulas: Iterable[Node]) -> list[str]:
        """Add the lines that some formulas still need, and give the names of their values."""
        roots = [lowered(bare(formula)) for formula in formulas]
        nodes = list(walk(*roots, below=lambda node: () if node in self._names else node.args))
        uses = Counter([*roots, *roots])
        for node in nodes:
            uses.update(node.args * (2 if node.value == "exprel" else 1))
        for node in nodes:
            if node not in self._names:
                source, early = self._source(node), bool(self.first) and node.symbols <= set(self.first)
                inline = not node.args or (uses[node] == 1 and len(source) < 80 and not early)
                self._names[node] = f"({source})" if inline else self.assign(source, early=early)
        return [self._names[root] for root in roots]

    def name(self, formula: Node) -> str:
        return self.names([formula])[0]

    def store(self, node: Node, target: str) -> None:
        """Add the lines that leave an array formula in the array called `target`, with no copy if that can be done."""
        node = lowered(node)
        ufunc = _OPERATORS.get(node.op, ("", ""))[1] if len(node.args) == 2 else ""
        if node.op == "fn" and node.value not in ("polygamma", "where"):
            ufunc = _CALLS[node.value][1]
        if ufunc and node not in self._names:
            self.assign(f"{ufunc}({', '.join(self.names(node.args))}, {target})")
        else:
            self.assign(f"np.copyto({target}, {self.name(node)})")
        self._names[node] = target

    def _is_array(self, node: Node) -> bool:
        return not self.arrays.isdisjoint(node.symbols)

    def _source(self, node: Node) -> str:
        args = [self._names[arg] for arg in node.args]
        match node.op:
            case "num":
                infinite = "-math.inf" if node.value < 0 else "math.inf"
                return repr(float(node.value)) if abs(node.value) < 1e308 else infinite
            case "sym":
                return self._symbols[node.value]
            case "const":
                return _CONSTANTS[node.value]
            case "add" | "mul":
                scalars_first = sorted(node.args, key=self._is_array)
                return f" {_OPERATORS[node.op][0]} ".join(self._names[arg] for arg in scalars_first)
            case "neg":
                return f"-{args[0]}"
            case "pow" if not self._is_array(node) and not (node.args[1].op == "num" and node.args[1].value % 1 == 0):
                return f"math.pow({', '.join(args)})"
            case "pow" if self._is_array(node) and node.args[1].op == "num" and node.args[1].value in range(3, 9):
                return f"math.prod([{args[0]}] * {node.args[1].value})"  # NumPy's own is slow on a negative base
            case "div" | "pow":
                return f" {_OPERATORS[node.op][0]} ".join(args)
            case "fn" if node.value not in _CALLS:
                arguments = (str(n.value) if n.op == "num" and n.value % 1 == 0 else self._names[n] for n in node.args)
                return f"{node.value}({', '.join(arguments)})"
            case "fn":
                scalar, array = _CALLS[node.value]
                return f"{array}({', '.join(args)})" if self._is_array(node) else scalar.format(*args)
            case "rel" | "and" | "or":
                return f" {node.value or node.op} ".join(args)
        raise Undecided(f"a '{node.op}' cannot be evaluated numerically")

    def function(self, results: Iterable[str], **helpers: Any) -> Callable[..., Any]:
        """The compiled function, which returns the named values."""
        ending = f"return ({''.join(f'{result}, ' for result in results)})"
        lines = [
            f"def outer({', '.join(self._symbols[name] for name in self.first)}):",
            *(f" {line}" for early, line in self._lines if early),
            f" def program({', '.join(self._symbols[name] for name in self.arguments)}):",
            *(f"  {line}" for early, line in self._lines if not early),
            f"  {ending}",
            " return program",
        ]
        space: dict[str, Any] = {**helpers, "math": math, "np": np, "polygamma": _polygamma}
        if any("special" in line for line in lines):
            from scipy import special

            space["special"] = special
        exec(compile("\n".join(lines), "<symbolic_nbdpd program>", "exec"), space)
        return space["outer"] if self.first else space["outer"]()


def compiled(
    formulas: Iterable[Node], arguments: Sequence[str], arrays: Collection[str] = (), **helpers: Any
) -> Callable[..., Any]:
    """A function that gives the values of the formulas.

    >>> from symbolic_nbdpd.syntax.formulas import formula
    >>> compiled([formula("lambda^2 + 1"), formula("log(Gamma(np))")], ["lambda", "np"])(3.0, 2.0)
    (10.0, 0.0)
    """
    program = Program(arguments, arrays)
    return program.function(program.names(formulas), **helpers)


def value_of(constant: Node) -> float:
    """A formula without symbols, as a float; nan if it has none."""
    try:
        return float(compiled([constant], [])()[0])
    except FAULTS:
        return math.nan
