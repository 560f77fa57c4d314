"""One theorem from text to verdict: follow its proof or let the prover try alone, and look for a witness."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial
from time import perf_counter

from symbolic_nbdpd.claims import library
from symbolic_nbdpd.claims.attempts import Attempt, Cited
from symbolic_nbdpd.claims.claim import Theorem
from symbolic_nbdpd.claims.judging import judge
from symbolic_nbdpd.claims.outcomes import Stop, TheoremVerdict
from symbolic_nbdpd.deduction.following import Failure
from symbolic_nbdpd.deduction.lemmas import Lemma
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.kernel.domain import MAX_STEPS
from symbolic_nbdpd.search.deciding import Decision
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
        readings, bound = attempt.stated.readings, set(theorem.exists)
        sorts = {name: sort for reading in readings for name, sort in reading.sorts.items() if name not in bound}
        read_as = " and ".join(to_text(reading.written) for reading in readings)
        read_as = f"exists({', '.join(theorem.exists)}, {read_as})" if bound else read_as
        verdict = replace(verdict, read_as=read_as, symbols=list(sorts), sorts=sorts, assumptions=attempt.stated.shown)
    return replace(found, verdict=verdict)


def _judged(attempt: Attempt) -> TheoremVerdict:
    theorem = attempt.theorem
    claims = [] if theorem.proof or theorem.example else _as_claims(attempt)
    if claims and all(claims) and not theorem.is_lemma:
        conditions = list(dict.fromkeys(text for verdict in claims for text in verdict.conditions))
        uses = list(dict.fromkeys(text for verdict in claims for text in verdict.relies_on))
        return TheoremVerdict(replace(claims[0], conditions=conditions, relies_on=uses), parts=tuple(claims))
    stop, reason = None, ""
    try:
        if not any(verdict.witness for verdict in claims):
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
    for verdict in (verdict for verdict in claims or _as_claims(attempt, MAX_STEPS // 20) if verdict.witness):
        return TheoremVerdict(verdict, stop)
    return TheoremVerdict(Verdict("undecided", reason=reason), stop)


def _as_claims(attempt: Attempt, steps: int = MAX_STEPS) -> list[Verdict]:
    """Each conclusion as a claim, if the theorem is no more than that."""
    with suppress(InputError):
        texts = attempt.theorem.then if attempt.stated.is_claims else ()
        return [judge(replace(attempt.stated.claim, statement=text), partial(Decision, steps=steps)) for text in texts]
    return []
