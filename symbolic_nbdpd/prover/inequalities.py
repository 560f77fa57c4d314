"""The search for a proof of a sign that the normal form does not show.

Each method turns a goal into goals that imply it. Sample points only prune goals that are false.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from symbolic_nbdpd.calculus.derivative import derivative
from symbolic_nbdpd.calculus.tree import (
    INFINITY,
    ONE,
    ZERO,
    Node,
    bare,
    fresh,
    limit,
    relation,
    substitute,
    symbol,
)
from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.prover import integrals
from symbolic_nbdpd.prover.cases import cases
from symbolic_nbdpd.prover.domain import (
    NEGATIVE,
    NIL,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    SIGNS,
    Domain,
    Empty,
    Exhausted,
    NoValue,
    Split,
    gap,
    negated,
    raised,
    times,
    within,
)
from symbolic_nbdpd.prover.field import Field
from symbolic_nbdpd.prover.limits import in_field
from symbolic_nbdpd.prover.ratios import Ratio
from symbolic_nbdpd.prover.sampling import sample

DEPTHS = (1, 2, 3, 4, 6)  # derivatives and bounds in a row
MAX_GOALS = 600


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
        yield self._by_parts(field, formula, wanted, depth)
        yield self._by_parts(field, normal, wanted, depth)
        if wanted == NONZERO:
            yield any(self.goal(normal, strict, domain, depth) for strict in (POSITIVE, NEGATIVE))
        elif depth:
            for integrand in integrals.integrands(field, value):
                yield self.goal(integrand, wanted, domain, depth)
            if wanted != NIL:
                for freed, variable, bound, facts, name in integrals.bounds(field, value, normal):
                    if self._through(field, freed, variable, bound, wanted, domain.where(*facts), depth):
                        domain.ledger.relies_on[name] = None
                        yield True
                if "bracket" in normal.ops:
                    freed, facts = integrals.abstracted(field, value, normal)
                    yield self.goal(freed, wanted, domain.where(*facts), depth)
            if "bracket" not in normal.ops:
                for variable, anchor in _anchors(field, value, normal):
                    yield self._through(field, normal, variable, anchor, wanted, domain, depth)
        loose = (field.whole(poly) for poly, _ in field.facts.loose)
        for product in (value, *loose):  # the factors of a product may change sign together
            unsure = [
                field.whole(f) for f, _ in field.factors(product)[1] if field.sign(field.whole(f)) & NONZERO == NONZERO
            ]
            if len(unsure) > 1 and not product.pointwise:
                field.decide(min(unsure, key=lambda factor: (len(factor.num), max(a.rank for a in factor.atoms))))

    def _by_parts(self, field: Field, node: Node, wanted: int, depth: int) -> bool:
        """The sign of a sum, a product or a power, from those of its parts."""
        domain = field.domain
        match node.op:
            case "given" | "neg":
                return self._by_parts(field, node.args[0], negated(wanted) if node.op == "neg" else wanted, depth)
            case "add" if wanted in (POSITIVE, NEGATIVE, NONNEGATIVE, NONPOSITIVE):
                terms = sorted(node.args, key=lambda term: term.depth)
                weak = all(self.goal(term, wanted | NIL, domain, depth) for term in terms)
                return weak and any(self.goal(term, wanted, domain, depth) for term in terms)
            case "mul" | "div":
                parts = sorted(node.args, key=lambda part: (_width(field.sign(field.convert(part))), part.depth))
                others = POSITIVE
                for part in parts[:-1]:
                    others = times(others, self._sign(field, part, wanted, depth))
                needs = (need for need in (wanted, negated(wanted)) if within(times(others, need), wanted))
                return any(self.goal(parts[-1], need, domain, depth) for need in needs)
            case "pow" if (whole := field.convert(node.args[1]).integer) is not None and whole > 0:
                needs = (need for need in (wanted, NONZERO) if within(raised(need, whole), wanted))
                return (wanted == NONNEGATIVE and whole % 2 == 0) or any(
                    self.goal(node.args[0], need, domain, depth) for need in needs
                )
            case "bracket" if wanted != NONZERO:
                return self.goal(integrals.at_a_point(node.args[0], domain), wanted, domain, depth)
            case "fn" if node.value in ("log", "atan", "sinh", "tanh"):
                return self.goal(node.args[0] - int(node.value == "log"), wanted, domain, depth)
        return False

    def _sign(self, field: Field, node: Node, wanted: int, depth: int) -> int:
        known = field.sign(field.convert(node))
        tries = (NONNEGATIVE, NONPOSITIVE) if wanted & NIL else (POSITIVE, NEGATIVE)
        if any(within(known, signs) for signs in tries):
            return known
        return next((signs & known for signs in tries if self.goal(node, signs, field.domain, depth)), known)

    def _through(
        self, field: Field, formula: Node, x: Node, anchor: Node, wanted: int, domain: Domain, depth: int
    ) -> bool:
        """The mean value theorem: f(x) = f(anchor) + f'(xi)*(x - anchor) for some xi between the two."""
        xi = fresh("xi", formula, x, anchor, *domain.facts)
        moved = substitute(formula, {x.value: xi})
        slope, infinite = derivative(moved, xi), anchor in (INFINITY, -INFINITY)
        smooth = not infinite and _converted(field, substitute(slope, {xi.value: anchor})) is not None
        there = substitute(formula, {x.value: anchor})
        if not infinite and not self.goal(there, wanted, domain.where(relation(x, "==", anchor)), depth - 1):
            return False
        for side, beyond, up_to in (("+", ">", "<="), ("-", "<", ">=")):
            if infinite and (anchor is INFINITY) == (side == "+"):
                continue
            region = domain if infinite else domain.where(relation(x, beyond, anchor))
            between = region.where(*[relation(xi, beyond, anchor)] * (not infinite), relation(xi, up_to, x))
            start = there if smooth else limit(moved, xi, anchor, "" if infinite else side)
            splits = [(wanted, wanted | NIL), (wanted | NIL, wanted)][: 1 + (wanted == POSITIVE)]
            if not _is_empty(region) and not any(
                self.goal(start, first, region, depth - 1)
                and self.goal(slope if side == "+" else -slope, then, between, depth - 1)
                for first, then in splits
            ):
                return False
        return True


