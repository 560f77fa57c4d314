"""The shortest of a few groupings of a ratio of polynomials.

A ratio is factored. An irreducible sum is split in two, by a variable or by a sum that means something (one that the
formula had, or a value less its mean under the model), and each half is grouped in turn. Only the most promising splits
are followed, and past a fixed number of steps only the first, so the result does not depend on the machine.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from operator import sub
from typing import NamedTuple

from symbolic_nbdpd import search
from symbolic_nbdpd.arrangement.algebra import Algebra, Key, Polynomial, RationalFunction, key_of, rational
from symbolic_nbdpd.arrangement.layout import (
    Summand,
    as_number,
    densities,
    in_order,
    length,
    raised,
    shared_exponents,
    summed,
)
from symbolic_nbdpd.defaults import P, Q
from symbolic_nbdpd.terms.tree import E, Node, bare, norm, relation

BREADTH = 2  # splits followed for each sum
STEPS = 60  # sums split at that breadth
_MIXING = 7  # the length that it is worth to keep the data in a term of their own
_SHORT = 4  # terms in a sum that may be divided by

Form = tuple[Summand, ...]


@dataclass(eq=False)
class Factor:
    """A variable, or a sum that is not factored further."""

    polynomial: Polynomial
    variables: tuple[int, ...]
    densities: frozenset[str]
    weight: int  # about its length when written out flat
    serial: int
    is_sum: bool
    base: tuple[Node, Fraction] | None = None  # the base of some power, and the multiple of it that this sum is
    halves: list[Halves] | None = field(default=None, repr=False)


class Product(NamedTuple):
    size: Fraction
    powers: frozenset[tuple[Factor, int]] = frozenset()

    def __hash__(self) -> int:
        return hash((self.size.numerator, self.powers))

    def times(self, other: Product, power: int = 1) -> Product:
        powers = dict(self.powers)
        for factor, count in other.powers:
            powers[factor] = powers.get(factor, 0) + power * count
        size = self.size if other.size == 1 else self.size * other.size**power
        return Product(size, frozenset(pair for pair in powers.items() if pair[1]))

    def factors(self) -> list[tuple[Factor, int]]:
        return sorted(self.powers, key=lambda pair: pair[0].serial)


def product_of(powers: Iterable[tuple[Factor, int]]) -> Product:
    return Product(Fraction(1), frozenset(powers))


@lru_cache(1000)
def _is_nonzero(base: Node, assumptions: tuple[Node, ...]) -> bool:
    return base is P or (bool(assumptions) and search.holds(relation(base, "!=", 0), assumptions))


def _unfactored(polynomial: Polynomial) -> Polynomial | None:
    """1 + N^3 and (x - mu)^2 - sigma^2 read better than their factors, which all have the same variables."""
    if not 1 < len(polynomial) <= _SHORT or polynomial.total_degree() < 2:
        return None
    size, factors = (polynomial := polynomial / polynomial.term_content()).factor()
    alike = len({tuple(map(bool, factor.degrees())) for factor, _ in factors}) == 1
    return polynomial / size if alike and len(factors) > 1 else None


def _negated(form: Form) -> Form:
    return tuple(-term for term in form)


@lru_cache(20_000)
def form_length(form: Form) -> int:
    return length(summed(form))


Halves = tuple[Product, ...]


class Search:
    """The groupings of ratios in one algebra. A sum that the assumptions make positive keeps that sign."""

    def __init__(self, algebra: Algebra, assumptions: tuple[Node, ...] = ()) -> None:
        self.algebra, self._assumptions = algebra, assumptions
        bounds = (bare(bound) for bound in assumptions if bound.op == "rel" and bound.value[0] in "<>")
        gaps = (algebra.flatten(sub(*bound.args[:: 1 if ">" in bound.value else -1])) for bound in bounds)
        positive = list(filter(algebra.knows, gaps))
        self._exponents = Search(algebra.exponents) if algebra.exponents else None
        self._factors: dict[Key, Factor] = {}
        self._products: dict[Key, Product] = {}
        self._forms: dict[Product, Form] = {}
        self._sums: dict[tuple[Factor, Product], Form] = {}
        self._powers: dict[tuple[Node, tuple[tuple[int, int], ...], int], tuple[Node, bool]] = {}
        self._signs: dict[Factor, int] = {}  # how the formula had each sum in the parameters: 1 - t, or t - 1
        self._divisors: dict[Factor, None] = {}
        sums = [*positive, *algebra.sums(), *self._centred()]
        self._kept = {key_of(kept): kept for node in sums if (kept := _unfactored(algebra.value(node).above))}
        for node in sums:
            self._remember(node)
        self._positive = {factor for node in positive for factor, _ in self.factored(algebra.value(node)).powers}

    def _centred(self) -> Iterator[Node]:
        """The differences f - <p*f>, whose mean under the model is zero."""
        for base in dict.fromkeys(variable.base for variable in self.algebra.variables):
            if base.op == "bracket" and Q.value not in base.symbols:
                difference = self.algebra.flatten(self.algebra.tidy(base.args[0] / P) - base)
                if self.algebra.knows(difference):
                    yield difference

    def _remember(self, node: Node) -> None:
        value = self.algebra.value(node)
        if not 1 < len(value.above) <= _SHORT:
            return
        product = self.factored(value)
        for factor in (factor for factor, _ in product.factors() if factor.is_sum):
            self._divisors[factor] = None
            if product.powers == {(factor, 1)}:
                bases = (v.base for v in self.algebra.variables if self.algebra.flatten(v.base) is node)
                factor.base = factor.base or next(((base, 1 / product.size) for base in bases), None)
                if not factor.densities:
                    self._signs.setdefault(factor, 1 if product.size > 0 else -1)

    def factored(self, value: RationalFunction) -> Product:
        return self._factored(value.above).times(self._factored(value.below), -1)

    def _factored(self, polynomial: Polynomial) -> Product:
        key = key_of(polynomial)
        if key not in self._products:
            powers: Counter[Factor] = Counter()
            for kept in self._kept.values() if len(polynomial) > 1 else ():
                while (polynomial % kept).is_zero():
                    polynomial /= kept
                    powers[self._factor(kept)] += 1
            size, factors = polynomial.factor()
            powers.update({self._factor(factor): int(count) for factor, count in factors})
            self._products[key] = Product(rational(size), frozenset(powers.items()))
        return self._products[key]

    def _factor(self, polynomial: Polynomial) -> Factor:
        key = key_of(polynomial)
        if key not in self._factors:
            used = tuple(index for index, degree in enumerate(polynomial.degrees()) if degree)
            bases = [self.algebra.variables[index].base for index in used]
            weight = sum(2 + sum(6 for index in used if monomial[index]) for monomial in polynomial.monoms())
            kinds = frozenset[str]().union(*map(densities, bases))
            self._factors[key] = Factor(polynomial, used, kinds, weight, len(self._factors), len(polynomial) > 1)
        return self._factors[key]

    def tree(self, value: RationalFunction) -> Node:
        return summed(in_order(self.shortest(self.factored(value))))

    def shortest(self, product: Product) -> Form:
        """The terms of the shortest grouping found."""
        if product not in self._forms:
            forms = list(self._groupings(product)) if product.size else [()]
            self._forms[product] = min(forms, key=form_length) if forms[1:] else forms[0]
        return self._forms[product]

    def _groupings(self, product: Product) -> Iterator[Form]:
        sums = [factor for factor, count in product.factors() if factor.is_sum and count == 1]
        main = max(sums, key=lambda factor: (len(factor.densities), factor.weight), default=None)
        if main is None:
            yield (self.term(product),)
            return
        outer = product.times(product_of([(main, 1)]), -1)
        if outer == Product(outer.size) and abs(outer.size) == 1:
            yield self._sum(main, outer)
            return
        for inner in self._shares(main, outer):
            if (left := outer.times(inner, -1)).powers:
                yield (self.term(left, self._sum(main, inner)),)
        yield (self.term(product),)
        if len(self._sums) < STEPS or not any(factor.is_sum and count > 0 for factor, count in outer.powers):
            yield self._sum(main, outer)

    def _shares(self, main: Factor, outer: Product) -> Iterator[Product]:
        """What a sum might take in from the factors around it, so that the data stand in a pure ratio, as in (14)."""
        if outer.size.denominator > 1 and outer.powers and main.densities:
            yield Product(abs(outer.size))
        under = product_of((factor, count) for factor, count in outer.powers if count < 0 and factor.densities)
        if not under.powers or not main.densities:
            return
        for halves in islice(filter(self._keeps_data_apart, self._splits(main, under)), 1):
            for half in halves:
                if any(Q.value in factor.densities for factor, _ in half.powers):
                    scale = ((f, n) for f, n in half.powers if not f.densities and not f.is_sum and n > 0)
                    yield under.times(product_of((f, n) for f, n in scale if self._can_divide(f)), -1)
        yield under

    def _can_divide(self, variable: Factor) -> bool:
        return _is_nonzero(self.algebra.variables[variable.variables[0]].base, self._assumptions)

    def _sum(self, factor: Factor, scale: Product) -> Form:
        """A multiple of an irreducible sum, as two or more terms."""
        if scale.size < 0:
            return _negated(self._sum(factor, scale._replace(size=-scale.size)))
        if (factor, scale) not in self._sums:
            splits = self._splits(factor, scale)
            mixed = [pair for pair in splits if len(factor.densities) == 2 and not self._keeps_data_apart(pair)]
            apart = [halves for halves in splits if halves not in mixed]
            forms, at_leisure = [], len(self._sums) < STEPS or len(factor.polynomial) < _SHORT
            for halves in (apart[:BREADTH] + mixed[:1])[: None if at_leisure else 1]:
                form = tuple(term for half in halves for term in self.shortest(half.times(scale)))
                forms.append((form_length(form) + _MIXING * (halves in mixed), form))
            self._sums[factor, scale] = min(forms, key=lambda pair: pair[0])[1]
        return self._sums[factor, scale]

    def _splits(self, factor: Factor, scale: Product) -> list[Halves]:
        """The ways to halve a sum, the most promising first."""
        if factor.halves is None:
            factor.halves = list({frozenset(pair): pair for pair in self._halves(factor)}.values())

        def estimate(halves: Halves) -> int:
            return sum(6 if f.base else f.weight for half in halves for f, _ in half.times(scale).powers)

        return sorted(factor.halves, key=estimate) if factor.halves[1:] else factor.halves

    def _keeps_data_apart(self, halves: Halves) -> bool:
        """Whether the data are in one half only, and there in no sum with the model. The loss is then plain to see."""
        with_data = [factor for half in halves for factor, _ in half.powers if Q.value in factor.densities]
        kinds = {densities(self.algebra.variables[index].base) for factor in with_data for index in factor.variables}
        return len(with_data) <= 1 and {P.value} not in kinds

    def _halves(self, factor: Factor) -> Iterator[Halves]:
        total = factor.polynomial
        flat = len(total) == 2 or len(factor.variables) == 1  # nobody prints a polynomial in Horner's form
        if flat:
            yield tuple(self._factored(self.algebra.ring.from_dict(dict([term]))) for term in total.terms())
        for index in () if flat else factor.variables:
            rest = total.subs({index: 0})
            yield self._factored(rest), self._factored(total - rest)
        for divisor in self._divisors if len(total) > 2 else ():
            index = divisor.variables[0]
            slope = divisor.polynomial.derivative(index)
            if divisor.weight < factor.weight and set(divisor.variables) <= set(factor.variables) and len(slope) == 1:
                scale = slope ** total.degrees()[index] if divisor.polynomial.degrees()[index] == 1 else slope**0
                multiple = total * scale - (rest := total * scale % divisor.polynomial)
                under = self._factored(scale)
                if not multiple.is_zero() and all(self._can_divide(variable) for variable, _ in under.powers):
                    yield self._factored(rest).times(under, -1), self._factored(multiple).times(under, -1)

    def term(self, product: Product, last: Form = ()) -> Summand:
        """A product, times the sum `last`, with the powers of each base merged."""
        size = product.size
        steps: dict[Node, list[tuple[int, int]]] = defaultdict(list)
        integers: dict[Node, int] = defaultdict(int)
        sums = [(last, 1, True)] if last else []
        for factor, count in product.factors():
            if not factor.is_sum:
                steps[self.algebra.variables[factor.variables[0]].base].append((factor.variables[0], count))
            elif factor.base:
                integers[factor.base[0]] = count
                size *= factor.base[1] ** count
            else:
                sign = Fraction(self._signs.get(factor, 1))
                sums.append((self._sum(factor, Product(sign)), count, factor not in self._positive))
                size *= sign**count
        sides: tuple[list[Node], list[Node]] = ([], [])
        for base in {**steps, **integers}:
            power, inverted = self._power(base, tuple(steps.get(base, ())), integers.get(base, 0))
            if power.op == "num":
                size *= power.value ** (-1 if inverted else 1)
            else:
                sides[inverted].append(power)
        turnable: tuple[Node, ...] = ()
        for form, count, free in sorted(sums, key=lambda s: (not densities(summed(s[0])), -form_length(s[0]))):
            if all(term.size < 0 for term in form):
                form, size = _negated(form), size * (-1) ** abs(count)
            node = summed(in_order(form))
            sides[count < 0].append(node ** abs(count))
            if count == 1 and free and not turnable and any(term.size > 0 for term in _negated(form)):
                turnable = node, summed(in_order(_negated(form)))
        term = Summand(abs(size), shared_exponents(sides[0]), shared_exponents(sides[1]), turnable)
        return term if size > 0 else -term

    def _power(self, base: Node, steps: tuple[tuple[int, int], ...], integer: int) -> tuple[Node, bool]:
        """One power of a base, and whether it goes below the line."""
        if (base, steps, integer) not in self._powers:
            self._powers[base, steps, integer] = self._new_power(base, steps, integer)
        return self._powers[base, steps, integer]

    def _new_power(self, base: Node, steps: tuple[tuple[int, int], ...], integer: int) -> tuple[Node, bool]:
        search = self._exponents
        if search is None:
            integer += sum(count for _, count in steps)
            return base ** abs(integer), integer < 0
        exponent = search.algebra.constant(integer)
        for index, count in steps:
            exponent += (self.algebra.variables[index].exponent or search.algebra.constant(1)).scaled(count)
        inverted = base is not E and all(coefficient < 0 for coefficient in exponent.above.coeffs())
        exponent = exponent.scaled(-1 if inverted else 1)
        choices = [raised(base, search.tree(exponent))]
        if order := self.algebra.orders.get(base):
            exponent *= search.algebra.value(search.algebra.flatten(order))
            choices.append(norm(base.args[0].args[0], order) ** as_number(search.tree(exponent)))
        return min(choices, key=length), inverted
