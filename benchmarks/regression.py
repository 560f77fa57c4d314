"""Regression: coverage, bad leverage points, the time against robustbase's lmrob, and how the cost grows."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as R runs

import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

import symbolic_nbdpd as nb

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from regression_oracle import BETA, LAWS, simulated

MODELS, SIZE, RUNS = ("normal", "bernoulli", "poisson", "gamma", "weibull"), 400, 2000
DIRTY_RUNS, DIRTY = 100, 80
LEVERAGE = [  # the model, how far the bad rows lie along the first covariate, and the eta of their responses
    *(("normal", distance, -4.0) for distance in (5, 20, 1000)),
    *(("bernoulli", distance, -30.0) for distance in (5, 20, 100)),
    *((name, 5, eta) for name in MODELS[2:] for eta in (-1.0, 8.0)),
]
LMROB = """
library(robustbase)
table <- as.data.frame(matrix(readBin("{path}", "double", {cells}), ncol = {columns}))
cat(min(replicate({rounds}, sum(system.time(lmrob(V1 ~ ., table))[1:2]))))
"""


def fitted(columns: dict, name: str, generator: str, gamma: float | str):
    try:
        return nb.fit(columns, name, generator, gamma, formula="y ~ a + b")
    except nb.InputError:
        return None


def coverage(name: str, gamma: float | str) -> str:
    random, truth = np.random.default_rng(2024), np.array([*BETA, *LAWS[name][1]])
    fits = filter(None, (fitted(simulated(name, SIZE, random), name, "dp", gamma) for _ in range(RUNS)))
    ends = np.array([[*found.conf_int().values()] for found in fits])
    return ", ".join(f"{share:.1%}" for share in ((ends[..., 0] < truth) & (truth < ends[..., 1])).sum(axis=0) / RUNS)


def holding(name: str, distance: float, eta: float, generator: str, gamma: float | str) -> str:
    """How often each coefficient is within five standard errors of the truth, and how often a miss has a note."""
    random, (law, rest, _), held, noted = np.random.default_rng(2024), LAWS[name], 0, 0
    errors = np.array([*fitted(simulated(name, 100 * SIZE, random), name, "dp", 0).stderr.values()])[:3] * 10
    for _ in range(DIRTY_RUNS):
        columns = simulated(name, SIZE, random)
        columns["a"][:DIRTY] = random.normal(distance, 0.5, DIRTY)
        columns["y"][:DIRTY] = law(eta, *rest).rvs(DIRTY, random_state=random)
        found = fitted(columns, name, generator, gamma)
        holds = bool(found and (abs(np.subtract(found.theta[:3], BETA)) < 5 * errors).all())
        held, noted = held + holds, noted + (not holds and (not found or "may have moved" in "".join(found.notes)))
    return f"{held / DIRTY_RUNS:.0%}" + (f" ({noted / DIRTY_RUNS:.0%})" if held < DIRTY_RUNS else "")


def linear(rows: int, covariates: int, share: float = 0.1) -> dict:
    random = np.random.default_rng(0)
    x, bad = random.normal(size=(covariates, rows)), random.random(rows) < share
    y = 1 + x.sum(axis=0) + random.normal(size=rows) - 10 * bad
    x[0] += 10 * bad
    return {"y": y, **{f"x{k}": row for k, row in enumerate(x)}}


def ours(columns: dict, rounds: int) -> tuple[float, float, float]:
    """Seconds of CPU, the most megabytes held besides the data, and the largest error in a coefficient."""
    times = []
    for _ in range(rounds):
        start = time.process_time()
        nb.fit(columns, "normal", "dp", 0.5, formula="y ~ .")
        times.append(time.process_time() - start)
    tracemalloc.start()
    found = nb.fit(columns, "normal", "dp", 0.5, formula="y ~ .")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times), peak / 1e6, max(abs(np.subtract(found.theta[:-1], 1)))


def lmrob(columns: dict, rounds: int) -> float | None:
    table = np.array([*columns.values()])
    with tempfile.TemporaryDirectory() as folder:
        table.tofile(path := Path(folder) / "table")
        script = LMROB.format(path=path.as_posix(), cells=table.size, columns=len(table), rounds=rounds)
        done = shutil.which("Rscript") and subprocess.run(
            ["Rscript", "-"], input=script, capture_output=True, text=True
        )
    return float(done.stdout) if done and not done.returncode else None


def speed() -> None:
    print("""
A whole linear fit by `dp` at γ = 0.5, from the formula to the standard errors, with 10% bad leverage points. Times are
the best CPU time on one thread, after the first fit. The target is 8 times `lmrob`, which needs R's robustbase.

| rows × covariates | `nb.fit` | memory | largest error | `lmrob` | ratio |
|---|--:|--:|--:|--:|--:|""")
    for rows, covariates, rounds in ((10**4, 10, 9), (10**5, 20, 4), (10**6, 20, 2)):
        seconds, memory, error = ours(columns := linear(rows, covariates), rounds)
        theirs = lmrob(columns, rounds) if rows < 10**6 else None
        peer = f"{1e3 * theirs:,.0f} ms | {theirs / seconds:.0f}×" if theirs else " | "
        print(f"| {rows:,} × {covariates} | {1e3 * seconds:,.0f} ms | {memory:,.0f} MB | {error:.3f} | {peer} |")


def main() -> None:
    print(f"""## Regression

`benchmarks/regression.py` fits `y ~ a + b` to {RUNS} clean samples of n = {SIZE}. Each cell has the coverage of the 95%
`conf_int()` for the three coefficients and any other parameter. The target is 93–97%; a refused fit is a miss.

| model | `dp` at γ = 0.5 | the default |
|---|---|---|""")
    for name in MODELS:
        print(f"| {name} | {coverage(name, 0.5)} | {coverage(name, 'auto')} |", flush=True)
    print(f"""
With {DIRTY / SIZE:.0%} bad leverage points, the share of {DIRTY_RUNS} fits that keep every coefficient within five
standard errors of the truth (those of maximum likelihood on clean data). In brackets is the share that miss and say
so, in a note or an error. The bad rows lie d standard deviations out along `a`, where the true predictor is 1 + 0.6d,
and their responses are drawn at η instead.

| model | d | η | `dp` at γ = 0.5 | `ps` at γ = 0.5 | the default |
|---|--:|--:|---|---|---|""")
    for name, *place in LEVERAGE:
        cells = (holding(name, *place, *how) for how in (("dp", 0.5), ("ps", 0.5), ("dp", "auto")))
        print(f"| {name} | {place[0]} | {place[1]:g} | {' | '.join(cells)} |", flush=True)
    speed()


if __name__ == "__main__":
    main()
