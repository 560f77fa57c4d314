"""Efficiency, influence, sensitivity and the best trade-off."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from estimation_oracle import POINTS, grid, scipy_density
from scipy.optimize import fsolve

import symbolic_nbdpd as nb
from symbolic_nbdpd.cli import main
from symbolic_nbdpd.stats.densities import density_of
from symbolic_nbdpd.stats.efficiency import asymptotics
from symbolic_nbdpd.stats.influence import Estimator, ModelPoint
from symbolic_nbdpd.stats.plots import study_plot
from symbolic_nbdpd.stats.tradeoff import Study, at_efficiency, at_share, best_tradeoff, study
from symbolic_nbdpd.theory.models import model

GAMMAS = (0.02, 0.05, 0.1, 0.25, 0.5, 1)
LOCATION = (99.94, 99.66, 98.76, 94.06, 83.81, 64.95)
NORMAL = ModelPoint(density_of(model("normal")), (0.0, 1.0))


def run(*arguments):
    return CliRunner().invoke(main, ["efficiency", *map(str, arguments)])


@pytest.mark.parametrize(
    ("generator", "name", "theta", "parameter", "percent"),
    [
        ("dp", "normal", (0, 1), "mu", LOCATION),
        ("ps", "normal", (5, 3), "mu", LOCATION),
        ("z*exp(z)", "normal", (0, 0.2), "mu", LOCATION),
        ("dp", "normal", (0, 1), "sigma", (99.88, 99.32, 97.56, 88.84, 73.06, 54.11)),
        ("dp", "exponential", 1, "rate", (99.85, 99.10, 96.77, 85.84, 68.38, 50.94)),
        ("dp", "poisson", 3, "mean", (99.94, 99.66, 98.80, 94.39, 85.04, 67.89)),
        ("dp", "poisson", 10, "mean", (99.94, 99.66, 98.76, 94.08, 83.98, 65.61)),
        ("ps", "normal", (0, 1), "sigma", (99.88, 99.32, 97.54, 88.53, 70.57, 43.30)),
        ("ps", "exponential", 7, "rate", (99.85, 99.10, 96.74, 85.07, 63.21, 33.75)),
    ],
)
def test_reference_efficiencies(generator, name, theta, parameter, percent):
    assert tuple(round(100 * nb.efficiency(generator, name, theta, gamma=g)[parameter], 2) for g in GAMMAS) == percent


@pytest.mark.parametrize("name", POINTS)
def test_influence_is_what_contamination_does_to_the_minimum(name):
    """The generator is z*exp(z) itself, so this also checks that only rho matters."""
    theta, (x, weights), gamma, outlier = np.array(POINTS[name]), grid(name), 0.4, 4.0
    truth = weights * scipy_density(name, x, theta)

    def loss(point, share):
        p = scipy_density(name, x, point)
        a = weights @ p ** (1 + gamma)
        b = (1 - share) * truth @ p**gamma + share * scipy_density(name, outlier, point) ** gamma
        norm = a ** (1 / (1 + gamma))
        return -norm * np.exp(norm) - (1 + norm) * np.exp(norm) * (b - a) / norm**gamma

    def minimum(share):
        steps = 1e-4 * np.eye(theta.size)
        return fsolve(
            lambda t: [loss(t + h, share) - loss(t - h, share) for h in steps], theta, epsfcn=1e-9, full_output=True
        )[0]

    found = asymptotics("z*exp(z)", name, theta, gamma)
    np.testing.assert_allclose([*found.influence(outlier).values()], (minimum(1e-4) - minimum(-1e-4)) / 2e-4, rtol=2e-3)
    curves = np.array([*found.influence(x).values()])
    np.testing.assert_allclose(curves**2 @ truth, [*found.variance.values()], rtol=1e-9)
    highest, sensitivity = abs(curves).max(axis=1), np.array([*found.sensitivity.values()])
    assert (highest <= sensitivity * (1 + 1e-12)).all() and (highest > 0.995 * sensitivity).all()


@pytest.mark.parametrize("gamma", [1e-10, 0.3, 4])
def test_sensitivity_of_the_normal_mean(gamma):
    exact = 3 * (1 + gamma) ** 1.5 / np.sqrt(gamma * np.e)
    assert asymptotics("ps", "normal", (-7, 3), gamma).sensitivity["mu"] == pytest.approx(exact, rel=1e-9)


@pytest.mark.parametrize(
    ("name", "theta", "gamma", "bounded"),
    [
        ("normal", (0, 1), 0, False),
        ("poisson", 2, 0, False),
        ("gamma", (1, 1), 0.5, False),
        ("gamma", (1.001, 1), 0.5, True),
        ("weibull", (0.9, 1), 0.1, False),
        ("lognormal", (0, 20), 1e-3, True),
        ("1/(pi*(1 + (x - m)^2))", 0, 0, True),
    ],
)
def test_unbounded_influence_is_infinite(name, theta, gamma, bounded):
    assert set(np.isfinite([*asymptotics("dp", name, theta, gamma).sensitivity.values()])) == {bounded}


def test_an_infinite_variance_is_no_efficiency():
    assert nb.efficiency("dp", "gamma", (0.55, 1), gamma=1) == {"shape": 0, "scale": 0}
    assert nb.efficiency("dp", "a*x^(a - 1)", 0.4, gamma=0.5, support="0 < x < 1") == {"a": 0}


def test_a_typed_density_with_a_kink():
    found = asymptotics("ps", "exp(-abs(x - m)/b)/(2*b)", {"b": 2, "m": 5}, 0.5, assume=["b > 0"])
    assert (found.efficiency["m"], found.sensitivity["m"]) == pytest.approx((2 / 1.5**2, 3), rel=1e-8)


@pytest.mark.parametrize(("target", "wanted"), [(0.7, [1.708, 1.684, 1.584]), (0.95, [3.261, 3.263, 3.275])])
def test_reference_sensitivities(target, wanted):
    assert [
        round(at_efficiency(at_share(NORMAL, share), 1, target).sensitivity, 3) for share in (0, 1 / 2, 5 / 6)
    ] == wanted


def test_no_point_of_a_grid_beats_the_best_tradeoff():
    best = best_tradeoff(NORMAL, "sigma", 0.8).best
    found = asymptotics("bh", "normal", (0, 1), best.gamma, kappa=best.kappa)
    assert (found.efficiency["sigma"], found.sensitivity["sigma"]) == pytest.approx((0.8, best.sensitivity))
    rivals = (Estimator(NORMAL, g, rho) for g in np.linspace(0.2, 1.5, 40) for rho in np.geomspace(0.01, 300, 25))
    least = min(one.sensitivity(1) for one in rivals if one.efficiency[1] >= 0.8)
    assert best.sensitivity <= least < 1.01 * best.sensitivity


def test_the_study_and_its_plot(tmp_path):
    found = study()
    assert ("normal(0, 1) sigma", "70%", "1.708", "1.684", "1.578", "1.06", "7.6", "6.3%") in found.rows
    assert "normal(0, 1) mu, none" in found.conclusion
    for name in "ab":
        study_plot(Study(found.cases[1:2]), tmp_path / f"{name}.svg")
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()


def test_the_command(tmp_path):
    plot = tmp_path / "influence.png"
    result = run(
        "bh",
        "--model",
        "poisson",
        "--gamma",
        "1/2",
        "--set",
        "kappa=1+gamma",
        "--set",
        "mean=3",
        "--json",
        "--plot",
        plot,
    )
    assert round(json.loads(result.stdout)["results"][0]["efficiency"]["mean"], 4) == 0.8504
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert (
        json.loads(run("dp", "--model", "normal", "--gamma", "0", "--json").stdout)["results"][0]["sensitivity"]["mu"]
        is None
    )
    text = run("--model", "normal", "--target", "0.8", "--plot", tmp_path / "best.pdf").stdout
    assert "only 1.84% below" in text and "a higher efficiency gives a lower sensitivity" in text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("dp --model normal --set sigma=0", "sigma > 0"),
        ("dp --model normal --set sgima=2", "no sgima"),
        ("dp --model normal --gamma 0.1,a", "finite real number"),
        ("bh --model normal", "kappa"),
        ("sqrt(z) --model normal", "convex"),
        ("z^mu --model normal", "both"),
        ("--model normal --target 80", "such as 0.8"),
        ("--model gamma --target 0.8", "unbounded"),
        ("dp --model normal --plot a.txt", ".png"),
    ],
)
def test_bad_input(arguments, cause):
    result = run(*arguments.split())
    assert (result.exit_code, result.stdout) == (2, "") and cause in result.stderr
