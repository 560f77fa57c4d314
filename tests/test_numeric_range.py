"""Numeric code where parts of a formula leave the range of floating point, and in other threads and processes."""

import pickle
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import mpmath
import numpy as np
import pytest
from numeric_reference import Case, case, generator, relative_error
from numeric_targets import LANGUAGES, library, load, run

from symbolic_nbdpd.codegen.numeric import lambdify
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.stats.objective import objective

Q, P = np.array([0.5, 0.25, 0.25]), np.array([0.125, 0.25, 0.625])
SOFTPLUS = "log(1+exp(a*z))/a; a > 0"
STEEP = {
    SOFTPLUS: {"a": [0, 0.5, 800, 1500, 1e5]},
    "t*log(1+exp(z/t)); t > 0": {"t": [1e-5, 1e-3, 2]},
    "z + log(1+exp(a*(z - 1/2)))/a; a > 0": {"a": [30, 1500]},
    "2*z + log(1+exp(a*(1 - z)))/a; a > 0": {"a": [30, 1500]},
    "log(cosh(a*z))/a; a > 0": {"a": [0.5, 1500]},
    "log(exp(a*z) + exp(b*z)); a > b; b > 0": {"a": [900, 1500], "b": [1, 800]},
    "(z^a + c^a)^(1/a); a > 1; c > 0": {"a": [2, 1500], "c": [0.1, 0.3]},
    "log(1+exp(z))": {},
    "log(Gamma(z + 2))": {},
}


@pytest.mark.parametrize("key", STEEP)
def test_no_part_overflows_where_the_whole_does_not(key):
    rng = random.Random(key)
    for cell in [1, 1, 2.0**-14] * 4:  # small cells make the norms large
        drawn = case(key, rng, 3)
        values = drawn.values | {name: rng.choice(choices) for name, choices in STEEP[key].items()}
        given = Case(drawn.q / cell, drawn.p / cell, values, 1, cell)
        for divergence in (lambdify(generator(key)), load(key, "numpy").divergence):
            found = divergence(given.q, given.p, **values, weights=cell)
            assert relative_error(found, given.exact(key, "divergence")) < 2e-12, given


@pytest.mark.parametrize("lang", LANGUAGES)
def test_a_sharp_softplus_in_every_language(lang):
    (found,) = run(lang, [(SOFTPLUS, None, "divergence", (Q, P, 0.5, [800, 1500]), {})])
    exact = [Case(Q, P, {"gamma": 0.5, "a": a}).exact(SOFTPLUS, "divergence") for a in (800, 1500)]
    assert found == pytest.approx(exact, rel=1e-13)


def test_a_sharp_softplus_has_the_gradients_and_the_objective_of_its_limit():
    for part, expected in zip(
        objective(generator(SOFTPLUS), "normal")([0.3, -1.2], (0, 1), 0.5, a=1500),
        objective(generator("ps"), "normal")([0.3, -1.2], (0, 1), 0.5),
        strict=True,
    ):
        assert part == pytest.approx(expected, rel=1e-11)
    torch = library("torch")
    logits = torch.tensor([[0.25, -1.0, 2.0]], requires_grad=True)
    losses = (
        load(SOFTPLUS, "torch").loss_from_logits(logits, [1], 0.5, 1500),
        load("ps", "torch").loss_from_logits(logits, [1], 0.5),
    )
    torch.testing.assert_close(*(torch.autograd.grad(loss, logits) for loss in losses))


def test_a_true_overflow_is_named_and_mpmath_answers():
    key, values = "exp(a*z); a > 0", {"gamma": 0.5, "a": 2000}
    with pytest.raises(InputError, match="overflows double precision"):
        lambdify(generator(key))(Q, P, **values)
    found = lambdify(generator(key), backend="mpmath")(Q, P, **values)
    assert float(mpmath.log(found)) == pytest.approx(
        float(Case(Q, P, values).balls(key, "divergence")[0].log()), rel=1e-15
    )


@pytest.mark.parametrize("backend", ["numpy", "mpmath"])
def test_a_lambdified_function_pickles(backend):
    copy = pickle.loads(pickle.dumps(lambdify(generator("bh; kappa == 2"), "divergence", backend)))
    assert copy(Q, P, gamma=1) == pytest.approx(((Q - P) ** 2).sum(), rel=1e-15)


def test_threads_leave_the_precision_alone():
    functions = [lambdify(generator(key), backend="mpmath") for key in ("ps", "z - atan(z)")] * 4
    expected, seen, interval = [function(Q, P, 0.5) for function in functions], set(), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            jobs = [pool.submit(function, Q, P, 0.5) for function in functions]
            while not all(job.done() for job in jobs):
                seen.add(mpmath.mp.prec)
    finally:
        sys.setswitchinterval(interval)
    assert [job.result() for job in jobs] == expected
    assert seen | {mpmath.mp.prec} == {53}
