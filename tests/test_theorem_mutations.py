"""Each proof of the paper fails once its conclusion is negated, a hypothesis is removed, or a variable escapes."""

from dataclasses import replace

import pytest

from symbolic_nbdpd.claims import library
from symbolic_nbdpd.claims.attempts import Attempt
from symbolic_nbdpd.claims.files import Citations, load_files
from symbolic_nbdpd.deduction.following import Failure
from symbolic_nbdpd.deduction.steps import every_step, proof_of
from symbolic_nbdpd.errors import InputError, Undecided

FILES = load_files()
THEOREMS = {theorem.id: theorem for file in FILES for theorem in file.theorems if not theorem.is_lemma}
CITATIONS = Citations(FILES)


def failure_of(theorem):
    attempt = Attempt(theorem, {name: library.proved(name) for name in CITATIONS.cited_by(theorem)})
    try:
        attempt.prepare()
        attempt.proof(attempt.conclusion, theorem.proof)
    except Failure as failure:
        return failure.reason
    except (Undecided, InputError) as error:
        return str(error)
    return None


@pytest.mark.parametrize("name", THEOREMS)
def test_the_proof_itself_passes(name):
    assert THEOREMS[name].proof and failure_of(THEOREMS[name]) is None


@pytest.mark.parametrize(("name", "place"), [(name, k) for name, t in THEOREMS.items() for k in range(len(t.then))])
def test_a_negated_conclusion_fails(name, place):
    then = list(THEOREMS[name].then)
    then[place] = f"not({then[place]})"
    assert failure_of(replace(THEOREMS[name], then=tuple(then)))


@pytest.mark.parametrize(("name", "fact"), [(name, fact) for name, t in THEOREMS.items() for fact in t.given])
def test_a_hypothesis_is_needed(name, fact):
    """It is replaced by a truth in the same names, so that the proof fails for more than a name that is unknown."""
    theorem = THEOREMS[name]
    names = {name for part in Attempt(theorem, {}).stated.statement.hypotheses for name in part.symbols}
    reals = (f"{name} < {name} + 1" for name in sorted(names) if not name.pointwise)
    weaker = replace(theorem, given=(*(other for other in theorem.given if other != fact), *reals))
    assert failure_of(weaker)


def introduced(step):
    return step.names if step.word in ("fix", "obtain") else [name for name, _ in step.values if step.word == "let"]


def escapes(theorem):
    """Each place after a block, with a number that the block has fixed, and a label that it has given."""
    statement = Attempt(theorem, {}).stated.statement
    known = {*statement.claim.symbols, *(name for fact in statement.hypotheses for name in fact.symbols), *"pqsx"}
    for place, step in enumerate(theorem.proof, 1):
        known.update(introduced(step))
        inner = list(every_step(step.steps))
        for name in [name for each in inner for name in introduced(each) if name not in known][:1]:
            yield pytest.param(
                theorem, place, f"{name} == {name}", "is not in scope", id=f"{theorem.id}-{place}-{name}"
            )
        for label in [each.label for each in inner if each.label and step.word != "case"][:1]:
            yield pytest.param(theorem, place, f"use {label}", "is no fact here", id=f"{theorem.id}-{place}-{label}")


@pytest.mark.parametrize(
    ("theorem", "place", "step", "cause"), [case for t in THEOREMS.values() for case in escapes(t)]
)
def test_nothing_escapes_its_block(theorem, place, step, cause):
    proof = (*theorem.proof[:place], *proof_of([step]), *theorem.proof[place:])
    assert cause in failure_of(replace(theorem, proof=proof))


def captures(theorem):
    """Each number that a proof takes to be arbitrary or new, once the statement has said something of it."""
    names = (name for step in every_step(theorem.proof) for name in introduced(step) if name not in "pqsx")
    for name in [name for name in dict.fromkeys(names) if name not in theorem.exists][:2]:
        yield pytest.param(theorem, name, id=f"{theorem.id}-{name}")


@pytest.mark.parametrize(("theorem", "name"), [case for t in THEOREMS.values() for case in captures(t)])
def test_a_variable_that_a_hypothesis_speaks_of_is_not_new(theorem, name):
    assert failure_of(replace(theorem, given=(*theorem.given, f"{name} > 7")))
