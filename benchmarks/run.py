"""Run every benchmark, each in a process of its own, and write their figures to docs/benchmarks.md."""

import os
import platform
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

HERE = Path(__file__).parent
TOPICS = (
    "commands",
    "deciding",
    "audit",
    "numeric",
    "losses",
    "noisy_labels",
    "objective",
    "coverage_of_fits",
    "regression",
    "bounds",
)


def main() -> None:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("sympy", "python-flint", "numpy", "scipy"))
    parts = [
        "# Benchmarks\n\n`make benchmarks` writes this page. Each ratio compares two things timed side by side in one "
        "run.\nMaxima and JAX are left out where they are not installed.\n\n"
        f"Machine: {os.cpu_count()} cores, {platform.machine()} {platform.system()}. "
        f"Python {platform.python_version()}, {libraries}.\n"
    ]
    for topic in TOPICS:
        print(f"benchmarks/{topic}.py", file=sys.stderr)
        parts.append(
            subprocess.run([sys.executable, HERE / f"{topic}.py"], check=True, stdout=subprocess.PIPE, text=True).stdout
        )
    (HERE.parent / "docs/benchmarks.md").write_text("\n".join(parts), "utf-8")


if __name__ == "__main__":
    main()
