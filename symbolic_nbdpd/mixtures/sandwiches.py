"""Nielsen and Sun's bounds. On each slab a mixture lies between two single terms, whose integrals have a closed form.

Equation numbers are those of Entropy 18 (2016), 442.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from flint import arb, fmpq

from symbolic_nbdpd.mixtures.envelopes import LARGEST, SMALLEST, Slab, envelope, merged, slabs
from symbolic_nbdpd.mixtures.exact import minus, sign
from symbolic_nbdpd.mixtures.integrands import Integral, Integrand, MixtureFactor
from symbolic_nbdpd.mixtures.masses import mass, moments
from symbolic_nbdpd.mixtures.ranges import NOT_NEGATIVE, ZERO, Range, down, log2, up
from symbolic_nbdpd.mixtures.terms import Exponent
from symbolic_nbdpd.precision import working_precision

_PRECISION = 192


class Sandwich(NamedTuple):
    """Two terms, one below and one above the logarithm of a mixture all over a slab."""

    below: Exponent
    above: Exponent


def _precision(integral: Integral) -> int:
    """Enough to compare the terms at the farthest cut, which nearly equal variances put very far out."""
    bits = _PRECISION + 4 * integral.lost_bits
    with working_precision(bits):
        envelopes = (envelope(f.terms, which) for f in Integrand(integral).factors for which in (LARGEST, SMALLEST))
        return bits + 2 * max([0, *(log2(end) for stretches in envelopes for end, _ in stretches[:-1])])


def basic(integral: Integral) -> Range:
    """(32) to (39): a mixture of k terms lies between max(k*smallest, largest) and k*largest."""
    with working_precision(_precision(integral)):
        integrand = Integrand(integral)
        return Range.total(between(integrand, coarse, *slab[:2]) for slab, coarse in _basic_slabs(integrand))


def adaptive(integral: Integral) -> Range:
    """The mixture is largest*(1 + the ratios to it), and each ratio is bounded on the slab.

    This is done on each half of a basic slab, and intersected with the basic bound and the variance-reduced ones.
    """
    with working_precision(_precision(integral)):
        integrand = Integrand(integral)
        return Range.total(
            Range.total(_adaptive_on(integrand, half) for half in _halves(slab)) & between(integrand, coarse, *slab[:2])
            for slab, coarse in _basic_slabs(integrand)
        )


def _halves(slab: Slab) -> list[Slab]:
    middle = ((slab.lo + slab.hi) / 2).mid()
    return [slab._replace(hi=middle), slab._replace(lo=middle)] if slab.lo < middle < slab.hi else [slab]


def _adaptive_on(integrand: Integrand, slab: Slab) -> Range:
    sandwiches = by_ratios(integrand, slab)
    found = between(integrand, sandwiches, slab.lo, slab.hi)
    if not integrand.has_logs:
        for index in range(len(sandwiches)):
            found &= _variance_reduced(integrand, sandwiches, index, slab.lo, slab.hi)
    return found


def _basic_slabs(integrand: Integrand) -> Iterator[tuple[Slab, list[Sandwich]]]:
    """Each slab, with its largest terms and the sandwiches (32)."""
    tops, floors, multiples = [], [], {}
    for factor in integrand.factors:
        multiple = {term: term.raised(arb(len(factor.terms)).log()) for term in factor.terms}
        smallest = [(end, multiple[term]) for end, term in envelope(factor.terms, SMALLEST)]
        tops.append(envelope(factor.terms))
        floors.append(merged(tops[-1], smallest) if len(factor.terms) > 1 else tops[-1])
        multiples.update({raised: term for term, raised in multiple.items()})
    for lo, hi, terms in slabs(*tops, *floors):
        sandwiches = []
        for factor, top, floor in zip(integrand.factors, terms, terms[len(tops) :], strict=False):
            if floor in multiples:
                floor = floor.raised(min(ZERO, *_spans(factor, multiples[floor], lo, hi)[0]))
            excess = max([ZERO, *_spans(factor, top, lo, hi)[1]])
            sandwiches.append(Sandwich(floor, top.raised(arb(len(factor.terms)).log() + excess)))
        yield Slab(lo, hi, terms[: len(tops)]), sandwiches


def _spans(factor: MixtureFactor, chosen: Exponent, lo: arb, hi: arb) -> tuple[list[arb], list[arb]]:
    """The least and the greatest logarithms of the ratios to one term."""
    spans = [ratio.span(lo, hi) for ratio in factor.ratios(chosen)]
    return [low for low, _ in spans], [high for _, high in spans]


def by_ratios(integrand: Integrand, slab: Slab) -> list[Sandwich]:
    """For each mixture, its term in the slab times 1 + the least ratios to it, and times 1 + the greatest."""
    return [
        Sandwich(*(term.raised(sum(map(arb.exp, logs), ZERO).log1p()) for logs in _spans(factor, term, *slab[:2])))
        for factor, term in zip(integrand.factors, slab.terms, strict=True)
    ]


def _extremes(sandwiches: Sequence[Sandwich], slopes: Sequence[int]) -> Iterator[tuple[Exponent, ...]]:
    """The terms that make a function least, then greatest, given the sign of its slope in each mixture."""
    return zip(
        *(pair if slope >= 0 else pair[::-1] for pair, slope in zip(sandwiches, slopes, strict=True)), strict=True
    )


def between(integrand: Integrand, sandwiches: Sequence[Sandwich], lo: arb, hi: arb) -> Range:
    """The integral over a slab: (36) for a product of powers, and a sum of moments for logarithms."""
    factors = integrand.factors
    if not integrand.has_logs:
        choices = _extremes(sandwiches, [sign(factor.power) for factor in factors])
        low, high = (mass(integrand.exponent(terms), lo, hi) for terms in choices)
        return Range(down(low), up(high)) & NOT_NEGATIVE
    logs = [integrand.logarithm(terms) for terms in _extremes(sandwiches, [factor.log for factor in factors])]
    of_u = not all(log.a.is_zero() for log in logs)
    each = [moments(integrand.jacobian.plus([(fmpq(1), term)]), lo, hi, of_u=of_u) for term in factors[0].terms]
    total, first, second = map(sum, zip(*each, strict=True))
    low, high = (log.c * total + log.a * first - log.b * second for log in logs)
    return Range(down(low), up(high))


def _variance_reduced(integrand: Integrand, sandwiches: Sequence[Sandwich], index: int, lo: arb, hi: arb) -> Range:
    """One mixture m is integrated exactly, term by term, against bounds on what is left of the integrand."""
    factors = integrand.factors
    slopes = [sign(minus(factor.power, fmpq(int(place == index)))) for place, factor in enumerate(factors)]
    rests = (integrand.exponent(terms) - terms[index] for terms in _extremes(sandwiches, slopes))
    low, high = (sum(mass(rest.plus([(fmpq(1), term)]), lo, hi) for term in factors[index].terms) for rest in rests)
    return Range(down(low), up(high))
