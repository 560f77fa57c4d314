"""What a check gives besides its verdict: conditions, witnesses, repairs, errors and limits."""

import pytest
import sympy

import symbolic_nbdpd as nb

POSITIVE = ["gamma > 0", "lambda1 > 0", "lambda2 > 0"]
PRINTED_16 = (
    "-(1+gamma)/(lambda2*gamma)*log(lambda1 + lambda2*<q*p^gamma>) + log(lambda1 + lambda2*<p^(1+gamma)>)/lambda2"
    " - log(lambda1 + lambda2)/(lambda2*gamma)"
)


@pytest.mark.parametrize(
    ("claim", "assume", "conditions"),
    [
        ("x/x == 1", [], ["x != 0"]),
        ("x/x == 1", ["x > 0"], []),
        ("1/sqrt(abs(x)) > 0", [], ["sqrt(abs(x)) != 0"]),
        ("subs(x/x, x -> a - 1) == 1", [], ["a - 1 != 0"]),
        ("x^a*x^(-a) == 1", ["x >= 0", "a > 0"], ["x != 0"]),
        ("<(q^2 - p^2)/(q - p)> == 2", [], ["q - p != 0"]),
    ],
)
def test_points_left_out_are_listed(claim, assume, conditions):
    verdict = nb.check(claim, assume)
    assert (verdict.verdict, verdict.conditions) == ("proved", conditions)


def test_facts_taken_on_trust_are_listed():
    assert nb.check("lim((<q*p^h> - 1)/h, h -> 0) == <q*log(p)>").relies_on == ["dominated convergence"]
    assert nb.check("<q*p>^2 <= <q^2>*<p^2>").relies_on == ["Hölder's inequality"]
    assert nb.check("diff(<p^2>, theta) == 2*<p^2*s>").relies_on == ["dominated convergence"]
    assert nb.check("<p + q> == 2").relies_on == []


def test_witness_is_a_pair_of_distributions_with_every_parameter():
    witness = nb.check("lim(cross_entropy(bh), gamma -> 0) + <p*s^2> == c", ["c == 2*kappa"]).witness
    values = {name: sympy.Rational(text) for name, text in witness["parameters"].items()}
    w, p, q, s = (list(map(sympy.Rational, witness[name])) for name in ("weights", "p", "q", "s"))
    assert values["kappa"] >= 1 and values["c"] == 2 * values["kappa"]
    assert [sum(map(sympy.prod, zip(*row, strict=True))) for row in ((w, p), (w, q), (w, p, s))] == [1, 1, 0]
    terms = (
        wi * (pi * si**2 - values["kappa"] * qi * sympy.log(pi)) for wi, pi, qi, si in zip(w, p, q, s, strict=True)
    )
    assert float(witness["left"]) == pytest.approx(float(sum(terms)))


@pytest.mark.parametrize(
    ("claim", "ending"),
    [
        (f"fdpd(log(lambda1 + lambda2*z)/lambda2) == {PRINTED_16}", "+ log(lambda1 + lambda2)/(lambda2*gamma)"),
        ("cross_entropy(dp) == <p^(1+gamma)> - (1+gamma)/gamma*<q*p^gamma>", "+ 1/gamma"),
        ("lim(divergence(z^3), gamma -> 0) == <q*log(q/p)>", "3*<q*log(q/p)>"),
        ("lim((lambda1^h - 1)/h, h -> 1) == log(lambda1)", "== lambda1 - 1"),
        ("(a + b)^2 == a^2 - 2*a*b + b^2", "a^2 + 2*a*b + b^2"),
    ],
)
def test_repair_is_found_and_is_proved(claim, ending):
    repair = nb.check(claim, POSITIVE).repair
    assert repair.endswith(ending)
    assert nb.check(repair, POSITIVE)


def test_no_repair_when_none_is_near():
    verdict = nb.check("divergence(dp) == divergence(ps)")
    assert (verdict.verdict, verdict.repair) == ("refuted", None)


def test_verdict_shows_what_was_read():
    verdict = nb.check("(gama+1)**2 >= 0*gamma")
    assert (verdict.read_as, verdict.symbols) == ("(gama + 1)^2 >= 0*gamma", ["gama", "gamma"])
    assert "$" in verdict._repr_markdown_()


def test_undecided_says_what_would_help():
    assert "log(x) needs x > 0" in nb.check("exp(log(x)) == x").reason


def test_factor_of_a_proportion_is_reported():
    factor = nb.check("proportional(divergence(3*z), divergence(z/kappa))", ["kappa > 0"]).factor
    assert factor == "3*kappa"


def test_sympy_relations_are_claims():
    x = sympy.Symbol("x")
    assert nb.check(sympy.exp(x) >= 1 + x, [x > -3])


