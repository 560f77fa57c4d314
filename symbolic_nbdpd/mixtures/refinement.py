"""An integral to any width: closed forms for the two tails, and rigorous quadrature on the slabs between them."""

from flint import arb, ctx

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.mixtures.envelopes import Slab, envelope, slabs
from symbolic_nbdpd.mixtures.exact import ball
from symbolic_nbdpd.mixtures.integrands import Integral, Integrand
from symbolic_nbdpd.mixtures.masses import mass
from symbolic_nbdpd.mixtures.quadrature import Correction, Factored, integrate
from symbolic_nbdpd.mixtures.ranges import INFINITY, MINUS_INFINITY, ONE, Range, up
from symbolic_nbdpd.mixtures.sandwiches import between, by_ratios
from symbolic_nbdpd.mixtures.terms import LEFT, RIGHT
from symbolic_nbdpd.precision import working_precision

MAX_POWER = 10**6  # the work grows with a power of a mixture, though not of one component
_GUARD_BITS = 32
_LARGE = 2**20


def refined(integral: Integral, bits: int) -> Range:
    """Bounds on a finite integral, aiming at 2^-bits of its size. With logarithms, only a large size counts."""
    for mixture, power in zip(integral.mixtures, integral.powers, strict=True):
        if len(mixture.weights) > 1 and abs(ball(power)) > MAX_POWER + 1:
            raise Undecided(f"past a power of {MAX_POWER} only the basic and adaptive methods are available")
    with working_precision(bits + integral.lost_bits + _GUARD_BITS):
        integrand = Integrand(integral)
        pieces = list(slabs(*(envelope(factor.terms) for factor in integrand.factors)))
        if not (_has_tail(integrand, pieces[0], LEFT) and _has_tail(integrand, pieces[-1], RIGHT)):
            return Range(MINUS_INFINITY, INFINITY)
        size = up(sum(_rough(_factored(integrand, slab), slab) for slab in pieces))
        size = max(ONE, up(size / _LARGE)) if integrand.has_logs else size
        if not size.is_finite():
            return Range(MINUS_INFINITY, INFINITY)
        width = size * arb(2) ** -bits / (len(pieces) + 2)
        if len(pieces) == 1:
            _, _, terms = pieces[0]
            peak = integrand.exponent(terms).summit(MINUS_INFINITY, INFINITY)
            pieces = [Slab(MINUS_INFINITY, peak, terms), Slab(peak, INFINITY, terms)]
        left, pieces[0] = _cut_tail(integrand, pieces[0], LEFT, width)
        right, pieces[-1] = _cut_tail(integrand, pieces[-1], RIGHT, width)
        inner = (integrate(_factored(integrand, slab), slab.lo, slab.hi, width) for slab in pieces if slab.lo < slab.hi)
        return Range.total([left, right, *inner])


def _rough(function: Factored, slab: Slab) -> arb:
    """The integral's size if the ratios and the logarithm kept the values that they have at the peak."""
    peak = function.exponent.summit(slab.lo, slab.hi)
    powers, _ = function.corrected(peak)
    rough = mass(function.exponent, slab.lo, slab.hi) * powers.exp()
    return rough if function.logarithm is None else rough * abs(function.logarithm.at(peak))


def _has_tail(integrand: Integrand, slab: Slab, side: int) -> bool:
    """Whether the precision was enough to find the terms that dominate at one end."""
    return not any(
        ratio.limit(side) is INFINITY
        for factor, term in zip(integrand.factors, slab.terms, strict=True)
        for ratio in factor.ratios(term)
    )


def _cut_tail(integrand: Integrand, slab: Slab, side: int, width: arb) -> tuple[Range, Slab]:
    """Move out until the adaptive bounds on what lies beyond are narrow. Gives them, and the rest of the slab."""
    exponent = integrand.exponent(slab.terms)
    peak = exponent.summit(slab.lo, slab.hi)
    cut, step = peak, 4 * exponent.scale(peak)
    for _ in range(16 * ctx.prec):
        first, second = slab._replace(hi=cut), slab._replace(lo=cut)
        tail, rest = (first, second) if side == LEFT else (second, first)
        found = between(integrand, by_ratios(integrand, tail), tail.lo, tail.hi)
        if found.width < width:
            break
        cut, step = (peak + side * step).mid(), 2 * step
    return found, rest


def _factored(integrand: Integrand, slab: Slab) -> Factored:
    corrections = [
        Correction(factor.ratios(term), ball(factor.power), factor.log)
        for factor, term in zip(integrand.factors, slab.terms, strict=True)
    ]
    logarithm = integrand.logarithm(slab.terms) if integrand.has_logs else None
    return Factored(integrand.exponent(slab.terms), logarithm, corrections)
