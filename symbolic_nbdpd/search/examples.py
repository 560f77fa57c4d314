"""Formulas to try in place of arbitrary functions."""

from collections.abc import Iterator, Sequence
from math import factorial

from symbolic_nbdpd.defaults import Z
from symbolic_nbdpd.kernel.points import Functions
from symbolic_nbdpd.terms.derivative import applications, derivative
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.tree import ZERO, Node, add, bare, function, multiply, symbol

_Z = symbol(f"{Z.value}#0")
_SHAPES = (
    *(_Z**2, function("exp", _Z), -1 / _Z, _Z, _Z + _Z**3, -_Z, -(_Z**2), function("atan", _Z), function("exp", -_Z)),
    *(ZERO, -function("exp", -_Z), function("log", 1 + _Z**2), (_Z - 1) ** 4 + 5 * _Z, _Z**3 - 3 * _Z),
    *(function("log", _Z), -function("log", _Z), 1 / _Z, _Z * function("sqrt", _Z)),
)


def examples(nodes: Sequence[Node], attempt: int) -> Functions:
    """For each arbitrary function, a familiar one plus a line whose coefficients are free to meet equations.

    The names of those coefficients begin with `#`.
    """
    uses, shapes, chosen = applications(*nodes), (*_suggested(nodes), *_SHAPES), {}
    for index, (name, arity) in enumerate(sorted({use.value[0]: len(use.args) for use in uses}.items())):
        others = [symbol(f"w{place}#0") for place in range(1, arity)]
        shape = shapes[(attempt + index * (attempt // len(shapes))) % len(shapes)]
        line = symbol(f"#{name}0") + symbol(f"#{name}1") * _Z
        beside = (other * (1 + _Z) for other in others if attempt % 2 == 0)
        chosen[name] = (_Z, *others), add(multiply(shape, *(others if attempt % 4 == 3 else ())), line, *beside)
    return chosen


def _suggested(nodes: Sequence[Node]) -> Iterator[Node]:
    """What the assumptions compare a function with; for its derivative, primitives of powers of affine functions."""
    for claim, variable in (node.args[:2] for node in nodes if node.op == "forall" and node.args[0].op == "rel"):
        order = max((use.value[1][0] for use in applications(claim)), default=None)
        for side in claim.args:
            if "bracket" in side.ops:
                continue
            if "apply" not in side.ops and variable.value not in side.symbols and claim.value == "==" and order:
                yield side * _Z**order / factorial(order)
            elif "apply" not in side.ops and variable.value in side.symbols:
                rate = substitute(side, {variable.value: _Z})
                if order == 0:
                    yield rate
                elif order == 1:
                    slope = bare(derivative(rate, _Z))
                    yield _Z * rate**2 / (rate + _Z * slope)
                    yield rate**2 / slope * function("log", rate)
                    yield rate**2 / slope / (2 - rate * bare(derivative(slope, _Z)) / slope**2)
