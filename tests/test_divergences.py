"""Divergences from the literature, against mpmath code that knows only their definitions."""

import pickle
import re
from collections import Counter

import numpy as np
import pytest
import sympy
from mpmath import mp

import symbolic_nbdpd as nb
from symbolic_nbdpd.api import requested
from symbolic_nbdpd.syntax.symbolic import to_sympy
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.theory.symbolic import OfDivergence

DPD = "<p^(1+a)> - (1+1/a)*<q*p^a>"
A, B = "(1 + l*(1-a))", "(a - l*(1-a))"
S_DIVERGENCE = f"<p^(1+a)>/{A} - (1+a)/({A}*{B})*<p^{B}*q^{A}> + <q^(1+a)>/{B}"
HELLINGER = "<(sqrt(q) - sqrt(p))^2>"
EXPONENTIAL_POLYNOMIAL = "exp(-z)/2 + 2*z^(5/4)"


def total(f, q, p):
    return mp.fsum(map(f, q, p))


def xlog(a, b):
    return a * mp.log(a / b) if a else 0


def s_divergence(q, p, a=0.25, A=0.625, B=0.625):
    return total(lambda q, p: p ** (1 + a) / A - (1 + a) / (A * B) * p**B * q**A + q ** (1 + a) / B, q, p)


def exponential_polynomial(q, p):
    def G(z):
        return mp.exp(-z) / 2 + 2 * z**1.25

    return total(lambda q, p: G(q) - G(p) - (2.5 * p**0.25 - mp.exp(-p) / 2) * (q - p), q, p)


def logarithmic(q, p):
    """Jones, Hjort, Harris and Basu (2001), at the power 1/2."""
    model, cross, data = (
        mp.log(total(f, q, p)) for f in (lambda q, p: p**1.5, lambda q, p: q * p**0.5, lambda q, p: q**1.5)
    )
    return model - 3 * cross + 2 * data


LITERATURE = {
    "S-divergence": (S_DIVERGENCE, {"a": 0.25, "l": -0.5}, s_divergence),
    "exponential-polynomial": (EXPONENTIAL_POLYNOMIAL, {"family": "bregman"}, exponential_polynomial),
    "Hellinger": (HELLINGER, {}, lambda q, p: total(lambda q, p: (mp.sqrt(q) - mp.sqrt(p)) ** 2, q, p)),
    "Jensen-Shannon": (
        "<q*log(2*q/(p+q)) + p*log(2*p/(p+q))>",
        {},
        lambda q, p: total(lambda q, p: xlog(q, (p + q) / 2) + xlog(p, (p + q) / 2), q, p),
    ),
    "logarithmic": ("log(z)", {"family": "fdpd", "gamma": 0.5}, logarithmic),
    "cosine": (
        "<(q/norm(q, 2) - p/norm(p, 2))^2>",
        {},
        lambda q, p: 2 - 2 * mp.fdot(q, p) / (mp.norm(q) * mp.norm(p)),
    ),
}
each_divergence = pytest.mark.parametrize(("formula", "tuning", "reference"), LITERATURE.values(), ids=LITERATURE)
COUNTS, MEAN = range(32), 2


@pytest.fixture(autouse=True)
def _digits():
    with mp.workdps(60):
        yield


def poisson(mean):
    return [mp.exp(-mean) * mp.mpf(mean) ** k / mp.factorial(k) for k in COUNTS]


def influence(reference, q, mean, at):
    """Of the minimiser, by implicit differentiation, as a share of the data moves to one count."""

    def loss(theta, share):
        return reference([(1 - share) * mass + share * (k == at) for k, mass in enumerate(q)], poisson(theta))

    h, e = mp.mpf(10) ** -8, q[at] * mp.mpf(10) ** -8
    mixed = sum(i * j * loss(mean + i * h, j * e) for i in (-1, 1) for j in (-1, 1)) / (4 * h * e)
    return float(-mixed * h**2 / (loss(mean + h, 0) - 2 * loss(mean, 0) + loss(mean - h, 0)))