@pytest.mark.parametrize(
    ("claim", "keys", "message"),
    [
        ("x == x", {"assume": ["x > 1", "x < 0"]}, "contradict"),
        ("x == x", {"assume": ["x > y", "y > w", "w > x"]}, "contradict"),
        ("x == x", {"assume": ["x^2 < 0"]}, "contradict"),
        ("1 == 1", {"assume": ["x == 1", "x == 2"]}, "contradict"),
        ("divergence(bh) >= 0", {"assume": ["kappa < 1"]}, "contradict"),
        ("1/(x-x) == 1", {}, "zero everywhere"),
        ("1/(<p> - 1) == 1", {}, "zero everywhere"),
        ("lim(x, x -> -1) == -1", {"assume": ["x > 0"]}, "cannot tend to -1"),
        ("lim(x, x -> 0) == 0", {"assume": ["x == 2"]}, "fixed"),
        ("divergence(brige) == 0", {}, r"did you mean bridge\? \(column 12\)"),
        ("<qp> == 1", {}, r"did you mean q\*p\? \(column 2\)"),
        ("ln(x) == 1", {}, "did you mean log"),
        ("exp(1, 2) == 1", {}, "takes 1 argument"),
        ("x + == 1", {}, "column 5"),
        ("x + 1", {}, "a claim is due"),
        ("x == 1", {"assume": ["x"]}, "a relation is due"),
        ("divergence(z*p) == 0", {}, "cannot depend on p"),
        ("f(1) == 1", {"define": ["f(x) = f(x - 1)"]}, "before it is defined"),
        ("a == 1", {"define": ["a = b", "b = 1"]}, "before it is defined"),
        ("a == 1", {"define": ["a = 1", "a = 2"]}, "defined twice"),
        ("p == 1", {"define": ["p = 1"]}, "is declared as a density"),
        ("1 == 1", {"model": "norml"}, "did you mean normal"),
        ("__import__('os').getcwd() == 1", {}, "column 1"),
        ("1e99999 > 0", {}, "exponent"),
        ("(" * 30 + "1+(" * 150 + "1" + ")" * 180 + " > 0", {}, "nested"),
        ("x" + "+x" * 20_000 + " > 0", {}, "characters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input(claim, keys, message):
    with pytest.raises(nb.InputError, match=message):
        nb.check(claim, **keys)


def test_an_empty_domain_that_is_not_seen_is_never_a_proof():
    assert nb.check("1 == 1", ["<q*log(q/p)> < 0"]).verdict == "undecided"


@pytest.mark.parametrize(
    ("claim", "define"),
    [
        ("9^9^9^9 == 1 + 9^9^9^9", []),
        ("(a+b+c+d)^100000 == (d+c+b+a)^99999*(a+b+c+d)", []),
        ("f40(x) == x", ["f0(x) = x + 1", *(f"f{k + 1}(x) = f{k}(f{k}(x))" for k in range(40))]),
        ("diff(exp(exp(exp(x^x))), x, 50) > 0", []),
    ],
    ids=["tower", "power", "definitions", "derivative"],
)
def test_runaway_claims_stop_by_themselves(claim, define):
    verdict = nb.check(claim, ["x > 0"], define, timeout=60)
    assert verdict.verdict == "undecided"
    assert "time limit" not in verdict.reason and "internal" not in verdict.reason


def test_time_limit_stops_one_claim_and_not_the_next():
    assert "time limit" in nb.check("divergence(combined) >= 0", timeout=0.001).reason
    assert nb.check("1 < 2")


@pytest.mark.parametrize(
    ("formula", "assume", "generator"),
    [
        ("cross_entropy(dp)^3", [], "z^(1+gamma)"),
        ("fdpd(log(z))", [], "z"),
        ("holder(-z^(1+gamma))", [], "z"),
        ("fdpd(log(a + b*z))", ["a >= 0", "b > 0"], "(a + b*z^(1+gamma))^(1/(1+gamma))"),
        ("atan(cross_entropy(combined))", [], "combined"),
        ("exp(2*cross_entropy(z*exp(z)) + 1)", [], "z*exp(z)"),
        ("cross_entropy(mixture)", ["0 < t < 1"], "mixture"),
        ("<p^2> - 2*<q*p>", [], "z^2"),
    ],
)
def test_identify_recovers_the_generator(formula, assume, generator):
    found = nb.identify(formula, assume)
    assert found.m_estimable is True
    ranges = ["lambda1 >= 0", "lambda2 > 0", "kappa >= 1", *assume, *["gamma == 1"] * (generator == "z^2")]
    assert nb.check(f"proportional(divergence({found.generator}), divergence({generator}))", ranges)


@pytest.mark.parametrize(
    ("formula", "answer"),
    [
        ("fdpd(sqrt(z))", False),
        ("-cross_entropy(dp)", False),
        ("cross_entropy(log(z))", False),
        ("-<q*log(p)>", True),
        ("<p^2>*<q^3*p>", False),
    ],
)
def test_identify_without_a_generator(formula, answer):
    found = nb.identify(formula)
    assert (found.m_estimable, found.generator) == (answer, None)
