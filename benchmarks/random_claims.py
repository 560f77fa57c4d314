"""Compare verdicts with the tests' interpreter: `python benchmarks/random_claims.py COUNT [FIRST_SEED [FAMILY ...]]`.

Each seed gives two claims: a random one, and a variant that is renamed, has parts moved into definitions, or is spelled
in LaTeX or Unicode. A fault is printed as soon as it is found, and the exit status is then 1.
"""

import sys
from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from time import process_time

SECONDS = 0.2  # of the processor's time, for each claim


def table(title: str, counts: Counter) -> str:
    """Counts by row and column."""
    rows, columns = (sorted({key[axis] for key in counts}) for axis in (0, 1))
    lines = [[title, *columns], ["---"] * (1 + len(columns))]
    lines += ([row, *(f"{counts[row, column]:,}" for column in columns)] for row in rows)
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def main(count: int, first: int = 0, families: Sequence[str] = ()) -> int:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    trials = import_module("interpreter.trials").Trials(SECONDS)
    for seed in range(first, first + (count + 1) // 2):
        known = len(trials.faults)
        trials.run(seed, families[seed % len(families)] if families else None)
        for fault in trials.faults[known:]:
            print(fault, flush=True)
    outcomes = trials.outcomes.copy()
    for (_, outcome), seen in trials.outcomes.items():
        outcomes["all", outcome] += seen
    print(table("Family", outcomes), table("Variant of a decided claim", trials.variants), sep="\n")
    print(table("By the interpreter", trials.audits))
    spent = ", ".join(f"{seconds:.0f} s in the {party}" for party, seconds in trials.spent.items())
    print(f"{trials.outcomes.total():,} claims, {trials.true_by_construction:,} of them true by construction")
    print(f"{len(trials.faults)} faults; {process_time():.0f} s, with {spent}")
    return int(bool(trials.faults))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:3]), families=sys.argv[3:]))
