"""Small sample spaces: a few weighted points, with exact densities and scores that obey their integrals."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache
from random import Random
from typing import TypeAlias

from flint import fmpq

from symbolic_nbdpd.terms.tree import is_pointwise
from symbolic_nbdpd.terms.variables import plain_name
from symbolic_nbdpd.kernel.balls import Evaluator
from symbolic_nbdpd.kernel.brackets import mass_derivative

Space: TypeAlias = tuple[tuple[fmpq, Mapping[str, fmpq]], ...]

# The size of each point, and numbers proportional to the masses of p and of q.
_FIRST = [
    ((1, 1), (1, 3), (2, 1)),
    ((1, 1), (1, 1), (1, 1)),
    ((fmpq(1, 8), fmpq(1, 4), fmpq(1, 8)), (5, 2, 1), (1, 2, 3)),
    ((1, 1), (1, 3), (1, 3)),
    ((1, 1), (1, 99), (9, 1)),
    ((fmpq(1, 2), fmpq(1, 2)), (1, 1), (1, 3)),
    ((fmpq(1, 2), fmpq(1, 2)), (1, 1), (1, 1)),
    ((1, 1), (1, 3), (1, 9)),
]


def _shape(index: int) -> tuple[Iterable[fmpq | int], ...]:
    if index < len(_FIRST):
        return _FIRST[index]
    rng = Random(index)
    count, unit = rng.choice([2, 2, 3, 4]), fmpq(10) ** rng.choice([-6, -2, -1, -1, 0, 0, 1, 3])
    weights = [unit * rng.choice([1, 1, 2, 5, 100]) for _ in range(count)]
    p, q = ([rng.choice([1, 2, 3, 5, 9, 100, 10**5]) for _ in range(count)] for _ in "pq")
    nearby = [20 * mass + rng.randint(-3, 3) for mass in p]
    return weights, p, rng.choice([q, q, q, p, nearby])


def score_orders(names: Iterable[str]) -> int:
    """How many of s, s', s'' ... a space needs for these symbols."""
    return max((len(name) for name in map(plain_name, names) if is_pointwise(name) and name[0] == "s"), default=0)


@lru_cache(maxsize=1024)
def space(index: int, scores: int, first: tuple[tuple[str, fmpq], ...] = ()) -> Space:
    """The space of this number, with `scores` orders of score. `first` gives values that its first point must have."""
    sizes, *masses = ([fmpq(entry) for entry in column] for column in _shape(index))
    extra = dict(first)
    lead = 1 / (2 * max(fmpq(1), extra.get("p", 0), extra.get("q", 0))) if extra else fmpq(0)
    points: list[dict[str, fmpq]] = [{} for _ in range(len(sizes) + 1)]
    for name, column in zip("pq", masses, strict=True):
        points[0][name] = extra.get(name, fmpq(1))
        for point, size, mass in zip(points[1:], sizes, column, strict=True):
            point[name] = (1 - lead * points[0][name]) * mass / (size * sum(column))
    weighted = tuple(zip([lead, *sizes], points, strict=True))
    rng = Random(index)
    for order in range(scores):
        name = "s" + "'" * order
        points[0][name] = extra.get(name, fmpq(0))
        for point, value in zip(points[1:], rng.sample(range(-4, 5), len(sizes)), strict=True):
            point[name] = fmpq(value if index % 16 != 6 else 0)
        excess = sum(weight * Evaluator(point)(mass_derivative(order + 1)) for weight, point in weighted)
        for point in points[1:]:
            point[name] -= excess / (1 - lead * points[0]["p"])
    return weighted if extra else weighted[1:]
