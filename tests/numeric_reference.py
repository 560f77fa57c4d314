"""The derived formulas evaluated as they stand in ball arithmetic, and hard cases to hold numeric code against them."""

import random
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np
from flint import arb, ctx, fmpq

from symbolic_nbdpd.terms.tree import bare, number, walk
from symbolic_nbdpd.theory.constructions import derived
from symbolic_nbdpd.theory.divergences import Divergence, read_divergence
from symbolic_nbdpd.theory.generators import read_generator

BITS = 1500
NUDGE = Fraction(1, 2**230)  # an exact 0 or 1 is approached from above, to take the limit

GAMMAS = [0, 1e-15, 1e-12, 1e-8, 1e-4, 0.01, 0.1, 0.5, 1, 2, 5]
SMALL = [0, 1e-15, 1e-9, 1e-4, 0.03, 1, 3]
WEIGHTS = {"lambda1": [1e-6, 0.3, 1, 40], "lambda2": [*SMALL, 1e3]}
KAPPAS = [1, 1 + 1e-9, 1.5, 2, 6]
GENERATORS = {  # the generator, then its assumptions: the values to try
    "dp": {},
    "ps": {},
    "bh": {"kappa": KAPPAS},
    "bridge": WEIGHTS,
    "combined": {**WEIGHTS, "kappa": KAPPAS},
    "mixture": {"t": [0, 1e-12, 0.4, 1]},
    "z*exp(z)": {},
    "cosh(z)": {},
    "z^2/(1+z)": {},
    "z^2 + t*z^(1+gamma); t >= 0": {"t": SMALL},
    "exp(gamma*z)/gamma": {},
    "exp(z) - z": {},
    "sqrt(1 + z^2)": {},
    "z - atan(z)": {},
    "(1+z)*log(1+z) - z": {},
    "Gamma(z + 2)": {},
    "(1 + t*z)^(1/t); 0 < t <= 1": {"t": [0, 1e-12, 0.5, 1]},
    "(exp(t*z) - 1 - t*z)/t^2; t > 0": {"t": SMALL},
    "((1+z)^a - 1 - a*z)/(a*(a-1)); a > 0": {"a": [0, 1e-10, 0.5, 1, 1 + 1e-13, 3]},
}


@cache
def generator(key):
    spec, *assume = key.split("; ")
    return read_divergence(spec, assume) or read_generator(spec, assume)


def ball(x):
    return arb(fmpq(*Fraction(x).as_integer_ratio()))


def evaluate(root, values, points=({},), weights=(1,)):
    """A formula at each point. `points` gives the pointwise symbols there, and a bracket is the weighted sum."""
    done = {}
    for node in walk(root):
        columns = [done[arg] for arg in node.args]
        if node.op == "bracket":
            done[node] = [sum(w * x for w, x in zip(weights, columns[0], strict=True))]
        elif node.op == "sym":
            done[node] = [values[node.value]] if node.value in values else [point[node.value] for point in points]
        else:
            count = max(map(len, columns), default=1)
            done[node] = [_apply(node, *(column[i % len(column)] for column in columns)) for i in range(count)]
    return done[root]


def _apply(node, *args):
    match node.op:
        case "num":
            return ball(node.value)
        case "const":
            return arb.pi() if node.value == "pi" else arb(1).exp()
        case "add":
            return sum(args)
        case "mul":
            return np.prod(args)
        case "neg":
            return -args[0]
        case "div":
            return args[0] / args[1]
        case "pow" if node.args[1] is number(2):  # a ball that holds 0 has no real power
            return args[0] * args[0]
        case "pow":
            return arb(0) if args[0] == 0 else args[0] ** args[1]
    if node.value == "polygamma":
        order = args[0].unique_fmpz()
        return (-1) ** int(order + 1) * arb(order).fac() * arb(order + 1).zeta(args[1])
    return getattr(args[0], {"abs": "__abs__", "sign": "sgn"}.get(node.value, node.value.lower()))()


def nudged(values):
    return {name: ball(Fraction(value) + NUDGE * (value in (0, 1))) for name, value in values.items()}


@cache
def _formula(key, what):
    if isinstance(own := generator(key), Divergence):
        return bare(own.excess if what == "divergence" else own.formula)
    return bare(derived(what, own.phi))


@dataclass
class Case:
    """Masses, each repeated `counts` times, and the values of gamma and the parameters."""

    q: np.ndarray
    p: np.ndarray
    values: dict
    counts: np.ndarray | int = 1
    weights: np.ndarray | float = 1.0

    @property
    def arrays(self):
        return np.repeat(self.q, self.counts), np.repeat(self.p, self.counts)

    def balls(self, key, what, score=None):
        with ctx.workprec(BITS):
            sizes = np.broadcast_arrays(self.counts, self.weights, self.q)[:2]
            cells = [int(n) * ball(float(w)) for n, w in zip(*sizes, strict=True)]
            columns = {"q": [*map(ball, self.q.tolist())], "p": [*map(ball, self.p.tolist())]}
            for name, column in columns.items():
                total = sum(w * x for w, x in zip(cells, column, strict=True))
                columns[name] = [x / total for x in column]
            columns["s"] = [*map(ball, [0] * len(cells) if score is None else score)]
            points = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
            return evaluate(_formula(key, what), nudged(self.values), points, cells)

    def exact(self, key, what):
        (value,) = self.balls(key, what)
        assert value.rel_accuracy_bits() > 340 or abs(value) < 1e-200, key  # 100 digits
        return float(value)


def case(key, rng: random.Random, size, repeats=1, distance=None):
    """`size` different masses, of which some are tiny and all but the first stand `repeats` times."""
    values = {name: rng.choice(choices) for name, choices in {"gamma": GAMMAS, **GENERATORS.get(key, {})}.items()}
    counts = np.array([1] + [repeats] * (size - 1))

    def masses():
        spread = rng.choice([0.1, 1, 3, 10, 25])
        raw = np.exp([-spread * rng.random() for _ in range(size)])
        raw[0] *= rng.choice([1, repeats])
        return raw / (raw @ counts)

    p, other = masses(), masses()
    distance = distance or rng.choice([1, 1, 0.5, 0.1, *(10.0**-k for k in range(2, 15, 2))])
    return Case(p + distance * (other - p) if distance < 1 else other, p, values, counts)


def relative_error(found, exact):
    return abs(found - exact) / abs(exact) if abs(exact) > 1e-200 else abs(found)
