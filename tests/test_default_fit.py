"""The default fit, and what every fit says about itself."""

import json
import pickle
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import mpmath
import numpy as np
import pytest
from click.testing import CliRunner
from estimation_oracle import POINTS, sample

import symbolic_nbdpd as nb
from symbolic_nbdpd.cli import main

DATA = Path(__file__).parent / "data"
NOISE = np.random.default_rng(0).normal(size=200)
CAUCHY = "1/(pi*c*(1 + ((x - m)/c)^2))"


def data(name):
    return np.loadtxt(DATA / name, skiprows=1)


def run(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)])


def test_newcomb():
    found = nb.fit(data("newcomb.csv"), "normal")
    assert (found.gamma, [round(value, 4) for value in found.theta], found.notes) == (0.25, [27.6369, 5.0356], ())


@pytest.mark.parametrize("generator", [{"generator": "dp"}, {"generator": "ps"}, {"generator": "bh", "kappa": 2}])
@pytest.mark.parametrize("name", ["normal", "gamma", "weibull", "lognormal", "exponential"])
def test_the_units_do_not_matter(name, generator):
    lengths = 130 + np.random.default_rng(3).lognormal(5.7, 0.9, 141)
    plain = nb.fit(lengths, name, **generator)
    for unit in (1e-3, 1e6):
        other = nb.fit(lengths * unit, name, **generator)
        assert (other.gamma, other.notes) == (plain.gamma, plain.notes) and plain.gamma >= 0.25
        np.testing.assert_allclose(other.weights, plain.weights, atol=1e-6)


def test_a_tight_sample_with_one_outlier():
    x = data("fits/tight-with-one-outlier.csv")
    shape, scale = nb.fit(x, "gamma").theta
    assert shape * scale == pytest.approx(x[:-1].mean(), abs=0.05)
    assert np.sqrt(shape) * scale == pytest.approx(x[:-1].std(), rel=0.1)


def test_a_skewed_sample_with_outliers():
    x = data("fits/skewed-with-outliers.csv")
    found, clean = nb.fit(x, "gamma"), nb.fit(x[x < 20], "gamma", gamma=0)
    assert (abs(np.subtract(found.theta, clean.theta)) < [*found.stderr.values()]).all() and found.theta[1] < 1.5


def test_a_pole_does_not_let_nearer_outliers_in():
    random = np.random.default_rng(4)
    x = np.r_[random.gamma(0.3, 1, 180), random.uniform(15, 30, 20)]
    assert nb.fit(x, "gamma", gamma=0.1).params["scale"] > 5
    assert 0.5 < nb.fit(x, "gamma").params["scale"] < 2


def test_a_typed_density_with_a_pole():
    beta = "Gamma(a + b)/(Gamma(a)*Gamma(b))*x^(a - 1)*(1 - x)^(b - 1)"
    x = np.random.default_rng(0).beta(0.4, 2, 400)
    assert nb.fit(x, beta, support="0 < x < 1", assume=["a > 0", "b > 0"]).theta == pytest.approx((0.4, 2), rel=0.2)


def test_the_choice_keeps_to_the_generators_range():
    assert nb.fit(NOISE, "normal", "bh", assume=["gamma > 0.4"], kappa=2).gamma == 0.5


def test_a_clean_sample_with_a_pole():
    x = data("fits/small-shape.csv")
    found = nb.fit(x, "gamma")
    assert found.gamma > 0 and found.notes == ()
    np.testing.assert_allclose(found.theta, nb.fit(x, "gamma", gamma=0).theta, rtol=0.1)


def test_gamma_rises_where_outliers_are_near():
    x = np.r_[NOISE, NOISE[:50] + 5]
    found = nb.fit(x, "normal")
    assert nb.fit(x, "normal", gamma=0.25).params["sigma"] > 2
    assert abs(found.params["mu"]) < 0.15 and found.params["sigma"] < 1.25
    assert found.params == nb.fit(x, "normal", gamma=found.gamma).params


@pytest.mark.parametrize("name", POINTS)
def test_three_tenths_of_far_outliers_do_not_break_it(name):
    random, theta = np.random.default_rng(7), POINTS[name]
    x = np.r_[sample(name, theta, 700, random), random.integers(2000, 3000, 300)]
    found = nb.fit(x, name)
    np.testing.assert_allclose(found.theta, theta, rtol=0.3)
    assert found.notes == ("the fit rejects 300 of the 1000 observations (30%)",)


