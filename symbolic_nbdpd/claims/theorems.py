"""One theorem from text to verdict: follow its proof or let the prover try alone, and look for a witness."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from time import perf_counter

from symbolic_nbdpd.claims import library
from symbolic_nbdpd.claims.attempts import Attempt, Cited
from symbolic_nbdpd.claims.claim import Theorem
from symbolic_nbdpd.claims.outcomes import Stop, TheoremVerdict
from symbolic_nbdpd.deduction.following import Failure
from symbolic_nbdpd.deduction.lemmas import Lemma
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.kernel.domain import MAX_STEPS
from symbolic_nbdpd.search.deciding import Decision, posed
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.verdicts import Verdict


def judge_theorem(theorem: Theorem, cited: Cited) -> TheoremVerdict:
    """Decide a theorem in this process, with no limit on its time. Bad input raises `InputError`."""
    start, attempt = perf_counter(), None
    try:
        attempt = Attempt(theorem, cited)
        found = _judged(attempt)
    except Undecided as why:
        found = TheoremVerdict(Verdict("undecided", reason=str(why)))
    except RecursionError:
        found = TheoremVerdict(Verdict("undecided", reason="the theorem is nested too deeply"))
    verdict = replace(found.verdict, id=theorem.id, read_as=" and ".join(theorem.then), seconds=perf_counter() - start)
    if attempt:
        sorts, read_as = attempt.stated.reading.sorts, to_text(attempt.stated.reading.written)
        verdict = replace(verdict, read_as=read_as, symbols=list(sorts), sorts=sorts, assumptions=attempt.stated.shown)
    return replace(found, verdict=verdict)


def _judged(attempt: Attempt) -> TheoremVerdict:
    theorem = attempt.theorem
    if unsure := attempt.stated.reading.unsure:
        raise Undecided(f"under an integral, {', '.join(unsure)} may be constant or vary; declare each")
    alone = None if theorem.proof or theorem.example else _as_claim(attempt)
    if alone is not None and (alone.witness or (alone and not theorem.is_lemma)):
        return TheoremVerdict(alone)
    stop, reason = None, ""
    try:
        attempt.prepare()
        proof = attempt.proof(attempt.conclusion, theorem.proof)
        verdict = attempt.established(attempt.read.statement, proof)
        library.keep(theorem, lemma := Lemma(proof, attempt.read.functions))
        return TheoremVerdict(verdict, lemma=lemma)
    except Failure as failure:
        facts = dict.fromkeys(attempt.text_of(fact) for fact in failure.facts if fact.op != "finite")
        stop = Stop(failure.step.text if failure.step else None, attempt.text_of(failure.goal), tuple(facts))
        reason = failure.reason
    except Undecided as why:
        reason = str(why)
    against = _as_claim(attempt, MAX_STEPS // 20) if alone is None else None
    return TheoremVerdict(
        against if against is not None and against.witness else Verdict("undecided", reason=reason), stop
    )


def _as_claim(attempt: Attempt, steps: int = MAX_STEPS) -> Verdict | None:
    """The prover's own verdict, if the theorem is no more than a claim."""
    with suppress(InputError, Undecided):
        if statement := attempt.stated.as_claim:
            return Decision(posed(statement), steps, criteria=library.CRITERIA).verdict
    return None
