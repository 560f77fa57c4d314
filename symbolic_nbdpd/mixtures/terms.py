"""Exponents f(u) = c + a*u - b*T(u), where T(u) is u^2 or exp(u).

Each weighted component is exp(f), and so is every product of powers of components. As T is convex, f' is monotone:
f turns at most once, and has at most two zeros.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import Self

from flint import arb, fmpq

from symbolic_nbdpd.mixtures.exact import Real, ball, linear, minus
from symbolic_nbdpd.mixtures.ranges import INFINITY, MINUS_INFINITY, ONE, down, up

LEFT, RIGHT = -1, 1
_FAR = 2**20  # beyond exp(+-_FAR), Lambert's W is found from its logarithm


def _foot(value: arb) -> arb:
    return value.lower() if value.is_finite() else INFINITY if value is INFINITY else MINUS_INFINITY


def _top(value: arb) -> arb:
    return value.upper() if value.is_finite() else MINUS_INFINITY if value is MINUS_INFINITY else INFINITY


class Exponent(ABC):
    """One exponent. `exact` keeps a and b, so that their balls are exactly zero or have a sign."""

    def __init__(self, c: arb, a: Real, b: Real) -> None:
        self.c, self.a, self.b, self.exact = c, ball(a), ball(b), (a, b)

    def plus(self, multiples: Iterable[tuple[Real, "Exponent"]]) -> Self:
        pairs: list[tuple[Real, Exponent]] = [(fmpq(1), self), *multiples]
        a, b = (linear((factor, term.exact[index]) for factor, term in pairs) for index in (0, 1))
        return type(self)(sum(ball(factor) * term.c for factor, term in pairs), a, b)

    def __sub__(self, other: "Exponent") -> Self:
        return type(self)(self.c - other.c, minus(self.exact[0], other.exact[0]), minus(self.exact[1], other.exact[1]))

    def raised(self, height: arb) -> Self:
        return type(self)(self.c + height, *self.exact)

    def at(self, u: arb) -> arb:
        return self.c + self.a * u - self.b * self.curve(u)

    def slope(self, u: arb) -> arb:
        return self.a - self.b * self.rise(u)

    def scale(self, u: arb) -> arb:
        """Roughly how far from u the exponent has changed by 1."""
        return (1 / (abs(self.slope(u)) + self.curvature(u))).mid()

    def limit(self, side: int) -> arb:
        """The limit of f at the left or right end of the line: c, or exactly an infinity."""
        rate = -self.b if self.curves_towards(side) and not self.b.is_zero() else self.a * side
        return self.c if rate.is_zero() else INFINITY if rate > 0 else MINUS_INFINITY

    def falls(self, side: int) -> bool:
        """Whether exp(f) has a finite integral towards that end."""
        return self.limit(side) is MINUS_INFINITY

    def span(self, lo: arb, hi: arb) -> tuple[arb, arb]:
        """Exact bounds on f from lo to hi."""
        first = self.at(lo) if lo.is_finite() else self.limit(LEFT)
        last = self.at(hi) if hi.is_finite() else self.limit(RIGHT)
        low, high, turn = min(_foot(first), _foot(last)), max(_top(first), _top(last)), self.turn
        if turn is None or turn < lo or turn > hi:
            return low, high
        return (low, max(high, up(self.at(turn)))) if self.b > 0 else (min(low, down(self.at(turn))), high)

    def summit(self, lo: arb, hi: arb) -> arb:
        """About where f is greatest from lo to hi. It must fall towards an infinite end."""
        turn = self.turn
        inner = [turn.mid()] if turn is not None and lo < turn.mid() < hi else []
        return max((u for u in (lo, hi, *inner) if u.is_finite()), key=lambda u: self.at(u).mid())

    def zeros(self) -> list[arb]:
        """About where f changes sign, in order. No guarantee rests on these."""
        found = [-self.c / self.a] if self.b.is_zero() else self.curved_zeros()
        return sorted(u.mid() for u in found if u.is_finite())

    @staticmethod
    @abstractmethod
    def curve(u: arb) -> arb:
        """T(u)."""

    @staticmethod
    @abstractmethod
    def rise(u: arb) -> arb:
        """T'(u)."""

    @staticmethod
    @abstractmethod
    def curves_towards(side: int) -> bool:
        """Whether T outgrows u at that end."""

    @staticmethod
    @abstractmethod
    def off_axis(lo: arb, hi: arb, height: arb) -> tuple[arb, arb, arb]:
        """For z = x + iy with lo <= x <= hi and |y| <= height: a bound on T(x) - Re T(z) >= 0; two on Im T(z)/y."""

    @abstractmethod
    def curvature(self, u: arb) -> arb:
        """The inverse of the distance over which f is nearly straight."""

    @cached_property
    @abstractmethod
    def turn(self) -> arb | None:
        """The zero of f', if there is one."""

    @abstractmethod
    def curved_zeros(self) -> list[arb]:
        """The zeros of f when b is not 0."""


class Quadratic(Exponent):
    """T(u) = u^2."""

    @staticmethod
    def curve(u: arb) -> arb:
        return u * u

    @staticmethod
    def rise(u: arb) -> arb:
        return u + u

    @staticmethod
    def curves_towards(side: int) -> bool:
        return True

    @staticmethod
    def off_axis(lo: arb, hi: arb, height: arb) -> tuple[arb, arb, arb]:
        return height * height, lo + lo, hi + hi

    def curvature(self, u: arb) -> arb:
        return abs(self.b).sqrt()

    @cached_property
    def turn(self) -> arb | None:
        return None if self.b.is_zero() else self.a / (self.b + self.b)

    def curved_zeros(self) -> list[arb]:
        root = (self.a * self.a + 4 * self.b * self.c).sqrt()
        half = (self.a + root if self.a > 0 else self.a - root) / 2
        return [half / self.b, -self.c / half]


class Exponential(Exponent):
    """T(u) = exp(u)."""

    @staticmethod
    def curve(u: arb) -> arb:
        return u.exp()

    rise = curve

    @staticmethod
    def curves_towards(side: int) -> bool:
        return side == RIGHT

    @staticmethod
    def off_axis(lo: arb, hi: arb, height: arb) -> tuple[arb, arb, arb]:
        """1 - cos(y) <= y^2/2, and max(1 - y^2/6, -1) <= sin(y)/y <= 1."""
        most, square = hi.exp(), height * height
        sinc = max(down(1 - square / 6), -ONE)
        return most * (square / 2).min(2), sinc * (lo.exp() if sinc > 0 else most), most

    def curvature(self, u: arb) -> arb:
        return (abs(self.b) * u.exp()).nonnegative_part().sqrt() + 1

    @cached_property
    def turn(self) -> arb | None:
        return (self.a / self.b).log() if self.a * self.b > 0 else None

    def curved_zeros(self) -> list[arb]:
        """u = -c/a - W(-(b/a)*exp(-c/a)), on each real branch of Lambert's W."""
        if self.a.is_zero():
            return [(self.c / self.b).log()]
        straight, factor = -self.c / self.a, -self.b / self.a
        size = straight + abs(factor).log()
        if abs(size) > _FAR:
            w = size
            for _ in range(16):
                w = size - abs(w).log()
            branches = [w] if size > 0 else [arb(0), w]
            branches = [w for w in branches if w.is_zero() or (factor > 0) == (size > 0)]
        else:
            branches = [(factor * straight.exp()).lambertw(branch) for branch in (0, -1)]
        return [(w / factor).log() if abs(w) > 1 else straight - w for w in branches]
