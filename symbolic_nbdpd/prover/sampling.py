"""The search for points of a domain. It proposes freely, and yields only points at which every fact is confirmed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain
from random import Random

from flint import fmpq

from symbolic_nbdpd.calculus.derivative import derivative
from symbolic_nbdpd.calculus.tree import (
    ZERO,
    Node,
    add,
    bare,
    function,
    is_pointwise,
    number,
    plain_name,
    relation,
    substitute,
    symbol,
    walk,
)
from symbolic_nbdpd.prover.domain import NONZERO, Domain, gap, having
from symbolic_nbdpd.prover.landmarks import landmarks
from symbolic_nbdpd.prover.points import Functions, Point, summed, with_functions
from symbolic_nbdpd.prover.spaces import Space, space

PLAIN_ATTEMPTS = 8  # the rest are random
AIMED_FROM = 28  # from here on, one attempt in five aims at landmarks
_EASY = [number(Fraction(text)) for text in ["1/2", "2", "3", "1/3", "3/2", "3/4", "5"]]
_EDGES = [number(Fraction(text)) for text in ["1", "0", "-1", "-1/2", "-2", "-3"]]
_FAR = [number(Fraction(text)) for text in ["10", "1/10", "100", "1/100", "1e4", "1e-4", "1e9", "1e-9", "-10", "-1e3"]]


def sample(
    domain: Domain,
    formulas: Sequence[Node],
    attempts: Iterable[int],
    shows: Callable[[Node, Domain], bool] | None = None,
) -> Iterator[Point]:
    """Points that give a value to all that the domain and the formulas mention. Each attempt is seeded by its number.

    `shows` confirms the assumptions about every value of a function. Without it, the search is a quick one.
    """
    positive = {name for node in (*domain.facts, *formulas) for name in node.symbols if name[:2] in ("p#", "q#")}
    facts = [*(relation(symbol(name), ">", 0) for name in sorted(positive)), *domain.facts]
    facts += [having(denominator, NONZERO) for denominator in domain.denominators]
    plain, universal = [f for f in facts if f.op == "rel"], [f for f in facts if f.op == "every"]
    for attempt in attempts:
        functions = _functions([*facts, *formulas], attempt)
        if functions and shows is None:
            return
        search = _Attempt(attempt, domain, functions, plain, formulas, thorough=shows is not None)
        point = search.point([with_functions(fact, functions) for fact in universal])
        if point and all(shows and shows(*_for_every(fact, point)) for fact in universal):
            yield point


def _for_every(fact: Node, point: Point) -> tuple[Node, Domain]:
    return point.closed(fact.args[0]), Domain((relation(fact.args[1], ">", 0),), (), point.ledger)


def _functions(nodes: Sequence[Node], attempt: int) -> Functions:
    """A familiar function for each arbitrary one, plus a line whose coefficients are free to meet equations."""
    uses = [node for node in walk(*(node for node in nodes if "apply" in node.ops)) if node.op == "apply"]
    chosen = {}
    for index, (name, arity) in enumerate(sorted({use.value[0]: len(use.args) for use in uses}.items())):
        z, *others = variables = tuple(
            symbol(f"{letter}#0") for letter in ["z", *(f"w{i + 1}" for i in range(arity - 1))]
        )
        shapes = [z**2, function("exp", z), z, z + z**3, -z, -(z**2), function("log", z), function("exp", -z)]
        shapes += [
            z * (1 + z) ** -1,
            ZERO,
            -function("log", z),
            (z - 1) ** 4 + 5 * z,
            function("atan", z),
            z**3 - 3 * z,
        ]
        for claim, variable in (node.args for node in nodes if node.op == "every"):
            sides = [side for side in claim.args if "apply" not in side.ops and variable.value in side.symbols]
            order = max(use.value[1][0] for use in walk(claim) if use.op == "apply")
            shapes[:0] = [
                shape for side in sides for shape in _primitives(substitute(side, {variable.value: z}), z, order)
            ]
        shape = shapes[(attempt + index * (attempt // len(shapes))) % len(shapes)]
        line = symbol(f"#{name}0") + symbol(f"#{name}1") * z
        chosen[name] = variables, add(shape, line, *(other * (1 + z) for other in others if attempt % 2 == 0))
    return chosen


def _primitives(rate: Node, z: Node, order: int) -> list[Node]:
    """Guesses at a function with this derivative: right if it is a power or an exponential of an affine function."""
    if order != 1:
        return [rate] * (order == 0)
    slope = bare(derivative(rate, z))
    bend = 2 - rate * bare(derivative(slope, z)) / slope**2
    return [rate**2 / slope * function("log", rate), rate**2 / slope / bend]


class _Attempt:
    """Symbols take values one at a time; each fact is tested as soon as its last symbol has one."""

    def __init__(
        self,
        number: int,
        domain: Domain,
        functions: Functions,
        facts: list[Node],
        formulas: Sequence[Node],
        thorough: bool,
    ) -> None:
        self.number, self.ledger, self.functions, self.thorough = number, domain.ledger, functions, thorough
        self.facts = [with_functions(fact, functions) for fact in facts]
        self.formulas = [with_functions(formula, functions) for formula in formulas]
        self.values: dict[str, Node] = {}
        self.rng = Random(number) if number >= PLAIN_ATTEMPTS else None
        self.scores = 0

    def point(self, universal: list[Node]) -> Point | None:
        mentioned = frozenset[str]().union(*(node.symbols for node in (*self.facts, *self.formulas, *universal)))
        self.scores = max(
            (len(name) for name in map(plain_name, mentioned) if is_pointwise(name) and name[0] == "s"), default=0
        )
        names = sorted(name for name in mentioned if not is_pointwise(name))
        if self.rng:
            self.rng.shuffle(names)
        names.sort(key=lambda name: (not _is_outer(name), name[0] == "#"))
        outer = set(filter(_is_outer, names))
        waiting = {
            fact: {n for n in fact.symbols if not is_pointwise(n)} | (outer if "bracket" in fact.ops else set())
            for fact in self.facts
        }
        for place, name in enumerate(names):
            due = [fact for fact, needs in waiting.items() if needs - self.values.keys() == {name}]
            for value in self._candidates(name, place, last=place == len(names) - 1):
                self.values[name] = value
                if self._admits(name) and all(map(self._here().meets, due)):
                    break
            else:
                return None
        point = self._here()
        return point if all(point.meets(fact) for fact, needs in waiting.items() if not needs) else None

    def _admits(self, name: str) -> bool:
        value = self.values[name]
        return not _is_outer(name) or (value.op == "num" and (name[0] == "s" or value.value > 0))

    def _space(self) -> Space:
        outer = ((name, value.value) for name, value in self.values.items() if _is_outer(name))
        return space(self.number, self.scores, tuple((plain_name(k), fmpq(*v.as_integer_ratio())) for k, v in outer))

    def _here(self) -> Point:
        return Point(dict(self.values), self._space(), self.functions, self.ledger)

    def _candidates(self, name: str, place: int, last: bool) -> Iterator[Node]:
        if self.rng:
            pool = self.rng.choice(
                [_EASY, _EASY + _EDGES, _EASY + _EDGES + _FAR, _EDGES[:2], list(self.values.values())]
            )
            first = self.rng.sample(pool, len(pool))
        else:  # generic values, then boundaries, then negative ones
            turn = (place + 2 * self.number) % len(_EASY)
            first = {1: _EDGES, 3: _EDGES[1:], 4: _EDGES[2 + place % 2 :]}.get(self.number, _EASY[turn:])
        yield from [ZERO] if name[0] == "#" and self.number < 40 else []
        aimed = last and self.number >= AIMED_FROM and self.number % 5 == 3
        aimed |= last and not self.values.keys() - {name} and AIMED_FROM <= self.number < 2 * AIMED_FROM
        yield from () if aimed else chain(first, _EASY, _EDGES)
        if self.thorough:
            self.values.pop(name, None)
            facts = [substitute(summed(f, self._space()), self.values) for f in self.facts if _telling(f)]
            formulas = [substitute(f, self.values) for f in self.formulas if f.ops.isdisjoint(("lim", "bracket"))]
            marks = landmarks(symbol(name), facts, [gap(f) if f.op == "rel" else f for f in formulas], self.ledger)
            yield from Random(self.number).sample(marks, len(marks))
        yield from chain(first, _EASY, _EDGES) if aimed else _FAR


def _is_outer(name: str) -> bool:
    """Whether a symbol is the value of a density or score at the one point that a claim looks at."""
    return name.endswith("#0") and is_pointwise(plain_name(name))


def _telling(fact: Node) -> bool:
    """Whether a fact says where to look; that some denominator is nonzero seldom does."""
    return fact.value != "!=" and not fact.pointwise
