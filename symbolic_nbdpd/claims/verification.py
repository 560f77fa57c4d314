"""The verdicts on whole files, set against what was expected, and the standing of the theorems made of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from os.path import realpath

from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.claims.files import FACT, Citations, ClaimFile, Theorem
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

    @property
    def status(self) -> str:
        """What it gives a theorem that has it as a step."""
        if self.verdict.verdict == "undecided":
            return "undecided"
        return "holds" if self.standing == "as expected" else "fails"

    @property
    def relies_on(self) -> list[str]:
        return self.verdict.relies_on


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

    def __getitem__(self, key: int | str | tuple[str | PathLike[str], str]) -> Verdict:
        """A verdict: by its place, by its claim's id, or by the file and the id."""
        if isinstance(key, int):
            return self.results[key].verdict
        file, name = key if isinstance(key, tuple) else (None, key)
        found = [result for result in self.results if result.claim.id == name]
        found = [result for result in found if file is None or realpath(file) == realpath(result.claim.file)]
        if not found:
            raise KeyError(key)
        if len(found) > 1:
            keys = " or ".join(f"[{result.claim.file!r}, {name!r}]" for result in found)
            raise InputError(f"several files have a claim {name}; write {keys}")
        return found[0].verdict

    def __bool__(self) -> bool:
        return self.standing == "as expected"

    @cached_property
    def citations(self) -> Citations:
        return Citations(self.files)

    @cached_property
    def _outcomes(self) -> dict[Claim | Theorem, Result | TheoremResult]:
        done: dict[Claim | Theorem, Result | TheoremResult] = {result.claim: result for result in self.results}
        for theorem in (theorem for file in self.files for theorem in file.theorems):
            statuses, facts = set(), list[str]()
            for step in theorem.steps:
                if step.startswith(FACT):
                    facts.append(FACTS[step.removeprefix(FACT)])
                else:
                    outcome = done[self.citations.resolve(step, theorem.file)]
                    statuses.add(outcome.status)
                    facts += outcome.relies_on
            status = next(status for status in ("fails", "undecided", "holds") if status in statuses)
            done[theorem] = TheoremResult(theorem, status, tuple(dict.fromkeys(facts)))
        return done

    def cited(self, name: str, file: str) -> Result | TheoremResult:
        """The outcome of the claim or theorem that this file means by this id."""
        return self._outcomes[self.citations.resolve(name, file)]

    @property
    def theorems(self) -> list[TheoremResult]:
        return [outcome for outcome in self._outcomes.values() if isinstance(outcome, TheoremResult)]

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
                f"{t.status:<10}{self.citations.label(t.theorem)}"
                + (f" ({t.theorem.source})" if t.theorem.source else "")
                for t in self.theorems
                if verbose or t.status != "holds"
            ],
        }
        lines = [line for title, rows in sections.items() if rows for line in (title, *(f"  {row}" for row in rows))]
        if surprises:
            ids = [self.citations.label(result.claim) for result in surprises]
            lines.append(f"Not as expected: {', '.join(ids[:_LISTED])}{', ...' if len(ids) > _LISTED else ''}")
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
        noun = "claim" if len(self) == 1 else "claims"
        return "\n".join([*lines, f"{len(self)} {noun}: {counts}; {wrong or 'all as expected'}.{tail}"])

    def __repr__(self) -> str:
        return self.summary()
