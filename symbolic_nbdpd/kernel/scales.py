"""Orders of growth as a variable X tends to infinity: X^a * log(X)^b * exp(terms that tend to infinity)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from symbolic_nbdpd.kernel.domain import NIL, POSITIVE
from symbolic_nbdpd.kernel.normal_form import NormalForm
from symbolic_nbdpd.kernel.ratios import Key, Ratio


@dataclass(eq=False)
class Scale:
    """exp(sum of coefficient*scale), over scales that tend to infinity, the fastest first."""

    logarithm: tuple[Term, ...]


Term: TypeAlias = tuple[Scale, Ratio]


class Scales:
    """The scales of one expansion. Comparing two may need a sign, and so may split the domain."""

    def __init__(self, field: NormalForm) -> None:
        self.field = field
        self._made: dict[tuple[tuple[Scale, tuple[Key, Key]], ...], Scale] = {}
        self._products: dict[tuple[Scale, Scale], Scale] = {}
        self._orders: dict[tuple[Scale, Scale], int] = {}
        self.one = self.exp([])
        self.slowest = Scale(())  # it has no logarithm here
        self.variable = self.exp([(self.slowest, field.one)])  # log log log X, for now
        self.unwritten = (self.slowest, self.variable)  # no series has these as terms
        self.vanishing = self.power(self.variable, -1)  # stands for o(1), since it falls more slowly than any term
        for _ in range(3):
            self.variable = self.exp([(self.variable, field.one)])

    def exp(self, terms: list[Term]) -> Scale:
        key = tuple((scale, coefficient.key) for scale, coefficient in terms)
        return self._made.get(key) or self._made.setdefault(key, Scale(tuple(terms)))

    def times(self, a: Scale, b: Scale) -> Scale:
        if a is self.one or b is self.one:
            return b if a is self.one else a
        if (a, b) not in self._products:
            self._products[a, b] = self.exp(self.merged(list(a.logarithm), list(b.logarithm)))
        return self._products[a, b]

    def power(self, scale: Scale, exponent: Ratio | int) -> Scale:
        return self.exp([(inner, coefficient * exponent) for inner, coefficient in scale.logarithm if exponent])

    def compare(self, a: Scale, b: Scale) -> int:
        """1 if a/b tends to infinity, -1 if it tends to 0, and 0 if they are the same."""
        if a is b or self.slowest in (a, b):
            return (b is self.slowest) - (a is self.slowest)
        if (a, b) not in self._orders:
            quotient = self.merged(list(a.logarithm), [(scale, -c) for scale, c in b.logarithm])
            signs = (self.field.decide(coefficient) for _, coefficient in quotient)
            order = next((1 if sign == POSITIVE else -1 for sign in signs if sign != NIL), 0)
            self._orders[a, b], self._orders[b, a] = order, -order
        return self._orders[a, b]

    def merged(self, a: list[Term], b: list[Term]) -> list[Term]:
        """The sum of two lists of terms, each with the largest first."""
        total, i, j = [], 0, 0
        while i < len(a) and j < len(b):
            order = self.compare(a[i][0], b[j][0])
            if order:
                total.append(a[i] if order > 0 else b[j])
            elif coefficient := a[i][1] + b[j][1]:
                total.append((a[i][0], coefficient))
            i, j = i + (order >= 0), j + (order <= 0)
        return total + a[i:] + b[j:]
