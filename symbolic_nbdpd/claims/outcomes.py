"""The outcome for one claim, theorem or erratum, set against what was expected."""

from __future__ import annotations

from dataclasses import dataclass

from symbolic_nbdpd.claims.claim import EXPECTATIONS, Claim, Theorem
from symbolic_nbdpd.claims.files import Erratum
from symbolic_nbdpd.deduction.lemmas import Lemma
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.verdicts import Verdict

WORST_FIRST = ("bad input", "unexpected", "undecided", "as expected")


def _standing(verdict: Verdict, expect: str, error: InputError | None) -> str:
    if error:
        return "bad input"
    if verdict.verdict in EXPECTATIONS[expect]:
        return "as expected"
    return "undecided" if verdict.verdict == "undecided" else "unexpected"


@dataclass(frozen=True)
class Result:
    claim: Claim
    verdict: Verdict
    error: InputError | None = None

    @property
    def standing(self) -> str:
        """One of "as expected", "undecided", "unexpected" and "bad input"."""
        return _standing(self.verdict, self.claim.expect, self.error)

    @property
    def status(self) -> str:
        return self.verdict.verdict


@dataclass(frozen=True)
class Stop:
    """The step at which a proof fails, or None if it ends too soon; the goal there; and the facts at hand."""

    step: str | None
    goal: str
    facts: tuple[str, ...]


@dataclass(frozen=True)
class TheoremVerdict:
    """What the prover's process says of a theorem."""

    verdict: Verdict
    stop: Stop | None = None
    lemma: Lemma | None = None


@dataclass(frozen=True)
class TheoremResult:
    """An outline is never proved. It has the worst standing of its steps."""

    theorem: Theorem
    found: TheoremVerdict
    error: InputError | None = None
    of_steps: str = "as expected"

    @property
    def verdict(self) -> Verdict:
        return self.found.verdict

    @property
    def relies_on(self) -> list[str]:
        return self.verdict.relies_on

    @property
    def status(self) -> str:
        """One of "proved", "refuted", "unproved" and "outline"."""
        return self.verdict.verdict.replace("undecided", "unproved") if self.theorem.then else "outline"

    @property
    def standing(self) -> str:
        if not self.theorem.then:
            return self.of_steps
        return _standing(self.verdict, self.theorem.expect, self.error)

    def details(self) -> list[tuple[str, str]]:
        """The statement and the evidence, as headings and texts."""
        rows = [("then" if self.theorem.then else "", self.verdict.read_as), *self.verdict.details()]
        if stop := self.found.stop:
            rows += [("step", stop.step or "the end of the proof"), ("goal", stop.goal)]
            rows += [("" if index else "at hand", fact) for index, fact in enumerate(stop.facts)]
        return [(heading, text) for heading, text in rows if text]


@dataclass(frozen=True)
class ErratumResult:
    """It is "confirmed" if all that is printed is refuted, and each correction is proved.

    It "fails" if one goes the other way. Otherwise it is "undecided", or an "outline" if it only rests on one.
    """

    erratum: Erratum
    status: str
    faults: tuple[str, ...]

    @property
    def standing(self) -> str:
        return {"fails": "unexpected", "undecided": "undecided"}.get(self.status, "as expected")
