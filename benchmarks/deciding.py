"""The same claims through this package, stock SymPy and Maxima.

    python benchmarks/deciding.py [--no-sympy] [--no-scaling] [--details] [FILE ...]

The claims are those of the files, or else of tests/claims/ and proofs/, that all three can state, by the rule in
`deciding_peers.stated`. This package gets each as its author wrote it.
"""

import argparse
import shutil
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import mean, median
from time import perf_counter

from deciding_peers import CAP, CannotState, Maxima, Problem, by_sympy, stated

import symbolic_nbdpd as nb
from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.errors import Undecided

ROUNDS = 3
WARM_UP = ("lim((u^w - 1)/w, w -> 0) == log(u)", "lim(log(w)/w, w -> oo) == 1", r"\sqrt{u}(u+1) = u^{3/2} + \sqrt{u}")
SCALED = (
    "divergence(z^2 + {k}*z) == divergence(z^2) + {k}*divergence(ps)",
    "lim(divergence(z^3 + {k}*z), gamma -> 0) == (3 + {k})*<q*log(q/p)>",
    "lim(((1 + {k}*h)^gamma - 1)/h, h -> 0+) == {k}*gamma",
    "<(q - {k}*p)^2> == <q^2> - 2*{k}*<q*p> + {k}^2*<p^2>",
)


def problems(given: list[str]) -> list[Problem]:
    found, files = [], sorted((Path(__file__).parents[1] / "tests/claims").glob("*.toml"))
    for claim in nb.load_claims(given) if given else nb.load_claims(files) + nb.load_claims():
        with suppress(CannotState, Undecided):
            found.append(stated(claim))
    return found


def by_package(problem: Problem) -> tuple[str, float]:
    start = perf_counter()
    return nb.check(problem.claim, timeout=CAP).verdict, perf_counter() - start


def one_round(name: str, cases: list[Problem]) -> list[tuple[str, float]]:
    decide = {"this package": by_package, "SymPy": by_sympy, "Maxima": Maxima()}[name]
    warm_up = [stated(Claim(text, ("u > 0",))) for text in WARM_UP]
    try:
        return [decide(problem) for problem in warm_up + cases][len(warm_up) :]
    finally:
        if isinstance(decide, Maxima):
            decide.close()


def file_seconds(numbers: range) -> float:
    """The time to verify a file of the claims with these numbers, which all differ."""
    tables = (f"[[claim]]\nid = 'c{k}'\nstatement = '{SCALED[k % len(SCALED)].format(k=k + 2)}'" for k in numbers)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "claims.toml").write_text("\n".join(["assume = ['gamma > 0']", *tables]))
        nb.check(WARM_UP[0], "u > 0")
        start = perf_counter()
        if not nb.verify(path):
            raise SystemExit("a claim of the long file was not proved")
        return perf_counter() - start


def afresh(job, *args):
    """The job's result from a new process, so that no cache remembers an earlier round."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(job, *args).result()


def scaling() -> tuple[float, float]:
    """The time for 2,000 claims in one file, and the mean time for 200 of the same claims in a file of their own."""
    tenths = (afresh(file_seconds, range(start, start + 200)) for start in range(0, 2000, 200))
    return afresh(file_seconds, range(2000)), mean(tenths)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--no-sympy", action="store_true", help="skip SymPy, which takes minutes")
    parser.add_argument("--no-scaling", action="store_true", help="skip the long file")
    parser.add_argument("--details", action="store_true", help="list the misses and the slowest claims of each system")
    parser.add_argument("files", nargs="*", help="claim files to use instead")
    options = parser.parse_args()
    cases, source = problems(options.files), ", ".join(options.files) or "tests/claims/ and proofs/"
    rounds = {"this package": [], **({"Maxima": []} if shutil.which("maxima") else {})}
    for name in [*rounds] * ROUNDS + ([] if options.no_sympy else ["SymPy"]):
        rounds.setdefault(name, []).append(afresh(one_round, name, cases))
    best = {
        name: [min(tries, key=lambda t: t[1]) for tries in zip(*runs, strict=True)] for name, runs in rounds.items()
    }
    times = {name: [seconds for _, seconds in results] for name, results in best.items()}
    ours = times["this package"]

    print("## Deciding claims\n")
    print(f"The {len(cases)} identities and limits of {source} that all three systems can state.")
    print("They are this package's own tests, so the counts show where the peers fail, not how often it does.")
    print(f"Warm, reading included, {CAP} s cap; each claim's best of {ROUNDS} fresh processes (SymPy: one).\n")
    print("| system | right | wrong | undecided | total | median |\n|---|---|---|---|---|---|")
    for name, results in best.items():
        count = Counter(
            "right" if verdict == case.claim.expect else verdict if verdict == "undecided" else "wrong"
            for case, (verdict, _) in zip(cases, results, strict=True)
        )
        figures = f"{sum(times[name]):.2f} s | {median(times[name]) * 1e3:.1f} ms"
        print(f"| {name} | {count['right']} | {count['wrong']} | {count['undecided']} | {figures} |")
    print("\n| measure | value | target |\n|---|---|---|")
    for name, target in (("Maxima", 2), ("SymPy", 50)):
        if name in times:
            both = [index for index, seconds in enumerate(times[name]) if seconds < CAP]
            print(f"| {name}'s total / ours | {sum(times[name]) / sum(ours):.1f} | at least {target} |")
            if capped := len(cases) - len(both):
                ratio = sum(times[name][index] for index in both) / sum(ours[index] for index in both)
                print(f"| the same without the {capped} on which {name} met the cap | {ratio:.1f} | |")
    print(f"| our median claim | {median(ours) * 1e3:.1f} ms | at most 5 ms |")
    if not options.no_scaling:
        long, short = map(min, scaling(), scaling())
        print(
            f"| a file of 2,000 claims / one of 200 | {long / short:.1f} ({long:.1f} s / {short:.2f} s) | at most 11 |"
        )
    for name, results in best.items() if options.details else ():
        print(f"\n{name}:")
        slow = sorted(times[name])[-25]
        for case, (verdict, seconds) in sorted(zip(cases, results, strict=True), key=lambda pair: -pair[1][1]):
            if seconds >= slow or verdict != case.claim.expect:
                print(f"- {seconds * 1e3:.0f} ms {case.claim.id}: {verdict}, expected {case.claim.expect}")


if __name__ == "__main__":
    main()
