"""Generators, divergences and densities with circular functions, erf, cases and integrals, against mpmath."""

import mpmath as mp
import numpy as np
import pytest
from numeric_targets import LANGUAGES, _in_r, library, rscript

import symbolic_nbdpd as nb
from symbolic_nbdpd.codegen.modules import emitted
from symbolic_nbdpd.errors import Undecided

Q = np.array([[0.2, 0.3, 0.5], [0.9, 0.05, 0.05], [0.5, 0.25, 0.25]])
P = np.array([[0.4, 0.4, 0.2], [0.3, 0.3, 0.4], [0.5 + 2**-20, 0.25 - 2**-20, 0.25]])
X = np.array([0.1, 0.3, 0.5, 0.9, 0.2, 1.7])
SKEW = "exp(-x^2/2)*erfc(-a*x/sqrt(2))/sqrt(2*pi)"


def bregman(phi):
    """At gamma = 1."""

    def divergence(q, p):
        of_q, of_p = mp.norm(q), mp.norm(p)
        return phi(of_q) - phi(of_p) - mp.diff(phi, of_p) * (mp.fdot(q, p) / of_p - of_p)

    return divergence


def summed(term):
    return lambda q, p: mp.fsum(map(term, q, p))


FORMULAS = {
    "z^2 + 2*z + sin(z) + erf(z)": bregman(lambda z: z**2 + 2 * z + mp.sin(z) + mp.erf(z)),
    "cases(z^2, z < 3/4, 3/2*z - 9/16)": bregman(lambda z: z**2 if z < 0.75 else 1.5 * z - 0.5625),
    "integral(t*exp(t), t, 0, z) + sup(z*t - t^2, t)": bregman(lambda z: (z - 1) * mp.exp(z) + z**2 / 4),
    "<(q - p)*(erf(q) - erf(p))>": summed(lambda q, p: (q - p) * (mp.erf(q) - mp.erf(p))),
    "<cases((q - p)^2/p, q < 2*p, 2*q - 3*p)>": summed(lambda q, p: (q - p) ** 2 / p if q < 2 * p else 2 * q - 3 * p),
    "<integral(log(t/p), t, p, q)>": summed(lambda q, p: q * mp.log(q / p)),
}


def expected(formula):
    with mp.workdps(50):
        rows = ([[mp.mpf(x) / mp.fsum(row) for x in row] for row in pair] for pair in zip(Q, P, strict=True))
        return [float(FORMULAS[formula](*pair)) for pair in rows]


def loaded(formula, lang, name, **keys):
    source = emitted(formula, lang, only=(name,), **keys)
    if lang == "r":
        call = 'cat(sprintf("%.17g", {}({})))'.format
        return lambda *args: np.array(rscript(source + call(name, ",".join(map(_in_r, args)))).stdout.split(), float)
    library(lang)
    exec(source, namespace := {})
    return namespace[name]


def arguments(formula):
    return (Q, P, 1) if "z" in formula else (Q, P)


@pytest.mark.parametrize("backend", ["numpy", "mpmath"])
@pytest.mark.parametrize("formula", FORMULAS)
def test_lambdify(formula, backend):
    found = nb.derive(formula).lambdify("divergence", backend)(*arguments(formula))
    np.testing.assert_allclose(found.astype(float), expected(formula), rtol=1e-12)


@pytest.mark.parametrize("lang", LANGUAGES)
@pytest.mark.parametrize("formula", [*FORMULAS][::4])
def test_emitted_code(formula, lang):
    found = loaded(formula, lang, "divergence")(*arguments(formula))
    np.testing.assert_allclose(np.asarray(found), expected(formula), rtol=1e-12)


def test_a_value_that_is_not_chosen_spoils_no_gradient():
    torch, loss = library("torch"), loaded("cases(z, z < 3/4, z + (z - 3/4)^(5/2))", "torch", "cross_entropy")
    assert torch.autograd.gradcheck(lambda p: loss(Q, p, 1), torch.tensor(Q[::-1].copy(), requires_grad=True))


@pytest.mark.parametrize("formula", [*FORMULAS][:3])
def test_a_fit_is_least(formula):
    objective, theta = nb.derive(formula).objective("normal"), nb.fit(X, "normal", formula, 1).theta
    least = objective(X, theta, gamma=1)[0]
    assert all(objective(X, theta + 1e-3 * step, gamma=1)[0] > least for step in (*np.eye(2), *-np.eye(2)))


@pytest.mark.parametrize(
    ("model", "support", "density", "ends"),
    [
        (SKEW, None, lambda x: 2 * mp.npdf(x) * mp.ncdf(x / 2), [-mp.inf, 0, mp.inf]),
        ("(1 + a*cos(x))/(2*pi)", "-pi < x < pi", lambda x: (1 + mp.cos(x) / 2) / (2 * mp.pi), [-mp.pi, mp.pi]),
        ("exp(-a*x)/integral(exp(-a*t), t, 0, oo)", "x > 0", lambda x: mp.exp(-x / 2) / 2, [0, mp.inf]),
        (
            "cases(1, x < 1, 2)*a*exp(-a*x)/(1 + exp(-a))",
            "x > 0",
            lambda x: (1 + (x >= 1)) * mp.exp(-x / 2) / 2 / (1 + mp.exp(-0.5)),
            [0, 1, mp.inf],
        ),
    ],
)
def test_a_typed_density(model, support, density, ends):
    loss = nb.derive("dp").objective(model, support, ["0 < a < 1"])(X, (0.5,), gamma=1)[0]
    assert loss == pytest.approx(mp.quad(lambda x: density(x) ** 2, ends) - 2 * np.mean([*map(density, X)]) + 1, 1e-10)


@pytest.mark.parametrize("lang", ["numpy", "r"])
def test_the_tail_of_erfc_keeps_its_digits(lang):
    found = loaded("dp", lang, "loss", model=SKEW)(-20.0, 0.5, 0)
    assert found == pytest.approx(float(-mp.log(2 * mp.npdf(20) * mp.ncdf(-10))), 1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nb.derive("integral(exp(t^2), t, 0, z)"), "needs a finite closed form"),
        (lambda: nb.fit(X, "normal", "<(q - p)^2*cases(1, q > 2*p, 3)>"), "not linear in q"),
        (lambda: nb.efficiency("dp", "cases(exp(a - x), x > a, 0)", (0,), 0.5), "may jump"),
        (lambda: nb.efficiency("<cases(1, q > p, 2)*(q - p)^2>", "normal", (0, 1)), "must be smooth"),
        (lambda: emitted("dp", "numpy", "cases(exp(-x/a), x > 0, exp(x))/(1 + a)"), "needs a smooth density"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((nb.InputError, Undecided), match=message):
        call()
