"""A seeded simulation of the default fit: its coverage on clean data, and where it breaks down under outliers."""

import sys
from pathlib import Path

import numpy as np

import symbolic_nbdpd as nb

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from estimation_oracle import POINTS, sample

CASES = [*POINTS.items(), ("gamma", (0.3, 1.0))]
SIZES, CLEAN_RUNS = (20, 200), 2000
DIRTY_SIZE, DIRTY_RUNS, SHARES = 100, 20, np.arange(5, 50, 5)
DISTANCES = (5, 20, 1000)


def fitted(x: np.ndarray, name: str):
    try:
        return nb.fit(x, name)
    except nb.InputError:
        return None


def coverage(name: str, theta: tuple[float, ...], size: int) -> np.ndarray:
    """For each parameter, how often `conf_int` and the estimate ± 1.96 standard errors hold it. An error is a miss."""
    random, hits = np.random.default_rng(2024), np.zeros((len(theta), 2))
    for found in filter(None, (fitted(sample(name, theta, size, random), name) for _ in range(CLEAN_RUNS))):
        low, high = np.transpose([*found.conf_int().values()])
        errors = np.array([*found.stderr.values()])
        hits += np.c_[(low < theta) & (theta < high), abs(np.subtract(found.theta, theta)) < 1.96 * errors]
    return hits / CLEAN_RUNS


def breakdown(name: str, theta: tuple[float, ...], distance: float) -> int:
    """The largest percentage of outliers up to which three fits in four stay near the truth."""
    random, withstood = np.random.default_rng(2024), 0
    population = sample(name, theta, 100_000, random)
    median, upper = np.quantile(population, [0.5, 0.84])
    place, spread = median + distance * (upper - median), upper - median
    errors = np.sqrt(np.divide([*nb.asymptotics("ps", name, theta, 0).variance.values()], DIRTY_SIZE))
    for share in SHARES:
        count, held = DIRTY_SIZE * share // 100, 0
        for _ in range(DIRTY_RUNS):
            outliers = random.uniform(place, place + spread, count)
            x = np.r_[
                sample(name, theta, DIRTY_SIZE - count, random), np.rint(outliers) if name == "poisson" else outliers
            ]
            found = fitted(x, name)
            held += bool(found and (abs(np.subtract(found.theta, theta)) < 5 * errors).all())
        if held < 0.75 * DIRTY_RUNS:
            break
        withstood = share
    return withstood


def label(name: str, theta: tuple[float, ...]) -> str:
    return f"{name}({', '.join(f'{value:g}' for value in theta)})"


def main() -> None:
    print(f"""## Coverage and robustness of fits

`benchmarks/coverage_of_fits.py` runs the default, `nb.fit(x, model)`, with its own choice of γ. Each cell is over
{CLEAN_RUNS} clean samples, so it is good to about one point. It gives the coverage of the 95% `conf_int()`, and in
brackets that of the estimate ± 1.96 standard errors. A refused fit counts as a miss. The target is at least 90%.

| model | parameter | {" | ".join(f"n = {size}" for size in SIZES)} |
|---|---|{"---|" * len(SIZES)}""")
    for name, theta in CASES:
        shares = np.stack([coverage(name, theta, size) for size in SIZES], axis=1)
        for parameter, row in zip(nb.efficiency("ps", name, theta, 0), shares, strict=True):
            print(f"| {label(name, theta)} | {parameter} | {' | '.join(f'{a:.1%} ({b:.1%})' for a, b in row)} |")
    print(f"""
The breakdown is the largest share of outliers, in steps of 5% up to 45%, at which three in four of {DIRTY_RUNS}
samples of n = {DIRTY_SIZE} keep every estimate within five standard errors of the truth (those of maximum likelihood on
clean data). The outliers lie from d to d + 1 spreads above the median; a spread is the distance from the median to the
84% quantile.

| model | {" | ".join(f"d = {distance}" for distance in DISTANCES)} |
|---|{"---|" * len(DISTANCES)}""")
    for name, theta in CASES:
        print(f"| {label(name, theta)} | {' | '.join(f'{breakdown(name, theta, d)}%' for d in DISTANCES)} |")


if __name__ == "__main__":
    main()
