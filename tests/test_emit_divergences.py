"""Numbers for any divergence in brackets: its rewrites, `lambdify`, the objective, and modules in each language."""

import pickle
import random
from fractions import Fraction
from functools import cache

import mpmath
import numpy as np
import pytest
from click.testing import CliRunner
from numeric_reference import Case, case, generator, relative_error
from numeric_targets import LANGUAGES, library, load, run
from scipy import integrate, stats

import symbolic_nbdpd as nb
from symbolic_nbdpd import search
from symbolic_nbdpd.cli import main
from symbolic_nbdpd.codegen.differences import LOG_P, LOG_Q, LOG_RATIO
from symbolic_nbdpd.codegen.numeric import lambdify
from symbolic_nbdpd.codegen.rewrites import forms
from symbolic_nbdpd.defaults import P, Q
from symbolic_nbdpd.syntax.formulas import formula
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.tree import function, multiply, relation, rewrite

A, B = "(1 + l*(1-a))", "(a - l*(1-a))"
S = f"<p^(1+a)>/{A} - (1+a)/({A}*{B})*<p^{B}*q^{A}> + <q^(1+a)>/{B}; a > 0"
DPD = "<p^(1+a)> - (1+1/a)*<q*p^a> + <q^(1+a)>/a; a > 0"
LOGARITHMIC = "log(<q^(1+a)>)/(a*(1+a)) - log(<q*p^a>)/a + log(<p^(1+a)>)/(1+a); a > 0"
HELLINGER, KL, POWER = "<(sqrt(q) - sqrt(p))^2>", "<q*log(q/p)>", "<q*((q/p)^l - 1)>/(l*(l+1))"
JS = "<q*log(2*q/(p+q)) + p*log(2*p/(p+q))>"
POLYNOMIAL = "<exp(-q)/2 + 2*q^(5/4) - exp(-p)/2 - 2*p^(5/4) - (5/2*p^(1/4) - exp(-p)/2)*(q - p)>"
SHARMA_MITTAL = "(<q^a*p^(1-a)>^((1-b)/(1-a)) - 1)/(b - 1); a > 0"
ROOT_OF_RENYI = "sqrt(log(<q^a*p^(1-a)>)/(a-1)); a > 0"
DEFORMED = "<(1 + l*q)^(1/l) - (1 + l*p)^(1/l) - (1 + l*p)^(1/l - 1)*(q - p)>; 0 < l < 1"
MEANS = "<(q + p)/2 - ((q^r + p^r)/2)^(1/r)>/(1 - r)"
SMALL = [2**-70, 1e-15, 1e-9, 1e-4, 0.06, 0.07, 0.25, 2]
VALUES = {  # beside and away from each removable singularity
    S: [{"a": a, "l": (edge + step) / (1 - a)} for a in (2**-30, 0.25) for edge in (-1, a) for step in (2**-40, 0.3)],
    DPD: [{"a": a} for a in (0, *SMALL)],
    LOGARITHMIC: [{"a": a} for a in SMALL[:-1]],
    POWER: [{"l": edge + step} for edge in (0, -1) for step in SMALL[1:]],
    "-<q^a*p^b - a/(a+b)*q^(a+b) - b/(a+b)*p^(a+b)>/(a*b)": [{"a": a, "b": b} for a in SMALL for b in (-3e-9, *SMALL)],
    "2/a*<exp(a*p)*(p - 1/a) - exp(a*p)*q + exp(a*q)/a>": [{"a": a} for a in (0, -3, *SMALL)],
    "log(<q^a*p^(1-a)>)/(a-1)": [{"a": 1 + step} for step in (0, -0.5, *SMALL[1:])],
    SHARMA_MITTAL: [{"a": 1 + a, "b": 1 + b} for a in (-0.5, *SMALL[1:-1]) for b in (-0.5, -3e-9, *SMALL[1:-1])],
    ROOT_OF_RENYI: [{"a": 1 + step} for step in (-0.5, *SMALL[1:])],
    "(<q^a*p^(1-a)> - 1)/(2^(a-1) - 1); a > 0": [{"a": 1 + step} for step in (0, -0.5, *SMALL[1:])],
    "<q*((q/p)^k - 1)>/sinh(k)": [{"k": k} for k in (0, -0.5, *SMALL[1:])],
    "(1 - <q^a*p^(1-a)>^(1/a))/(1 - a); a > 0": [{"a": edge + step} for edge in (0, 1) for step in (0, *SMALL[1:-1])],
    DEFORMED: [{"l": step} for step in (0, *SMALL[1:-1])],
    MEANS: [{"r": edge + step} for edge in (0, 1) for step in (0, -0.5, *SMALL[1:-1])],
    **{key: [{}] for key in (HELLINGER, KL, JS, POLYNOMIAL, f"sqrt({JS})", "<abs(p - q)>", "<(p - q)^2/(p + q)>")},
    **{key: [{}] for key in ("<(q/norm(q, 2) - p/norm(p, 2))^2>", "<p*(cosh(q/(p+q) - 1/2) - 1)>")},
    **{key: [{}] for key in ("<(1+q)*log((1+q)/(1+p)) - q + p>", "<cosh(q) - cosh(p) - sinh(p)*(q - p)>")},
}


