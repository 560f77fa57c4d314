"""The loss, gradient and Hessian, against differences of equation (17) at 130 digits."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from estimation_oracle import DENSITIES, MASSES, POINTS, combined_loss, sample, with_derivatives

import symbolic_nbdpd as nb
from symbolic_nbdpd.stats.objective import objective
from symbolic_nbdpd.theory.generators import named, read_generator
from symbolic_nbdpd.theory.models import resolve

DP = objective(named("dp"), "normal")


def assert_close(found, wanted, tolerance):
    for ours, exact in zip(found, wanted, strict=True):
        np.testing.assert_allclose(ours, exact, rtol=0, atol=tolerance * np.abs(exact).max())


@pytest.mark.parametrize("name", POINTS)
@pytest.mark.parametrize(
    ("gamma", "lambda1", "lambda2"),
    [(0, 1, 2), (1e-17, 1, 2), (1e-13, 0, 1), (1e-7, 1, 1e-12), (0.05, 1, 0), (0.07, 2, 1), (0.5, 0, 3), (3, 1, 1e3)],
)
def test_every_model_keeps_its_digits_down_to_zero(name, gamma, lambda1, lambda2):
    x, theta = sample(name, POINTS[name], 5, np.random.default_rng(3)), POINTS[name]
    settings = {"gamma": gamma, "kappa": 2.5, "lambda1": lambda1, "lambda2": lambda2}
    wanted = with_derivatives(lambda point: combined_loss(name, x, point, **settings), theta)
    assert_close(objective(named("combined"), name)(x, theta, **settings), wanted, 1e-12)


@pytest.mark.parametrize(
    ("name", "theta", "tolerance"),
    [
        ("normal", (1e9, 1e-3), 1e-12),
        ("normal", (0, 1e25), 1e-12),
        ("weibull", (90, 1e6), 1e-11),
        ("gamma", (1e5, 1), 1e-8),
    ],
)
def test_awkward_parameters(name, theta, tolerance):
    x, settings = (
        sample(name, theta, 5, np.random.default_rng(4)),
        {"gamma": 0.5, "kappa": 2, "lambda1": 0, "lambda2": 1},
    )
    wanted = with_derivatives(
        lambda u: combined_loss(name, x, [t + (t or 1e25) * v for t, v in zip(theta, u, strict=True)], **settings),
        (0, 0),
    )
    loss, gradient, hessian = objective(named("combined"), name)(x, theta, **settings)
    units = np.array([t or 1e25 for t in theta])
    assert_close((loss, gradient * units, hessian * np.outer(units, units)), wanted, tolerance)


@pytest.mark.parametrize(
    ("text", "phi"),
    [
        ("z*exp(z)", lambda z: z * mp.exp(z)),
        ("exp(z) - z", lambda z: mp.exp(z) - z),
        ("z*atan(z) + z^2", lambda z: z * mp.atan(z) + z**2),
        ("Gamma(z + 2)", lambda z: mp.gamma(z + 2)),
    ],
)
@pytest.mark.parametrize("gamma", [1e-9, 0.8])
def test_unseen_generators(text, phi, gamma):
    x = [-1.0, 0.2, 3.0]

    def loss(theta):
        g = mp.mpf(gamma)
        a = MASSES["normal"](1 + g, *theta)
        norm, b = a ** (1 / (1 + g)), mp.fsum(DENSITIES["normal"](value, *theta) ** g for value in x) / 3
        return -(phi(norm) - phi(mp.mpf(1))) / g - mp.diff(phi, norm) * (b - a) / (g * norm**g)

    assert_close(
        objective(read_generator(text), "normal")(x, (0.5, 2), gamma=gamma), with_derivatives(loss, (0.5, 2)), 1e-12
    )


@pytest.mark.parametrize("gamma", [0, 1e-9, 0.5])
def test_quadrature_gives_what_the_closed_form_does(gamma):
    disguised = resolve("exp(-(x - a)^2/(2*b^2))/(sqrt(2*pi)*b)*(cosh(atan(x))^2 - sinh(atan(x))^2)", None, ["b > 0"])
    x, settings = [-1.0, 0.2, 3.0], {"gamma": gamma, "kappa": 3}
    wanted = objective(named("bh"), "normal")(x, (0.5, 2), **settings)
    assert_close(objective(named("bh"), disguised)(x, (0.5, 2), **settings), wanted, 1e-11)


def test_blocks_add_up_and_any_array_of_numbers_will_do():
    x = np.random.default_rng(5).integers(-4, 5, 20_001)
    each = [DP([value], (0.3, 2), gamma=0.4) for value in range(-4, 5)]
    shares = np.bincount(x + 4) / x.size
    wanted = [np.tensordot(shares, [one[part] for one in each], 1) for part in range(3)]
    for data in (x, x.astype(np.float32), x.tolist(), pd.Series(x), x[:, None], x[::-1].astype(float)[::-1]):
        assert_close(DP(data, {"sigma": 2, "mu": 0.3}, gamma=0.4), wanted, 1e-12)


@pytest.mark.parametrize(("name", "far", "farther"), [("normal", 1e3, 1e200), ("weibull", 1e3, 1e300)])
def test_an_outlier_whose_powers_overflow_has_no_weight(name, far, farther):
    loss = objective(named("dp"), name)
    assert_close(loss([1, 2, farther], (3, 2), gamma=0.3), loss([1, 2, far], (3, 2), gamma=0.3), 1e-14)


def test_memory_does_not_grow_with_the_data():
    x = np.zeros(10**6, np.int32)
    DP(x, (0, 1), gamma=0.5)
    tracemalloc.start()
    DP(x, (0, 1), gamma=0.5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 4


def test_threads_do_not_share_their_work():
    samples = np.random.default_rng(6).normal(size=(40, 8000))
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda x: DP(x, (0, 1), gamma=0.5)[0], samples))
    assert together == [DP(x, (0, 1), gamma=0.5)[0] for x in samples]


def test_a_derivation_gives_the_objective():
    loss, _, _ = nb.derive("z^kappa", assume=["kappa >= 1"]).objective("normal")(
        [0.0, 1.0], (0, 1), gamma=0.5, kappa=1.5
    )
    assert loss == pytest.approx(DP([0.0, 1.0], (0, 1), gamma=0.5)[0], rel=1e-14)


@pytest.mark.parametrize(
    ("name", "x", "theta", "settings", "cause"),
    [
        ("normal", [1, np.nan], (0, 1), {}, "row 2 .* not a finite"),
        ("normal", [1, np.inf], (0, 1), {}, "row 2 .* not a finite"),
        ("normal", np.ma.array([1, 2], mask=[0, 1]), (0, 1), {}, "row 2"),
        ("exponential", [1] * 9000 + [-1], (1,), {}, "row 9001 .* outside"),
        ("lognormal", [0, 1], (0, 1), {}, "row 1 .* x > 0"),
        ("poisson", [1, 2.5], (1,), {}, "row 2 .* whole numbers"),
        ("normal", [], (0, 1), {}, "at least one"),
        ("normal", [[1, 2], [3, 4]], (0, 1), {}, "one column"),
        ("normal", ["a"], (0, 1), {}, "numbers"),
        ("normal", [1], (0, -1), {}, "sigma > 0"),
        ("normal", [1], (0,), {}, "each of mu, sigma"),
        ("normal", [1], (0, 1e-200), {}, "units"),
        ("normal", [1], (0, 1), {"gamma": -1}, "gamma"),
        ("normal", [1], (0, 1), {"kappa": 0.5}, "kappa >= 1"),
        ("normal", [1], (0, 1), {"kapa": 2}, "did you mean kappa"),
        ("gamma", [1], (0.2, 1), {}, "finite only if"),
        ("exp(-abs(x - m))/2", [1], (0,), {}, "kink"),
    ],
)
def test_bad_arguments_are_refused(name, x, theta, settings, cause):
    with pytest.raises(nb.InputError, match=cause):
        objective(named("bh"), name)(x, theta, **{"gamma": 0.5, "kappa": 2, **settings})


@pytest.mark.parametrize("gamma", [0, 0.01, 0.5])
@pytest.mark.parametrize("far", [3.0, 1e5])
def test_repeated_counts_weigh_as_often_as_they_stand(gamma, far):
    """The first sample is tallied. With the far count it is not, and takes two blocks."""
    own, values, counts = objective(named("dp"), "poisson"), [0, 2, 7, far], [5000, 3000, 999, 1]
    each = [own([value], (2.5,), gamma=gamma) for value in values]
    wanted = [np.average(part, axis=0, weights=counts) for part in zip(*each, strict=True)]
    assert_close(own(np.repeat(values, counts), (2.5,), gamma=gamma), wanted, 1e-12)


@pytest.mark.parametrize("bad", [-1, 2.5, np.nan, np.inf])
def test_a_tally_hides_no_bad_count(bad):
    with pytest.raises(nb.InputError, match="row 3"):
        objective(named("dp"), "poisson")([1, 1, bad], (2.5,), gamma=0.5)
