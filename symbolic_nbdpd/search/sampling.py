"""The search for points of a domain. It only proposes them; the kernel checks each that is used."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache, partial
from itertools import chain, islice
from random import Random

from symbolic_nbdpd.kernel.domain import NONZERO, Domain, Ledger, gap, having
from symbolic_nbdpd.kernel.points import Functions, Point, Space, with_functions
from symbolic_nbdpd.search.examples import examples
from symbolic_nbdpd.search.landmarks import landmarks
from symbolic_nbdpd.search.spaces import functions_for, space
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.tree import ZERO, Node, number, relation, symbol
from symbolic_nbdpd.terms.variables import Sort, Variable

PLAIN_ATTEMPTS = 8  # the rest are random
AIMED_FROM = 28  # from here on, some attempts aim at landmarks


def _numbers(texts: str) -> list[Node]:
    return [number(Fraction(text)) for text in texts.split()]


_EASY = _numbers("1/2 2 3 1/3 3/2 3/4 5")
_EDGES = _numbers("1 0 -1 -1/2 -2 -3")
_FAR = _numbers("10 1/10 100 1/100 1e4 1e-4 1e9 1e-9 -10 -1e3 1e100 1e-100 -1e-9")
_ARITHMETIC = {"num", "const", "neg", "add", "mul", "div"}
_Landmarks = Callable[[Node, tuple[Node, ...], tuple[Node, ...]], list[Node]]


def sample(
    domain: Domain, formulas: Sequence[Node], attempts: Iterable[int], *, thorough: bool = True, counting: bool = False
) -> Iterator[Point]:
    """Points that give a value to all that the domain and the formulas mention. Each attempt is seeded by its number.

    They meet each fact but a `forall`. A search that is not `thorough` tries no functions and no landmarks.
    """
    positive = {name for node in (*domain.facts, *formulas) for name in node.symbols if name.positive and name.is_value}
    facts = [*(relation(symbol(name), ">", 0) for name in sorted(positive)), *domain.facts]
    facts += [having(denominator, NONZERO) for denominator in domain.denominators]
    arbitrary = any("apply" in node.ops for node in (*facts, *formulas))
    marks = cache(partial(landmarks, ledger=domain.ledger)) if thorough else None
    for attempt in attempts if thorough or not arbitrary else ():
        functions = examples([*facts, *formulas], attempt) if arbitrary else {}
        if point := _Attempt(attempt, functions, facts, formulas, domain.ledger, marks, counting).point():
            yield point


def is_outer(name: Variable) -> bool:
    """Whether a symbol is the value of a function at the one point that a claim looks at."""
    return bool(name.is_value and name.origin and name.origin.sort is not Sort.POINT and name == name.origin.value())


def _fits(name: Variable, value: Node) -> bool:
    if name.sort is Sort.INTEGER:
        return value.op == "num" and value.value.denominator == 1
    return not is_outer(name) or (value.op == "num" and (value.value > 0 or not name.positive))


class _Attempt:
    """Symbols take values one at a time; each fact is tested as soon as its last symbol has one."""

    def __init__(
        self,
        index: int,
        functions: Functions,
        facts: Sequence[Node],
        formulas: Sequence[Node],
        ledger: Ledger,
        marks: _Landmarks | None,
        counting: bool,
    ) -> None:
        self.index, self.functions, self.ledger, self.marks = index, functions, ledger, marks
        facts, self.formulas = ([with_functions(node, functions) for node in nodes] for nodes in (facts, formulas))
        self.facts = [fact for fact in facts if fact.op != "forall"]
        self.mentioned = frozenset[Variable]().union(*(node.symbols for node in (*facts, *self.formulas)))
        self.counting = counting
        self.on_space = functions_for(name.origin if is_outer(name) else name for name in self.mentioned)
        self.values: dict[Variable, Node] = {}
        self.rng = Random(index) if index >= PLAIN_ATTEMPTS else None

    def point(self) -> Point | None:
        names = sorted(name for name in self.mentioned if not name.pointwise)
        if self.rng:
            self.rng.shuffle(names)
        names.sort(key=lambda name: (not is_outer(name), name[0] == "#"))
        outer = set(filter(is_outer, names))  # the space is built around these
        waiting = {
            fact: fact.symbols.intersection(names).union(outer if fact.pointwise or "bracket" in fact.ops else ())
            for fact in self.facts
        }
        if not all(self._here().meets(fact) for fact, needs in waiting.items() if not needs):
            return None
        for place, name in enumerate(names):
            due = [fact for fact, needs in waiting.items() if needs - self.values.keys() == {name}]
            is_costly = not self.rng and any("bracket" in fact.ops and fact.value != "!=" for fact in due)
            for value in islice(self._candidates(name, place, len(names)), 4 if is_costly else None):
                if _fits(name, value):
                    self.values[name] = value
                    if not due or all(map(self._here().meets, due)):
                        break
                    del self.values[name]
            else:
                return None
        return self._here()

    def _space(self) -> Space:
        first = tuple((name.origin, value) for name, value in self.values.items() if is_outer(name))
        return space(self.index, self.on_space, first, self.counting)

    def _here(self) -> Point:
        return Point(dict(self.values), self._space(), self.functions, self.ledger)

    def _candidates(self, name: Variable, place: int, count: int) -> Iterator[Node]:
        if name[0] == "#" and self.index < 40:
            yield ZERO
        aimable = any("bracket" not in formula.ops for formula in self.formulas) and self.index >= AIMED_FROM
        aimed = aimable and place == count - 1 and (self.index % 5 == 3 or (count == 1 and self.index < 2 * AIMED_FROM))
        usual = chain(self._preferred(name, place), _EASY, _EDGES)
        yield from () if aimed else usual
        yield from self._landmarks(name)
        yield from chain(usual, _FAR)

    def _preferred(self, name: Variable, place: int) -> list[Node]:
        if not self.rng:  # generic values, then boundaries, then negative ones
            generic = _EASY[(place + 2 * self.index) % len(_EASY) :]
            return {1: _EDGES, 3: _EDGES[1:], 4: _EDGES[2 + place % 2 :]}.get(self.index, generic)
        if self.index % 4 == 1 and self.index >= 2 * AIMED_FROM and place == 0:  # each far value gets its turn
            return [_FAR[self.index // 4 % len(_FAR)]]
        ends = [
            side for fact in self.facts if symbol(name) in fact.args for side in fact.args if side.ops <= _ARITHMETIC
        ]
        pools = [_EASY, _EASY + _EDGES, _EASY + _EDGES + _FAR, _EDGES[:2], list(self.values.values())]
        pool = ends if ends and self.index % 4 == 0 else self.rng.choice(pools)
        return self.rng.sample(pool, len(pool))

    def _landmarks(self, name: Variable) -> list[Node]:
        costly = any("bracket" in fact.ops and fact.value != "!=" for fact in self.facts)
        if not self.marks or (costly and self.index < AIMED_FROM):
            return []
        telling = (
            fact
            for fact in self.facts
            if fact.op == "rel" and fact.value != "!=" and fact.symbols and not fact.pointwise
        )
        facts = tuple(substitute(self._space().summed(fact), self.values) for fact in telling)
        plain = (formula for formula in self.formulas if formula.ops.isdisjoint(("lim", "bracket")))
        formulas = tuple(substitute(gap(formula) if formula.op == "rel" else formula, self.values) for formula in plain)
        found = self.marks(symbol(name), facts, formulas)
        return Random(self.index).sample(found, len(found))
