"""A generator with some symbols set. A value on the edge of a range, such as lambda2 = 0 or gamma = 0, is a limit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from symbolic_nbdpd import search
from symbolic_nbdpd.defaults import GAMMA, Z
from symbolic_nbdpd.errors import InputError, suggestion
from symbolic_nbdpd.syntax.formulas import assumptions
from symbolic_nbdpd.syntax.hypotheses import fixing
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import INFINITY, ZERO, Node, relation, walk
from symbolic_nbdpd.theory.admissibility import admissible_generator
from symbolic_nbdpd.theory.closing import closed_generator
from symbolic_nbdpd.theory.edges import at_edge, edges, infinite_values, tending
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


def settled(spec: object, assume: Iterable[str] = (), family: str = "nb") -> Settled:
    """The generator under the assumptions, which may set its symbols. Only "nb" must be admissible.

    >>> to_text(settled("(exp(a*z) - 1)/a", ["a == 0"]).generator.phi)
    'z'
    """
    if family != "nb" and isinstance(spec, str) and spec.strip() in NAMED:
        raise InputError(f"{spec} names a generator phi; the family {family} needs a formula in z")
    accept = admissible_generator if family == "nb" else closed_generator
    given, free = assumptions(assume), read_generator(spec)
    _check_names(given, {*free.phi.symbols, GAMMA.value} - {Z.value})
    relations, infinite = infinite_values(given)
    values = dict(read_generator(free, map(to_text, relations)).fixed) | infinite
    ranges = [*free.ranges, *(bound for bound in relations if not fixing(bound))]
    if gamma := values.get(GAMMA.value):
        if INFINITY in walk(gamma) or search.holds(relation(gamma, "<", 0), ranges):
            raise InputError(f"the power gamma must be finite and at least 0; it is set to {to_text(gamma)}")
        gamma = ZERO if search.holds(relation(gamma, "==", 0), ()) else gamma
    approached = edges(free.phi, [*ranges, POSITIVE_POWER], values)
    if gamma is not ZERO:
        approached.pop(GAMMA.value, None)  # the formulas are derived with gamma as a symbol, and only 0 is a limit
    kept = [bound for bound in relations if not (pair := fixing(bound)) or pair[0] not in approached]
    approached.pop(GAMMA.value, None)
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


def _limit_generator(generator: Generator, name: str, value: Node) -> Generator:
    phi, ranges = at_edge(generator.phi, name, value, generator.ranges, (POSITIVE_POWER, relation(Z, ">", 0)))
    if INFINITY in walk(phi) or Z.value not in phi.symbols:
        where = f"as {name} tends to {to_text(value)}"
        raise InputError(f"{where}, the generator tends to {to_text(phi)}, which is no generator")
    return replace(generator, phi=phi, ranges=ranges, name=None)