@each_divergence
def test_influence_and_efficiency(formula, tuning, reference):
    q, found = poisson(MEAN), nb.asymptotics(formula, "poisson", (MEAN,), **tuning)
    expected = np.array([influence(reference, q, mp.mpf(MEAN), at) for at in range(20)])
    assert found.influence(np.arange(20))["mean"] == pytest.approx(expected, abs=1e-8)
    assert found.efficiency["mean"] == pytest.approx(MEAN / (np.array(q[:20], float) @ expected**2), rel=1e-8)


@each_divergence
def test_fit_and_its_standard_error(formula, tuning, reference):
    x = [*np.random.default_rng(3).poisson(MEAN, 60).tolist(), 17, 18]
    counts, found = Counter(x), nb.fit(x, "poisson", formula, **tuning)
    q = [mp.mpf(counts[k]) / len(x) for k in COUNTS]
    mean = mp.findroot(lambda theta: mp.diff(lambda t: reference(q, poisson(t)), theta), MEAN, tol=1e-24)
    assert found.params["mean"] == pytest.approx(float(mean), rel=1e-8)
    variance = sum(counts[at] * influence(reference, q, mean, at) ** 2 for at in counts) / len(x) ** 2
    assert found.stderr["mean"] == pytest.approx(variance**0.5, rel=1e-6)
    assert found.rejected == 2
    assert found.weights[-2:].max() < 0.01


@pytest.mark.parametrize("shape", [-4 / 3, -0.5, 0, 1 / 3, np.e])
def test_the_s_divergence_is_as_efficient_as_the_dpd_whatever_its_lambda(shape):
    found = nb.efficiency(S_DIVERGENCE, "normal", (0, 1), a=0.25, l=shape)
    assert found["mu"] == pytest.approx(1.5**1.5 / 1.25**3, rel=1e-11)


def test_the_efficiency_of_the_exponential_polynomial_divergence():
    found = nb.efficiency(EXPONENTIAL_POLYNOMIAL, "normal", (0, 1), family="bregman")
    assert round(found["mu"], 5) == 0.91560


@pytest.mark.parametrize("power", [0, 1e-6, 0.25, np.pi / 10, 3])
@pytest.mark.parametrize(("model", "theta"), [("normal", (1e3, 1e-2)), ("gamma", (3, 1e4)), ("poisson", (0.1,))])
def test_the_dpd_in_brackets_is_the_generator_dp_at_the_model(model, theta, power):
    typed, named = nb.asymptotics(DPD, model, theta, a=power), nb.asymptotics("dp", model, theta, power)
    assert typed.variance == pytest.approx(named.variance, rel=1e-8)
    assert typed.sensitivity == pytest.approx(named.sensitivity, rel=1e-6)
    assert typed.gamma is typed.rho is None


@pytest.mark.parametrize(
    ("formula", "tuning", "generator", "power"),
    [
        (DPD, {"a": 0.25}, "dp", 0.25),
        (DPD, {"assume": "a == 0"}, "dp", 0),
        ("<q*log(q/p)>", {}, "dp", 0),
        ("-log(<q*p>^2/(<q^2>*<p^2>))", {}, "ps", 1),
        ("z^(1+gamma)", {"family": "bregman", "gamma": 0.3}, "dp", 0.3),
        ("-z^(1+gamma)", {"family": "holder", "gamma": 0.3}, "ps", 0.3),
    ],
)
@pytest.mark.parametrize("model", ["normal", "weibull"])
def test_equivalent_divergences_give_the_same_fit(model, formula, tuning, generator, power):
    x = np.r_[np.random.default_rng(1).weibull(4, 9000) * 1e3, 1e4, 1e5]
    typed, named = nb.fit(x, model, formula, **tuning), nb.fit(x, model, generator, power)
    assert typed.params == pytest.approx(named.params, rel=1e-8)
    assert typed.covariance == pytest.approx(named.covariance, rel=1e-6)
    assert typed.weights == pytest.approx(named.weights, abs=1e-6)
    assert typed.rejected == named.rejected
    assert pickle.loads(pickle.dumps(typed)).weights == pytest.approx(typed.weights)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_terms_in_the_data_alone_cost_no_digits(unit):
    x = np.random.default_rng(2).normal(5, 1, 300) * unit
    found = nb.fit(x, "normal", "<q^3 - 3*q*p^2 + 2*p^3> + 7")
    assert found.params == pytest.approx(nb.fit(x, "normal", "dp", 2).params, rel=1e-8, abs=0)


