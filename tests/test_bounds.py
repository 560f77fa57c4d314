"""Bounds on divergences between mixtures: reference values, random pairs, and hard cases."""

import json
import math
from decimal import Decimal
from fractions import Fraction

import mpmath
import pytest
from click.testing import CliRunner
from flint import arb, ctx
from mixture_oracle import Pair, check_pair, encloses

import symbolic_nbdpd as nb
from symbolic_nbdpd.cli import main
from symbolic_nbdpd.errors import InputError, Undecided

G1 = (
    "0.05*normal(-5,1) + 0.1*normal(-2,0.5) + 0.2*normal(5,0.3) + 0.2*normal(10,0.5) + 0.05*normal(15,0.4)"
    " + 0.3*normal(25,0.5) + 0.1*normal(30,2)"
)
G2 = (
    "0.1*normal(-16,0.5) + 0.1*normal(-12,0.2) + 0.1*normal(-8,0.5) + 0.1*normal(-4,0.2) + 0.2*normal(0,0.5)"
    " + 0.1*normal(4,0.2) + 0.1*normal(8,0.5) + 0.1*normal(12,0.2) + 0.1*normal(16,0.5)"
)
STANDARD, TWO_PEAKS = "normal(0, 1)", "0.5*normal(-1, 1) + 0.5*normal(2, 0.5)"
METHODS = ("basic", "adaptive", None)

# measure, alpha, the value, the basic bounds, and the best ends of the adaptive and variance-reduced ones
NORMAL_PAIR = [
    ("kl", None, "93.635119396172022252", (91.44, 95.59), (92.76, 94.41)),
    ("alpha", 0.01, "11.724950107645274543", (-700.50, 11.73), (11.40, 11.73)),
    ("alpha", 0.5, "3.4190485691303491738", (-0.60, 3.42), (3.17, 3.42)),
    ("alpha", 0.99, "38.715622710116019685", (-333.90, 39.04), (38.28, 38.96)),
    ("entropy", None, "2.5257715739231536208", (0.59, 2.53), (1.76, 2.53)),
]
OTHER_PAIRS = [
    (
        "(exponential(0.1) + exponential(0.5) + exponential(1))/3",
        "0.2*exponential(2) + 0.4*exponential(10) + 0.4*exponential(20)",
        "6.9922801579981293048",
        "1.7617399103065923394",
    ),
    (
        "(rayleigh(0.5) + rayleigh(2) + rayleigh(10))/3",
        "0.25*rayleigh(5) + 0.25*rayleigh(60) + 0.5*rayleigh(100)",
        "2.1970945887089704795",
        "2.1656133718747334262",
    ),
    (
        "(gamma(2, 0.5) + gamma(2, 2) + gamma(2, 4))/3",
        "(gamma(2, 5) + gamma(2, 8) + gamma(2, 10))/3",
        "1.184933488719171382",
        "1.0191933964483856733",
    ),
]


def width(found):
    return Fraction(str(found.upper)) - Fraction(str(found.lower))


def run(*arguments):
    return CliRunner().invoke(main, ["bounds", *arguments])


@pytest.mark.parametrize(("measure", "alpha", "value", "basic", "best"), NORMAL_PAIR)
def test_reference_normal_pair(measure, alpha, value, basic, best):
    coarse, fine, narrow = (nb.bounds(measure, G1, G2, alpha=alpha, method=method) for method in METHODS)
    assert all(Fraction(value) in found for found in (coarse, fine, narrow))
    assert (round(coarse.lower, 2), round(coarse.upper, 2)) == basic
    assert fine.lower > best[0] and round(fine.upper, 2) <= best[1]
    assert coarse.lower <= fine.lower and fine.upper <= coarse.upper
    assert width(narrow) <= 1e-9


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("q", "p", "kl", "half"), OTHER_PAIRS)
def test_reference_pairs_on_the_half_line(q, p, kl, half, method):
    assert Fraction(kl) in nb.bounds("kl", q, p, method=method)
    assert Fraction(half) in nb.bounds("alpha", q, p, alpha=0.5, method=method)


