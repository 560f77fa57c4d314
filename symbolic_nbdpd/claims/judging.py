"""One claim from text to verdict: read it, decide it, and look for a repair."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from time import perf_counter

from symbolic_nbdpd import search
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.claims.builtins import PREDICATES
from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.claims.repairs import repair
from symbolic_nbdpd.claims.setting import Reading, Setting
from symbolic_nbdpd.theory.identification import generator_of
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.syntax.formulas import formula
from symbolic_nbdpd.syntax.reading import read
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.search.deciding import Problem
from symbolic_nbdpd.verdicts import Identification, Verdict


def judge(claim: Claim) -> Verdict:
    """Decide a claim in this process, with no limit on its time. Bad input raises `InputError`."""
    start, reading = perf_counter(), None
    try:
        setting = Setting(claim)
        reading = setting.read(claim.statement)
        verdict = _verdict(setting, reading, claim)
    except Undecided as why:
        verdict = Verdict("undecided", reason=str(why))
    except RecursionError:
        verdict = Verdict("undecided", reason="the claim is nested too deeply")
    if reading:
        verdict = replace(verdict, read_as=to_text(reading.written), symbols=reading.symbols, assumptions=reading.shown)
    return replace(verdict, id=claim.id, read_as=verdict.read_as or claim.statement, seconds=perf_counter() - start)


def _verdict(setting: Setting, reading: Reading, claim: Claim) -> Verdict:
    meaning, problem = reading.meaning, None
    if meaning.op == "predicate":
        verdict = PREDICATES[meaning.value](*meaning.args, reading.facts)
    elif meaning.op in ("rel", "and"):
        problem = Problem(meaning, reading.facts)
        verdict = problem.decide(meaning)
    else:
        raise InputError("a claim is due: join two formulas with one of == != >= > <= <", claim.statement)
    if verdict.factor and claim.model and "x" in read(verdict.factor).symbols:
        return Verdict("undecided", reason=f"the factor {verdict.factor} varies with x, as p does")
    if verdict and setting.scope.under_integral:
        for part in problem.domain.ledger.left_out if problem else ():
            if part.pointwise:
                return Verdict(
                    "undecided", reason=f"a derivative is not taken under an integral where {to_text(part)} may be 0"
                )
        return replace(verdict, relies_on=[*verdict.relies_on, "a derivative passes under the integral"])
    if not verdict.witness:
        return verdict
    if setting.discrete and "weights" in verdict.witness:
        return Verdict("undecided", reason="it fails on a space of weighted points, but this model's points are counts")
    values = verdict.witness["parameters"]
    for name, value in reading.fixed.items():
        with suppress(InputError, Undecided):
            if value.symbols <= values.keys():
                values[name] = to_text(
                    search.normal_form(substitute(value, {k: formula(values[k]) for k in value.symbols}))
                )
    return replace(verdict, repair=repair(setting, reading, problem) if problem and meaning.value == "==" else None)


def identified(claim: Claim) -> Identification:
    """Whether the formula of `claim` reduces to M-estimation, and its generator."""
    setting = Setting(claim)
    written = read(claim.statement, setting.names)
    if written.op in ("rel", "and"):
        raise InputError("a cross-entropy is due here, not a claim", claim.statement)
    question = replace(claim, statement=f"m_estimable({to_text(written)})")
    verdict, generator = judge(question), None
    if verdict:
        reading = setting.read(question.statement)
        with suppress(Undecided):
            generator = generator_of(reading.meaning.args[0], reading.facts)
    answer = {"proved": True, "refuted": False}.get(verdict.verdict)
    return Identification(answer, to_text(generator) if generator else None, verdict)
