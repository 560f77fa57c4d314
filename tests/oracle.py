"""An mpmath evaluator for resolved trees, which shares no code with the prover.

    point = Point({"gamma": Fraction(1, 2)}, random_space(Random(0)))
    value(tree, point)        # a number, or an infinity
    holds(relation, point)    # True or False

Both raise `Undefined` outside the domain and `Unsettled` if the numbers give no clear answer.
"""

import operator
from dataclasses import dataclass, field, replace
from fractions import Fraction

from mpmath import mp, mpf

DIGITS = 50
LIMIT_DIGITS = 300  # enough for a cancellation of third order at the last step
STEPS = (20, 40, 80)  # a limit is approached to within 10^-step
TOLERANCE = 1e-12
PROBES = tuple(map(Fraction, ("1/100", "1/3", "1", "5/2", "40")))  # where an assumption about every z > 0 is tried

_ORDER = {
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
    "<=": operator.le,
    "<": operator.lt,
}
_RENAMED = {"abs": "fabs", "Gamma": "gamma"}


class Undefined(ArithmeticError):
    """The formula has no real value here."""


class Pole(Undefined):
    """A denominator is zero. A proof may leave such a point out."""


class NoLimit(Undefined):
    """The two sides of a limit disagree."""


class Unsettled(ArithmeticError):
    """A limit converges too slowly, or a number is too large, for the answer to be clear."""


@dataclass(frozen=True)
class Point:
    """Exact values of the symbols; a space of (weight, {"p": ..., "q": ..., "s": ...}); and mpmath functions by name.

    Outside a bracket, a density or a score that is not among the values has its value at the space's first point.
    """

    values: dict
    space: tuple = ()
    functions: dict = field(default_factory=dict)


def random_space(rng, size=3):
    """Exact densities on a few weighted points, with scores for which the total mass of p stays 1."""
    weights = [Fraction(rng.randint(1, 9), rng.choice([4, 10])) for _ in range(size)]
    points = [{} for _ in weights]
    for name in "pq":
        masses = rng.sample(range(1, 20), size)
        for point, weight, mass in zip(points, weights, masses, strict=True):
            point[name] = mass / (weight * sum(masses))
    lower_terms = {
        "s": lambda at: 0,
        "s'": lambda at: at["s"] ** 2,
        "s''": lambda at: 3 * at["s"] * at["s'"] + at["s"] ** 3,
    }
    for name, lower in lower_terms.items():
        for point, draw in zip(points, rng.sample(range(-9, 10), size), strict=True):
            point[name] = Fraction(draw, 4)
        excess = sum(w * at["p"] * (at[name] + lower(at)) for w, at in zip(weights, points, strict=True))
        for point in points:
            point[name] -= excess
    return tuple(zip(weights, points, strict=True))


def value(tree, point):
    with mp.workdps(LIMIT_DIGITS if "lim" in tree.ops else DIGITS):
        return _At(point).value(tree)


def holds(relation, point):
    """Sides within `TOLERANCE` of each other count as equal."""
    with mp.workdps(LIMIT_DIGITS if "lim" in relation.ops else DIGITS):
        return _At(point).holds(relation, TOLERANCE)


def real(number):
    return mpf(number.numerator) / number.denominator if isinstance(number, Fraction) else mpf(number)


def _close(a, b, tolerance):
    return a == b or (mp.isfinite(a - b) and abs(a - b) <= tolerance * (abs(a) + abs(b) + tolerance))


def _moderate(exponent):
    if abs(exponent) > mpf(10) ** 400:
        raise Unsettled("the exponent is too large")
    return exponent


def _power(base, exponent):
    if base == 0 and exponent < 0:
        raise Pole("a negative power of 0")
    if base < 0 and not mp.isint(exponent):
        raise Undefined("a fractional power of a negative number")
    return base ** _moderate(exponent)


def _function(name, *args):
    if (name == "log" and args[0] <= 0) or (name == "sqrt" and args[0] < 0):
        raise Undefined(f"{name} of {mp.nstr(args[0])}")
    if name in ("Gamma", "digamma", "polygamma") and args[-1] <= 0 and mp.isint(args[-1]):
        raise Undefined(f"a pole of {name}")
    if name in ("exp", "sinh", "cosh", "tanh", "Gamma"):
        _moderate(args[0])
    return getattr(mp, _RENAMED.get(name, name))(*args)