BREGMAN_EXPONENTIAL = "2/a*<exp(a*p)*(p - 1/a) - exp(a*p)*q + exp(a*q)/a>"
ALPHA_BETA = "-<q^a*p^b - a/(a+b)*q^(a+b) - b/(a+b)*p^(a+b)>/(a*b)"


@pytest.mark.parametrize(
    ("formula", "tuning", "unit", "power"),
    [
        (BREGMAN_EXPONENTIAL, {"a": 1e-9}, 1, 1),
        (BREGMAN_EXPONENTIAL, {"a": -2}, 1e9, 1),
        (DPD, {"a": 1e-15}, 1, 0),
        (S_DIVERGENCE.replace("l*", "0*"), {"a": 1e-300}, 1e-6, 0),
    ],
)
def test_a_fit_needs_no_digits_of_the_divergence_itself(formula, tuning, unit, power):
    x = np.r_[np.random.default_rng(2).normal(5, 2, 100), 40, 1e3] * unit
    found, limit = nb.fit(x, "normal", formula, **tuning), nb.fit(x, "normal", "dp", power)
    assert found.params == pytest.approx(limit.params, rel=1e-7)
    assert found.stderr == pytest.approx(limit.stderr, rel=1e-6)


def test_a_far_outlier_is_discounted_or_named():
    x, disparity = [2, 4, 3, 3, 5, 1, 4, 2, 3], "<(exp(1 - q/p) - 1)*p>"
    near, far = (nb.fit([*x, outlier], "poisson", disparity) for outlier in (40, 1e9))
    assert far.params == pytest.approx(near.params)
    with pytest.raises(nb.InputError, match="overflows at the observation 400"):
        nb.fit([*x, 400], "poisson", "<(q - p)^2/p>")


@pytest.mark.parametrize(
    ("formula", "tuning", "power"),
    [
        (ALPHA_BETA, {"a": 0, "b": 1.25}, 0.25),
        (ALPHA_BETA, {"a": 1 + np.pi / 10, "b": 0}, np.pi / 10),
        (S_DIVERGENCE, {"a": 0.1234, "l": 0.1234 / (1 - 0.1234)}, 0.1234),
    ],
)
def test_a_denominator_in_several_parameters_may_vanish(formula, tuning, power):
    found = nb.efficiency(formula, "normal", (0, 1), **tuning)
    assert found == pytest.approx(nb.efficiency("dp", "normal", (0, 1), power), rel=1e-9)


def test_a_bounded_influence_is_bounded_in_small_units():
    found = nb.asymptotics(BREGMAN_EXPONENTIAL, "normal", (0, 1e-4), a=-2)
    x = np.linspace(-8e-4, 8e-4, 160_001)
    p, score = np.exp(-x * x / 2e-8) / np.sqrt(2e-8 * np.pi), x / 1e-8
    psi = p * np.exp(-2 * p) * score
    assert found.sensitivity["mu"] == pytest.approx(psi.max() / (1e-8 * np.sum(p * psi * score)), rel=1e-6)


def test_an_infinite_variance_is_infinite():
    assert nb.efficiency(DPD, "gamma", (0.6, 1), a=1) == {"shape": 0, "scale": 0}


@pytest.mark.parametrize(
    ("formula", "tuning", "complaint"),
    [
        ("<q*p>", {}, "not least at p = q: d(q, p) >= d(q, q) fails at p = ("),
        ("-<q*p>", {}, "not least at p = q"),
        (DPD, {"a": -2}, "not least at p = q"),
        ("-z^2", {"family": "bregman"}, "not least at p = q"),
        ("<abs(p - q)> + <q*log(q/p)>", {}, "must be smooth at p = q"),
        (f"sqrt({HELLINGER})", {}, "must be smooth at p = q"),
        (DPD, {}, "needs a number for a"),
        (DPD, {"a": 1, "gamma": 1}, "no parameter gamma"),
        (DPD, {"a": "big"}, "a must be a finite real number"),
        (DPD, {"a": 2, "assume": "a < 1"}, "outside the range a < 1"),
        (DPD, {"a": 2, "assume": "a == 1"}, "already fixed"),
        (DPD, {"a": 2, "family": "holder"}, "needs a formula in z"),
        ("<p^2>", {}, "needs both"),
        ("<p^2> - 2*q*p", {}, "only within its brackets"),
        ("<s*(p - q)^2>", {}, "not in s"),
        ("mu*<(p - q)^2>", {}, "belongs to both"),
        (HELLINGER, {}, "fits only a discrete model"),
    ],
)
def test_what_cannot_be_fitted_is_refused(formula, tuning, complaint):
    with pytest.raises(nb.InputError, match=re.escape(complaint)):
        nb.fit([1.0, 2.0, 2.5, 4.0], "normal", formula, **tuning)


