"""Side-by-side timing."""

import compileall
from collections.abc import Callable
from pathlib import Path
from time import perf_counter


def compile_package() -> None:
    """As pip does, and did for the peer. A checkout has no byte code where PYTHONDONTWRITEBYTECODE is set."""
    compileall.compile_dir(Path(__file__).parents[1] / "symbolic_nbdpd", quiet=1)


def best_times(*jobs: Callable[[], object], rounds: int = 5, least: float = 0.05) -> list[float]:
    """Seconds a call for each job: the best of `rounds`, taken in turn, each repeated for `least` seconds."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            calls, start = 0, perf_counter()
            while (elapsed := perf_counter() - start) < least or not calls:
                job()
                calls += 1
            best[index] = min(best[index], elapsed / calls)
    return best
