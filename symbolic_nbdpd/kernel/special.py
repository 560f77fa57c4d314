"""The hyperbolic functions, the arctangent and the gamma functions in the normal form."""

from __future__ import annotations

from math import factorial, isqrt
from typing import Any

from flint import arb, fmpq, fmpz

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel.domain import NEGATIVE, NIL, POSITIVE
from symbolic_nbdpd.kernel.powers import Powers
from symbolic_nbdpd.kernel.ratios import Ratio
from symbolic_nbdpd.terms.tree import PI, Node

MAX_SHIFT = 500


def hyperbolic(name: str, up: Any, down: Any, one: Any) -> Any:
    """sinh, cosh or tanh of u, from exp(u) and exp(-u)."""
    return (up + down if name == "cosh" else up - down) / (up + down if name == "tanh" else one + one)


def atan(field: Powers, value: Ratio) -> Ratio:
    """An odd function, with atan(u) + atan(1/u) = sign(u)*pi/2 and its values at rationals related exactly."""
    if not value:
        return value
    if value.num.leading_coefficient() < 0:
        return -atan(field, -value)
    rational, signs = value.rational, field.sign(value)
    if rational is not None and rational.height_bits() <= 16:
        return _angle(field, int(rational.q), int(rational.p))
    if signs in (POSITIVE, NEGATIVE):
        right_angle = field.convert(PI) * fmpq(1 if signs == POSITIVE else -1, 2)
        for square, part in ((3, fmpq(2, 3)), (fmpq(1, 3), fmpq(1, 3))):
            if (value * value).rational == square:
                return right_angle * part
        if other := field.find("atan", (field.one / value,)):
            return right_angle - field.whole(other.poly)
    return field.atom("atan", (value,))


def _angle(field: Powers, x: int, y: int) -> Ratio:
    """The argument of x + iy, from its Gaussian prime factors, up to a multiple of pi/4 that a ball fixes."""
    total, rest = field.zero, arb.atan2(y, x)
    for prime, count in fmpz(x * x + y * y).factor():
        if prime > 2:
            b = next(b for b in range(1, int(prime)) if isqrt(prime - b * b) ** 2 + b * b == prime)
            a = isqrt(prime - b * b)
            turns = int(count) * (1 if (y * a - x * b) % prime == 0 else -1)
            total += field.atom("atan", (field.number(fmpq(b, a)),)) * turns
            rest -= arb.atan2(b, a) * turns
    eighths = (4 * rest / arb.pi()).unique_fmpz()
    if eighths is None:
        raise Undecided("an arctangent needs more precision")
    return total + field.convert(PI) * fmpq(eighths, 4)


def gamma_family(field: Powers, name: str, args: list[Ratio], node: Node) -> Ratio:
    """Gamma, digamma or polygamma. Arguments a whole number apart share one atom."""
    value = args[-1]
    order = {"Gamma": -1, "digamma": 0}.get(name, args[0].integer or 0)
    if not _is_small(value) or value.integer is not None:
        field.check(value, POSITIVE, node)
    return _shifted_value(field, order, value)


def _is_small(value: Ratio) -> bool:
    return value.rational is not None and abs(value.rational) <= MAX_SHIFT


def _shifted_value(field: Powers, order: int, value: Ratio) -> Ratio:
    if _is_small(value) and (rational := value.rational) is not None:
        start = field.number(rational - rational.ceil() + 1)
    else:
        starts = (atom.args[0] for atom in field.of_kind("gamma", order))
        start = next((s for s in starts if (n := (value - s).integer) is not None and abs(n) <= MAX_SHIFT), value)
    result, shift = _at_start(field, order, start), (value - start).integer or 0
    for step in range(min(shift, 0), max(shift, 0)):
        point, direction = start + step, 1 if shift > 0 else -1
        if order < 0:
            result *= point**direction
        else:
            result += point ** (-order - 1) * (direction * (-1) ** order * factorial(order))
    return result


def _at_start(field: Powers, order: int, start: Ratio) -> Ratio:
    """Gamma (order -1) or a polygamma function at a positive point."""
    pi, half = field.convert(PI), fmpq(1, 2)
    if order < 0 and start.rational in (1, half):
        return field.one if start.rational == 1 else field.exp(field.log(pi) * half)
    if start.rational == half:  # Legendre's duplication formula
        at_one = _at_start(field, order, field.one)
        return at_one * (2 ** (order + 1) - 1) if order else at_one - field.log(field.number(4))
    if order > 0 and order % 2 and start.rational == 1:  # Euler's values of zeta at even numbers
        return (pi * 2) ** (order + 1) * (abs(fmpq.bernoulli(order + 1)) / (2 * order + 2))
    for atom in field.of_kind("gamma", -1) if order < 0 and start.rational is None else ():
        if ((start - atom.args[0]) * 2).integer in (1, -1):  # the same formula
            twice = start + atom.args[0] + field.number(-half)
            scale = field.exp(field.log(pi) * half - field.log(field.number(2)) * (twice - 1))
            return scale * _shifted_value(field, -1, twice) / field.whole(atom.poly)
    signs = NEGATIVE | NIL | POSITIVE if order == 0 else POSITIVE if order % 2 else NEGATIVE
    return field.atom("gamma", (start,), order, signs)