@pytest.mark.parametrize("method", METHODS)
def test_a_light_component_that_dominates_far_from_its_mean(method):
    found = nb.bounds(
        "kl", "0.5*normal(9,1) + 0.5*normal(11,1)", "0.99*normal(0,1) + 0.01*normal(1,0.99)", method=method
    )
    assert found.lower < 46.069561 and found.upper > 46.06956


def test_the_oracle_gives_a_reference_value():
    third = Fraction(1, 3)
    pair = Pair("gamma", [(third, 2, s) for s in (0.5, 2, 4)], [(third, 2, s) for s in (5, 8, 10)])
    assert pair.value("kl").str(19, radius=False) == OTHER_PAIRS[2][2]


@pytest.mark.parametrize("seed", range(28))
def test_random_pairs(seed):
    assert check_pair(seed) >= 9


@pytest.mark.parametrize("tol", ["1", "1e-3", "1e-12", "1e-14", "1e-16", "1e-40", "1e-400"])
def test_any_width_is_reached(tol):
    """A copy of both normals far away changes kl by less than 1e-50000."""
    found = nb.bounds("kl", "(normal(1/3, 1) + normal(1001, 1))/2", "(normal(0, 1) + normal(1000, 1))/2", tol=tol)
    value = (Fraction(1, 18) + Fraction(1, 2)) / 2
    assert value in found and Fraction(str(found.lower)) <= value <= Fraction(str(found.upper))
    assert width(found) <= Fraction(tol) and found.upper - found.lower <= Fraction(tol)


def test_forty_digits_agree_with_mpmath():
    found = nb.bounds("entropy", "0.25*gamma(0.5, 1) + 0.75*gamma(3, 2)", tol=1e-40)

    def integrand(root):
        x = root**2
        q = mpmath.exp(-x) / mpmath.sqrt(mpmath.pi * x) / 4 + 3 * x**2 * mpmath.exp(-x / 2) / 64
        return -2 * root * q * mpmath.log(q)

    with mpmath.workdps(50):
        assert Fraction(str(mpmath.quad(integrand, [0, 0.5, 1, 1.5, 2, 3, 5, 9, 20]))) in found
    assert width(found) <= Fraction("1e-40")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("measure", "q", "p", "value"),
    [
        ("kl", G1, G1, "0"),
        ("kl", "normal(1e9, 1)", STANDARD, "5e17"),
        ("kl", "(normal(1, 1) + normal(1e12 + 1, 1))/2", "(normal(0, 1) + normal(1e12, 1))/2", "0.5"),
        ("kl", "0.3*normal(1, 1) + 0.7*normal(1, 1) + 0*normal(5, 2)", STANDARD, "0.5"),
        ("kl", "(normal(2, sqrt(2)) + normal(2, 2^(1/2)))/2", "normal(0, sqrt(2))", "1"),
        ("kl", "normal(1, 1)", "(normal(0, 1) + normal(0, 1 + 1e-60))/2", "0.5"),
        ("kl", STANDARD, "1e-300*normal(0, 1) + (1 - 1e-300)*normal(1000, 1)", "690.77552789821370520539743640530926"),
        ("kl", "lognormal(3, 1)", "lognormal(0, 1)", "4.5"),
        ("kl", "gamma(2, 1)", "gamma(1, 1)", "0.42278433509846713939348790991759757"),
        ("entropy", "gamma(0.001, 1)", None, "-992.666817474494636488488797187103"),
        ("entropy", "gamma(1e30, 1)", None, "35.957714928115358002050201556671080"),
        ("entropy", "rayleigh(sqrt(2))", None, "1.2886078324507664303032560450412012"),
    ],
)
def test_hard_cases_with_known_values(measure, q, p, value, method):
    found = nb.bounds(measure, q, p, method=method)
    with ctx.workprec(200):
        assert encloses(found, arb(value))
    assert method or width(found) <= 1e-9


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("alpha", ["1.2", "-0.1", "0.5"])
def test_gamma_shapes_past_the_incomplete_gamma_function(alpha, method):
    half = Fraction(1, 2)
    pair = Pair("gamma", [(half, 3000, 1), (half, 3100, 1)], [(half, 300, 10), (half, 3050, 1)])
    found = nb.bounds("alpha", **pair.texts, alpha=alpha, method=method)
    assert encloses(found, pair.value("alpha", Fraction(alpha)))