def test_a_divergence_that_empty_cells_make_infinite_has_an_efficiency_and_no_fit():
    assert nb.efficiency("<p*log(p/q)>", "poisson", (3,))["mean"] == pytest.approx(1)
    with pytest.raises(nb.InputError, match="infinite where a sample has no observation"):
        nb.fit([1, 2, 2, 4], "poisson", "<p*log(p/q)>")


def test_a_collapse_onto_tied_values_is_an_error():
    with pytest.raises(nb.InputError, match="the scale collapses at a = 1"):
        nb.fit([5.0] * 8 + [4.0, 6.5, 7.0], "normal", DPD, a=1)


@each_divergence
def test_the_derived_value(formula, tuning, reference):
    values = {name: value for name, value in tuning.items() if name != "family"}
    assume = [f"{name} == {value}" for name, value in values.items()]
    divergence = nb.derive(formula, assume, tuning.get("family", "nb")).divergence
    q, p = [0.125, 0.25, 0.625], [0.5, 0.375, 0.125]
    found = sympy.lambdify(sympy.symbols("q p"), divergence)(np.array(q), np.array(p))
    assert found == pytest.approx(float(reference(list(map(mp.mpf, q)), list(map(mp.mpf, p)))), rel=1e-12)


@pytest.mark.parametrize(
    ("formula", "family", "what", "expected"),
    [
        (DPD, "nb", "estimating_equation", "(1+a)*<(p - q)*p^a*s>"),
        (DPD, "nb", "influence", "(p^a*s - <p^(1+a)*s>)/<p^(1+a)*s^2>"),
        (DPD, "nb", "variance", "(1+a)^2*(<p^(1+2*a)*s^2> - <p^(1+a)*s>^2)"),
        ("z^(1+a)", "bregman", "slope", "a*(1+a)*<p^(1+a)*s^2>"),
        ("z*log(z)", "bregman", "estimating_equation", "-<q*s>"),
        (HELLINGER, "nb", "efficiency", "1"),
        ("z", "fdpd", "psi", "(1+gamma)*(<p^(1+gamma)*s> - p^gamma*s)"),
    ],
)
def test_the_estimators_formulas(formula, family, what, expected):
    found = nb.derive(formula, family=family).text(what)
    assert nb.check(f"{found} == {expected}", assume=["a > 0", "gamma > 0"]).verdict == "proved"


def test_a_range_that_was_found_is_shown():
    assert nb.derive(DPD).conditions == ("a > 0",)
    with pytest.raises(nb.InputError, match="not least at p = q"):
        nb.derive(DPD, "a < 0")


def test_a_divergence_in_the_callers_symbols():
    p, q = sympy.symbols("p q")
    a = sympy.Symbol("a", positive=True)
    dpd = nb.Bracket(p ** (1 + a)) - (1 + 1 / a) * nb.Bracket(q * p**a)
    assert nb.derive(dpd).entropy.subs(a, 1) == -nb.Bracket(q**2)
    assert nb.efficiency(dpd, "normal", (0, 1), a=0.25) == nb.efficiency(DPD, "normal", (0, 1), a=0.25)


def test_a_kink_leaves_the_divergence_and_no_estimator():
    derivation = nb.derive("<abs(p - q)>")
    assert derivation.text("entropy") == "0"
    assert "must be smooth" in derivation.entry("psi").note


