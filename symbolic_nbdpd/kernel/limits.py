"""Limits, from series that are deepened until a term survives, on each side that the assumptions allow."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from symbolic_nbdpd.terms.tree import INFINITY, Node, rewrite
from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.kernel.domain import (
    ABSENT,
    NIL,
    NONZERO,
    POSITIVE,
    SIGNS,
    Domain,
    Empty,
    NotReal,
    NoValue,
    Split,
    Unreachable,
    gap,
    having,
)
from symbolic_nbdpd.kernel.expansion import Expansion
from symbolic_nbdpd.kernel.field import Field
from symbolic_nbdpd.kernel.ratios import Crowded, Ratio
from symbolic_nbdpd.kernel.scales import Scales
from symbolic_nbdpd.kernel.series import Shallow

DEPTHS = (2, 3, 5, 8, 13, 21)
SIZES = (24, 64, 200, 1000)  # atoms
T = TypeVar("T")


def in_field(domain: Domain, job: Callable[[Field], T]) -> T:
    """Do a job in the smallest field that has room for its atoms."""
    fields = domain.ledger.fields
    for size in SIZES:
        with suppress(Crowded):
            if domain not in fields or fields[domain].size < size:
                fields[domain] = Field(domain, size, limit_value)
            if fields[domain].size == size:
                return job(fields[domain])
    raise Undecided(f"the claim has more than {SIZES[-1]} different symbols, powers and brackets")


def without_limits(field: Field, root: Node) -> Node:
    """The tree with the value of each limit in its place."""

    def rule(node: Node, _: object) -> Node | None:
        return node if "lim" not in node.ops else field.tree(field.convert(node)) if node.op == "lim" else None

    return rewrite(root, rule)


class _Approach:
    """One variable nearing a point from one side."""

    def __init__(self, scales: Scales, variable: Node, point: Node, side: int) -> None:
        self.scales, self.variable, self.point, self.side = scales, variable, point, side
        self._expansions: dict[int, Expansion] = {}

    def _deepened(self, job: Callable[[Expansion], T]) -> T:
        for depth in DEPTHS:
            if depth not in self._expansions:
                self._expansions[depth] = Expansion(self.scales, self.variable, self.point, self.side, depth)
            try:
                return job(self._expansions[depth])
            except Shallow:
                continue
        raise Undecided(f"the first {DEPTHS[-1]} terms of a series cancel, or a term is zero in a way that is not seen")

    def sign(self, formula: Node) -> int:
        return self._deepened(lambda expansion: expansion.of(formula).sign())

    def allows(self, claim: Node) -> bool:
        try:
            return all(self.sign(gap(c)) & SIGNS[c.value] for c in (claim.args if claim.op == "and" else (claim,)))
        except NotReal:
            return False

    def limit(self, body: Node) -> tuple[Ratio | Node, bool]:
        """The limit, finite or infinite, and whether the other side must have the same."""
        flat = self._near(lambda field: without_limits(field, body)) if "lim" in body.ops else body

        def job(expansion: Expansion) -> tuple[Ratio | Node, bool]:
            nonlocal flat
            if expansion.zero.depth == DEPTHS[4]:  # so much cancellation suggests a part that is exactly zero
                with suppress(Undecided):
                    flat = self._near(lambda field: field.tree(field.convert(flat)))
            series, scales = expansion.of(flat), self.scales
            large = series.like([term for term in series.terms if scales.compare(term[0], scales.one) > 0])
            sign = large.sign()
            value = series.parts()[1] if sign == NIL else INFINITY if sign == POSITIVE else -INFINITY
            _record(expansion)
            return value, sign == NIL and flat is body and not expansion.rough

        return self._deepened(job)

    def _near(self, job: Callable[[Field], Node]) -> Node:
        """Do a job with the variable so near its point that every sign that depends on it has settled."""
        domain = self.scales.field.domain
        for _ in range(30):
            try:
                return in_field(domain, job)
            except Split as split:
                if self.variable.value not in split.formula.symbols:
                    raise
                domain = domain.where(having(split.formula, self.sign(split.formula)))
            except NoValue as inner:
                raise Undecided(f"{inner}, not within another limit") from None
            except Empty:
                break
        raise Undecided("an inner limit depends on too many cases")


def _record(expansion: Expansion) -> None:
    field = expansion.field
    if expansion.integrated:
        atoms = sorted({a for value in expansion.integrated for a in value.atoms}, key=lambda atom: atom.rank)
        names = ", ".join(to_text(field.tree(field.whole(atom.poly))) for atom in atoms if atom.kind == "bracket")
        finite = f"; these must be finite: {names}" if names else ""
        field.ledger.relies_on[f"a limit passes under the integral (dominated convergence){finite}"] = None


def limit_value(field: Field, node: Node) -> Ratio:
    """The value of a `lim`. One that is infinite or absent raises `NoValue`."""
    body, variable, point, *confined = node.args
    sides = {INFINITY: [1], -INFINITY: [-1]}.get(point) or {"+": [1], "-": [-1], "": [1, -1]}[node.value]
    scales = Scales(field)
    approaches = [_Approach(scales, variable, point, side) for side in sides]
    values: list[Ratio | Node] = []
    for approach in approaches:
        if all(map(approach.allows, confined)):
            value, two_sided = approach.limit(body)
            values.append(value)
            if two_sided:
                break
    if not values:
        confines = ", ".join(map(to_text, confined))
        alone = all(fact.symbols == variable.symbols for fact in confined)
        raise (Unreachable if alone else Undecided)(
            f"{to_text(variable)} cannot tend to {to_text(point)}{node.value} while {confines}"
        )
    first, last = values[0], values[-1]
    if isinstance(first, Ratio) and isinstance(last, Ratio):
        if first is last or field.decide(first - last, (NONZERO, NIL)) == NIL:
            return first
    elif first is last and isinstance(first, Node):
        raise NoValue(node, first, f"{to_text(node)} is infinite, so it may stand only as a whole side of a claim")
    raise NoValue(node, ABSENT, f"{to_text(node)} differs on the two sides of the point")
