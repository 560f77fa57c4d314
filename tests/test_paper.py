"""The paper: the claims, theorems and errata of proofs/."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from paper_points import opinion

import symbolic_nbdpd as nb
from symbolic_nbdpd.claims.claim import EXPECTATIONS
from symbolic_nbdpd.claims.files import load_files
from symbolic_nbdpd.claims.setting import Setting

FILES = tuple(load_files())
CLAIMS = {claim.id: claim for claim in nb.load_claims()}
THEOREMS = {theorem.id: theorem for file in FILES for theorem in file.theorems}
ERRATA = {erratum.id: erratum for file in FILES for erratum in file.errata}
OUT_OF_SCOPE = {row.id for file in FILES for row in file.out_of_scope}
STATEMENTS = (Path(__file__).parent / "data" / "paper-statement-ids.txt").read_text().split()


def statement_of(claim):
    setting = Setting(claim)
    return setting.read(setting.parse(claim.statement)).statement


RELATIONS = [name for name, claim in CLAIMS.items() if statement_of(claim).claim.op not in ("predicate", "forall")]


@cache
def verdict(name):
    return nb.check(CLAIMS[name])


@pytest.fixture(scope="module")
def verification():
    return nb.verify()


@pytest.mark.parametrize("name", CLAIMS)
def test_claim(name):
    assert verdict(name).verdict in EXPECTATIONS[CLAIMS[name].expect], str(verdict(name))
    assert verdict(name).verdict == "proved" or verdict(name).witness


@pytest.mark.parametrize("name", RELATIONS)
def test_the_interpreter_agrees(name):
    claim = CLAIMS[name]
    said = opinion(claim)
    if claim.expect == "proved":
        assert said == "true"
    elif name != "E-iff":  # that one fails only where S = 0, which no random point meets
        assert said == "false"


def test_every_theorem_and_lemma_is_proved_by_the_kernel(verification):
    results = (*verification.theorems, *verification.lemmas)
    assert {result.theorem.id: result.details() for result in results if result.status != "proved"} == {}
    assert all(result.verdict.theorem for result in results)
    assert len(verification.theorems) == 23


def test_every_erratum_is_confirmed(verification):
    assert {result.erratum.id: result.status for result in verification.errata} == dict.fromkeys(ERRATA, "confirmed")


def test_every_statement_of_the_paper_is_there():
    assert len(set(STATEMENTS)) == 156
    assert not set(STATEMENTS) - {*CLAIMS, *THEOREMS, *OUT_OF_SCOPE}
    assert OUT_OF_SCOPE & set(STATEMENTS) == {"I-bias"}
    assert len(ERRATA) == 6


def test_ids_are_unique_and_the_statements_have_sources():
    entries = [entry for file in FILES for entry in (*file.claims, *file.theorems, *file.errata, *file.out_of_scope)]
    assert len({entry.id for entry in entries}) == len(entries)
    assert [entry.id for entry in entries if entry.id in STATEMENTS and not entry.source] == []


@pytest.mark.parametrize(
    ("name", "hypothesis"),
    [
        ("D4-div-tangent", "phi''(z) >= 0"),
        ("III-a-increasing", "phi'(z) > 0"),
        ("B-div-bound", "H(z) >= -z^(1+gamma)"),
        ("B-Ts", "H(1) == -1"),
        ("E-iff-corrected", "S != 0"),
        ("E-iff-corrected", "phi''(N) != 0"),
        ("T3-adm-BH", "kappa >= 1"),
    ],
)
def test_a_step_needs_its_hypothesis(name, hypothesis):
    claim = CLAIMS[name]
    assert not nb.check(replace(claim, assume=tuple(text for text in claim.assume if text != hypothesis)))


def test_no_sentence_on_the_tail_speaks_of_every_model_without_the_hypothesis():
    """The claim E-lim-infinite is a model in which even the psi of the gamma-divergence is unbounded."""
    texts = [entry.note for entry in CLAIMS.values()]
    texts += [text for entry in (*THEOREMS.values(), *ERRATA.values()) for text in (entry.says, entry.note)]
    sweeping = [
        sentence
        for text in texts
        for sentence in text.split(". ")
        if re.search("redescend|limit of ψ", sentence) and re.search("every model|all models", sentence)
    ]
    assert sweeping and all("p^γ s" in sentence for sentence in sweeping)
