"""Arb's rigorous integration over a finite slab.

With its dominant term factored out, a mixture is exp(f)*(1 + R), where R sums the ratios of the other terms to it.
Arb asks for values at Gauss nodes, and for a bound on boxes in the complex plane. Ball arithmetic would bound a box
poorly, so the bound comes from the exponents' exact ranges and phases.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from flint import acb, arb, ctx

from symbolic_nbdpd.mixtures.ranges import INFINITY, ONE, ZERO, Range, down, up
from symbolic_nbdpd.mixtures.terms import Exponent

_QUARTER_TURN = arb(1.5)  # a little under pi/2
_ROUND = 0.95  # Arb tries ever larger, rounder ellipses; past its first they seldom repay the cost of a bound
_SHARP = 2**20  # a multiplier under this serves for every part of its slab
_PIECES = 4  # Arb's tolerance is for each piece that it cuts a slab into


class Box:
    """The points x + iy with lo <= x <= hi and |y| <= height."""

    def __init__(self, kind: type[Exponent], lo: arb, hi: arb, height: arb = ZERO) -> None:
        self.lo, self.hi, self.height = lo, hi, height
        self.sag, self.least_rise, self.most_rise = kind.off_axis(lo, hi, height)

    def bounds(self, term: Exponent) -> tuple[arb, arb, arb]:
        """Exact bounds on a term's real part, from below and above, and on the modulus of its imaginary part."""
        low, high = term.span(self.lo, self.hi)
        if self.height.is_zero():
            return low, high, ZERO
        a, b = term.a, term.b
        phase = up(self.height * abs(a - b * self.least_rise).max(abs(a - b * self.most_rise)))
        return (low, up(high + b * self.sag), phase) if b > 0 else (down(low + b * self.sag), high, phase)


class Correction(NamedTuple):
    """1 + R for one mixture, with its power and the multiple of its logarithm."""

    ratios: Sequence[Exponent]
    power: arb
    log: int


@dataclass(frozen=True)
class Factored:
    """exp(exponent)*prod((1 + R)^power), times logarithm + sum(log*log(1 + R)) if there is a logarithm."""

    exponent: Exponent
    logarithm: Exponent | None = None
    corrections: Sequence[Correction] = ()

    def at(self, u: arb) -> arb:
        powers, logs = self.corrected(u)
        value = (self.exponent.at(u) + powers).exp()
        return value if self.logarithm is None else value * (self.logarithm.at(u) + logs)

    def corrected(self, u: arb) -> tuple[arb, arb]:
        """What the ratios add to the exponent, and to the logarithm."""
        curve, powers, logs = self.exponent.curve(u), ZERO, ZERO
        for ratios, power, log in self.corrections:
            if ratios:
                excess = sum([(term.c + term.a * u - term.b * curve).exp() for term in ratios], ZERO).log1p()
                powers, logs = powers + power * excess, logs + log * excess
        return powers, logs

    def ceiling(self, box: Box) -> arb:
        """A bound on the modulus over a box; infinite unless the function is shown to be analytic there."""
        return up(box.bounds(self.exponent)[1].exp() * self.multiplier(box))

    def multiplier(self, box: Box) -> arb:
        """The same for the function over exp(exponent), with the sum of logarithms counted as at least 1.

        It is analytic where each Re(1 + R) > 0, and a ratio that turns by less than pi/2 can only add to that.
        """
        powers = logs = ONE
        if self.logarithm is not None:
            low, high, phase = box.bounds(self.logarithm)
            logs += max(-low, high) + phase
        for ratios, power, log in self.corrections:
            if not ratios:
                continue
            least = most = ONE
            for low, high, phase in map(box.bounds, ratios):
                size = high.exp()
                most += size
                least += low.exp() * phase.cos() if phase < _QUARTER_TURN else -size
            if not least > 0:
                return INFINITY
            powers *= (most if power > 0 else least) ** power
            if log:
                logs += abs(log) * (abs(least.log()).max(most.log()) + 2)
        return up(powers * logs)

    def pruned(self, lo: arb, hi: arb, most: arb, allowance: arb) -> tuple["Factored", arb]:
        """Without the ratios that are negligible on the slab, and a bound on what that changes in the integral.

        `most` is the slab's length times its ceiling. Ratios that sum to at most r change log(1 + R) by at most r,
        so with s = sum(r*(|power| + |log|)) the integral moves by at most most*expm1(s).
        """
        kept, shift = [], ZERO
        for correction in self.corrections:
            effect, ratios = abs(correction.power) + abs(correction.log), []
            small = (allowance / most).min(1) / (4 * len(correction.ratios) + 1)
            for ratio in correction.ratios:
                size = ratio.span(lo, hi)[1].exp() * effect
                if size < small:
                    shift += size
                else:
                    ratios.append(ratio)
            kept.append(correction._replace(ratios=ratios))
        return replace(self, corrections=kept), ZERO if shift.is_zero() else up(most * shift.expm1())


def integrate(integrand: Factored, lo: arb, hi: arb, width: arb) -> Range:
    """The integral from lo to hi. It is always enclosed, and within about `width` if the working precision allows."""
    exponent, slab = integrand.exponent, Box(type(integrand.exponent), lo, hi)
    function, error = integrand.pruned(lo, hi, integrand.ceiling(slab) * (hi - lo), width / 4)
    multiplier = function.multiplier(slab)
    point = (exponent.scale(exponent.summit(lo, hi)) * 2**-24).mid()

    def evaluate(z: acb, analytic: bool) -> acb:
        u, height = z.real, z.imag.abs_upper()
        if analytic or height > 0:
            is_round = height > _ROUND * u.rad()
            bound = arb(0, INFINITY if is_round else function.ceiling(Box(type(exponent), down(u), up(u), height)))
            return acb(bound, bound)
        if u.rad() < point and (value := function.at(u)).is_finite():
            return acb(value)
        box = Box(type(exponent), down(u), up(u))
        bound = up(box.bounds(exponent)[1].exp() * multiplier) if multiplier < _SHARP else function.ceiling(box)
        return acb(arb(0, bound))

    found = _arb_integral(evaluate, lo, hi, (width / _PIECES).mid())
    return Range.around(found - error, found + error)


def _arb_integral(evaluate: Callable[[acb, bool], acb], lo: arb, hi: arb, tolerance: arb) -> arb:
    """Arb carries on past an exception in its callback, such as Ctrl-C. So it is given zeros until it has stopped."""
    raised: list[BaseException] = []

    def guarded(z: acb, analytic: bool) -> acb:
        try:
            return acb(0) if raised else evaluate(z, analytic)
        except BaseException as error:
            raised.append(error)
            return acb(0)

    try:
        found = acb.integral(guarded, lo, hi, abs_tol=tolerance, depth_limit=20 * ctx.prec).real
    except SystemError as error:  # the exception came before the callback's first line
        raised.append(error)
    for first in raised:
        while isinstance(first, SystemError) and first.__cause__:
            first = first.__cause__
        raise first
    return found
