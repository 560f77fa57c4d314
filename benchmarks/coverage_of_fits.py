"""A seeded simulation of the fits: coverage on clean data, and bias under far outliers."""

import sys
from pathlib import Path

import numpy as np

import symbolic_nbdpd as nb

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from estimation_oracle import POINTS, sample

SIZE, CLEAN_RUNS, DIRTY_RUNS, GAMMA = 400, 2000, 50, 0.5


def main() -> None:
    print("## Coverage and robustness of fits\n")
    print(f"`ps` at γ = {GAMMA} and n = {SIZE}. Coverage of 95% sandwich intervals is over {CLEAN_RUNS} clean samples.")
    print(f"Estimates are means over {DIRTY_RUNS} samples in which a tenth of the values lie between 200 and 300.\n")
    print(
        "| model | parameter | coverage | target | truth | `ps` | maximum likelihood |\n|---|---|---|---|---|---|---|"
    )
    for name, theta in POINTS.items():
        random = np.random.default_rng(2024)
        clean = [nb.fit(sample(name, theta, SIZE, random), name, "ps", GAMMA) for _ in range(CLEAN_RUNS)]
        covered = np.mean([abs(np.subtract(f.theta, theta)) < 1.96 * np.sqrt(np.diag(f.covariance)) for f in clean], 0)
        dirty = [
            np.r_[sample(name, theta, SIZE - SIZE // 10, random), random.integers(200, 300, SIZE // 10)]
            for _ in range(DIRTY_RUNS)
        ]
        robust, classical = (np.mean([nb.fit(x, name, "ps", gamma).theta for x in dirty], 0) for gamma in (GAMMA, 0))
        for parameter, share, *values in zip(clean[0].params, covered, theta, robust, classical, strict=True):
            print(f"| {name} | {parameter} | {share:.1%} | 93–97% | {' | '.join(f'{v:.3g}' for v in values)} |")


if __name__ == "__main__":
    main()
