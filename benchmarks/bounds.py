"""Guaranteed bounds on kl between normal mixtures, against Arb's integrator, and against the number of components."""

import random
from collections.abc import Callable
from fractions import Fraction
from functools import partial

from flint import acb, arb, ctx
from timing import best_times

import symbolic_nbdpd as nb

Components = list[tuple[str, str, str]]  # weight, mean, standard deviation
WIDTH = 1e-9


def components(text: str) -> Components:
    return [(weight, mu, sigma) for weight, mu, sigma in map(str.split, text.split(","))]


G1 = components("0.05 -5 1, 0.1 -2 0.5, 0.2 5 0.3, 0.2 10 0.5, 0.05 15 0.4, 0.3 25 0.5, 0.1 30 2")
G2 = components(
    "0.1 -16 0.5, 0.1 -12 0.2, 0.1 -8 0.5, 0.1 -4 0.2, 0.2 0 0.5, 0.1 4 0.2, 0.1 8 0.5, 0.1 12 0.2, 0.1 16 0.5"
)


def written(mixture: Components) -> str:
    return " + ".join(f"{weight}*normal({mu}, {sigma})" for weight, mu, sigma in mixture)


def ours(q: Components, p: Components) -> arb:
    found = nb.bounds("kl", q=written(q), p=written(p), tol=WIDTH)
    return arb(found.lower).union(arb(found.upper))


def factored_logarithm(mixture: Components) -> Callable[[acb, bool], acb]:
    """log(m), with the component that dominates at the ball's centre factored out."""
    terms = [
        ((arb(weight) / (arb(sigma) * (2 * arb.pi()).sqrt())).log(), arb(mu), 1 / (2 * arb(sigma) ** 2))
        for weight, mu, sigma in mixture
    ]
    rough = [tuple(map(float, term)) for term in terms]

    def logarithm(z: acb, analytic: bool) -> acb:
        x = float(z.real)
        heights = [level - rate * (x - mu) ** 2 for level, mu, rate in rough]
        exponents = [level - rate * (shift := z - mu) * shift for level, mu, rate in terms]
        top = exponents.pop(heights.index(max(heights)))
        return top + sum(((other - top).exp() for other in exponents), acb(1)).log(analytic=analytic)

    return logarithm


def peer(q: Components, p: Components, tolerance: float) -> arb:
    """acb.integral from -20 to 50. It is not charged for the tails, which are under 1e-18."""
    with ctx.workprec(64):
        log_q, log_p = factored_logarithm(q), factored_logarithm(p)

        def integrand(z: acb, analytic: bool) -> acb:
            own = log_q(z, analytic)
            return own.exp() * (own - log_p(z, analytic))

        return acb.integral(integrand, -20, 50, abs_tol=tolerance, rel_tol=tolerance / 100).real


def scattered(count: int, spread: float, seed: int) -> Components:
    draw = random.Random(seed).uniform
    return [(f"({Fraction(1, count)})", f"{draw(-spread, spread):.3f}", f"{draw(0.2, 2):.3f}") for _ in range(count)]


def main() -> None:
    loosest = next(t for t in (WIDTH / 4**n for n in range(2, 12)) if 2 * peer(G1, G2, t).rad() <= WIDTH)
    if not ours(G1, G2).overlaps(peer(G1, G2, loosest)):
        raise SystemExit("the two enclosures have no point in common")
    print("## Bounds between mixtures\n")
    print(
        "kl between normal mixtures to a width of 1e-9, from the text of the mixtures. The peer is `acb.integral` with"
    )
    print(
        "the dominant component factored out of each log, its tails left out, and its loosest tolerance that serves.\n"
    )
    print("| Job | Time | Compared with | Its time | Ratio | Target |\n|---|---|---|---|---|---|")
    fast, slow = best_times(partial(ours, G1, G2), partial(peer, G1, G2, loosest))
    row = "| {} | {:.0f} ms | {} | {:.0f} ms | {:.3g} | at most {} |".format
    print(row("7 against 9 components", fast * 1e3, "`acb.integral`", slow * 1e3, fast / slow, 0.5))
    for layout, spread in (
        ("means within ±10", lambda count: 10),
        ("means 4 apart on average", lambda count: 2 * count),
    ):
        pairs = ([scattered(count, spread(count), seed) for seed in (1, 2)] for count in (10, 100))
        few, many = best_times(*(partial(ours, *pair) for pair in pairs), rounds=3)
        print(row(f"100 components each, {layout}", many * 1e3, "10 each", few * 1e3, many / few, 100))


if __name__ == "__main__":
    main()
