"""Real arithmetic, derivatives, limits and integrals, from values alone. Each aims at mpmath's present precision."""

from fractions import Fraction
from math import comb

from mpmath import mp, mpf

GUARD = 24  # the bits that rounding may have spoiled
QUADRATURE_ERROR = 1e-9
_LARGEST = 4000  # bits of an exponent
_RENAMED = {"abs": "fabs", "Gamma": "gamma"}
FUNCTIONS = {"exp", "log", "sqrt", "abs", "sign", "sinh", "cosh", "tanh", "atan", "Gamma", "digamma", "polygamma"}
FUNCTIONS |= {"sin", "cos", "tan", "asin", "acos", "erf", "erfc", "Beta", "min", "max"}


class Undefined(ArithmeticError):
    """The formula has no real value here."""


class Pole(Undefined):
    """A denominator is zero. A proof may leave such a point out."""


class NoLimit(Undefined):
    """The two sides of a limit or a derivative disagree."""


class Unsettled(ArithmeticError):
    """The numbers give no clear answer, or the manual gives the text no meaning."""


def real(number):
    if not isinstance(number, Fraction):
        return mpf(number)
    return mpf(number.numerator) if number.denominator == 1 else mpf(number.numerator) / number.denominator


def total(*terms):
    """A sum. What is left of an exact cancellation is rounding error, and counts as 0."""
    result = terms[0] + terms[1] if len(terms) == 2 else mp.fsum(terms)
    noise = max(map(mp.mag, terms)) + GUARD - mp.prec
    if mp.mag(result) >= noise:
        return result
    if noise > 0:
        raise Unsettled("terms cancel that are too large for the precision")
    return mp.zero


def divide(top, bottom):
    if not bottom:
        raise Pole("division by 0")
    return top / bottom


def _moderate(exponent):
    if mp.mag(exponent) > _LARGEST:
        raise Unsettled("the exponent is too large")
    return exponent


def power(base, exponent):
    if not base and exponent < 0:
        raise Pole("a negative power of 0")
    if base < 0 and not mp.isint(exponent):
        raise Undefined("a fractional power of a negative number")
    return base ** _moderate(exponent)


def function(name, *args):
    x = args[-1]
    if name in ("min", "max"):
        return (min if name == "min" else max)(args)
    if name == "Beta":
        return function("Gamma", args[0]) * function("Gamma", x) / function("Gamma", total(*args))
    if name == "tan":
        return divide(function("sin", x), function("cos", x))
    if name in ("sin", "cos"):
        if mp.mag(x) > mp.prec - 2 * GUARD:
            raise Unsettled("an angle is too large for the precision")
        value = getattr(mp, name)(x)
        return value if mp.mag(value) > mp.mag(x) + GUARD - mp.prec else mp.zero
    if name in ("asin", "acos"):
        if (excess := total(abs(x), -1)) > 0:
            raise Undefined(f"{name} of {mp.nstr(x)}")
        return getattr(mp, name)(x if excess else mp.sign(x))
    if name in ("erf", "erfc") and mp.mag(x) > 400:
        raise Unsettled(f"the argument of {name} is too large")
    if (name == "log" and x <= 0) or (name == "sqrt" and x < 0):
        raise Undefined(f"{name} of {mp.nstr(x)}")
    if name in ("Gamma", "digamma", "polygamma") and x <= 0 and mp.isint(x):
        raise Pole(f"a pole of {name}")
    if name in ("exp", "sinh", "cosh", "tanh", "Gamma"):
        _moderate(x)
    if name == "log" and not total(x, -1):
        return mp.zero
    return getattr(mp, _RENAMED.get(name, name))(*args)


def close(a, b, tolerance, floor=0):
    return a == b or (mp.isfinite(a - b) and abs(a - b) <= tolerance * (abs(a) + abs(b) + floor))


def derivative(moved, order=1):
    """The derivative of `moved` at 0: the mean of the difference quotients on each side, which must agree."""
    bits = mp.prec // 2 + GUARD
    with mp.workprec(mp.prec + order * bits + GUARD):
        values = {0: moved(mp.zero)}
        try:
            values |= {k: moved(mp.ldexp(k, -bits)) for k in range(-order, order + 1) if k}
        except Undefined:
            raise Unsettled("a derivative at the edge of the domain") from None
        if not all(map(mp.isfinite, values.values())):
            raise Unsettled("the derivative of an infinite limit")
        left, right = (
            total(*((-1) ** (order - k) * comb(order, k) * values[k - shift] for k in range(order + 1)))
            for shift in (order, 0)
        )
        left, right, mean = (mp.ldexp(x, order * bits) for x in (left, right, total(left, right) / 2))
    if not close(left, right, mp.ldexp(1, -bits // 4), 1):
        raise NoLimit("the derivatives from the two sides differ")
    is_truncation = abs(mean) <= abs(left - right) or mp.mag(mean) < GUARD - 2 * bits
    return mp.zero if is_truncation else +mean


def _is_defined(near):
    try:
        return all(mp.isfinite(near(mp.ldexp(1, -step))) for step in (2, 4))
    except Undefined:
        return False


def limit(near, cancellation, strict):
    """The limit of `near(distance)` at 0+, where powers of the distance up to `cancellation` may cancel.

    A `strict` limit is one whose error would be magnified, so it must converge at least as fast as the distance.
    """
    bits, values = mp.prec, []
    for step in (bits // 2, bits, 2 * bits):
        with mp.workprec(bits + cancellation * step):
            try:
                values.append(near(mp.ldexp(1, -step)))
            except Pole:
                if _is_defined(near):
                    raise Unsettled("a denominator is lost to rounding near the limit") from None
                raise
        if not mp.isfinite(values[-1]):
            raise Unsettled("a limit of infinite limits")
        if values[1:]:
            before, last = values[-2:]
            tolerance = mp.ldexp(1, -bits * 2 // 5 if strict or step == bits else -bits // 3)
            if close(before, last, tolerance):
                return +last
            if abs(before) < tolerance and abs(last) < abs(before) * tolerance:
                return mp.zero
    first, second, third = values
    early, late = second - first, third - second
    if early * late > 0 and abs(late) > 1.9 * abs(early) and abs(third) > max(10, 1.5 * abs(second)):
        return mp.sign(late) * mp.inf
    raise Unsettled("the limit converges too slowly")


def integral(integrand):
    """Over the whole line, by the trapezoidal rule, of a function that decays doubly exponentially."""
    step, terms, ends = mpf(0.5), [integrand(mp.zero)], []
    for direction in (-1, 1):
        k, quiet = 0, 0
        while quiet < 2:
            if abs(k := k + direction) > 24:
                raise Unsettled("the integrand does not decay")
            terms.append(integrand(k * step))
            quiet = quiet + 1 if abs(k) > 2 and abs(terms[-1]) <= 1e-15 * max(map(abs, terms)) else 0
        ends.append(k - direction)
    for _ in range(4):
        coarse, step, ends = step * mp.fsum(terms), step / 2, [2 * end for end in ends]
        terms += (integrand(k * step) for k in range(ends[0] + 1, ends[1], 2))
        fine, size = step * mp.fsum(terms), step * mp.fsum(terms, absolute=True)
        if abs(fine - coarse) <= 10 * QUADRATURE_ERROR * size:
            return fine if abs(fine) > QUADRATURE_ERROR * size / 100 else mp.zero
    raise Unsettled("the quadrature converges too slowly")