class _At:
    """The evaluation at one point, which visits each subtree once."""

    def __init__(self, point):
        self.point, self.known = point, {}

    def moved(self, values):
        return _At(replace(self.point, values={**self.point.values, **values}))

    def value(self, node):
        if node not in self.known:
            self.known[node] = self._value(node)
        return self.known[node]

    def _value(self, node):
        match node.op:
            case "num":
                return real(node.value)
            case "const":
                return {"pi": +mp.pi, "e": +mp.e, "oo": mp.inf}[node.value]
            case "sym":
                values = self.point.values
                return real(values[node.value] if node.value in values else self.point.space[0][1][node.value])
            case "bracket":
                return mp.fsum(real(weight) * self.moved(at).value(node.args[0]) for weight, at in self.point.space)
            case "lim":
                return self._limit(node.value, *node.args)
            case "given":
                for need in node.args[1:]:
                    if need.op not in ("rel", "and", "or"):
                        self.value(need)
                    elif not self.holds(need):
                        raise Undefined("a requirement fails")
                return self.value(node.args[0])
        args = [self.value(arg) for arg in node.args]
        if node.op != "neg" and not all(map(mp.isfinite, args)):
            raise Unsettled("arithmetic on an infinite limit")
        match node.op:
            case "add":
                total = mp.fsum(args)  # what is left of an exact cancellation is rounding error
                return total if abs(total) > 2**20 * mp.eps * max(map(abs, args)) else mpf(0)
            case "mul":
                return mp.fprod(args)
            case "neg":
                return -args[0]
            case "div":
                if args[1] == 0:
                    raise Pole("division by 0")
                return args[0] / args[1]
            case "pow":
                return _power(*args)
            case "fn":
                return _function(node.value, *args)
            case "apply":
                return self._applied(*node.value, args)
        raise ValueError(f"{node.op} is not part of a resolved formula")

    def _applied(self, name, orders, args):
        function = self.point.functions[name]
        result = mp.diff(function, tuple(map(_moderate, args)), orders) if any(orders) else function(*args)
        if not isinstance(result, mpf) or not mp.isfinite(result):
            raise Unsettled(f"the function that stands for {name} is not real here")
        return result

    def holds(self, node, tolerance=0):
        match node.op:
            case "and" | "or":
                return (all if node.op == "and" else any)(self.holds(arg, tolerance) for arg in node.args)
            case "every":
                return all(self.moved({node.args[1].value: z}).holds(node.args[0], tolerance) for z in PROBES)
        left, right = map(self.value, node.args)
        return _ORDER[node.value](left, left if _close(left, right, tolerance) else right)

    def _limit(self, side, body, variable, target, *confined):
        end, ends = self.value(target), []
        for direction in {"+": [1], "-": [-1], "": [1] if mp.isinf(end) else [1, -1]}[side]:
            places = (
                mp.sign(end) * mpf(10) ** step if mp.isinf(end) else end + direction * mpf(10) ** -step
                for step in STEPS
            )
            path = [self.moved({variable.value: place}) for place in places]
            if all(path[-1].holds(fact) for fact in confined):
                ends.append(_settled(*(near.value(body) for near in path)))
        if not ends:
            raise Unsettled("the assumptions do not let the variable reach its point")
        if not _close(ends[0], ends[-1], TOLERANCE):
            raise NoLimit("the limits from the two sides differ")
        return ends[0]


def _settled(first, second, third):
    """The limit of a sequence, from three terms whose distance from the point is squared at each step."""
    early, late = second - first, third - second
    if abs(third) < TOLERANCE * min(abs(second), TOLERANCE) or third == 0:
        return mpf(0)
    if abs(late) < TOLERANCE * abs(third):
        return third
    if early * late > 0 and abs(late) > 1.5 * abs(early) and abs(third) > 10:
        return mp.sign(late) * mp.inf
    raise Unsettled("the limit converges too slowly")
