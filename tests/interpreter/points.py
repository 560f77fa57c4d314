"""Points of a case's domain: exact parameters, a small weighted space, and smooth functions."""

from contextlib import suppress
from fractions import Fraction
from functools import cache
from math import factorial
from random import Random
from typing import NamedTuple

from interpreter.cases import Definition
from interpreter.derived import QUANTITIES
from interpreter.environments import JETS
from interpreter.evaluation import Interpreter
from interpreter.numerics import FUNCTIONS
from interpreter.trees import CONSTANTS, ORDER, parse

_SIZES = "0 1 1 2 1/2 3 1/3 7/5 9/10 11/10 6 1/50"
BOUNDARIES = tuple(sign * Fraction(size) for sign, count in ((1, 12), (-1, 8)) for size in _SIZES.split()[:count])
DENSE = (*BOUNDARIES, *(Fraction(k, 13) for k in range(-40, 66)), *(Fraction(k) ** n for k in (9, -9) for n in (-3, 1)))
SPACES = 64  # beyond so many seeds, densities are nearly the same, or have nearly all their mass at one point
SMOOTH = (  # in z, and in w for a second argument
    "(1 + w/3 + w^2)*(sqrt(1 + z^2) + z^4/9) + (2 + w)*z + exp(w)",
    "(z - 1 - w)^3/5 - 2*z + 1/(1 + z^2)",
    "3*z + w - 1",
    "atan(z) + z*w/7 - 2",
)


class Point(NamedTuple):
    """Outside a bracket, a function on the space has its value at the first place."""

    values: dict
    weights: tuple = ()
    columns: dict = {}  # noqa: RUF012 (it is never changed)
    functions: dict = {}  # noqa: RUF012
    hints: tuple = ()  # values to try for the variable of a `forall`


def _scores(masses, rng):
    """The derivatives at 0 of log p, in the curved exponential family p*exp(theta*T + theta^2*R)/Z(theta)."""
    statistics = [(0, Fraction(t, 4), Fraction(rng.randint(-4, 4), 4)) for t in rng.sample(range(-9, 10), len(masses))]
    exponents = [[*row, *[0] * (JETS - 2)] for row in statistics]
    z = [0] * (JETS + 1)
    for mass, a in zip(masses, exponents, strict=True):
        series = [mass]
        for n in range(1, JETS + 1):
            series.append(sum(k * a[k] * series[n - k] for k in range(1, n + 1)) / n)
        z = [old + new for old, new in zip(z, series, strict=True)]
    log_z = [0]
    for n in range(1, JETS + 1):
        log_z.append(z[n] - sum(k * log_z[k] * z[n - k] for k in range(1, n)) / Fraction(n))
    return [tuple(factorial(n) * (a[n] - log_z[n]) for a in exponents) for n in range(1, JETS + 1)]


@cache
def _space(seed, densities, scores, measures, variables):
    """In one space of four, all the densities agree."""
    rng, size = Random(seed), 2 + seed % 2
    weights = tuple(Fraction(rng.randint(1, 9), rng.choice([2, 10])) for _ in range(size))
    masses, columns = {}, {}
    for key in densities:
        counts = rng.sample(range(1, 20), size)
        if seed >= SPACES:
            counts = [count + 300 for count in counts] if seed % 3 == 0 else [count**4 for count in counts]
        masses[key] = masses[densities[0]] if masses and seed % 4 == 3 else [Fraction(n, sum(counts)) for n in counts]
        columns[key] = tuple(mass / weight for mass, weight in zip(masses[key], weights, strict=True))
    for key, density in scores:
        columns |= {key + "'" * k: column for k, column in enumerate(_scores(masses[density], rng))}
    for key in (*measures, *variables):
        columns[key] = tuple(Fraction(rng.randint(1 if key in measures else -8, 12), 4) for _ in weights)
    return weights, columns


def _choices(case, key, values):
    """The values that meet the plainest assumptions on a name."""
    if key in case.whole:
        values = map(Fraction, (0, 1, 2, 3, 4, 5, -1, -2, -3))
    bounds = [fact for fact in case.facts if fact.op in ORDER and [arg.op for arg in fact.args] == ["name", "num"]]
    bounds = [(ORDER[fact.op], fact.args[1].value) for fact in bounds if fact.args[0].value == key]
    return [value for value in values if all(order(value, end) for order, end in bounds)] or [Fraction(1)]


def points(case, rng, count, values=BOUNDARIES, smooth=SMOOTH, draws=8, generic=False):
    """Up to `count` points that meet the assumptions. Unless they are `generic`, some have equal densities."""
    parameters = [prefix + key for key in case.family.scores for prefix in ("", "d_")] if case.model else []
    names = {*case.names, *parameters, *("x" if case.model else "")} - case.on_the_space
    names -= {*case.define, *case.functions, *CONSTANTS, *FUNCTIONS, *QUANTITIES, "norm"}
    choices = {key: _choices(case, key, values) for key in sorted(names)}
    sorts = case.densities, tuple(case.scores.items()), case.measures, case.variables
    facts = sorted(case.facts, key=lambda fact: fact.op == "forall")
    for _ in range(count * draws):
        seed = 4 * rng.randrange(SPACES // 4 * (3 if values is DENSE else 1)) + (1 if generic else rng.randrange(4))
        functions = {key: Definition(("z", "w"), parse(rng.choice(smooth))) for key in case.functions}
        point = Point({key: rng.choice(own) for key, own in choices.items()}, *_space(seed, *sorts), functions)
        met = False
        with suppress(ArithmeticError):
            met = all(map(Interpreter(case, point).holds, facts))
        if met:
            yield point
            if not (count := count - 1):
                return
