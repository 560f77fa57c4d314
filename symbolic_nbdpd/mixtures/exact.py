"""Exact real numbers: a rational, or a formula without symbols such as `sqrt(2)`.

Whether an integral diverges can hinge on an exact tie between two variances, which no ball can show.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import TypeAlias

from flint import arb, ctx, fmpq

from symbolic_nbdpd import search
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.kernel.balls import Evaluator, Imprecise, enclose
from symbolic_nbdpd.precision import working_precision
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import Node, add, multiply, number, relation

Real: TypeAlias = "fmpq | Node"
_EXTRA_BITS = (32, 128, 1024, 8192, 32768)
_TRUE_OF_SIGN = {-1: ("<", "<=", "!="), 0: ("==", "<=", ">="), 1: (">", ">=", "!=")}


def as_tree(value: Real) -> Node:
    return value if isinstance(value, Node) else number(Fraction(int(value.p), int(value.q)))


def exact(formula: Node, values: Mapping[str, Real] | None = None) -> Real:
    """The value of a formula, with `values` for its symbols.

    >>> from symbolic_nbdpd.syntax.formulas import formula
    >>> exact(formula("1/(2*sigma^2)"), {"sigma": fmpq(1, 10)})
    50
    """
    values = values or {}
    with suppress(Undecided):  # an irrational or missing value, or a point outside the domain
        found = Evaluator({name: value for name, value in values.items() if isinstance(value, fmpq)})(formula)
        if isinstance(found, fmpq):
            return found
    return substitute(formula, {name: as_tree(value) for name, value in values.items()})


def constant(formula: Node, role: str) -> Real:
    """A formula from the user, which must be one real number."""
    for name in sorted(formula.symbols):
        raise InputError(f"{role} must be a number, and {name} has no value", culprit=name)
    value = exact(formula)
    try:
        sign(value)
    except Undecided as error:
        raise InputError(f"{role} must be a real number, and {to_text(formula)} is not one: {error}") from None
    return value


def linear(pairs: Iterable[tuple[Real, Real]]) -> Real:
    """The sum of the products of the pairs."""
    total, irrational = fmpq(0), []
    for factor, value in pairs:
        if isinstance(factor, Node) or isinstance(value, Node):
            irrational.append(multiply(as_tree(factor), as_tree(value)))
        else:
            total += factor * value
    return exact(add(as_tree(total), *irrational)) if irrational else total


def minus(left: Real, right: Real) -> Real:
    return fmpq(0) if left is right else linear([(fmpq(1), left), (fmpq(-1), right)])


def ball(value: Real) -> arb:
    """The value to the working precision. The ball is exactly zero, or else it does not hold zero."""
    return _ball(value, ctx.prec) if isinstance(value, Node) else arb(value)


@lru_cache(maxsize=4096)
def _ball(value: Node, precision: int) -> arb:
    for attempt, found in enumerate(enclosures(value, {}, precision)):
        if found.rel_accuracy_bits() >= precision:
            return found
        if attempt == 1 and search.holds(relation(value, "==", 0), []):
            return arb(0)
    raise Undecided(f"{to_text(value)} could not be told from zero; write the numbers more simply")


def enclosures(formula: Node, values: Mapping[str, Real], precision: int) -> Iterator[arb]:
    """Ever narrower balls around a formula's value; at least one."""
    for extra in _EXTRA_BITS:
        try:
            with working_precision(precision + extra):
                found = enclose(formula, {k: ball(v) if isinstance(v, Node) else v for k, v in values.items()})
        except Imprecise:
            if extra == _EXTRA_BITS[-1]:
                raise
        else:
            yield found


def sign(value: Real) -> int:
    """-1, 0 or 1.

    >>> from symbolic_nbdpd.syntax.formulas import formula
    >>> sign(formula("sqrt(2)^2 - 2")), sign(formula("pi - 3"))
    (0, 1)
    """
    found = _ball(value, 16) if isinstance(value, Node) else value
    return (found > 0) - (found < 0)


def holds(condition: Node, values: Mapping[str, Real]) -> bool:
    """Whether a relation holds when its symbols have these values."""
    if condition.op in ("and", "or"):
        return (all if condition.op == "and" else any)(holds(part, values) for part in condition.args)
    left, right = (exact(side, values) for side in condition.args)
    return condition.value in _TRUE_OF_SIGN[sign(minus(left, right))]
