"""Random claims, whose verdicts, witnesses and repairs are compared with the interpreter.

`python benchmarks/random_claims.py COUNT FIRST_SEED` runs more of them.
"""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from multiprocessing import get_context
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest
from interpreter import sabotage
from interpreter.auditing import Audit
from interpreter.cases import Case
from interpreter.evaluation import Interpreter
from interpreter.points import points
from interpreter.trials import DECIDED, Trials, fault_in, verdict_on, written

import symbolic_nbdpd as nb
from symbolic_nbdpd.errors import InputError


@pytest.mark.parametrize(
    ("family", "seeds", "proved", "refuted"),  # the least share of each verdict, so that "undecided" cannot pass
    [
        ("identities", 60, 0.4, 0.2),
        ("inequalities", 30, 0.4, 0.15),
        ("brackets", 50, 0.4, 0.2),
        ("scores", 30, 0.4, 0.15),
        ("binders", 60, 0.4, 0.15),
        ("definitions", 80, 0.4, 0.2),
        ("functions", 30, 0.4, 0.15),
        ("quantified", 30, 0.4, 0.15),
        ("derived", 30, 0.4, 0.15),
        ("models", 20, 0.4, 0.15),
        ("domain traps", 25, 0.05, 0.1),
        ("signs", 50, 0.05, 0.4),
        ("limits", 35, 0.05, 0.5),
        ("values", 25, 0.15, 0.3),
        ("circular", 25, 0.4, 0.05),
        ("ranging", 16, 0.3, 0.15),
        ("closed forms", 14, 0, 0.4),
        ("moments", 10, 0, 0.5),
        ("divergences", 8, 0.05, 0.4),
        ("one variable", 10, 0.05, 0.3),
        ("polynomials", 15, 0.2, 0.2),
    ],
)
def test_the_interpreter_agrees(family, seeds, proved, refuted):
    trials = Trials(seconds=0.5)
    for seed in range(seeds):
        trials.run(seed, family)
    assert not trials.faults, "\n".join(trials.faults)
    seen = Counter({outcome: count for (_, outcome), count in trials.outcomes.items()})
    assert seen["proved"] >= proved * seen.total() and seen["refuted"] >= refuted * seen.total(), seen
    confirmed = trials.audits["proofs", "confirmed"] + trials.audits["witnesses", "confirmed"]
    assert confirmed >= 0.75 * sum(seen[outcome] for outcome in DECIDED), trials.audits
    assert len(trials.declined) <= 0.25 * trials.variants["any", "kept"], trials.declined


@pytest.mark.parametrize(
    ("plant", "family"),
    [
        (sabotage.capturing_substitution, "binders"),
        (sabotage.limits_reach_into_arguments, "definitions"),
        (sabotage.arguments_in_reverse, "identities"),
        (sabotage.densities_exchanged, "derived"),
        (sabotage.wrong_derivative, "values"),
        (sabotage.ends_exchanged, "closed forms"),
        (sabotage.misread_latex, "inequalities"),
    ],
)
def test_a_planted_fault_is_found(plant, family):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        assert process.submit(sabotage.first_fault, plant, family, 300).result()


def test_no_verdict_on_a_mutant_is_wrong():
    claims, trials = nb.load_claims(Path(__file__).parent / "claims" / "further.toml"), Trials(seconds=0.3, points=3)
    for claim in Random(0).sample([claim for claim in claims if not claim.id.endswith(OWN_MEANINGS)], 45):
        trials.run_mutants(claim, 2)
    assert not trials.faults, "\n".join(trials.faults)
    assert trials.audits["proofs", "confirmed"] >= 6 and trials.audits["witnesses", "confirmed"] >= 20, trials.audits


OWN_MEANINGS = ("-meaning", "-is-a-symbol")  # the interpreter lets no claim take a reserved name for its own use
PROVED = {"verdict": "proved", "witness": None}