@pytest.mark.parametrize(
    ("formula", "conditions"),
    [("<q*((q/p)^l - 1)>/(l*(l+1))", ("l*(l + 1) != 0",)), ("log(<q^a*p^(1-a)>)/(a-1)", ("a > 0", "a - 1 != 0"))],
)
def test_an_estimator_is_derived_where_the_formula_is_defined(formula, conditions):
    derivation = nb.derive(formula)
    assert derivation.conditions == conditions
    assert derivation.text("efficiency") == "1"


@pytest.mark.parametrize(
    ("formula", "family", "tuning"),
    [(DPD, "nb", {"a": 0.5}), ("log(z)", "fdpd", {"gamma": 0.25}), (S_DIVERGENCE, "nb", {"a": 0.25, "l": -0.5})],
)
def test_a_models_formulas_give_the_numerical_influence(formula, family, tuning):
    sheet, _ = requested(formula, [], family, None, False, "gamma", None)
    known = {"x": 1.5, "shape": 3, "scale": 0.7, **tuning}
    for kind in ("where_", "psi_", "influence_"):
        for entry in (entry for entry in sheet.entries if entry.key.startswith(kind)):
            value = to_sympy(entry.value).xreplace({sympy.Symbol(name): sympy.S(v) for name, v in known.items()})
            known[entry.key.removeprefix("where_")] = float(value)
    expected = nb.asymptotics(formula, "gamma", (3, 0.7), family=family, **tuning).influence(1.5)
    assert {name: known[f"influence_{name}"] for name in expected} == pytest.approx(expected, rel=1e-10)
    assert r"\mathrm{IF}(x, \mathit{scale})" in sheet.latex()


def test_a_bracket_with_no_closed_form_stays_in_a_models_formulas():
    sheet, _ = requested(HELLINGER, [], "nb", "influence", False, "poisson", None)
    assert [to_text(entry.value) for entry in sheet.entries[-3:]] == ["x/mean - 1", "<p*s_mean^2>", "s_mean/I_1"]


def test_a_range_is_found_on_which_the_formula_is_real():
    bridge = nb.derive("log(l + (1-l)*<p^2>)/(2*(1-l)) - log(l + (1-l)*<q*p>)/(1-l)")
    blended = nb.derive("<(q - p)^2/(w*sqrt(q) + (1-w)*sqrt(p))^2>")
    assert (blended.conditions, blended.text("influence")) == (("w > 0", "w < 1"), "s/<p*s^2>")
    p, s = np.array([0.2, 0.3, 0.5]), np.array([4.0, -1, -1])
    assert bridge.lambdify("influence")(p, s, l=1) == pytest.approx(nb.derive(DPD).lambdify("influence")(p, s, a=1))


def test_an_infinite_bracket_is_named():
    with pytest.raises(nb.InputError, match=re.escape("J has <s^2>, which is infinite")):
        nb.efficiency("<q/p - log(q/p) - 1>", "poisson", (2,))


@pytest.mark.parametrize(
    ("formula", "family", "depends"),
    [
        (EXPONENTIAL_POLYNOMIAL, "bregman", True),
        ("z^2", "bregman", False),
        ("-log(<q*p>^2/<p^2>)", "nb", False),
        ("-<q*p>/norm(p, 2)", "nb", False),
        ("log(1 + <p^2>)/2 - log(1 + <q*p>)", "nb", True),
    ],
)
def test_a_fit_that_depends_on_the_units_says_so(formula, family, depends):
    x = np.random.default_rng(0).normal(0, 1, 50)
    first, second = (nb.fit(x * unit, "normal", formula, family=family) for unit in (1, 10))
    assert any("units" in note for note in first.notes) == depends
    assert (second.params["sigma"] != pytest.approx(10 * first.params["sigma"])) == depends


def test_only_what_the_kernel_confirms_of_sympys_derivation_is_shown(monkeypatch):
    monkeypatch.setattr(OfDivergence, "slope", property(lambda own: nb.Bracket(own.p * own.psi * own.s)))
    derivation = nb.derive(HELLINGER)
    assert derivation.text("psi") == "-s/2"
    with pytest.raises(nb.Undecided, match="did not confirm"):
        derivation.text("influence")


def test_a_bracket_has_no_derivative_in_its_integrand():
    with pytest.raises(sympy.core.function.ArgumentIndexError):
        nb.Bracket(sympy.Symbol("p") ** 2).fdiff()
