"""`lambdify` against the derived formulas, and its answers to bad input."""

import inspect
import math
import random
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest
from flint import arb, ctx
from numeric_reference import GENERATORS, NUDGE, Case, case, generator, relative_error

import symbolic_nbdpd as nb
from symbolic_nbdpd.codegen.modules import module
from symbolic_nbdpd.codegen.numeric import lambdify
from symbolic_nbdpd.codegen.pieces import pieces
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.stats.objective import objective

Q, P = np.array([0.5, 0.25, 0.25]), np.array([0.125, 0.25, 0.625])
BRIDGE = {"lambda1": 1, "lambda2": 2}


def function(key, what="divergence", backend="numpy"):
    return lambdify(generator(key), what, backend)


def error(key, what, given):
    weights = {} if np.ndim(given.weights) == 0 and given.weights == 1 else {"weights": given.weights}
    arrays = given.arrays[:1] if what == "entropy" else given.arrays
    run, exact = function(key, what), given.exact(key, what)
    alone, in_batch = (run(q, *arrays[1:], **given.values, **weights) for q in (arrays[0], arrays[0][None]))
    return np.max([relative_error(alone, exact), relative_error(in_batch[0], exact)])


@pytest.mark.parametrize("key", GENERATORS)
def test_thirteen_digits_on_hard_cases(key):
    rng = random.Random(key)
    for _ in range(12):
        given = case(key, rng, rng.choice([2, 3, 6]), rng.choice([1, 1, 200]))
        for what in ("divergence", "cross_entropy", "entropy"):
            assert error(key, what, given) <= 1e-13, (what, given)


@pytest.mark.parametrize("key", [*GENERATORS, "z - tanh(z) + z^3", "z - tanh(2*z)/2 + z^4"])
def test_a_stable_form_is_found(key):
    assert not pieces(generator(key)).inexact


@pytest.mark.parametrize("phi", ["((1+z)^a - (1+z)^b)/(a - b)", "(sinh(a*z) - sinh(b*z))/(2*b - 2*a)*(-2)"])
def test_a_difference_quotient_in_the_parameters_keeps_its_digits_when_emitted(phi):
    key = f"{phi}; a >= 2; b >= 2"
    exec(module(generator(key), "numpy"), emitted := {})
    for a in (3, 3 + 1e-13, 2.5):
        given = Case(Q, P, {"gamma": 0.5, "a": Fraction(a) + NUDGE, "b": 3})
        assert emitted["divergence"](Q, P, 0.5, a, 3) == pytest.approx(given.exact(key, "divergence"), rel=1e-13)


def test_norms_far_apart_under_a_generator_that_is_nearly_linear_between_them():
    counts, q, p = np.array([1, 300, 300]), np.array([3.2, 13, 20.3]), np.array([2676, 8, 16.4])
    given = Case(q / (q @ counts), p / (p @ counts), {"gamma": 5}, counts)
    assert error("log(1+exp(z))", "divergence", given) <= 1e-13


def test_a_generator_that_cancels_in_every_form():
    key = "((1+z)^a - 2*(1+z)^((a+b)/2) + (1+z)^b)/(a - b)^2; a >= 2; b >= 2"
    with pytest.raises(Undecided, match="would lose its digits"):
        module(generator(key), "numpy")
    exec(module(generator(f"{key}; a >= b + 1"), "numpy"), apart := {})  # as the message advises
    exact = Case(Q, P, {"gamma": 0.5, "a": 4, "b": 3}).exact(key, "divergence")
    assert apart["divergence"](Q, P, 0.5, 4, 3) == pytest.approx(exact, rel=1e-13)
    x, limit = [0.3, -1.2, 2.0], objective(generator("(1+z)^3*log(1+z)^2/4"), "normal")
    for a in (3, 3 + 1e-13):
        given = Case(Q, P, {"gamma": 0.5, "a": Fraction(a) + NUDGE, "b": 3})
        assert function(key)(Q, P, 0.5, a, 3) == pytest.approx(given.exact(key, "divergence"), rel=1e-13)
        for gamma in (0, 0.5):
            found = objective(generator(key), "normal")(x, (0, 1), gamma, a=a, b=3)
            for part, expected in zip(found, limit(x, (0, 1), gamma), strict=True):
                assert part == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize(("distance", "gamma"), [(1, 0.5), (1e-9, 5), (1e-14, 1e-15)])
def test_a_million_points(distance, gamma):
    given = case("combined", random.Random(gamma), 3, 500_000, distance)
    given.values["gamma"] = gamma
    assert max(error("combined", what, given) for what in ("divergence", "cross_entropy")) <= 1e-13