@cache
def hard_cases(key, count):
    rng = random.Random(0)
    cases = [Case(found.q, found.p, rng.choice(VALUES[key])) for found in (case("ps", rng, 3) for _ in range(count))]
    values = {name: np.array([c.values[name] for c in cases], float) for name in cases[0].values}
    arrays = np.array([c.q for c in cases]), np.array([c.p for c in cases])
    return arrays, values, [c.exact(key, "cross_entropy") for c in cases]


@pytest.mark.parametrize("key", VALUES)
def test_twelve_digits_at_every_removable_singularity(key):
    arrays, values, exact = hard_cases(key, 40)
    assert max(map(relative_error, lambdify(generator(key))(*arrays, **values), exact)) < 1e-12


@pytest.mark.parametrize("lang", LANGUAGES)
def test_twelve_digits_in_every_language(lang):
    keys = [POWER] if lang == "jax" else [S, JS, LOGARITHMIC, MEANS, ROOT_OF_RENYI]
    found = run(lang, [(key, None, "divergence", *hard_cases(key, 40)[:2]) for key in keys])
    assert max(map(relative_error, np.concatenate(found), [x for key in keys for x in hard_cases(key, 40)[2]])) < 1e-12


def written_out(term):
    """With each divided difference of exp as Newton's quotients."""

    def newton(nodes):
        if len(set(nodes)) == 1:
            return function("exp", nodes[0]) / int(mpmath.factorial(len(nodes) - 1))
        return (newton(nodes[1:]) - newton(nodes[:-1])) / (nodes[-1] - nodes[0])

    def rule(node, again):
        return newton(sorted(map(again, node.args), key=id)) if node.value == "exp_difference" else None

    logs = {LOG_Q: function("log", Q), LOG_P: function("log", P), LOG_RATIO: function("log", Q / P)}
    return substitute(rewrite(term, rule), {log.value: value for log, value in logs.items()})


@pytest.mark.parametrize(("key", "count"), [(S, 4), (DPD, 2), (POWER, 3), (HELLINGER, 1), (POLYNOMIAL, 1)])
def test_the_kernel_confirms_every_form(key, count):
    own = generator(key)
    found = forms(own.formula, own.ranges, closely=True)
    assert len(found) == count
    for form in found:
        for top in (form.numerator, form.close):
            assert search.holds(relation(written_out(top) / multiply(*form.denominators), "==", own.formula))


def test_a_denominator_within_an_exponent_is_removed_for_the_gradient_too():
    torch, (q, p) = library("torch"), np.array([[0.2, 0.8], [0.5, 0.5]])
    values = torch.ones(2, dtype=torch.float64, requires_grad=True)
    found, logs = load(SHARMA_MITTAL, "torch").divergence(q, p, *values), np.log(q / p)
    kl = q @ logs
    assert found.item() == pytest.approx(kl, rel=1e-13)
    slopes = [(q @ logs**2 - kl**2) / 2, kl**2 / 2]
    assert torch.autograd.grad(found, values)[0].tolist() == pytest.approx(slopes, rel=1e-12)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_distributions_with_no_point_in_common_are_infinitely_far_apart(lang):
    (found,) = run(lang, [("-log(<sqrt(p*q)>)", None, "divergence", (np.array([1.0, 0]), np.array([0, 1.0])), {})])
    assert found == np.inf


