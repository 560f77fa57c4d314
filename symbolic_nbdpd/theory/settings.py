"""A generator with some symbols set. A value on the edge of a range, such as lambda2 = 0 or gamma = 0, is a limit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from symbolic_nbdpd import search
from symbolic_nbdpd.defaults import GAMMA, Z
from symbolic_nbdpd.errors import InputError, Undecided, suggestion
from symbolic_nbdpd.syntax.formulas import assumptions
from symbolic_nbdpd.syntax.hypotheses import fixing
from symbolic_nbdpd.terms.substitution import fresh, substitute
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import INFINITY, ZERO, Node, bare, limit, relation, walk
from symbolic_nbdpd.theory.admissibility import admissible_generator
from symbolic_nbdpd.theory.closing import closed_generator
from symbolic_nbdpd.theory.generators import NAMED, POSITIVE_POWER, Generator, read_generator

Assignment = tuple[str, Node]


@dataclass(frozen=True)
class Settled:
    """`generator` is the limit of `source` as each symbol in `approached` tends to its value."""

    generator: Generator
    source: Generator
    approached: tuple[Assignment, ...]
    gamma: Node | None  # its value, if it is set

    @property
    def ranges(self) -> tuple[Node, ...]:
        """The generator's ranges and gamma > 0, with any value of gamma but 0 put in."""
        ranges = map(self.with_power, (*self.generator.ranges, POSITIVE_POWER))
        return tuple(dict.fromkeys(bound for bound in ranges if bound.symbols))

    def with_power(self, formula: Node) -> Node:
        """The formula with any value of gamma but 0 put in."""
        return formula if self.gamma in (None, ZERO) else substitute(formula, {GAMMA.value: self.gamma or GAMMA})

    def limit_of(self, quantity: Node) -> Node:
        """The limit of a quantity of the source."""
        for name, value in self.approached:
            quantity = tending(quantity, name, value, self.source.ranges)
        return quantity


def tending(body: Node, name: str, point: Node | int, ranges: Iterable[Node]) -> Node:
    """The limit of `body` through the values of a symbol that the ranges allow."""
    copy = fresh(name, body)
    confined = (substitute(bound, {name: copy}) for bound in (*ranges, POSITIVE_POWER) if name in bound.symbols)
    return limit(substitute(body, {name: copy}), copy, point, "", *dict.fromkeys(confined))


def settled(spec: object, assume: Iterable[str] = (), family: str = "nb") -> Settled:
    """The generator under the assumptions, which may set its symbols. Only "nb" must be admissible.

    >>> to_text(settled("(exp(a*z) - 1)/a", ["a == 0"]).generator.phi)
    'z'
    """
    if family != "nb" and isinstance(spec, str) and spec.strip() in NAMED:
        raise InputError(f"{spec} names a generator phi; the family {family} needs a formula in z")
    accept = admissible_generator if family == "nb" else closed_generator
    relations, free = assumptions(assume), read_generator(spec)
    _check_names(relations, {*free.phi.symbols, GAMMA.value} - {Z.value})
    values = dict(read_generator(free, map(to_text, relations)).fixed)
    ranges = [*free.ranges, *(bound for bound in relations if not fixing(bound))]
    approached = {name: value for name, value in values.items() if _is_edge(free.phi, ranges, values, name)}
    kept = [bound for bound in relations if not (pair := fixing(bound)) or pair[0] not in approached]
    approached.pop(GAMMA.value, None)
    if gamma := values.get(GAMMA.value):
        if INFINITY in walk(gamma) or search.holds(relation(gamma, "<", 0), ranges):
            raise InputError(f"the power gamma must be finite and at least 0; it is set to {to_text(gamma)}")
        gamma = ZERO if search.holds(relation(gamma, "==", 0), ()) else gamma
    for bound in ranges:
        there = substitute(bound, {name: value for name, value in values.items() if name not in approached})
        if not there.symbols and not search.holds(there) and not (gamma is ZERO and GAMMA.value in bound.symbols):
            raise InputError(f"the values that are set lie outside the range {to_text(bound)}")
    source = generator = accept(spec, list(map(to_text, kept)))
    for name, value in approached.items():
        generator = accept(_limit_generator(generator, name, value))
    return Settled(generator, source, tuple(approached.items()), gamma)


def _check_names(relations: Sequence[Node], known: set[str]) -> None:
    """An assumption about a symbol that stands nowhere is a slip."""
    known = known.union(*(pair[1].symbols for bound in relations if (pair := fixing(bound))))
    for bound in relations:
        for name in sorted(bound.symbols - known):
            listed = ", ".join(sorted(known))
            advice = suggestion(name, known) or f"; the parameters are {listed}"
            raise InputError(f"{name} is not a parameter{advice}", to_text(bound))


def _is_edge(phi: Node, ranges: Sequence[Node], values: dict[str, Node], name: str) -> bool:
    """Whether a symbol's value is infinite, makes a denominator zero, or turns a strict bound into an equality."""
    strict = (bound for bound in (*ranges, POSITIVE_POWER) if bound.op == "rel" and bound.value in ("<", ">", "!="))
    gaps = [bound.args[0] - bound.args[1] for bound in strict]
    gaps += [node.args[1] for node in walk(bare(phi)) if node.op == "div"]
    return INFINITY in walk(values[name]) or any(
        search.holds(relation(substitute(gap, {name: values[name]}), "==", 0), ())
        for gap in gaps
        if name in gap.symbols
    )


def _narrowed(ranges: Sequence[Node]) -> Iterator[list[Node]]:
    """The ranges as they are, then without one of their ends, then without any."""
    opened = {bound: Node("rel", bound.args, bound.value[0]) for bound in ranges if bound.value in ("<=", ">=")}
    for changes in ({}, *({old: new} for old, new in opened.items()), opened):
        yield [changes.get(bound, bound) for bound in ranges]


def _limit_generator(generator: Generator, name: str, value: Node) -> Generator:
    """The limit on the widest ranges where it has one form, and leaves out the fewest points."""
    where, failures, found = f"as {name} tends to {to_text(value)}", [], []
    for ranges in _narrowed(generator.ranges):
        staying = tuple(bound for bound in ranges if name not in bound.symbols)
        domain = (*staying, POSITIVE_POWER, relation(Z, ">", 0))
        try:
            phi = search.normal_form(tending(generator.phi, name, value, ranges), domain)
        except Undecided as error:
            failures.append(error)
            continue
        if INFINITY in walk(phi) or Z.value not in phi.symbols:
            raise InputError(f"{where}, the generator tends to {to_text(phi)}, which is no generator")
        real = search.decide(relation(phi, "==", phi), domain)
        found.append((not real, len(real.conditions), replace(generator, phi=phi, ranges=staying, name=None)))
        if real and not real.conditions:
            break
    if not found:
        raise Undecided(f"the generator's limit {where} was not found: {failures[0]}")
    return min(found, key=lambda choice: choice[:2])[2]
