"""The verdicts on whole files, set against what was expected, and the standing of the theorems made of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.claims.files import FACT, ClaimFile, Theorem
from symbolic_nbdpd.claims.textbook import FACTS
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.verdicts import Verdict

_WORST_FIRST = ("bad input", "unexpected", "undecided", "as expected")
_LISTED = 10  # ids in the summary


@dataclass(frozen=True)
class Result:
    claim: Claim
    verdict: Verdict
    error: InputError | None = None

    @property
    def standing(self) -> str:
        """One of "as expected", "undecided", "unexpected" and "bad input"."""
        if self.error:
            return "bad input"
        if self.claim.accepts(self.verdict):
            return "as expected"
        return "undecided" if self.verdict.verdict == "undecided" else "unexpected"


@dataclass(frozen=True)
class TheoremResult:
    """`status` is "holds" if each step is decided as expected, "fails" if one goes the other way, or "undecided"."""

    theorem: Theorem
    status: str
    relies_on: tuple[str, ...]


@dataclass(frozen=True)
class Verification:
    """It is true when every claim came out as expected and every theorem holds. It iterates over the verdicts."""

    files: tuple[ClaimFile, ...]
    results: tuple[Result, ...]

    @property
    def claims(self) -> list[Verdict]:
        return [result.verdict for result in self.results]

    def __iter__(self) -> Iterator[Verdict]:
        return iter(self.claims)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, key: int | str) -> Verdict:
        """A verdict, by its place or by its claim's id."""
        return self.results[key].verdict if isinstance(key, int) else self.cited(key)[0].verdict

    def __bool__(self) -> bool:
        return self.standing == "as expected"

    @cached_property
    def _by_id(self) -> dict[str | None, list[Result]]:
        found: dict[str | None, list[Result]] = {}
        for result in self.results:
            found.setdefault(result.claim.id, []).append(result)
        return found

    def cited(self, name: str) -> list[Result]:
        """The results of the claims with this id: one, unless several files use it."""
        return self._by_id[name]

    @cached_property
    def theorems(self) -> list[TheoremResult]:
        done: list[TheoremResult] = []
        for theorem in (theorem for file in self.files for theorem in file.theorems):
            statuses, facts = set(), list[str]()
            for step in theorem.steps:
                if step.startswith(FACT):
                    facts.append(FACTS[step.removeprefix(FACT)])
                for earlier in (earlier for earlier in done if earlier.theorem.id == step):
                    statuses.add(earlier.status)
                    facts += earlier.relies_on
                for result in self._by_id.get(step, ()):
                    open_step = result.verdict.verdict == "undecided"
                    statuses.add("undecided" if open_step else "holds" if result.standing == "as expected" else "fails")
                    facts += result.verdict.relies_on
            status = next(status for status in ("fails", "undecided", "holds") if status in statuses)
            done.append(TheoremResult(theorem, status, tuple(dict.fromkeys(facts))))
        return done

    @property
    def standing(self) -> str:
        """The worst standing of any claim or theorem."""
        found = {result.standing for result in self.results}
        found |= {"undecided" for theorem in self.theorems if theorem.status == "undecided"}
        return next(standing for standing in _WORST_FIRST if standing in found or standing == "as expected")

    def summary(self, verbose: bool = False) -> str:
        """The errata, what did not come out as expected, and the counts. `verbose` lists every theorem."""
        errata = [erratum for file in self.files for erratum in file.errata]
        surprises = [result for result in self.results if result.standing != "as expected"]
        sections = {
            "Errata": [f"{erratum.source or erratum.id}: {erratum.says}" for erratum in errata],
            "Theorems": [
                f"{t.status:<10}{t.theorem.id}" + f" ({t.theorem.source})" * bool(t.theorem.source)
                for t in self.theorems
                if verbose or t.status != "holds"
            ],
        }
        lines = [line for title, rows in sections.items() if rows for line in (title, *(f"  {row}" for row in rows))]
        if surprises:
            ids = [result.claim.id or "" for result in surprises]
            lines.append(f"Not as expected: {', '.join(ids[:_LISTED])}{', ...' * (len(ids) > _LISTED)}")
        if self.theorems:
            lines.append(
                f"Theorems that hold: {sum(t.status == 'holds' for t in self.theorems)} of {len(self.theorems)}."
            )
        verdicts = Counter(result.verdict.verdict for result in self.results if not result.error)
        standings = Counter(result.standing for result in self.results)
        counts = ", ".join(f"{verdicts[name]} {name}" for name in ("proved", "refuted", "undecided"))
        wrong = ", ".join(f"{standings[name]} {name}" for name in _WORST_FIRST[:3] if standings[name])
        skipped = sum(len(file.out_of_scope) for file in self.files)
        tail = f" {skipped} out of scope." if skipped else ""
        return "\n".join(
            [*lines, f"{len(self)} claim{'s' * (len(self) != 1)}: {counts}; {wrong or 'all as expected'}.{tail}"]
        )

    def __repr__(self) -> str:
        return self.summary()
