"""Random pairs of mixtures, and their integrals by plain adaptive Gauss quadrature at 40 digits.

Nothing here comes from the package: the densities are typed out, and Arb serves only as fast floating point.
`python tests/mixture_oracle.py 1000` checks that many pairs.
"""

import heapq
import math
import random
import sys
from fractions import Fraction
from functools import cache
from itertools import pairwise

from flint import arb, ctx

import symbolic_nbdpd as nb

BITS, ACCURACY = 136, 1e-24
FAMILIES = ("normal", "exponential", "rayleigh", "gamma")


def real(value):
    value = Fraction(value)
    return arb(value.numerator) / value.denominator


def density(family, *parameters):
    first, last = real(parameters[0]), real(parameters[-1])
    if family == "normal":
        height = 1 / (last * (2 * arb.pi()).sqrt())
        return lambda x: height * (-(t := (x - first) / last) * t / 2).exp()
    if family == "exponential":
        return lambda x: first * (-first * x).exp()
    if family == "rayleigh":
        return lambda x: x / first**2 * (-x * x / (2 * first**2)).exp()
    height = 1 / (first.gamma() * last)
    return lambda x: height * (x / last) ** (first - 1) * (-x / last).exp()


def written(family, mixture):
    return " + ".join(f"({weight})*{family}({', '.join(map(str, rest))})" for weight, *rest in mixture)


def breakpoints(family, components):
    """In x for normals, else in log(x)."""
    points = set()
    for _, *parameters in components:
        first, last = float(parameters[0]), float(parameters[-1])
        centre, spread = {
            "normal": lambda a, b: (a, b),
            "exponential": lambda a, b: (-math.log(a), 1),
            "rayleigh": lambda a, b: (math.log(a), 0.5),
            "gamma": lambda a, b: (math.log(a * b), min(1, a**-0.5)),
        }[family](first, last)
        points |= {centre + spread * step for step in (-9, -3, 0, 3, 9)}
    reach = [2.0**power for power in range(24)]
    right = reach if family == "normal" else reach[:4]
    return sorted(points | {min(points) - step for step in reach} | {max(points) + step for step in right})


@cache
def rule():
    return [arb.legendre_p_root(20, index, weight=True) for index in range(20)]


class Pair:
    def __init__(self, family, q, p):
        self.family, self.q, self.p = family, q, p
        self.texts = {"q": written(family, q), "p": written(family, p)}
        with ctx.workprec(BITS):
            self.mixtures = [[(real(weight), density(family, *rest)) for weight, *rest in m] for m in (q, p)]
        self.nodes = cache(self.nodes)

    def nodes(self, lo, hi):
        found, half = [], (arb(hi) - lo) / 2
        for root, weight in rule():
            u = (lo + half * (1 + root)).mid()
            x, jacobian = (u, 1) if self.family == "normal" else (u.exp(), u.exp())
            found.append((weight * half * jacobian, *(sum(w * f(x) for w, f in m).mid() for m in self.mixtures)))
        return found

    def integral(self, function):
        """Halve the panel with the largest error until the errors are negligible."""

        def panel(lo, hi):
            middle = (lo + hi) / 2
            whole, left, right = (
                sum(w * function(q, p) for w, q, p in self.nodes(*ends)).mid()
                for ends in ((lo, hi), (lo, middle), (middle, hi))
            )
            return -abs(whole - left - right).mid(), lo, hi, left + right

        heap = sorted(panel(*ends) for ends in pairwise(breakpoints(self.family, self.q + self.p)))
        while -heap[0][0] > ACCURACY * sum(abs(value) for *_, value in heap):
            assert len(heap) < 5000, "the quadrature does not converge"
            _, lo, hi, _ = heapq.heappop(heap)
            heapq.heappush(heap, panel(lo, (lo + hi) / 2))
            heapq.heappush(heap, panel((lo + hi) / 2, hi))
        return sum(value for *_, value in heap).mid()

    def converges(self, of_q, of_p):
        """Far out the widest components decide, and near 0 those of least shape."""

        def rates(component, side):
            first, last = component[1], component[-1]
            if self.family == "normal":
                return 1 / last**2, -side * first / last**2
            if side < 0:
                return first if self.family == "gamma" else 1 + (self.family == "rayleigh"), 0
            return {"exponential": (first, 0), "rayleigh": (1 / first**2, -1), "gamma": (1 / last, 1 - first)}[
                self.family
            ]

        for side in (-1, 1):
            slowest = [min(rates(component, side) for component in m) for m in (self.q, self.p)]
            lead, second = (of_q * a + of_p * b for a, b in zip(*slowest, strict=True))
            if self.family != "normal" and side < 0:
                lead += 1 - of_q - of_p
            elif self.family != "normal":
                second -= 1
            if (lead, second) <= (0, 0):
                return False
        return True

    def value(self, measure, alpha=None, gamma=None):
        """The measure, or infinity. A generator's is None if one of its three brackets is infinite."""
        with ctx.workprec(BITS):
            if measure == "entropy":
                return self.integral(lambda q, p: -q * q.log())
            if measure == "kl" or alpha == 1:
                return self.integral(lambda q, p: q * (q / p).log())
            if alpha == 0:
                return self.integral(lambda q, p: p * (p / q).log())
            if measure == "alpha":
                finite, a = self.converges(alpha, 1 - alpha), real(alpha)
                return (1 - self.integral(lambda q, p: p * (q / p) ** a)) / (a * (1 - a)) if finite else math.inf
            if not (self.converges(0, 1 + gamma) and self.converges(1 + gamma, 0)):
                return None
            g, (phi, slope) = real(gamma), GENERATORS[measure]
            of_p = self.integral(lambda q, p: p ** (1 + g)) ** (1 / (1 + g))
            of_q = self.integral(lambda q, p: q ** (1 + g)) ** (1 / (1 + g))
            mixed = self.integral(lambda q, p: q * p**g)
            return (phi(of_q, g) - phi(of_p, g) - slope(of_p, g) * (mixed / of_p**g - of_p)) / g


