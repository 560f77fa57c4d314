"""Rational functions over Q in a growing set of atoms, with radicals reduced by their defining equations."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import compress
from operator import attrgetter
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel.domain import ANY, Ledger

MAX_PRODUCT = 1_000_000  # terms of one factor times terms of the other
MAX_DEGREE = 5_000  # above it, nothing is cancelled or factored
MAX_FACTORED = 3_000  # terms
MAX_BITS = 200_000
VARIABLES = ("symbol", "function", "member")  # the kinds of atom whose label is a variable
RANK = attrgetter("rank")

Poly: TypeAlias = fmpq_mpoly
Key: TypeAlias = tuple[int, int]
Monomial: TypeAlias = tuple[tuple["Atom", int], ...]


@lru_cache(maxsize=512)
def _context(slots: tuple[int, ...]) -> fmpq_mpoly_ctx:
    return fmpq_mpoly_ctx.get(tuple(f"x{slot}" for slot in slots), "lex")


def is_number(poly: Poly) -> bool:
    """The length is asked first, because that costs a thirtieth as much."""
    return len(poly) < 2 and (poly.is_one() or poly.is_constant())


class Crowded(Exception):
    """The ring has no room for another atom; the work starts again in a larger one."""


@dataclass(eq=False, slots=True)
class Atom:
    """A real quantity that the ring treats as a variable: a symbol, or a function of earlier atoms."""

    kind: str
    args: tuple[Ratio, ...]
    label: Any  # a symbol's name, a root's order, an arbitrary function's name and orders
    signs: int  # known from its kind alone
    slot: int  # the later the atom, the lower its slot, and the higher it stands in the ring's order
    poly: Poly
    pointwise: bool
    below: frozenset[Atom]  # all that it depends on
    constant: bool
    rank: tuple[bool, int]  # constants first, and then by age
    logarithm: Ratio | None = None  # of a power or a root
    lower: list[tuple[Ratio, bool]] = field(default_factory=list)  # bounds, and whether each is strict
    upper: list[tuple[Ratio, bool]] = field(default_factory=list)


class Ratio:
    """A quotient of polynomials in atoms. Its denominator is not zero anywhere on the domain."""

    __slots__ = ("_atoms", "den", "num", "ring")

    def __init__(self, ring: Ring, num: Poly, den: Poly) -> None:
        self.ring, self.num, self.den = ring, num, den
        self._atoms: frozenset[Atom] | None = None

    def __bool__(self) -> bool:
        return bool(self.num)

    def __neg__(self) -> Ratio:
        return Ratio(self.ring, -self.num, self.den)

    def __add__(self, other: Ratio | int) -> Ratio:
        if isinstance(other, int):
            return Ratio(self.ring, self.num + self.den * other, self.den)
        if not self or not other:
            return self or other
        if self.den is other.den or self.den == other.den:
            total = self.num + other.num
            return Ratio(self.ring, total, self.den) if self.den.is_one() else self.ring.ratio(total, self.den)
        shared, product = self.ring.gcd(self.den, other.den), self.ring.product
        mine, theirs = self.den / shared, other.den / shared
        return self.ring.ratio(product(self.num, theirs) + product(other.num, mine), product(self.den, theirs))

    def __sub__(self, other: Ratio | int) -> Ratio:
        if not other:
            return self
        if isinstance(other, Ratio) and self.den is other.den is self.ring.unit:
            return Ratio(self.ring, self.num - other.num, self.den)
        return self + -other

    def __mul__(self, other: Ratio | int | fmpq) -> Ratio:
        if not isinstance(other, Ratio):
            return Ratio(self.ring, self.num * other, self.den) if other else self.ring.zero
        ring = self.ring
        if self is ring.one or other is ring.one:
            return other if self is ring.one else self
        if self.den is other.den is ring.unit and not ring.radicals:
            return Ratio(ring, ring.product(self.num, other.num), ring.unit)
        return ring.ratio(ring.product(self.num, other.num), ring.product(self.den, other.den))

    def __truediv__(self, other: Ratio) -> Ratio:
        """The caller has shown that `other` is not zero."""
        ring = self.ring
        return ring.ratio(ring.product(self.num, other.den), ring.product(self.den, other.num))

    def __pow__(self, power: int) -> Ratio:
        """The caller has shown that the base is not zero, if the power is negative."""
        base, result = self if power >= 0 else self.ring.one / self, self.ring.one
        if abs(power) > 1 and base.num:
            bits = max(part.leading_coefficient().height_bits() - 1 for part in (base.num, base.den))
            if abs(power) * max(bits, len(base.num) + len(base.den) - 2) > MAX_BITS:
                raise Undecided("a power is too large to be multiplied out")
        for digit in bin(abs(power))[2:]:
            result = result * result * base if digit == "1" else result * result
        return result

    @property
    def rational(self) -> fmpq | None:
        """The value, if it is a plain number."""
        if self.den.is_one() and is_number(self.num):
            return self.num.leading_coefficient() if self.num else fmpq(0)
        return None

    @property
    def integer(self) -> int | None:
        value = self.rational
        return int(value.p) if value is not None and value.q == 1 else None

    @property
    def key(self) -> tuple[Key, Key]:
        return self.ring.key(self.num), self.ring.key(self.den)

    @property
    def atoms(self) -> frozenset[Atom]:
        if self._atoms is None:
            below = [] if self.den.is_one() else self.ring.atoms_of(self.den)
            self._atoms = frozenset(self.ring.atoms_of(self.num) + below)
        return self._atoms

    @property
    def all_atoms(self) -> frozenset[Atom]:
        """Its atoms, and those that they depend on."""
        return self.atoms.union(*(atom.below for atom in self.atoms))

    @property
    def pointwise(self) -> bool:
        return self.ring.spatial and any(atom.pointwise for atom in self.atoms)


class Ring:
    """The atoms, and arithmetic on polynomials in them. A zero polynomial is the number zero; the converse may fail."""

    def __init__(self, size: int, ledger: Ledger) -> None:
        self.size, self.ledger = size, ledger
        self.context = _context(tuple(range(size)))
        self.unit = self.context.constant(1)
        self.zero, self.one = Ratio(self, self.context.constant(0), self.unit), Ratio(self, self.unit, self.unit)
        self.atoms: list[Atom] = []
        self._generators: list[Poly] = []  # of the atoms, since to find one here costs a tenth of asking FLINT
        self.spatial = False  # whether any atom is pointwise
        self.radicals: list[tuple[Atom, Poly]] = []  # the latest first, each with the polynomial that it makes zero
        self._factored: dict[Key, list[tuple[Poly, int]]] = {}
        self._seen: dict[int, list[Poly]] = {}

    def key(self, poly: Poly) -> Key:
        """A stand-in that can be hashed. FLINT's polynomials cannot be, and each text made of one is never freed."""
        alike = self._seen.setdefault(len(poly), [])
        alike.append(poly)
        if (place := alike.index(poly)) < len(alike) - 1:
            alike.pop()
        return len(poly), place

    def new_atom(self, kind: str, args: tuple[Ratio, ...], label: Any = None, signs: int = ANY) -> Atom:
        slot = self.size - 1 - len(self.atoms)
        if slot < 0:
            raise Crowded(self)
        direct = set[Atom]().union(*(arg.atoms for arg in args))
        pointwise = (kind in VARIABLES and label.pointwise) or (
            kind != "bracket" and any(atom.pointwise for atom in direct)
        )
        constant = kind not in (*VARIABLES, "bracket", "apply") and all(atom.constant for atom in direct)
        below = frozenset(direct).union(*(atom.below for atom in direct))
        self.spatial |= pointwise
        poly, rank = self.context.gen(slot), (not constant, -slot)
        self._generators.append(poly)
        self.atoms.append(Atom(kind, args, label, signs, slot, poly, pointwise, below, constant, rank))
        return self.atoms[-1]

    def new_radical(self, kind: str, arg: Ratio, order: int, radicand: Poly, signs: int) -> Atom:
        atom = self.new_atom(kind, (arg,), order, signs)
        self.radicals.insert(0, (atom, atom.poly**order - radicand))
        return atom

    def number(self, value: int | Fraction | fmpq) -> Ratio:
        if value == 1:
            return self.one
        exact = fmpq(value.numerator, value.denominator) if isinstance(value, Fraction) else value
        return Ratio(self, self.context.constant(exact), self.unit)

    def whole(self, poly: Poly) -> Ratio:
        return Ratio(self, poly, self.unit)

    def product(self, a: Poly, b: Poly) -> Poly:
        if a is self.unit or b is self.unit:
            return b if a is self.unit else a
        if a is b and a and a.leading_coefficient().height_bits() > MAX_BITS:
            raise Undecided("a number is too large to be multiplied out")
        if (work := len(a) * len(b)) > 64:
            if work > MAX_PRODUCT:
                raise Undecided("the formula is too large once it is multiplied out")
            self.ledger.spend(work // 64)
        return a * b

    def gcd(self, a: Poly, b: Poly) -> Poly:
        if is_number(b) or is_number(a):
            return self.unit
        if len(b) > 1:
            if a.total_degree() > MAX_DEGREE or b.total_degree() > MAX_DEGREE:
                return a.term_content().gcd(b.term_content())
            self.ledger.spend(3 + (len(a) + len(b)) // 8 + len(a) * len(b) // 1000)
        return a.gcd(b)

    def ratio(self, num: Poly, den: Poly) -> Ratio:
        """num/den in lowest terms, with a monic denominator that has no radical as a factor."""
        for atom, relation in self.radicals:
            den %= relation
            if len(den) and not den.is_constant() and (excess := den.term_content().degrees()[atom.slot]):
                spare = atom.poly ** (atom.label - excess)
                num, den = num * spare, den * spare % relation
            num %= relation
        if den.is_zero():
            raise Undecided("a denominator is a disguised zero")
        if num.is_zero():
            return self.zero
        if not den.is_one():
            shared, lead = self.gcd(num, den), den.leading_coefficient()
            shared = shared if lead == 1 else shared * lead
            if not shared.is_one():
                num, den = num / shared, den / shared
        return Ratio(self, num, self.unit if den.is_one() else den)

    def atoms_of(self, poly: Poly) -> list[Atom]:
        if is_number(poly):
            return []
        if len(poly) == 1 and poly in self._generators:
            return [self.atoms[self._generators.index(poly)]]
        return list(compress(self.atoms, reversed(poly.degrees())))

    def terms(self, poly: Poly) -> Iterator[tuple[fmpq, Monomial]]:
        self.ledger.spend(len(poly))
        if len(poly) == 1 and poly in self._generators:
            yield poly.leading_coefficient(), ((self.atoms[self._generators.index(poly)], 1),)
            return
        for powers, coefficient in zip(poly.monoms(), poly.coeffs(), strict=True):
            yield coefficient, tuple([(atom, int(powers[atom.slot])) for atom in compress(self.atoms, powers[::-1])])

    def monomial(self, powers: Monomial) -> Poly:
        result = self.unit
        for atom, power in powers:
            result = self.product(result, atom.poly if power == 1 else atom.poly**power)
        return result

    def collected(self, poly: Poly, atoms: set[Atom]) -> dict[Monomial, Poly]:
        """The coefficient of each monomial in `atoms`."""
        groups: dict[Monomial, Poly] = {}
        for coefficient, powers in self.terms(poly):
            key = tuple(pair for pair in powers if pair[0] in atoms)
            term = self.monomial(tuple(pair for pair in powers if pair[0] not in atoms)) * coefficient
            groups[key] = groups[key] + term if key in groups else term
        return groups

    def coefficients(self, poly: Poly, atom: Atom) -> list[Poly]:
        """The coefficients of the powers of one atom, from the constant up."""
        if poly.degrees()[atom.slot] > MAX_DEGREE:
            raise Undecided("a polynomial's degree is too high")
        found = []
        while poly:
            poly, rest = divmod(poly, atom.poly)
            found.append(rest)
        return found

    def factors(self, value: Ratio) -> tuple[fmpq, list[tuple[Poly, int]]]:
        """A number and powers of monic polynomials whose product is `value`, which is not the zero polynomial."""
        above, below = self._monic_factors(value.num), self._monic_factors(value.den)
        scale = value.num.leading_coefficient() / value.den.leading_coefficient()
        return scale, above + [(factor, -power) for factor, power in below]

    def _monic_factors(self, poly: Poly) -> list[tuple[Poly, int]]:
        if is_number(poly):
            return []
        poly = poly if (lead := poly.leading_coefficient()) == 1 else poly / lead
        if poly.total_degree() == 1:
            return [(poly, 1)]
        key = self.key(poly)
        if key not in self._factored:
            content = poly.term_content()
            found = [(atom.poly, power) for atom, power in next(self.terms(content))[1]]
            self._factored[key] = found + [(f / f.leading_coefficient(), k) for f, k in self._split(poly / content)]
        return self._factored[key]

    def _split(self, poly: Poly) -> list[tuple[Poly, int]]:
        """The factors of a polynomial that no atom divides."""
        if poly.is_constant():
            return []
        if len(poly) > MAX_FACTORED or poly.total_degree() > MAX_DEGREE // 10:
            return [(poly, 1)]
        degrees, atoms = poly.degrees(), self.atoms_of(poly)
        for atom in atoms:
            if degrees[atom.slot] == 1:  # a*x + b is irreducible once a and b share nothing
                shared = self.gcd(*divmod(poly, atom.poly))
                return [(poly / shared, 1), *self._split(shared)]
        self.ledger.spend(20 + len(poly))
        small = _context(tuple(atom.slot for atom in reversed(atoms)))
        return [(f.project_to_context(self.context), int(k)) for f, k in poly.project_to_context(small).factor()[1]]
