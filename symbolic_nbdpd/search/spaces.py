"""Small sample spaces: a few weighted points, with exact functions that obey their integrals."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from random import Random

from flint import fmpq

from symbolic_nbdpd.kernel.balls import Evaluator
from symbolic_nbdpd.kernel.brackets import mass_derivative
from symbolic_nbdpd.kernel.points import Space
from symbolic_nbdpd.terms.tree import Node, symbol
from symbolic_nbdpd.terms.variables import Sort, Variable

Column = Sequence[fmpq | int]

# The size of each point, and numbers proportional to the masses of two densities.
_FIRST: list[tuple[Column, ...]] = [
    ((1, 1), (1, 3), (2, 1)),
    ((1, 1), (1, 1), (1, 1)),
    ((fmpq(1, 8), fmpq(1, 4), fmpq(1, 8)), (5, 2, 1), (1, 2, 3)),
    ((1, 1), (1, 3), (1, 3)),
    ((1, 1), (1, 99), (9, 1)),
    ((fmpq(1, 2), fmpq(1, 2)), (1, 1), (1, 3)),
    ((fmpq(1, 2), fmpq(1, 2)), (1, 1), (1, 1)),
    ((1, 1), (1, 3), (1, 9)),
]
_MASSES = (1, 2, 3, 5, 9, 100, 10**5)
_TOTALS = (fmpq(1, 2), 2, 1, 3, fmpq(1, 10), 10)  # of a measure


def _shape(index: int, count: int) -> list[Column]:
    """The sizes of the points, then a column of masses for each of at least `count` positive functions."""
    rng = Random(index)
    if index < len(_FIRST):
        columns = list(_FIRST[index])
    else:
        points, unit = rng.choice([2, 2, 3, 4]), fmpq(10) ** rng.choice([-6, -2, -1, -1, 0, 0, 1, 3])
        weights = [unit * rng.choice([1, 1, 2, 5, 100]) for _ in range(points)]
        first, second = ([rng.choice(_MASSES) for _ in range(points)] for _ in range(2))
        nearby = [20 * mass + rng.randint(-3, 3) for mass in first]
        columns = [weights, first, rng.choice([second, second, second, first, nearby])]
    while len(columns) <= count:
        all_alike = columns[1] == columns[2] and index % 2
        columns.append(columns[1] if all_alike else [rng.choice(_MASSES[: 5 + index % 3]) for _ in columns[0]])
    return columns


def functions_for(names: Iterable[Variable | None]) -> tuple[Node, ...]:
    """The functions that a space needs for these symbols: with a score, its density and the lower scores."""
    found = {name for name in names if name and name.pointwise}
    for score in [name for name in found if name.sort is Sort.SCORE and name.origin]:
        found.update(Variable(score.rstrip("'") + "'" * k, score.sort, score.origin) for k in range(score.order))
        found.add(score.origin or score)
    return tuple(map(symbol, sorted(found, key=lambda name: ("#" in name, name))))


@lru_cache(maxsize=1024)
def space(
    index: int, functions: tuple[Node, ...], first: tuple[tuple[Variable, Node], ...] = (), counting: bool = False
) -> Space:
    """The space of this number. `first` gives values for its first point. With `counting`, each weight is 1."""
    names = [node.value for node in functions]
    positive, extra = (
        [name for name in names if name.positive],
        {k: fmpq(*v.value.as_integer_ratio()) for k, v in first},
    )
    sizes, *masses = ([fmpq(entry) for entry in column] for column in _shape(index, len(positive)))
    lead = 1 / (2 * max([fmpq(1), *(extra.get(name, 0) for name in positive)])) if extra else fmpq(0)
    if counting:
        sizes = [fmpq(1) for _ in sizes]
        lead = fmpq(1) if extra and all(extra.get(name, 0) < 1 for name in positive) else lead
    points: list[dict[Variable, fmpq]] = [
        {name: extra.get(name, fmpq(int(name.positive), 2 if counting else 1)) for name in names}
    ]
    points += [{} for _ in sizes]
    weighted, rng = tuple(zip([lead, *sizes], points, strict=True)), Random(index)
    for place, (name, column) in enumerate(zip(positive, masses, strict=False)):
        total = 1 - lead * points[0][name] if name.sort is Sort.DENSITY else _TOTALS[(index + place) % len(_TOTALS)]
        for point, size, mass in zip(points[1:], sizes, column, strict=True):
            point[name] = total * mass / (size * sum(column))
    for name in (name for name in names if not name.positive):
        for point, value in zip(points[1:], rng.sample(range(-4, 5), len(sizes)), strict=True):
            point[name] = fmpq(value if index % 16 != 6 else 0)
        if name.origin:
            excess = sum(weight * Evaluator(point)(mass_derivative(name)) for weight, point in weighted)
            for point in points[1:]:
                point[name] -= excess / (1 - lead * points[0][name.origin])
    return Space(weighted if extra else weighted[1:])