@pytest.mark.parametrize("key", ["ps", "dp"])
@pytest.mark.parametrize("tiny", [2.0**-10, 2.0**-33])
def test_one_point_with_nearly_all_the_mass(key, tiny):
    given = Case(np.array([1 - 2 * tiny, 2 * tiny]), np.array([1 - tiny, tiny]), {"gamma": 5})
    assert error(key, "divergence", given) <= 1e-13
    assert error(key, "cross_entropy", Case(np.array([1.0, 0]), given.p, {"gamma": 1})) <= 1e-13


@pytest.mark.parametrize("gamma", [1e-300, 1e-15, 0.01, 1, 5])
@pytest.mark.parametrize(
    ("q", "p"), [([0.5, 0.5, 0], P), (Q, [0.5, 0.5, 0]), ([1, 0, 0], [0, 0, 1]), ([0.999, 0.001, 0], [1, 0, 0])]
)
def test_zero_masses(q, p, gamma):
    given = Case(np.array(q, float), np.array(p, float), {"gamma": gamma, "kappa": 3})
    for what in ("divergence", "cross_entropy"):
        assert error("bh", what, given) <= 1e-13


def test_gamma_zero_is_kullback_leibler():
    divergence, cross_entropy = function("bh"), function("bh", "cross_entropy")
    assert divergence([1, 0, 0], [0.5, 0.5, 0], gamma=0, kappa=3) == pytest.approx(3 * math.log(2), rel=1e-15)
    assert cross_entropy([0, 1], [0, 1], gamma=0, kappa=3) == 0
    assert divergence(Q, [0.5, 0.5, 0], gamma=0, kappa=3) == cross_entropy(Q, [0.5, 0.5, 0], 0, 3) == math.inf


@pytest.mark.parametrize("gamma", [0, 1e-12, 0.5, 5])
def test_equal_distributions_are_at_zero(gamma):
    assert function("bridge")([0.1, 0.2, 0.7, 0], [0.1, 0.2, 0.7, 0], gamma, **BRIDGE) == 0


@pytest.mark.parametrize("key", ["ps", "bridge", "cosh(z)"])
@pytest.mark.parametrize("unit", [1e-3, 1, 1e4])
def test_densities_on_a_grid(key, unit):
    rng = random.Random(key)
    for _ in range(8):
        given = case(key, rng, 5)
        cells = np.array([unit * 2.0 ** rng.randrange(4) for _ in range(5)]) * (30 if "cosh" in key else 1)
        given = Case(given.q / cells, given.p / cells, given.values, 1, cells)
        assert max(error(key, what, given) for what in ("divergence", "cross_entropy")) <= 1e-13, given


def test_a_cell_of_size_zero_is_left_out():
    found = function("dp")([*Q, 9], [*P, 0], gamma=0, weights=[1, 1, 1, 0])
    assert found == pytest.approx(function("dp")(Q, P, gamma=0), rel=1e-15)


@pytest.mark.parametrize("gamma", [1e-12, 0.3, 2])
@pytest.mark.parametrize("what", ["psi", "redescending_limit"])
def test_psi_and_its_limit(what, gamma):
    score, values = [3, 1, -1], {"gamma": gamma, "kappa": 2, **BRIDGE}
    exact = [float(x) for x in Case(Q, P, values).balls("combined", what, score)]
    found = np.broadcast_to(function("combined", what)(P, score, **values), 3)
    assert found == pytest.approx(exact, rel=1e-13, abs=0)


@pytest.mark.parametrize("key", ["ps", "combined", "z - atan(z)", "exp(z) - z", "z^2/3 + log(2)*z"])
def test_mpmath_has_the_precision_in_force(key):
    rng = random.Random(key)
    for _ in range(4):
        given = case(key, rng, 3)
        for what in ("divergence", "cross_entropy"):
            with mpmath.workdps(60), ctx.workprec(400):
                found = function(key, what, "mpmath")(*given.arrays, **given.values)
                assert isinstance(found, mpmath.mpf)
                assert abs(arb(str(found)) / given.balls(key, what)[0] - 1) < 1e-55, given


def test_mpmath_takes_exact_input_and_zeros():
    divergence = function("dp", backend="mpmath")
    with mpmath.workdps(80):
        third, step = Fraction(1, 3), Fraction(1, 10**30)
        assert abs(divergence([third + step, 2 * third - step], [third, 2 * third], "1") * 10**60 - 2) < 1e-75
        assert list(divergence([[1, 0], [0, 1]], [1, 0], gamma=0)) == [0, mpmath.inf]


