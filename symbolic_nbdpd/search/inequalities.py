"""The search for a proof of a sign that the normal form does not show.

Each method turns a goal into goals that imply it. Sample points only prune goals that are false.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from symbolic_nbdpd.terms.derivative import derivative
from symbolic_nbdpd.terms.tree import INFINITY, ONE, ZERO, Node, bare, limit, relation, symbol
from symbolic_nbdpd.terms.substitution import fresh, substitute
from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.search import integrals
from symbolic_nbdpd.kernel.cases import cases
from symbolic_nbdpd.kernel.domain import (
    ANY,
    NEGATIVE,
    NIL,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    SIGNS,
    Domain,
    Exhausted,
    NoValue,
    Split,
    gap,
    having,
    negated,
    raised,
    times,
    within,
)
from symbolic_nbdpd.kernel.field import Field
from symbolic_nbdpd.search.landmarks import zeros
from symbolic_nbdpd.kernel.ratios import Ratio
from symbolic_nbdpd.search.sampling import sample

DEPTHS = (2, 3, 4, 6)  # derivatives and bounds in a row
MAX_GOALS = 250
GLANCES = (0, 1, 2, 4, 8, 9, 10, 11)  # the attempts at a point that shows a goal false


def shows(claim: Node, domain: Domain) -> bool:
    """Whether a relation is shown to be defined, and to hold, on all of the domain."""
    search = _Search()
    return any(search.goal(gap(claim), SIGNS[claim.value], domain, depth) for depth in DEPTHS)


class _Search:
    def __init__(self) -> None:
        self._failed: dict[tuple[Node, int, Domain], float] = {}  # to what depth
        self._shown: dict[tuple[Node, int, Domain], dict[str, None]] = {}  # with the facts that it relies on
        self._goals = 0

    def goal(self, formula: Node, wanted: int, domain: Domain, depth: int) -> bool:
        if wanted in (NEGATIVE, NONPOSITIVE):
            formula, wanted = -formula, negated(wanted)
        key, ledger = (formula, wanted, domain), domain.ledger
        if key in self._shown:
            ledger.relies_on.update(self._shown[key])
            return True
        if self._failed.get(key, -1) >= depth or self._goals > MAX_GOALS:
            return False
        self._goals += 1
        ledger.spend(300)
        new, before, self._failed[key] = key not in self._failed, dict(ledger.relies_on), depth

        def job(field: Field) -> bool:
            try:
                value = field.convert(formula)
            except NoValue as infinite:
                return (
                    formula in (infinite.limit, -infinite.limit)
                    and wanted & POSITIVE > 0
                    and (infinite.value is (INFINITY if formula is infinite.limit else -INFINITY))
                )
            if within(field.sign(value), wanted):
                return True
            if not field.sign(value) & wanted or (new and _seen_false(field.tree(value), wanted, field.domain)):
                self._failed[key] = float("inf")
                return False
            return any(self._methods(field, formula, value, wanted, depth))

        if all(outcome is True for _, outcome in cases(domain, job)):
            self._shown[key] = dict(ledger.relies_on)
            return True
        ledger.relies_on = before
        return False

    def _methods(self, field: Field, formula: Node, value: Ratio, wanted: int, depth: int) -> Iterator[bool]:
        domain, normal = field.domain, field.tree(value)
        for product, _ in field.facts.loose:
            _split_product(field, field.whole(product))
        yield bool(field.facts.loose) and _is_empty(domain.where(having(normal, ANY - wanted)))
        yield formula is not normal and self._by_parts(field, formula, wanted, depth, as_written=True)
        several = len(_unsure(field, value)) > 1
        yield several and self._by_parts(field, normal, wanted, depth)
        for factor in _unsure(field, value) if depth and not several and "bracket" not in normal.ops else ():
            twin = field.signs.twin(factor.num) if any(atom.kind == "exp" for atom in factor.atoms) else None
            if (
                twin
                and (factor.num, 1) in field.factors(value)[1]
                and field.sign(rest := field.ratio(value.num // factor.num, value.den)) in (POSITIVE, NEGATIVE)
            ):
                yield self.goal(field.tree(twin), times(wanted, field.sign(rest)), domain, depth)
        if wanted == NONZERO:
            yield any(self.goal(normal, strict, domain, depth) for strict in (POSITIVE, NEGATIVE))
        elif depth and "bracket" in normal.ops:
            for integrand in integrals.integrands(field, value):
                yield self.goal(integrand, wanted, domain, depth)
            bounds = chain(integrals.bounds(field, value, normal), integrals.triangle_bounds(field, bare(formula)))
            for freed, variable, bound, known, name in bounds if wanted != NIL else ():
                if self._through(field, freed, variable, bound, wanted, domain.where(*known), depth):
                    domain.ledger.relies_on[name] = None
                    yield True
            freed, facts = integrals.abstracted(field, value, normal)
            yield self.goal(freed, wanted, domain.where(*facts), depth + 1)
        elif depth:
            for variable, anchor in _anchors(field, value, normal):
                yield self._through(field, normal, variable, anchor, wanted, domain, depth)
        for freed, variable, bound, known, _ in integrals.argument_bounds(field, value, normal) if depth else ():
            yield self._through(field, freed, variable, bound, wanted, domain.where(*known), depth)
        yield not several and self._by_parts(field, normal, wanted, depth)  # last: a factor dropped may spoil convexity
        _split_product(field, value)

    def _part(self, field: Field, node: Node, wanted: int, depth: int) -> bool:
        """A goal on the same domain, which the field may already answer."""
        known = field.sign(field.convert(node))
        return within(known, wanted) or (bool(known & wanted) and self.goal(node, wanted, field.domain, depth))

    def _by_parts(self, field: Field, node: Node, wanted: int, depth: int, as_written: bool = False) -> bool:
        """The sign of a sum, a product or a power, from those of its parts.

        A product as written with one open factor is the same goal again, so only that factor's own parts are tried.
        """
        signs = {arg: field.sign(field.convert(arg)) for arg in node.args} if node.op in ("add", "mul", "div") else {}
        match node.op:
            case "given" | "neg":
                inner = negated(wanted) if node.op == "neg" else wanted
                return self._by_parts(field, node.args[0], inner, depth, as_written)
            case "add" if wanted not in (NIL, NONZERO) and all(
                within(k, wanted | NIL) or k == ANY for k in signs.values()
            ):
                terms = sorted(node.args, key=lambda term: term.depth)
                weak = all(self._part(field, term, wanted | NIL, depth) for term in terms)
                return weak and any(self._part(field, term, wanted, depth) for term in terms)
            case "mul" | "div":
                *parts, last = sorted(node.args, key=lambda part: (_width(signs[part]), part.depth))
                tries, others = (NONNEGATIVE, NONPOSITIVE) if wanted & NIL else (POSITIVE, NEGATIVE), POSITIVE
                for part in parts:
                    found = next((each for each in tries if self._part(field, part, each, depth)), ANY)
                    others = times(others, signs[part] & found)
                needs = (need for need in (wanted, negated(wanted)) if within(times(others, need), wanted))
                if as_written and all(_width(signs[part]) == 1 for part in parts):
                    return any(self._by_parts(field, last, need, depth, as_written) for need in needs)
                return any(self._part(field, last, need, depth) for need in needs)
            case "pow" if (whole := field.convert(node.args[1]).integer) is not None and whole > 0:
                needs = (need for need in (ANY, wanted, NONZERO) if within(raised(need, whole), wanted))
                return any(self._part(field, node.args[0], need, depth) for need in needs)
            case "bracket" if wanted != NONZERO:
                return self.goal(integrals.at_a_point(node.args[0], field.domain), wanted, field.domain, depth)
            case "fn" if node.value in ("log", "atan", "sinh", "tanh"):
                return self._part(field, node.args[0] - int(node.value == "log"), wanted, depth)
        return False

    def _through(
        self, field: Field, formula: Node, x: Node, anchor: Node, wanted: int, domain: Domain, depth: int
    ) -> bool:
        """The mean value theorem: f(x) = f(anchor) + f'(xi)*(x - anchor) for some xi between the two.

        `domain` is the field's, with any facts that introduce x.
        """
        if wanted not in (NIL, NONNEGATIVE, POSITIVE):
            return False
        xi = fresh("xi", formula, x, anchor, *domain.facts)
        moved, there = (substitute(formula, {x.value: value}) for value in (xi, anchor))
        slope, infinite = derivative(moved, xi), anchor in (INFINITY, -INFINITY)
        smooth = not infinite and _converted(field, substitute(slope, {xi.value: anchor})) is not None
        if smooth and not self._part(field, there, wanted | NIL, depth - 1):
            return False
        settled = smooth and self._part(field, there, wanted, depth - 1)
        if not (settled or infinite or self.goal(there, wanted, domain.where(relation(x, "==", anchor)), depth - 1)):
            return False
        for side, beyond, up_to in (("+", ">", "<="), ("-", "<", ">=")):
            region = domain if infinite else domain.where(relation(x, beyond, anchor))
            if anchor is (INFINITY if side == "+" else -INFINITY) or _is_empty(region):
                continue
            between = region.where(*[relation(xi, beyond, anchor)] * (not infinite), relation(xi, up_to, x))
            start = limit(moved, xi, anchor, "" if infinite else side)
            if settled or (not smooth and self.goal(start, wanted, region, depth - 1)):
                rise = wanted | NIL
            elif wanted == POSITIVE and (smooth or self.goal(start, NONNEGATIVE, region, depth - 1)):
                rise = POSITIVE
            else:
                return False
            if not self.goal(slope if side == "+" else -slope, rise, between, depth - 1):
                return False
        return True


def _width(signs: int) -> int:
    return signs.bit_count() + (signs == NONZERO)


def _seen_false(formula: Node, wanted: int, domain: Domain) -> bool:
    return any(not point.signs(formula, exactly=False) & wanted for point in sample(domain, [formula], GLANCES))


def _is_empty(domain: Domain) -> bool:
    return not list(cases(domain, lambda field: None))


def _converted(field: Field, formula: Node) -> Ratio | None:
    """The value, if it is shown to be defined on the whole domain."""
    try:
        return field.convert(formula)
    except Exhausted:
        raise
    except (Split, Undecided):
        return None


def _unsure(field: Field, value: Ratio) -> list[Ratio]:
    factors = (field.whole(factor) for factor, _ in field.factors(value)[1])
    return [factor for factor in factors if field.sign(factor) & NONZERO == NONZERO]


def _split_product(field: Field, value: Ratio) -> None:
    """Factors that may change sign together call for cases."""
    unsure = _unsure(field, value)
    if len(unsure) > 1 and not value.pointwise:
        field.decide(min(unsure, key=lambda factor: (len(factor.num), max(atom.rank for atom in factor.atoms))))


def _anchors(field: Field, value: Ratio, formula: Node) -> Iterator[tuple[Node, Node]]:
    """Symbols and values to measure from: where the formula is zero; failing that, its turning points and the ends."""
    terms = [set(dict(powers)) for part in (value.num, value.den) for _, powers in field.terms(part)]
    uses = Counter(a for term in terms for a in term.union(*(atom.below for atom in term)) if a.kind == "symbol")
    exponents = {
        below
        for atom in value.atoms
        if atom.kind == "exp" and len(atom.args[0].atoms) > 1
        for below in atom.args[0].atoms
    }
    ordered = sorted(
        uses, key=lambda atom: (atom.label[:3] != "xi#", atom in exponents and len(uses) > 2, uses[atom], atom.slot)
    )
    ends, found = [], False
    for atom in ordered:
        x = symbol(atom.label)
        own = [field.tree(bound) for bound, _ in (*reversed(atom.lower), *reversed(atom.upper))]
        own += [ZERO] * (atom.signs == POSITIVE)
        for anchor in dict.fromkeys([*own, *(symbol(other.label) for other in ordered), ZERO, ONE]):
            if x.value not in anchor.symbols:
                there = _converted(field, substitute(formula, {x.value: anchor}))
                if there is not None and not there:
                    found = True
                    yield x, anchor
                elif anchor in own:
                    ends.append((x, anchor))
        ends += [(x, end) for end, bounds in ((INFINITY, atom.upper), (-INFINITY, atom.lower)) if not bounds]
    for atom in ordered:
        x, turning = symbol(atom.label), []
        with suppress(Split, Undecided):
            turning = list(zeros(field, bare(derivative(formula, x)), atom))
        yield from ((x, point) for point in turning if _converted(field, point) is not None)
    yield from ends if not found or len(ordered) == 1 else ()