GENERATORS = {
    "dp": (lambda z, g: z ** (1 + g), lambda z, g: (1 + g) * z**g),
    "ps": (lambda z, g: z, lambda z, g: 1),
    "z*exp(z)": (lambda z, g: z * z.exp(), lambda z, g: (1 + z) * z.exp()),
    "sqrt(1 + z^2)": (lambda z, g: (1 + z * z).sqrt(), lambda z, g: z / (1 + z * z).sqrt()),
}


def random_pair(seed):
    """Some have tiny weights, shared scales, repeated components, or shapes far below 1."""
    source, family = random.Random(seed), FAMILIES[seed % 4]

    def between(least, most):
        return Fraction(f"{least * (most / least) ** source.random():.2g}")

    reach, shared = source.choice([1, 5, 30]), source.random() < 0.25 and between(0.3, 3)

    def parameters():
        if family == "normal":
            return Fraction(f"{source.uniform(-reach, reach):.2f}"), shared or between(0.1, 5)
        return (between(0.05, 40), shared or between(0.1, 10)) if family == "gamma" else (between(0.05, 20),)

    def mixture():
        drawn = [parameters() for _ in range(source.randint(1, 5))]
        drawn += drawn[: source.random() < 0.1]
        weights = [between(1e-30, 1e-3) if source.random() < 0.15 else between(0.05, 1) for _ in drawn]
        return [(weight / sum(weights), *rest) for weight, rest in zip(weights, drawn, strict=True)]

    return Pair(family, mixture(), mixture())


def encloses(found, value):
    """Whether the bounds, and the digits that they print as, hold a value that is known to 21 digits."""
    if value is math.inf:
        return found.lower == found.upper == math.inf
    with ctx.workprec(BITS):
        slack = (abs(value) + 1) * 1e-21
        return all(
            arb(lower) <= value + slack and value - slack <= arb(upper)
            for lower, upper in [
                (str(found.lower), str(found.upper)),
                [b if isinstance(b, float) else str(b) for b in (found.lower, found.upper)],
            ]
        )


def check_pair(seed):
    """Every method on four measures. Gives the number of bounds checked."""
    pair, source, checked = random_pair(seed), random.Random(-seed), 0
    alpha = Fraction(source.choice(["-1", "-0.05", "0", "0.01", "0.3", "0.5", "0.9", "1", "1.05", "1.5", "2"]))
    generator, gamma = source.choice(list(GENERATORS)), Fraction(source.choice(["0.02", "0.25", "0.5", "1"]))
    for measure, values in [("kl", {}), ("entropy", {}), ("alpha", {"alpha": alpha}), (generator, {"gamma": gamma})]:
        value = pair.value(measure, **values)
        if value is None:
            continue
        is_huge = value is not math.inf and value > 1e307
        for method in ("basic", "adaptive", None):
            found = nb.bounds(measure, **pair.texts, method=method, **values)
            assert encloses(found, value), (seed, measure, values, method, pair.texts, found, value)
            assert method or is_huge or value is math.inf or found.upper - found.lower <= 1e-9
            checked += 1
    return checked


if __name__ == "__main__":
    pairs = int(sys.argv[1])
    print(f"{sum(map(check_pair, range(pairs)))} bounds on {pairs} pairs hold their values")