def test_arguments_broadcast():
    divergence, gammas = function("bh"), np.array([[0], [1e-9], [0.5]])
    near = P + np.array([1e-9, -1e-9, 0])
    found = divergence(np.array([Q, near]), P, gamma=gammas, kappa=[2, 3])
    assert found.shape == (3, 2)
    assert found[2, 0] == pytest.approx(divergence(Q, P, 0.5, 2), rel=1e-15)
    assert found[1, 1] == pytest.approx(divergence(near, P, 1e-9, 3), rel=1e-15, abs=0)
    assert divergence(np.empty((0, 3)), P, 0.5, 2).shape == (0,)


def test_integers_lists_and_pandas():
    divergence, table = nb.derive("dp").lambdify("divergence"), pd.DataFrame({"q": [0, 1, 0], "p": P})
    expected = pytest.approx(sum((table.q - P) ** 2), rel=1e-15)
    assert divergence(table.q, table.p, gamma=1) == expected
    assert divergence([0, 1, 0], tuple(P), gamma=1) == expected
    assert divergence(np.array([0, 1, 0], np.uint8), P.astype(np.float32), gamma=np.int64(1)) == expected
    assert divergence(table.T, table.p.astype("Float64"), gamma=1)[0] == expected


def test_parameters_with_awkward_names():
    divergence = function("lambda*z^2 + values*z + weights*exp(z) + step*z^3; lambda > 0")
    assert str(inspect.signature(divergence)) == "(q, p, gamma, lambda_, step, values, weights_, *, weights=1)"
    expected = function("2*z^2 + 3*z + 5*exp(z) + 7*z^3")(Q, P, 0.5)
    assert divergence(Q, P, 0.5, **{"lambda": 2}, values=3, weights_=5, step=7) == pytest.approx(expected, rel=1e-14)


def test_symbols_that_an_assumption_fixed():
    assert function("bh; kappa == 2; gamma == 1/2")(Q, P) == function("bh")(Q, P, 0.5, 2)
    with mpmath.workdps(40):
        third = function("dp", backend="mpmath")(Q, P, Fraction(1, 3))
        assert function("dp; gamma == 1/3", backend="mpmath")(Q, P) == third
    limit = function("bridge")(Q, P, 0.5, lambda1=2, lambda2=0)
    assert nb.derive("bridge", assume=["lambda2 == 0"]).lambdify()(Q, P, 0.5, lambda1=2) == pytest.approx(
        limit, rel=1e-14
    )
    with pytest.raises(InputError, match="kappa was fixed at 2"):
        function("bh; kappa == 2")(Q, P, 0.5, kappa=3)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"q": [0.5, 0.6, -0.1]}, r"q\[2\] is -0.1"),
        ({"p": [0.5, np.nan, 0.5]}, r"p\[1\] is nan"),
        ({"p": [[0.5, 0.5, 0], [1, 2, 3]]}, r"the sum of p\[1\] is 6"),
        ({"p": [0.5, np.inf, 0.5]}, "the sum of p is inf"),
        ({"p": [0.5, 0.5]}, "q has 3 points, p has 2 points"),
        ({"p": 1}, "one value for each point"),
        ({"q": ["a", "b", "c"]}, "q must be a real number"),
        ({"q": [1j, 0, 0]}, "q must be a real number"),
        ({"weights": [1, -1, 1]}, r"weights\[1\] is -1"),
        ({"gamma": -0.1}, "gamma >= 0 is required"),
        ({"gamma": np.nan}, "gamma is nan"),
        ({"lambda2": [1, -1e-9]}, "lambda2 > 0 is required, and fails at .*lambda2 = -1e-09"),
        ({"lambda1": 0, "lambda2": 0}, "phi'.1. must be finite"),
        ({"lambda3": 1}, "no parameter lambda3; did you mean"),
        ({"q": [Q, Q], "gamma": [1, 2, 3]}, "do not broadcast"),
    ],
)
def test_bad_input_is_named(changed, message):
    with pytest.raises(InputError, match=message):
        function("bridge")(**{"q": Q, "p": P, "gamma": 0.5, **BRIDGE, **changed})


def test_other_mistakes():
    with pytest.raises(InputError, match="give a value for kappa"):
        function("bh")(Q, P, gamma=1)
    with pytest.raises(InputError, match="kappa > 1 is required"):
        function("bh; kappa > 1")(Q, P, gamma=1, kappa=1)
    with pytest.raises(InputError, match="did you mean divergence"):
        function("dp", "divergance")
    with pytest.raises(InputError, match="no backend 'cuda'"):
        function("dp", backend="cuda")
    with pytest.raises(InputError, match="overflows"):
        function("exp(z)")(Q * 1e8, P * 1e8, gamma=1, weights=1e-8)
