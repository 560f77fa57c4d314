"""The parts that the guarantee rests on: families, envelopes, slab integrals, boxes and rounding."""

import random
from fractions import Fraction

import mpmath
import pytest
from flint import acb, arb, ctx, fmpq

from symbolic_nbdpd.mixtures.digits import outward
from symbolic_nbdpd.mixtures.envelopes import LARGEST, SMALLEST, envelope, slabs
from symbolic_nbdpd.mixtures.integrands import Integral, Integrand
from symbolic_nbdpd.mixtures.masses import mass, moments
from symbolic_nbdpd.mixtures.mixture import read_mixture
from symbolic_nbdpd.mixtures.quadrature import Box, Correction, Factored, integrate
from symbolic_nbdpd.mixtures.ranges import INFINITY, MINUS_INFINITY, Range
from symbolic_nbdpd.mixtures.terms import Exponential, Quadratic

KINDS = (Quadratic, Exponential)


@pytest.fixture(autouse=True)
def precision():
    with ctx.workprec(128):
        yield


def random_term(kind, source):
    return kind(arb(source.randint(-8, 8)) / 4, fmpq(source.randint(-6, 6), 2), fmpq(source.randint(-3, 3), 2))


def random_function(kind, source):
    corrections = [
        Correction([random_term(kind, source) for _ in range(3)], arb(source.randint(-6, 6)) / 4, log)
        for log in (1, -1)
    ]
    return Factored(random_term(kind, source), random_term(kind, source), corrections)


def complex_value(term, z):
    return term.c + term.a * z - term.b * term.curve(z)


@pytest.mark.parametrize(
    "text", ["normal(3, 0.2)", "lognormal(1, 2)", "exponential(3)", "rayleigh(7)", "gamma(0.3, 5)"]
)
def test_the_derived_natural_parameters_give_a_density(text):
    integrand = Integrand(Integral((read_mixture(text),), (fmpq(1),)))
    total = mass(integrand.exponent(integrand.factors[0].terms), MINUS_INFINITY, INFINITY)
    assert abs(total - 1) < 1e-30


@pytest.mark.parametrize("which", [LARGEST, SMALLEST])
@pytest.mark.parametrize("kind", KINDS)
def test_an_envelope_names_the_extreme_term(kind, which):
    for seed in range(40):
        source = random.Random(seed)
        terms = [random_term(kind, source) for _ in range(7)]
        found = list(slabs(envelope(terms, which)))
        for u in (arb(source.uniform(-30, 30) * source.random() ** 3) for _ in range(30)):
            [chosen] = next(slab.terms for slab in found if slab.lo <= u < slab.hi)
            assert not any(which * (term.at(u) - chosen.at(u)) > 0 for term in terms)


@pytest.mark.parametrize("kind", KINDS)
def test_slab_integrals_for_every_sign_of_the_natural_parameters(kind):
    for seed in range(40):
        source = random.Random(seed)
        term, lo = random_term(kind, source), arb(source.randint(-6, 2)) / 2
        hi = lo + arb(source.randint(1, 4)) / 2
        found = moments(term, lo, hi) if term.a > 0 and term.b > 0 else [mass(term, lo, hi)]
        for value, weight in zip(found, (lambda z: 1, lambda z: z, term.curve), strict=False):
            expected = acb.integral(lambda z, _, f=term, w=weight: w(z) * complex_value(f, z).exp(), lo, hi).real
            assert value.overlaps(expected) and value.rad() < 1e-12 * found[0]


def test_the_far_left_tail_of_a_large_shape_keeps_its_digits():
    found = mass(Exponential(arb(0), fmpq(1000), fmpq(1)), MINUS_INFINITY, arb(6))
    with mpmath.workdps(50):
        assert found.contains(arb(str(mpmath.gammainc(1000, 0, mpmath.exp(6))))) and found.rel_accuracy_bits() > 60