def test_a_denominator_beyond_the_third_is_left_as_it_stands():
    key = " + ".join([*(f"<q*((q/p)^{name} - 1)>/{name}" for name in "abc"), "exp(<q*((q/p)^d - 1)>/d) - 1"])
    given = Case(np.array([0.2, 0.8]), np.array([0.5, 0.5]), dict.fromkeys("abcd", 0.01))
    assert lambdify(generator(key))(*given.arrays, **given.values) == pytest.approx(given.exact(key, "divergence"))


def test_a_pole_that_is_not_removable_stays():
    assert len(forms(formula("<p^(1+a)> - (1+1/a)*<q*p^a>"))) == 1
    with pytest.raises(nb.InputError, match="has no value"):
        nb.derive("<p^(1+a)> - (1+1/a)*<q*p^a>").lambdify("cross_entropy")([0.5, 0.5], [0.2, 0.8], a=0)


@pytest.mark.parametrize("lang", ["numpy", "torch", "r"])
def test_zeros_grids_and_logits(lang):
    q, p, cells = np.array([[1, 0, 0], [0.5, 0.5, 0]]), np.array([[0.5, 0.5, 0], [1, 0, 0]]), np.array([0.5, 0.25, 2])
    logits, first = np.log([[1, 3, 4], [2, 1, 1e-300]]), lang == "r"
    found = run(
        lang,
        [
            (KL, None, "divergence", (q / cells, p / cells), {"weights": cells}),
            (DPD, None, "divergence", (q, p, 0), {}),
            (JS, None, "divergence", (q, p), {}),
            ("<(q - p)^2/p>", None, "divergence", (q, p), {}),
            (S, None, "divergence", (q, p, 0.5, -2), {}),
            (HELLINGER, None, "loss_from_logits", (logits, np.array([2, 2]) + first), {"average": False}),
            (DPD, None, "loss_from_logits", (logits, np.array([[0, 1.0, 0], [0.5, 0.5, 0]]), 1), {"average": False}),
            (DPD, None, "binary_loss_from_logits", (np.log([3.0]), np.array([1]), 1e-12), {}),
        ],
    )
    js, edge = 1.5 * np.log(4 / 3), 0.5**1.5
    expected = [np.log(2), np.inf] * 2 + [js, js, 1, np.inf, np.inf, np.log(2) - 1 / 1.5 + 2 * edge / 1.5]
    assert np.concatenate(found) == pytest.approx([*expected, 2 - 2**0.5, 2, 42 / 64, 1 / 18, np.log(4 / 3)], rel=1e-11)


@pytest.mark.parametrize("q", [[0.2, 0.3, 0.5], [1, 0, 0], [0.25 + 1e-9, 0.25 - 1e-9, 0.5]])
@pytest.mark.parametrize("power", [0, 1e-9, 0.5])
def test_gradients_are_those_of_the_generator(q, power):
    torch = library("torch")
    logits, a = (
        torch.tensor(np.log([1, 1, 2]), requires_grad=True),
        torch.tensor(power, dtype=float, requires_grad=True),
    )
    typed, named = (load(key, "torch").divergence(q, logits.softmax(-1), a) for key in (DPD, "dp"))
    torch.testing.assert_close(
        *(torch.autograd.grad(d, (logits, a)) for d in (typed, named)), rtol=1e-6, atol=1e-15 * abs(q[0] - 0.25)
    )


def test_jax_differentiates_the_close_form():
    jax, q, logits = library("jax"), np.array([0.25 + 1e-9, 0.25 - 1e-9, 0.5]), np.log([1, 1, 2])
    found = jax.grad(lambda x: load(KL, "jax").divergence(q, jax.nn.softmax(x)))(logits)
    assert np.asarray(found) == pytest.approx([-1e-9, 1e-9, 0], abs=1e-15)