def test_alpha_at_its_limits_and_its_symmetry():
    forward, backward = nb.bounds("kl", TWO_PEAKS, STANDARD), nb.bounds("kl", STANDARD, TWO_PEAKS)
    assert nb.bounds("alpha", TWO_PEAKS, STANDARD, alpha=1) == forward != backward
    assert nb.bounds("alpha", TWO_PEAKS, STANDARD, alpha=0) == backward
    assert nb.bounds("alpha", TWO_PEAKS, STANDARD, alpha=1e-30).lower == pytest.approx(backward.lower, abs=2e-9)
    one, other = (
        nb.bounds("alpha", G1, G2, alpha=0.2, method="basic"),
        nb.bounds("alpha", G2, G1, alpha=0.8, method="basic"),
    )
    assert (one.lower, one.upper) == pytest.approx((other.lower, other.upper))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("q", "p", "alpha", "is_finite"),
    [
        ("normal(0, sqrt(2))", STANDARD, 2, False),
        ("normal(0, sqrt(2) - 1e-30)", STANDARD, 2, True),
        ("(1 - 1e-99)*normal(0, 1) + 1e-99*normal(0, 2)", STANDARD, 2, False),
        ("normal(0, 2)", "(1 - 1e-9)*normal(0, 1) + 1e-9*normal(0, 2)", 2, True),
        (STANDARD, "normal(0, 2)", -1, False),
        ("exponential(1)", "exponential(2)", 2, False),
        ("gamma(1, 1)", "gamma(2, 1)", 2, False),
        ("gamma(1.01, 1)", "gamma(2, 1)", 2, True),
        ("gamma(1, 1)", "(gamma(1, 1/4) + gamma(3, 1/2))/2", 2, True),
        ("gamma(1, 1)", "(gamma(1, 1/4) + gamma(2, 1/2))/2", 2, False),
    ],
)
def test_divergence_of_the_integral_is_decided_exactly(q, p, alpha, is_finite, method):
    found = nb.bounds("alpha", q, p, alpha=alpha, method=method)
    assert found.lower <= found.upper < math.inf if is_finite else found.lower == found.upper == math.inf