@pytest.mark.parametrize("kind", KINDS)
def test_a_ceiling_holds_all_over_its_box(kind):
    finite = 0
    for seed in range(200):
        source = random.Random(seed)
        function, lo, length = random_function(kind, source), source.uniform(-3, 2), source.random()
        height = source.choice([0, 0.05, 0.3, 1, 4]) * source.random()
        ceiling = function.ceiling(Box(kind, arb(lo), arb(lo + length), arb(height)))
        if not ceiling.is_finite():
            continue
        finite += 1
        for z in (acb(lo + length * i / 4, height * j / 3) for i in range(5) for j in range(4)):
            value, logs = complex_value(function.exponent, z).exp(), complex_value(function.logarithm, z)
            for ratios, power, log in function.corrections:
                total = 1 + sum(complex_value(ratio, z).exp() for ratio in ratios)
                assert total.real > 0
                value, logs = value * total**power, logs + log * total.log()
            assert not abs(value * logs) > ceiling
    assert finite > 100


@pytest.mark.parametrize("kind", KINDS)
def test_coarse_quadrature_accounts_for_what_it_leaves_out(kind):
    for seed in range(30):
        function, lo, hi = random_function(kind, random.Random(seed)), arb(-3), arb(-2.5)
        fine = integrate(function, lo, hi, arb(1e-25))
        for width in (1e3, 30, 1, 1e-2):
            coarse = integrate(function, lo, hi, (fine.size * width).mid())
            assert coarse.low <= fine.low and fine.high <= coarse.high


@pytest.mark.parametrize("kind", KINDS)
def test_a_box_bounds_a_term_and_its_phase(kind):
    for seed in range(200):
        source = random.Random(seed)
        term, lo, length = random_term(kind, source), source.uniform(-3, 2), source.random() ** 4
        height = 5 * source.random()
        low, high, phase = Box(kind, arb(lo), arb(lo + length), arb(height)).bounds(term)
        for value in (
            complex_value(term, acb(lo + length * i / 2, height * j / 4)) for i in range(3) for j in range(5)
        ):
            assert not (value.real < low or value.real > high or abs(value.imag) > phase)


def test_a_ratio_that_turns_adds_less_to_its_mixture():
    flat, ratio = (Quadratic(arb(0), fmpq(slope), fmpq(0)) for slope in (0, 1))
    ceiling = Factored(flat, None, [Correction([ratio], arb(-1), 0)]).ceiling(Box(Quadratic, arb(0), arb(0), arb(1.4)))
    assert 1 / abs(1 + acb(0, 1.4).exp()) < ceiling < 1


def test_a_ratio_that_is_left_out_is_still_counted():
    flat, length = Quadratic(arb(0), fmpq(0), fmpq(1)), arb(2) ** -40
    function = Factored(flat, None, [Correction([Quadratic(arb(-7), fmpq(0), fmpq(0))], arb(1), 0)])
    found = integrate(function, arb(0), length, length / 8)
    assert found.low < length * (1 + arb(-7).exp() / 2) and length * (1 + arb(-7).exp()) < found.high


def test_an_interruption_inside_arb_is_raised():
    class Interrupted(Factored):
        def at(self, u):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        integrate(Interrupted(Quadratic(arb(0), fmpq(0), fmpq(1))), arb(0), arb(1), arb(1e-9))


@pytest.mark.parametrize("digits", [None, 3, 15, 17, 30])
def test_bounds_and_their_digits_are_rounded_outward(digits):
    source = random.Random(0)
    for _ in range(300):
        exponent = source.choice([0, 0, -3, 20, -310, -330, 305, 320])
        decimal = arb(f"{source.randint(-999, 999)}e{exponent}")
        end = source.choice([decimal.lower(), decimal.upper(), arb(source.random())])
        tolerance = digits and (arb(10) ** (exponent - digits)).lower()
        found, exact = outward(Range(end, end), tolerance), Fraction(str(end.fmpq()))
        for convert in (Fraction, lambda bound: Fraction(str(bound))):
            assert convert(found.lower) <= exact <= convert(found.upper)
            assert not digits or convert(found.upper) - convert(found.lower) <= Fraction(10) ** (exponent - digits)