def test_lambdify_of_a_family_and_of_the_estimator():
    q, p, s = [0.1, 0.9], [0.25, 0.75], [3, -1]
    holder = pickle.loads(pickle.dumps(nb.derive("-z^(1+gamma)", family="holder").lambdify("cross_entropy")))
    assert holder(q, p, gamma=1e-30) == pytest.approx(-np.dot(q, np.log(p)), rel=1e-14)
    derivation = nb.derive(DPD.partition(";")[0])
    assert derivation.lambdify("influence")(p, s, 1) == pytest.approx((np.multiply(p, s) + 3 / 8) / (9 / 8))
    assert derivation.lambdify("efficiency")(p, s, a=[0, 1]) == pytest.approx([1, 1])
    assert derivation.lambdify("estimating_equation")(q, p, s, 0) == pytest.approx(0.6)
    with mpmath.workdps(50):
        found = derivation.lambdify(backend="mpmath")([1, 0], [Fraction(1, 3), Fraction(2, 3)], a=0)
        assert abs(found - mpmath.log(3)) < 1e-49
    with pytest.raises(nb.InputError, match="a > 0 is required"):
        derivation.lambdify()(q, p, a=-1)


MODELS = {  # the parameters, SciPy's distribution, and a sample
    "normal": ((1e6, 0.03), lambda mu, sigma: stats.norm(mu, sigma), 1e6 + np.array([-0.05, 0.01, 0.02, 9])),
    "weibull": ((2.5, 40), lambda shape, scale: stats.weibull_min(shape, scale=scale), [3, 30, 55, 900]),
    "student_t": ((5, 2, 3), lambda mu, sigma, nu: stats.t(nu, mu, sigma), [1, 5, 6, 900]),
    "poisson": ((3.5,), stats.poisson, [0, 4, 4, 60]),
    "negative_binomial": ((30, 2), lambda mean, size: stats.nbinom(size, size / (size + mean)), [0, 40, 40, 900]),
}


def by_definition(key, name, theta, a):
    """The loss against the model's sample, with brackets from SciPy."""
    model, x = MODELS[name][1](*theta), np.array(MODELS[name][2], float)
    density = getattr(model, "pmf", None) or model.pdf

    def total(f):
        if hasattr(model, "pmf"):
            return f(density(np.arange(2000))).sum()
        pieces = model.ppf([0, 0.01, 0.5, 0.99, 1])
        return integrate.tanhsinh(lambda x: f(density(x)), pieces[:-1], pieces[1:], rtol=1e-14).integral.sum()

    p = density(x)
    if key == POLYNOMIAL:
        own = total(lambda p: p**1.25 / 2 - (np.expm1(-p) + p * np.exp(-p)) / 2)
        return own + np.mean(np.exp(-p) / 2 - 2.5 * p**0.25) + np.exp(-1) / 2 + 1.5
    if key == HELLINGER:
        return 2 - 2 * np.sum(np.sqrt(p / (x == x[:, None]).sum(0) / x.size))
    own, cross = total(lambda p: p ** (1 + a)), np.mean(p**a)
    return own - (1 + 1 / a) * cross + 1 / a if key == DPD else np.log(own) / (1 + a) - np.log(cross) / a


@cache
def with_slopes(key, name, a):
    theta = np.array(MODELS[name][0], float)
    steps = 2.0**-11 * 2 ** np.floor(np.log2(np.minimum(theta, theta[-1] if name == "normal" else np.inf)))
    moved = [[by_definition(key, name, theta + k * step, a) for k in (-2, -1, 1, 2)] for step in np.diag(steps)]
    return by_definition(key, name, theta, a), np.array(moved) @ [1, -8, 8, -1] / (12 * steps)


LOSSES = [
    (POLYNOMIAL, "weibull", {}),
    (DPD, "student_t", {"a": 0.03}),
    (LOGARITHMIC, "normal", {"a": 0.5}),
    (HELLINGER, "poisson", {}),
    (DPD, "negative_binomial", {"a": 0.5}),
]


@pytest.mark.parametrize("lang", LANGUAGES)
def test_a_models_loss_and_gradient_in_every_language(lang):
    cases = [LOSSES[0], LOSSES[3]] if lang == "jax" else LOSSES
    calls = [
        (key, name, what, (np.array(MODELS[name][2], float), *MODELS[name][0]), values)
        for key, name, values in cases
        for what in ("loss", "gradient")
    ]
    found = iter(run(lang, calls))
    for key, name, values in cases:
        loss, gradient = with_slopes(key, name, values.get("a"))
        assert next(found).mean() == pytest.approx(loss, rel=1e-7 if name == "normal" else 1e-11)
        assert next(found).reshape(-1, gradient.size).mean(0) == pytest.approx(gradient, rel=1e-6)


