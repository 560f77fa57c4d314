"""`nbdpd derive` as a whole process, against importing SymPy."""

import subprocess
import sys
from functools import partial

from timing import best_times

TARGET = 2.0
COMMANDS = [
    ["dp"],
    ["combined", "--format", "latex"],
    ["combined", "--what", "cross_entropy"],
    ["mixture", "--steps"],
    ["bridge", "--set", "lambda2=0"],
    ["z*exp(z)"],
    ["z*atan(z)", "--format", "json"],
    ["z^2 + t*z^(1+gamma)"],
    ["bh", "--model", "normal"],
]


def process(*arguments: str) -> partial[object]:
    return partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)


def main() -> None:
    jobs = [process("-m", "symbolic_nbdpd", "derive", *command) for command in COMMANDS]
    base, *times = best_times(process("-c", "import sympy"), *jobs, rounds=4)
    print("## Deriving\n")
    print("Each command runs as a whole process: it derives, arranges and proves every formula that it prints.")
    print(f'The peer is `python -c "import sympy"`, which took {base * 1000:.0f} ms in the same run.\n')
    print("| `nbdpd derive` | ms | times the import | target |\n|---|---|---|---|")
    for command, seconds in zip(COMMANDS, times, strict=True):
        print(f"| `{' '.join(command)}` | {seconds * 1000:.0f} | {seconds / base:.2f} | at most {TARGET:g} |")


if __name__ == "__main__":
    main()
