"""From balls to the numbers that users hold. A bound and the digits that it prints as are both rounded outward."""

import math
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from typing import TypeAlias

from flint import arb

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.mixtures.ranges import Range, log2
from symbolic_nbdpd.precision import working_precision

LARGEST_DOUBLE = arb(2) ** 1023
_MAX_EXPONENT = 10**17  # a Decimal's is under 10^18
_SIGNIFICANT = 16


class Digits(Fraction):
    """An exact decimal, for a bound that no float is near enough to. Unlike a Decimal, it can be added to a float.

    >>> Digits("0.1000000000000000000000001")
    0.1000000000000000000000001
    """

    __slots__ = ()

    def __repr__(self) -> str:
        context = Context(prec=self.numerator.bit_length() + self.denominator.bit_length())
        value = context.divide(Decimal(self.numerator), Decimal(self.denominator)).normalize(context)
        return format(value, "f" if -5 < value.adjusted() < 16 else "e")

    __str__ = __repr__

    def __format__(self, spec: str) -> str:
        return format(Decimal(str(self)), spec) if spec else str(self)

    def __float__(self) -> float:
        return float(str(self))


Bound: TypeAlias = float | Digits | Decimal


@dataclass(frozen=True)
class Bounds:
    """lower <= the value <= upper. Both are `math.inf` if the value is +infinity, and otherwise both are finite."""

    lower: Bound
    upper: Bound

    def __str__(self) -> str:
        return "+inf" if self.lower == math.inf else f"[{self.lower}, {self.upper}]"

    def __contains__(self, value: Bound) -> bool:
        return self.lower <= value <= self.upper

    def _repr_markdown_(self) -> str:
        return f"`{self}`"

    def to_json(self) -> str:
        """Every digit is kept. Readers of JSON take no infinity, and no number past the range of floats.

        >>> print(Bounds(0.5, Decimal("1e400")).to_json())
        {"lower": 0.5, "upper": "1E+400"}
        """
        if self.lower == math.inf:
            return '{"lower": null, "upper": null, "infinite": true}'
        lower, upper = (end if math.isfinite(float(end)) else f'"{end}"' for end in (self.lower, self.upper))
        return f'{{"lower": {lower}, "upper": {upper}}}'


def outward(found: Range, tolerance: arb | None = None) -> Bounds:
    """Floats, unless they are too coarse for the tolerance or too small. `found` is within half the tolerance."""
    with working_precision(128):
        size = max(abs(found.low), abs(found.high))
        if not size.is_finite():
            raise Undecided("no finite bounds were found; is the generator smooth all over the bounds on the norms?")
        if tolerance is not None and tolerance <= max((size * 2**-46).upper(), arb(2) ** -1000):
            place = _place(tolerance / 8)
            return Bounds(Digits(_decimal(found.low, place, -1)), Digits(_decimal(found.high, place, 1)))
        if size > LARGEST_DOUBLE:
            lower, upper = ((end, _place(abs(end) + 1) - _SIGNIFICANT) for end in (found.low, found.high))
            return Bounds(_decimal(*lower, -1), _decimal(*upper, 1))
        return Bounds(_double(found.low, -1), _double(found.high, 1))


def _place(size: arb) -> int:
    """An n with 10^n a little below the size."""
    place = int(((log2(size) - 2) * arb.const_log2() / arb.const_log10()).lower().floor().unique_fmpz())
    if place > _MAX_EXPONENT:
        raise Undecided(f"the value is finite, but a bound on it is about 10^({arb(place).str(3, radius=False)})")
    return place


def _decimal(end: arb, place: int, side: int) -> Decimal:
    """A multiple of 10^place, at most two of them from the end, on that side of it."""
    with working_precision(192 + max(0, log2(end / arb(10) ** place))):
        count = side * (side * end / arb(10) ** place).upper().ceil().unique_fmpz()
    return Decimal(f"{count}e{place}" if count else 0)


def _double(end: arb, side: int) -> float:
    def is_outside(near: float) -> bool:
        return all(end >= x if side < 0 else end <= x for x in (arb(near), arb(repr(near))))

    near = float(end) + 0.0
    while not is_outside(near):
        near = math.nextafter(near, side * math.inf)
    return near + 0.0