def test_a_value_near_the_end_of_floating_point():
    assert nb.fit([*NOISE, 1e200], "normal").theta == pytest.approx(nb.fit(NOISE, "normal").theta, abs=0.005)


@pytest.mark.parametrize("name", ["normal", "weibull"])
def test_intervals_cover_at_twenty_observations(name):
    """benchmarks/coverage_of_fits.py has every model, with samples enough to tell 91% from 90%."""
    random, theta = np.random.default_rng(8), np.array(POINTS[name])
    fits = [nb.fit(sample(name, theta, 20, random), name) for _ in range(400)]
    plain = [abs(found.theta - theta) < 1.96 * np.sqrt(np.diag(found.covariance)) for found in fits]
    ends = np.array([[*found.conf_int().values()] for found in fits])
    within = np.mean((ends[..., 0] < theta) & (theta < ends[..., 1]), axis=0)
    assert np.mean(plain, axis=0).min() >= 0.9 and 0.92 <= within.min() <= within.max() < 0.99


def test_intervals_keep_within_the_range():
    found = nb.fit(data("newcomb.csv"), "normal", gamma=0.25).conf_int()
    assert found["mu"] == pytest.approx(27.6369 + 1.96 * 0.6357 * np.array([-1, 1]), abs=1e-3)
    assert found["sigma"] == pytest.approx(5.0356 * np.exp(1.96 * 0.5575 / 5.0356 * np.array([-1, 1])), abs=1e-3)
    unknown = nb.fit(np.random.default_rng(2).gamma(0.4, 2, 500), "gamma", gamma=1)
    assert unknown.conf_int() == {"shape": (0, np.inf), "scale": (0, np.inf)}


@pytest.mark.parametrize(("x", "name"), [([5.0] * 30 + [900.0], "normal"), ([*(1e7 + NOISE), 1e8], "gamma")])
def test_maximum_likelihood_never_stands_in_for_a_robust_fit(x, name):
    assert nb.fit(x, name, gamma=0).gamma == 0
    with pytest.raises(nb.InputError, match="there is no robust fit"):
        nb.fit(x, name)


@pytest.mark.parametrize("gamma", [0.2, 0.25])
def test_a_collapsed_scale_is_an_error(gamma):
    result = run("fit", DATA / "fits/small-shape.csv", "--model", "gamma", "--gamma", gamma)
    assert (result.exit_code, result.stdout) == (2, "") and "the scale collapses" in result.stderr


@pytest.mark.parametrize("gamma", [0, 0.25, "auto"])
def test_a_boundary_is_named(gamma):
    found = nb.fit(NOISE, "exp(-(x-m)^2/(2*v))/sqrt(2*pi*v)", gamma=gamma, assume=["v > 2"])
    assert found.params["v"] == pytest.approx(2, abs=1e-3) and "note: v lies on the boundary" in str(found)


@pytest.mark.parametrize(
    ("generator", "values", "depends"),
    [
        ("bridge", {"lambda1": 1, "lambda2": 1}, True),
        ("mixture", {"t": 0.5}, True),
        ("exp(z)", {}, True),
        ("bridge", {"lambda1": 0, "lambda2": 1}, False),
        ("3*z^2 + 1", {}, False),
    ],
)
def test_a_generator_that_depends_on_the_units_is_named(generator, values, depends):
    plain, other = (
        nb.fit(unit * np.r_[NOISE, NOISE[:20] + 9], "normal", generator, 0.5, **values) for unit in (1, 100)
    )
    assert (other.theta[1] != pytest.approx(100 * plain.theta[1], rel=1e-6)) == depends
    assert ("depends on the units" in str(plain)) == depends


def test_json_is_strict_and_has_the_notes():
    result = run("fit", DATA / "fits/skewed-with-outliers.csv", "--model", "gamma", "--gamma", 0.25, "--json")
    found = json.loads(result.stdout, parse_constant=pytest.fail)
    assert found["stderr"] == {"shape": None, "scale": None} and "no finite variance" in found["notes"][0]
    result = run("efficiency", "dp", "--model", "normal", "--gamma", 0, "--json")
    assert json.loads(result.stdout, parse_constant=pytest.fail)["results"][0]["sensitivity"]["mu"] is None


