"""Points at which the oracle can try a claim: parameters, densities and functions that meet its assumptions."""

from contextlib import suppress
from fractions import Fraction
from functools import cache
from random import Random

from mpmath import mp
from oracle import Point, Pole, Undefined, Unsettled, holds, random_space, real

from symbolic_nbdpd.terms.tree import is_pointwise, walk

POINTS = 4
DRAWS = 3000
POSITIVE = tuple(map(Fraction, ("1/11", "2/7", "3/7", "5/8", "9/11", "8/7", "7/5", "13/7", "12/5", "10/3")))


def _stand_ins(values, rng):
    """Functions for an arbitrary one: an increasing convex one, and those that particular assumptions ask for."""
    k = rng.choice(POSITIVE)

    def at(name):
        return real(values.get(name, 1))

    def convex(z, g=0):
        return (1 + g * real(k) + g**2) * (mp.sqrt(1 + z**2) + z**4 / 9) + (2 + g) * z + mp.exp(g) * real(k)

    def holder(z, g=0):
        return -1 - (1 + at("gamma")) * (z - 1) + real(k) * (z - 1) ** 2 + (z - 1) ** 4

    def affine(z, g=0):
        return at("c") * z + real(k)

    def logarithm(z, g=0):
        return mp.log(at("lambda1") + at("lambda2") * z) / at("lambda2")

    return [convex, holder, affine, logarithm]


@cache
def _points(facts, symbols, functions):
    rng, found = Random(0), []
    for draw in range(DRAWS):
        values = {name: rng.choice(POSITIVE) * rng.choice([1, 1, 1, 1, -1]) for name in symbols}
        chosen = {name: _stand_ins(values, rng)[0 if draw < 40 else rng.randrange(4)] for name in functions}
        point = Point(values, random_space(rng), chosen)
        with suppress(Undefined, Unsettled):
            if all(holds(fact, point) for fact in facts):
                found.append(point)
        if len(found) == POINTS:
            break
    return found


def points(reading):
    trees = [reading.meaning, *reading.facts]
    symbols = {name for tree in trees for name in tree.symbols if not is_pointwise(name)}
    functions = {node.value[0] for node in walk(*trees) if node.op == "apply"}
    facts = sorted(reading.facts, key=lambda fact: (fact.depth, "apply" in fact.ops))
    return _points(tuple(facts), tuple(sorted(symbols)), tuple(sorted(functions)))


def opinion(reading):
    """The claim is "false" at some point; or else "undefined" at one; or else "true" at one; or else "unknown"."""
    seen = set()
    for point in points(reading):
        try:
            if not holds(reading.meaning, point):
                return "false"
            seen.add("true")
        except (Pole, Unsettled):
            continue
        except Undefined:
            seen.add("undefined")
    return next((word for word in ("undefined", "true") if word in seen), "unknown")