def _width(signs: int) -> int:
    return signs.bit_count() + (signs == NONZERO)


def _seen_false(formula: Node, wanted: int, domain: Domain) -> bool:
    return any(not point.signs(formula, exactly=False) & wanted for point in sample(domain, [formula], range(6)))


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


def _anchors(field: Field, value: Ratio, formula: Node) -> Iterator[tuple[Node, Node]]:
    """Symbols and values to measure from: first where the formula is zero, then its turning points and the ends."""
    atoms = {below for atom in value.atoms for below in (atom, *atom.below) if below.kind == "symbol"}
    ordered = sorted(atoms, key=lambda atom: (atom.label.startswith("xi#"), atom.rank), reverse=True)
    later = []
    for atom in ordered:
        x = symbol(atom.label)
        ends = [field.tree(bound) for bound, _ in (*reversed(atom.lower), *reversed(atom.upper))]
        ends += [ZERO] * (atom.signs == POSITIVE)
        inner = [symbol(other.label) for other in ordered]
        for anchor in dict.fromkeys([*ends, *inner, ZERO, ONE]):
            if x.value not in anchor.symbols:
                there = _converted(field, substitute(formula, {x.value: anchor}))
                if there is not None and not there:
                    yield x, anchor
                elif anchor in ends:
                    later.append((x, anchor))
        later += [(x, end) for end, bounds in ((INFINITY, atom.upper), (-INFINITY, atom.lower)) if not bounds]
    for atom in ordered:
        x = symbol(atom.label)
        with suppress(Empty, Split, Undecided):
            level = field.domain.where(relation(bare(derivative(formula, x)), "==", 0))
            turning = in_field(level, lambda inner, x=x: inner.tree(inner.convert(x)))  # type: ignore[misc]
            if x.value not in turning.symbols and _converted(field, turning) is not None:
                yield x, turning
    yield from later