def test_a_value_beyond_floats():
    found = nb.bounds("alpha", "normal(1000, 1)", STANDARD, alpha=2)
    with ctx.workprec(200):
        assert arb(str(found.lower)) < arb(10**6).expm1() / 2 < arb(str(found.upper))
    assert found.upper / found.lower < Decimal("1.00000000000001")
    with pytest.raises(Undecided, match="digits"):
        nb.bounds("alpha", "normal(1000, 1)", STANDARD, alpha=2, tol=1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_generators_with_parameters(method):
    pair = Pair("normal", [(Fraction(9, 10), 0, 1), (Fraction(1, 10), 8, 2)], [(1, 0, 1)])
    dp, ps = (pair.value(name, gamma=Fraction(1, 2)) for name in ("dp", "ps"))
    assert encloses(nb.bounds("bh", **pair.texts, gamma=0.5, kappa="1 + gamma", method=method), dp)
    assert encloses(nb.bounds("bridge", **pair.texts, gamma=0.5, lambda1=0, lambda2=1, method=method), ps)
    with ctx.workprec(128):
        blend = (dp + 3 * ps) / 4
    found = nb.bounds("tol*z^(3/2) + (1 - tol)*z", **pair.texts, values={"tol": 0.25}, assume=["gamma == 1/2"])
    assert encloses(found, blend)


def test_a_generator_at_a_tiny_power_nears_kl():
    found = nb.bounds("dp", G1, G2, gamma=1e-20)
    assert found.lower == pytest.approx(float(NORMAL_PAIR[0][2]), abs=2e-9) and width(found) <= 1e-9


@pytest.mark.parametrize(
    ("generator", "q", "p", "is_infinite"),
    [
        ("ps", "gamma(0.5, 1)", "gamma(2, 1)", True),
        ("dp", "gamma(2, 1)", "gamma(0.3, 1)", True),
        ("dp", "gamma(0.3, 1)", "gamma(0.3, 2)", True),
        ("dp", "gamma(0.3, 1)", "gamma(0.3, 1)", False),
        ("ps", "gamma(2, 1)", "gamma(0.3, 1)", False),
    ],
)
def test_an_infinite_bracket_gives_infinity_only_where_that_is_shown(generator, q, p, is_infinite):
    if is_infinite:
        assert nb.bounds(generator, q, p, gamma=1).lower == math.inf
    else:
        with pytest.raises(Undecided, match=r"<p\^\(1\+gamma\)> = \+oo"):
            nb.bounds(generator, q, p, gamma=1)


@pytest.mark.parametrize(
    ("measure", "q", "options", "message"),
    [
        ("kl", "0.5*normal(0, 1) + 0.4*normal(1, 1)", {}, "in q: the weights sum to 0.9, not 1"),
        ("kl", "0.30000000000000004*normal(0, 1) + 0.7*normal(1, 1)", {}, r"sum to 1 \+ 4.0e-17"),
        ("kl", "2*normal(0, 1) - normal(1, 1)", {}, "negative"),
        ("kl", "0.5*normal(0, 1) + 0.5*gamma(1, 1)", {}, "one family; this has normal and gamma"),
        ("kl", "exponential(1)", {}, "q has exponential components and p has normal"),
        ("kl", "poisson(1)", {}, "not supported"),
        ("kl", "Normal(0, 1)", {}, "did you mean normal"),
        ("kl", "normal(0)", {}, r"normal\(mu, sigma\)"),
        ("kl", "normal(0, 0)", {}, "sigma > 0"),
        ("kl", "normal(m, 1)", {}, "m has no value"),
        ("kl", "normal(log(-1), 1)", {}, "real number"),
        ("kl", "normal(9^9^9, 1)", {}, "in size"),
        ("kl", "normal(0, 1)^2", {}, "weighted sum"),
        ("kl", STANDARD, {"tol": 0}, "positive"),
        ("kl", STANDARD, {"method": "exact"}, "no method"),
        ("kl", STANDARD, {"alpha": 2}, "nothing here depends on it"),
        ("KL", STANDARD, {}, "did you mean kl"),
        ("alpha", STANDARD, {}, "alpha needs a value"),
        ("bh", STANDARD, {"gamma": 1}, "kappa needs a value"),
        ("bh", STANDARD, {"gamma": 1, "kappa": 0.5}, "kappa >= 1"),
        ("dp", STANDARD, {"gamma": 0}, "gamma > 0"),
        ("z^a", STANDARD, {"gamma": 1, "a": 0.5}, "convex"),
    ],
)
def test_bad_input(measure, q, options, message):
    with pytest.raises(InputError, match=message):
        nb.bounds(measure, q, STANDARD, **options)


def test_command_line():
    contaminated = ["--q", "(1 - eps)*normal(0, 1) + eps*normal(8, 2)", "--set", "eps=0.1", "--p", STANDARD]
    shown = run("alpha", "--alpha", "-0.5", *contaminated, "--tol", "1e-25", "--json")
    digits = json.loads(shown.stdout, parse_float=Fraction)
    found = nb.bounds("alpha", "0.9*normal(0, 1) + 0.1*normal(8, 2)", STANDARD, alpha=-0.5, tol=1e-25)
    assert digits == {"lower": found.lower, "upper": found.upper}
    assert run("alpha", "--set", "alpha=-0.5", *contaminated, "--tol", "1e-25").stdout == f"{found}\n"
    infinite = run("alpha", "--alpha", "2", *contaminated, "--json")
    assert json.loads(infinite.stdout, parse_constant=pytest.fail) == {"lower": None, "upper": None, "infinite": True}
    huge = json.loads(run("kl", "--q", "normal(1e200, 1)", "--p", STANDARD, "--json").stdout, parse_float=pytest.fail)
    assert Fraction(huge["lower"]) <= 5 * 10**399 <= Fraction(huge["upper"])
    assert run("entropy", "--q", STANDARD, "--method", "basic").stdout.startswith("[1.418938533204672")
    assert run("kl", "--q", STANDARD).exit_code == 2
    assert run("alpha", "--alpha", "1", "--set", "alpha=2", *contaminated).exit_code == 2
