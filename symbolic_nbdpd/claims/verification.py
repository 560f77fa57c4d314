"""The outcomes for whole files: of their claims, of their theorems, and of the errata that cite those."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from os.path import realpath

from symbolic_nbdpd.claims.claim import Claim, Theorem
from symbolic_nbdpd.claims.files import FACT, Citations, ClaimFile, Erratum
from symbolic_nbdpd.claims.outcomes import WORST_FIRST, ErratumResult, Result, TheoremResult, TheoremVerdict
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.verdicts import Verdict

_LISTED = 10  # ids in the summary


@dataclass(frozen=True)
class Verification:
    """It is true when all came out as expected. It iterates over the claims' verdicts."""

    files: tuple[ClaimFile, ...]
    results: tuple[Result, ...]
    decided: tuple[TheoremResult, ...] = ()  # the formal theorems and lemmas

    @staticmethod
    def of(files: Sequence[ClaimFile], outcomes: Iterable[Result | TheoremResult]) -> Verification:
        """With the outcomes in the order of the files."""
        found = {each.claim if isinstance(each, Result) else each.theorem: each for each in outcomes}
        ordered = [found[entry] for file in files for entry in (*file.claims, *file.theorems) if entry in found]
        claims, theorems = ([each for each in ordered if isinstance(each, kind)] for kind in (Result, TheoremResult))
        return Verification(tuple(files), tuple(claims), tuple(theorems))  # type: ignore[arg-type]

    @property
    def claims(self) -> list[Verdict]:
        return [result.verdict for result in self.results]

    @property
    def errors(self) -> list[InputError]:
        return [outcome.error for outcome in self._outcomes.values() if outcome.error]

    def __iter__(self) -> Iterator[Verdict]:
        return iter(self.claims)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, key: int | str | tuple[str | PathLike[str], str]) -> Verdict:
        """A verdict: by its place, by the id of its claim or theorem, or by the file and the id."""
        if isinstance(key, int):
            return self.results[key].verdict
        file, name = key if isinstance(key, tuple) else (None, key)
        found = {entry.file: outcome for entry, outcome in self._outcomes.items() if entry.id == name}
        found = {own: outcome for own, outcome in found.items() if file is None or realpath(file) == realpath(own)}
        if not found:
            raise KeyError(key)
        if len(found) > 1:
            keys = " or ".join(f"[{own!r}, {name!r}]" for own in found)
            raise InputError(f"several files have a claim {name}; write {keys}")
        return next(iter(found.values())).verdict

    def __bool__(self) -> bool:
        return self.standing == "as expected"

    @cached_property
    def citations(self) -> Citations:
        return Citations(self.files)

    @cached_property
    def _outcomes(self) -> dict[Claim | Theorem, Result | TheoremResult]:
        done: dict[Claim | Theorem, Result | TheoremResult] = {result.claim: result for result in self.results}
        done |= {result.theorem: result for result in self.decided}

        def as_step(entry: Claim | Theorem) -> str:
            if isinstance(entry, Theorem) and entry not in done:
                verdict = Verdict("undecided", reason="it is an outline, with no statement", id=entry.id)
                steps = map(as_step, self.citations.cited_by(entry).values())
                done[entry] = TheoremResult(entry, TheoremVerdict(verdict), of_steps=min(steps, key=WORST_FIRST.index))
            return "undecided" if done[entry].status in ("undecided", "unproved") else done[entry].standing

        for theorem in (theorem for file in self.files for theorem in file.theorems):
            as_step(theorem)
        return done

    def cited(self, name: str, file: str) -> Result | TheoremResult:
        """The outcome of the claim or theorem that this file means by this id."""
        return self._outcomes[self.citations.resolve(name, file)]

    def _theorems(self, *, are_lemmas: bool) -> list[TheoremResult]:
        outcomes = (
            self._outcomes[each] for file in self.files for each in file.theorems if each.is_lemma == are_lemmas
        )
        return [outcome for outcome in outcomes if isinstance(outcome, TheoremResult)]

    @property
    def theorems(self) -> list[TheoremResult]:
        return self._theorems(are_lemmas=False)

    @property
    def lemmas(self) -> list[TheoremResult]:
        return self._theorems(are_lemmas=True)

    @cached_property
    def errata(self) -> list[ErratumResult]:
        return [self._checked(erratum) for file in self.files for erratum in file.errata]

    def _checked(self, erratum: Erratum) -> ErratumResult:
        faults: dict[str, str] = {}
        for names, due, role in (
            (erratum.printed, "refuted", "is printed"),
            (erratum.corrected, "proved", "corrects it"),
        ):
            for name in names:
                if (status := "outline" if name.startswith(FACT) else self.cited(name, erratum.file).status) != due:
                    said = "an outline" if status == "outline" else status
                    faults[f"{name} {role}, and is {said}"] = {"unproved": "undecided"}.get(status, status)
                elif (
                    isinstance(own := self.citations.resolve(name, erratum.file), Theorem)
                    and own.is_lemma
                    and not own.example
                ):
                    faults[f"{name} {role}, and is a lemma with no example, so it may be empty"] = "undecided"
        found = {"fails" if status in ("proved", "refuted") else status for status in faults.values()}
        status = next((status for status in ("fails", "undecided", "outline") if status in found), "confirmed")
        return ErratumResult(erratum, status, tuple(faults))

    @property
    def standing(self) -> str:
        """The worst standing of any claim, theorem or erratum."""
        found = {outcome.standing for outcome in (*self._outcomes.values(), *self.errata)}
        return next(standing for standing in WORST_FIRST if standing in found or standing == "as expected")

    def totals(self) -> list[str]:
        """What did not come out as expected, and the counts."""
        ids = [
            self.citations.label(entry)
            for entry, outcome in self._outcomes.items()
            if outcome.standing != "as expected"
        ]
        ids += [result.erratum.id for result in self.errata if result.standing != "as expected"]
        lines = [f"Not as expected: {', '.join(ids[:_LISTED])}{', ...' if len(ids) > _LISTED else ''}"] if ids else []
        statuses = Counter(result.status for result in self.theorems)
        if formal := len(self.theorems) - statuses["outline"]:
            lines.append(f"Theorems proved: {statuses['proved']} of {formal}.")
        if statuses["outline"]:
            lines.append(f"Outlines, which are not proofs: {statuses['outline']}.")
        if self.errata:
            lines.append(
                f"Errata confirmed: {sum(e.status == 'confirmed' for e in self.errata)} of {len(self.errata)}."
            )
        skipped = sum(len(file.out_of_scope) for file in self.files)
        tail = f" {skipped} out of scope." if skipped else ""
        return [*lines, f"{counted(self.results)}.{tail}"] if self.results or not lines else lines

    def __repr__(self) -> str:
        return "\n".join(self.totals())


def counted(results: Sequence[Result]) -> str:
    verdicts = Counter(result.verdict.verdict for result in results if not result.error)
    standings = Counter(result.standing for result in results)
    counts = ", ".join(f"{verdicts[name]} {name}" for name in ("proved", "refuted", "undecided"))
    wrong = ", ".join(f"{standings[name]} {name}" for name in WORST_FIRST[:3] if standings[name])
    return f"{len(results)} {'claim' if len(results) == 1 else 'claims'}: {counts}; {wrong or 'all as expected'}"
