"""The slab integral (40): the integral of exp(f) between two points, in closed form, and its first moments.

Far from the peak, each form takes a difference of two small tails, never of two numbers near 1.
"""

from flint import arb, ctx, fmpq

from symbolic_nbdpd.mixtures.exact import linear
from symbolic_nbdpd.mixtures.quadrature import Factored, integrate
from symbolic_nbdpd.mixtures.ranges import INFINITY, ZERO, up
from symbolic_nbdpd.mixtures.terms import LEFT, RIGHT, Exponent, Exponential, Quadratic

_ACCURATE = 32  # bits
_LOWER_GAMMA_LIMIT = 128  # Arb's lower incomplete gamma function may give up on larger orders


def mass(term: Exponent, lo: arb, hi: arb) -> arb:
    """The integral of exp(term) from lo to hi. Either may be infinite.

    >>> mass(Quadratic(arb(0), fmpq(0), fmpq(1)), arb("-inf"), arb("inf")).overlaps(arb.pi().sqrt())
    True
    """
    if not term.c.is_finite() or any(not (end.is_finite() or term.falls(s)) for end, s in ((lo, LEFT), (hi, RIGHT))):
        return INFINITY
    if term.b.is_zero():
        return term.c.exp() * (hi - lo) if term.a.is_zero() else (_height(term, hi) - _height(term, lo)) / term.a
    if isinstance(term, Quadratic):
        return _gaussian(term, lo, hi)
    if term.b > 0:
        found = _incomplete_gamma(term, lo, hi)
        if found.rel_accuracy_bits() >= _ACCURATE or not hi.is_finite():
            return found
    return _by_quadrature(term, lo, hi)


def _height(term: Exponent, u: arb) -> arb:
    return term.at(u).exp() if u.is_finite() else ZERO


def _gaussian(term: Exponent, lo: arb, hi: arb) -> arb:
    """Complete the square: f(u) = f(m) - b*(u - m)^2."""
    centre, root = term.a / (2 * term.b), abs(term.b).sqrt()
    factor = (term.c + term.a * centre / 2).exp() * arb.const_sqrt_pi() / (2 * root)
    if term.b < 0:
        return factor * ((root * (hi - centre)).erfi() - (root * (lo - centre)).erfi())
    near, far, outward = (hi, lo, -root) if hi < centre else (lo, hi, root)
    upper_tail = (outward * (near - centre)).erfc() if near.is_finite() else arb(2)
    return factor * (upper_tail - ((outward * (far - centre)).erfc() if far.is_finite() else ZERO))


def _incomplete_gamma(term: Exponent, lo: arb, hi: arb) -> arb:
    """Put t = b*exp(u): exp(f) du = exp(c)*b^-a * t^(a - 1)*exp(-t) dt."""
    order = term.a
    start, end = (term.b * u.exp() if u.is_finite() else None for u in (lo, hi))
    if end is not None and end < order + 1 and 0 < order < _LOWER_GAMMA_LIMIT:
        part = end.gamma_lower(order) - (ZERO if start is None else start.gamma_lower(order))
    else:
        upper_tail = order.gamma() if start is None else start.gamma_upper(order)
        part = upper_tail - (ZERO if end is None else end.gamma_upper(order))
    return (term.c - order * term.b.log()).exp() * part


def _by_quadrature(term: Exponent, lo: arb, hi: arb) -> arb:
    """For an exponent that curves upward, and where the incomplete gamma functions cancel.

    Far enough to the left f' >= s > 0, so what lies beyond is at most exp(f)/s.
    """
    peak = term.summit(lo, hi)
    if not term.at(peak).rad() < 1:
        top = term.span(lo, hi)[1].exp()
        return ZERO.union(up(top * (hi - lo)) if lo.is_finite() else _left_tail(term, hi))
    step = term.scale(peak)
    width = _height(term, peak) * (step.min(hi - lo) if lo.is_finite() else step) * arb(2) ** (-3 * ctx.prec // 4)
    beyond = ZERO
    while not lo.is_finite():
        step *= 2
        cut = (peak - step).mid()
        if _left_tail(term, cut) < width or not term.at(cut).rad() < abs(term.at(cut)) + 1:
            lo, beyond = cut, ZERO.union(_left_tail(term, cut))
    found = integrate(Factored(term), lo, hi, width)
    return found.low.union(found.high) + beyond


def _left_tail(term: Exponent, end: arb) -> arb:
    slope = term.slope(end).min(term.a)
    return up(_height(term, end) / slope) if slope > 0 else INFINITY


def moments(term: Exponent, lo: arb, hi: arb, *, of_u: bool = True) -> tuple[arb, arb, arb]:
    """The integrals of exp(term) times 1, u and T(u), for a term with b > 0. That of u is 0 unless it is asked for.

    They follow from integrating f'*exp(f) and u*f'*exp(f). For T = exp, the integral of u is instead the derivative
    of the mass in a, which lies between two difference quotients because the mass is convex in a.
    """
    total = mass(term, lo, hi)
    of_rise = (term.a * total - _height(term, hi) + _height(term, lo)) / term.b
    if isinstance(term, Exponential):
        return total, _slope_in_a(term, lo, hi, total) if of_u else ZERO, of_rise
    first = of_rise / 2
    start, end = (u * _height(term, u) if u.is_finite() else ZERO for u in (lo, hi))
    return total, first, (total + term.a * first - end + start) / (2 * term.b)


def _slope_in_a(term: Exponent, lo: arb, hi: arb, total: arb) -> arb:
    step = term.a.lower().min(1).mid().fmpq() / 2 ** (ctx.prec // 2)
    moved = (
        Exponential(term.c, linear([(fmpq(1), term.exact[0]), (h, fmpq(1))]), term.exact[1]) for h in (-step, step)
    )
    before, after = (mass(other, lo, hi) for other in moved)
    return (total - before).union(after - total) / arb(step)