def test_a_failed_plot_leaves_the_old_picture(tmp_path):
    resource, picture = pytest.importorskip("resource"), tmp_path / "fit.png"
    arguments = ("fit", DATA / "newcomb.csv", "--model", "normal", "--plot", picture)
    assert run(*arguments).exit_code == 0
    old, limits = picture.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        result = run(*arguments, "--gamma", 1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result.exit_code == 2 and "cannot write" in result.stderr
    assert picture.read_bytes() == old and [*tmp_path.iterdir()] == [picture]


@pytest.mark.parametrize(("model", "assume"), [("normal", []), (CAUCHY, ["c > 0"])])
def test_a_parallel_bootstrap(model, assume):
    fit, samples = partial(nb.fit, model=model, assume=assume), np.random.default_rng(5).choice(NOISE, (3, 60))
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        fits = [*pool.map(fit, samples)]
    for far, near in zip(fits, map(fit, samples), strict=True):
        assert str(far) == str(near) and far.weights == pytest.approx(near.weights)


@pytest.mark.parametrize("model", ["normal", CAUCHY])
def test_objectives_and_asymptotics_pickle(model):
    objective, found = nb.derive("bh").objective(model), nb.asymptotics("dp", model, (1, 2), 0.5)
    found.influence(1.0)
    copy, other = pickle.loads(pickle.dumps((objective, found)))
    np.testing.assert_equal(copy(NOISE, (1, 2), gamma=0.5, kappa=2), objective(NOISE, (1, 2), gamma=0.5, kappa=2))
    assert other == found and other.influence(3.0) == found.influence(3.0)


def test_threads_leave_the_precision_alone():
    """This generator cancels in every form, so it is evaluated in mpmath."""
    phi, before = "((1+z)^a - 2*(1+z)^((a+b)/2) + (1+z)^b)/(a - b)^2", mpmath.mp.prec
    fit = partial(nb.fit, NOISE, "normal", phi, assume=["a >= 2", "b >= 2"], a=3, b=2)
    powers, seen = np.linspace(0.1, 0.8, 4), set()

    def watched(gamma):
        sys.setprofile(lambda *_: seen.add(mpmath.mp.prec))
        return fit(gamma).params

    alone = [fit(gamma).params for gamma in powers]
    with ThreadPoolExecutor(4) as pool:
        assert [*pool.map(watched, powers)] == alone
    assert seen == {before}


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("exp(-(x-a-b)^2/2)/sqrt(2*pi)", [], "a, b are not identified"),
        ("a*b*exp(-a*b*x)", ["--support", "x > 0", "--assume", "a > 0", "--assume", "b > 0"], "a, b are not"),
        ("1/(pi*c*(1 + ((x - a*b)/c)^2))", ["--assume", "c > 0"], "a, b are not identified"),
        ("(w + (1-w))*exp(-(x-m)^2/2)/sqrt(2*pi)", [], "w is not identified"),
    ],
)
@pytest.mark.parametrize("command", [("derive", "dp"), ("efficiency", "dp"), ("fit", DATA / "tables/bar-in-text.csv")])
def test_parameters_that_are_not_identified(command, model, options, cause):
    result = run(*command, "--model", model, *options)
    assert (result.exit_code, result.stdout) == (2, "") and cause in result.stderr


def test_fixing_a_redundant_parameter_identifies_the_other():
    found = nb.fit(NOISE, "exp(-(x-a-b)^2/2)/sqrt(2*pi)", gamma=0, assume=["b == 1"])
    assert found.params == pytest.approx({"a": NOISE.mean() - 1})
    assert run("derive", "dp", "--model", "exp(-(x-a-b)^2/2)/sqrt(2*pi)", "--set", "b=1").exit_code == 0


@pytest.mark.parametrize("gamma", [0, 0.1])
def test_a_bump_that_narrows_onto_tied_values_is_a_collapse(gamma):
    mixture = "(exp(-x^2/2) + exp(-(x - m)^2/(2*c^2))/c)/(2*sqrt(2*pi))"
    x = np.rint(np.random.default_rng(0).normal(size=200))
    with pytest.raises(nb.InputError, match=r"narrows onto the value -?0, which is 76 of the 200"):
        nb.fit(x, mixture, gamma=gamma, assume=["c > 0"], start={"m": 0.05, "c": 0.2})
