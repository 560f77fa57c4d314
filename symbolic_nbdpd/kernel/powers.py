"""Logarithms, exponentials and absolute values in the normal form.

A logarithm is split over the irreducible factors of its argument. An exponent is split over a basis of the rational
span of the exponents seen so far, so that x^a*x^b and x^(a+b), or (x^a)^b and x^(a*b), are the same monomial.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING

from flint import fmpq, fmpq_mat, fmpz

from symbolic_nbdpd.kernel.domain import NEGATIVE, NIL, NONNEGATIVE, NONPOSITIVE, POSITIVE, SIGNUM, within
from symbolic_nbdpd.kernel.ratios import Poly, Ratio

if TYPE_CHECKING:
    from symbolic_nbdpd.kernel.field import Field

MAX_RUNG = 2_000  # the largest power or root of one atom; beyond it, a power is an atom of its own


@dataclass
class _Ladder:
    """The whole powers of `value`, which is exp(step*exponent). A root makes the step finer."""

    exponent: Ratio
    step: fmpq
    value: Ratio


class Powers:
    def __init__(self, field: Field) -> None:
        self.field = field
        self._ladders: dict[tuple[str, str], list[_Ladder]] = {}
        self._logs: dict[tuple[str, str], Ratio] = {}
        self._fractions: list[Ratio] = []  # the basis elements that have denominators

    def log(self, value: Ratio) -> Ratio:
        """log|value|, for a value that is not zero."""
        if (key := value.key) not in self._logs:
            self._logs[key] = self._log(value)
        return self._logs[key]

    def _log(self, value: Ratio) -> Ratio:
        field = self.field
        scale, factors = field.factors(value)
        factors = [*factors, *self._primes(scale.p, 1), *self._primes(scale.q, -1)]
        return sum((self._log_of_factor(factor) * power for factor, power in factors), field.zero)

    def _primes(self, whole: fmpz, power: int) -> list[tuple[Poly, int]]:
        if abs(whole) == 1:
            return []
        parts = whole.factor() if whole.bit_length() <= 100 else whole.factor_smooth(12, 0)
        return [(self.field.unit * abs(prime), int(count) * power) for prime, count in parts]

    def _log_of_factor(self, factor: Poly) -> Ratio:
        field = self.field
        if len(factor) == 1 and not factor.is_constant():
            (atom,) = field.atoms_of(factor)
            if atom.logarithm is not None:
                return atom.logarithm
            if atom.kind == "abs":
                return self.log(atom.args[0])
        return field.atom("log", (field.whole(factor),))

    def exp(self, exponent: Ratio) -> Ratio:
        pieces = self._pieces(exponent)
        return reduce(Ratio.__mul__, (self._rung(piece, amount) for piece, amount in pieces), self.field.one)

    def _pieces(self, exponent: Ratio) -> list[tuple[Ratio, fmpq]]:
        """Basis elements, and the multiples of them that add up to the exponent."""
        field, found = self.field, []
        if exponent.den.is_one():
            return [(field.whole(field.monomial(powers)), amount) for amount, powers in field.terms(exponent.num)]
        outer = set(field.atoms_of(exponent.num)) - set(field.atoms_of(exponent.den))
        for powers, coefficient in field.collected(exponent.num, outer).items():
            part = field.ratio(coefficient, exponent.den)
            quotient, rest = divmod(part.num * field.monomial(powers), part.den)
            found += self._pieces(field.whole(quotient))
            for amount, monomial in field.terms(rest):
                piece = field.ratio(field.monomial(monomial), part.den)
                settled = piece.den == part.den and piece.num.leading_coefficient() == 1
                found += [(b, k * amount) for b, k in (self._spanned(piece) if settled else self._pieces(piece))]
        return found

    def _spanned(self, piece: Ratio) -> list[tuple[Ratio, fmpq]]:
        """A proper fraction in terms of the earlier ones, as 1/(g*(1+g)) is 1/g - 1/(1+g); or as a new one."""
        field, basis = self.field, self._fractions
        if any(other.num == piece.num and other.den == piece.den for other in basis):
            return [(piece, fmpq(1))]
        if sum(other.den != piece.den for other in basis) and len(basis) > 1:
            columns = [*basis, piece]
            common = reduce(lambda a, b: field.product(a, b / field.gcd(a, b)), (c.den for c in columns))
            tables = [field.product(c.num, common / c.den).to_dict() for c in columns]
            rows = [[table.get(powers, 0) for table in tables] for powers in {m for table in tables for m in table}]
            reduced, rank = fmpq_mat(rows).rref()
            if rank == len(basis):  # the basis is independent, so its columns reduce to the identity
                return [(other, reduced[i, rank]) for i, other in enumerate(basis) if reduced[i, rank]]
        basis.append(piece)
        return [(piece, fmpq(1))]

    def _rung(self, piece: Ratio, amount: fmpq) -> Ratio:
        """exp(amount*piece)."""
        field = self.field
        ladders = self._ladders.get(piece.key)
        if ladders is None:
            lone = [atom for atom in field.of_kind("log") if atom.poly == piece.num and piece.den.is_one()]
            ladders = self._ladders[piece.key] = [_Ladder(piece, fmpq(1), self.abs(atom.args[0])) for atom in lone]
        for ladder in ladders:
            height = amount / ladder.step
            if max(abs(height.p), height.q) <= MAX_RUNG:
                if height.q > 1:
                    self._refine(ladder, int(height.q))
                return ladder.value ** int(height.p)
        atom = field.new_atom("exp", (piece * abs(amount),), None, POSITIVE)
        atom.logarithm = atom.args[0]
        ladders.append(_Ladder(piece, abs(amount), field.whole(atom.poly)))
        return ladders[-1].value ** (1 if amount > 0 else -1)

    def _refine(self, ladder: _Ladder, order: int) -> None:
        root = self.field.new_radical("root", ladder.value, order, ladder.value.num, POSITIVE)
        ladder.step, ladder.value = ladder.step / order, self.field.whole(root.poly)
        root.logarithm = ladder.exponent * ladder.step

    def abs(self, value: Ratio) -> Ratio:
        field = self.field
        if (signs := field.sign(value)) in (POSITIVE, NONNEGATIVE, NIL, NEGATIVE, NONPOSITIVE):
            return field.zero if signs == NIL else value if signs & POSITIVE else -value
        scale, factors = field.factors(value)
        parts = (self._abs_of_factor(field.whole(f)) ** k if k % 2 else field.whole(f) ** k for f, k in factors)
        return reduce(Ratio.__mul__, parts, field.number(abs(scale)))

    def _abs_of_factor(self, factor: Ratio) -> Ratio:
        field = self.field
        signs = field.sign(factor) if factor.pointwise else field.decide(factor, (NONNEGATIVE, NONPOSITIVE))
        if within(signs, NONNEGATIVE) or within(signs, NONPOSITIVE):
            return factor if signs & POSITIVE else -factor
        atom = field.find("abs", (factor,), 2)
        atom = atom or field.keep(field.new_radical("abs", factor, 2, factor.num**2, signs & NIL | POSITIVE))
        return field.whole(atom.poly)

    def sign(self, value: Ratio) -> Ratio:
        field = self.field
        signs = field.sign(value) if value.pointwise else field.decide(value)
        if signs in (NEGATIVE, NIL, POSITIVE):
            return field.number(SIGNUM[signs])
        if not signs & NIL:
            return value / self.abs(value)
        flip = 1 if value.num.leading_coefficient() > 0 else -1
        return field.atom("sign", (value * (flip / abs(value.num.leading_coefficient())),)) * flip

    def of_nonnegative(self, base: Ratio, exponent: Ratio) -> Ratio:
        """A positive power of a base that may vanish at some points of the space, factor by factor."""
        field = self.field
        scale, factors = field.factors(base)
        result = self.exp(exponent * self.log(field.number(scale)))
        for factor, count in factors:
            part, power = field.whole(factor), exponent * count
            if power.integer is not None:
                result *= self.abs(part) ** power.integer
            elif count < 0 or not field.sign(part) & NIL:
                result *= self.exp(power * self.log(part))
            else:
                result *= field.atom("power", (self.abs(part), power), None, NONNEGATIVE)
        return result