@pytest.mark.parametrize(("key", "name", "values"), LOSSES)
def test_the_objective(key, name, values):
    text, *assume = key.split("; ")
    (theta, _, x), (loss, gradient) = MODELS[name], with_slopes(key, name, values.get("a"))
    objective = nb.derive(text, assume).objective(name)
    found = objective(x, theta, **values)
    assert found[0] == pytest.approx(loss, rel=1e-7 if name == "normal" else 1e-11)
    assert found[1] == pytest.approx(gradient, rel=1e-6)
    beside = objective(x, (*theta[:-1], theta[-1] * (1 + 1e-7)), **values)
    assert found[2][-1] == pytest.approx((beside[1] - found[1]) / (1e-7 * theta[-1]), rel=1e-4)


@pytest.mark.parametrize("power", [0, 1e-12, 0.5])
def test_the_dpd_in_brackets_has_the_generators_loss(power):
    x, theta = np.array([3, 30, 55, 90.0]), (2.5, 40)
    typed, named = nb.derive(DPD.partition(";")[0]).objective("weibull"), nb.derive("dp").objective("weibull")
    assert typed(x, theta, a=power)[0] == pytest.approx(named(x, theta, power)[0], rel=1e-12)
    for model, point in (("weibull", theta), ("student_t", (30, 20, 4))):
        typed, named = (load(key, "numpy", model) for key in (DPD, "dp"))
        assert typed.loss(x, *point, power) == pytest.approx(named.loss(x, *point, power), rel=1e-12)
        assert typed.psi(x, *point, power) == pytest.approx(named.gradient(x, *point, power), rel=1e-11)


def test_autograd_passes_through_the_quadrature():
    torch, emitted, (theta, _, x) = library("torch"), load(POLYNOMIAL, "torch", "weibull"), MODELS["weibull"]
    leaves = [torch.tensor(float(value), dtype=torch.float64, requires_grad=True) for value in theta]
    slopes = torch.autograd.grad(emitted.loss(x, *leaves).mean(), leaves)
    assert slopes == pytest.approx(with_slopes(POLYNOMIAL, "weibull", None)[1], rel=1e-6)


def emit(*arguments):
    return CliRunner().invoke(main, ["emit", *arguments])


def test_quadrature_that_misses_mass_gives_nan():
    bumps = "(exp(-(x - m)^2) + exp(-(x + m)^2))/(2*sqrt(pi))"
    exec(emit("dp", "--model", bumps, "--only", "loss").stdout, found := {})
    assert found["loss"](0, 2, 1) == pytest.approx(
        1 + (1 + np.exp(-8)) / (8 * np.pi) ** 0.5 - 2 * np.exp(-4) / np.pi**0.5
    )
    assert np.isnan(found["loss"](0, 1e3, 1))


def test_what_has_no_loss_says_so():
    source = emit(HELLINGER, "--model", "normal").stdout
    exec(source, found := {})
    assert "There is no loss or gradient: this divergence is not linear in q" in source
    assert found["psi"](2, 0, 1).tolist() == [-1, -1.5]
    assert "not linear in q" in emit(HELLINGER, "--model", "normal", "--only", "loss").stderr
    assert "not least at p = q" in emit("<q*p>").stderr
    assert "smooth density" in emit("dp", "--model", "exp(-abs(x - m))/2").stderr


def test_a_loss_on_counts_needs_the_power_of_q_to_be_positive():
    source, x = emit(POWER, "--model", "poisson", "--only", "loss").stdout, np.array([0, 4, 4, 60])
    exec(source, found := {})
    assert "NaN unless 1 + l > 0" in source
    assert found["loss"](x, 3.5, -0.5) == pytest.approx(2 * by_definition(HELLINGER, "poisson", (3.5,), None))
    assert np.isnan(found["loss"](x, 3.5, -1.5))


def test_a_familys_module():
    exec(emit("z*log(z)", "--family", "bregman").stdout, found := {})
    assert found["divergence"]([1, 0], [0.5, 0.5]) == pytest.approx(np.log(2), rel=1e-15)