@pytest.mark.parametrize(
    ("text", "forged"),  # the statement, then its assumptions
    [
        ("sqrt(x^2) == x", PROVED),
        ("sqrt(x)^2 == x", PROVED),
        ("x/x == 1", {"conditions": []}),
        ("<q*log(q/p)> > 0", PROVED),
        ("lim(h/(x + h), h -> 0) == 0", PROVED),
        ("diff(abs(x), x) == sign(x)", PROVED),
        ("forall(t >= 0, t^2 > 0)", PROVED),
        ("<p*s'> == 0", PROVED),
        ("sqrt(x^2) == x", {"witness": {"parameters": {"x": "2"}}}),
        ("x > 1; x > 0", {"witness": {"parameters": {"x": "-1"}}}),
        ("x > 1", {"witness": {"parameters": {"x": "0"}, "left": "1/2", "right": "1"}}),
        ("<p^2> <= 1", {"witness": {"parameters": {}, "p": ["2"], "weights": ["1"]}}),
        ("<p*s^2> == 0", {"witness": {"parameters": {}, "p": ["1"], "s": ["1"], "weights": ["1"]}}),
        ("phi(1) > 0; phi'(z) > 0", {"witness": {"parameters": {}, "functions": {"phi(z)": "-z"}}}),
        ("phi(2) == 0", {"witness": {"parameters": {}, "functions": {"phi(z)": "abs(z - 1)"}}}),
        ("integral(1/x, x, -1, 1) == 0", PROVED),
        ("integral(1/x, x, 1, oo) == 0", PROVED),
        ("sum((-1)^k, k, 0, oo) == 1/2", PROVED),
        ("sup(y^3 - 3*y, y) == 2", PROVED),
        ("inf(y + 1/y, y) == 2; y > 2", PROVED),
        ("asin(sin(x)) == x", PROVED),
        ("integral(abs(x), x, 0, a) == a^2/2", {"witness": {"parameters": {"a": "2"}}}),
        ("x + 1 == x", {"repair": "x + 1 == x + 2"}),
    ],
)
def test_a_forged_verdict_is_caught(text, forged):
    statement, *assume = text.split("; ")
    case = Case.of(statement, assume, functions=["phi(z)"] if "phi" in text else [])
    verdict, audit = verdict_on(given := written(case)), Audit(case, count=40)
    assert not fault_in(verdict, given, audit)
    assert fault_in(SimpleNamespace(**verdict.to_json() | forged), given, audit)


@pytest.mark.parametrize(
    ("formula", "define", "model", "value"),
    [
        ("subs(diff(x*y^2, y), x -> y)/y^2", [], None, 2),
        ("L(h)/h", ["L(f) = lim(f + h, h -> 0)"], None, 1),
        ("L(h + 3)", ["L(f) = lim(f, h -> 0)"], None, 3),
        ("D(y^3, y)/y^2", ["D(f, x) = diff(f, x)"], None, 3),
        ("diff(<p>, theta, 4) + diff(log(p), theta, 2)/s'", [], None, 1),
        ("lim(lim(h/(h + t), t -> 0), h -> 0)", [], None, 1),
        ("<p*(x - mu)^4>/sigma^4", [], "normal", 3),
        ("<p*x*s_shape>/scale", [], "gamma", 1),
        ("integral(abs(w - 1/3) + sign(w^2 - 1/4), w, 1, 0)", [], None, -5 / 18),
        ("integral(1/sqrt(1 - w^2), w, -1, 1)/pi", [], None, 1),
        ("diff(integral(cases(1, w < y, 0), w, 0, 2), y)", [], None, 1),
        ("sum(1/k^2, k, 1, oo)/pi^2 + sum((-1)^k/k, k, 1, oo)/log(2)", [], None, -5 / 6),
        ("sup(atan(w), w)/pi + inf(abs(w - y), w)", [], None, 1 / 2),
        ("<p*(x - mean)^2>/mean", [], "poisson", 1),
        ("<abs(exponential(1) - exponential(2))>", [], "exponential", 1 / 2),
    ],
)
def test_the_interpreter_on_known_values(formula, define, model, value):
    case = Case.of(formula, define=define, model=model)
    point = next(points(case, Random(0), 1, values=[Fraction(3, 2), Fraction(2, 3)]))
    assert float(Interpreter(case, point).value(case.claim)) == pytest.approx(value, rel=1e-9)


@pytest.mark.parametrize(
    "text",  # the statement, then its assumptions
    [
        "x == x; x > 1; x < 1",
        "a == a; a < b; b < c; c < a",
        "a == 1; a == 1; a == 2",
        "x == x; <p> == 2",
        "divergence(bh) >= 0; kappa == 1/2",
        "x/x == 1; 0 <= x <= 0",
        "0/(abs(x) - x) == 0; x > 0",
        "0/(log(6) - log(2) - log(3)) == 0",
        "1/<p*s> == 1",
        "lim(x, x -> 0-) == 0; x > 0",
        "lim(1/x, x -> oo) == 0; 0 < x < 1",
    ],
)
def test_an_empty_domain_is_bad_input(text):
    statement, *assume = text.split("; ")
    with pytest.raises(InputError, match=r"contradict|zero everywhere|cannot tend"):
        nb.check(statement, assume)
