"""Integrals, sums and extrema of a function of one number, from its values alone, to about nine digits."""

from itertools import pairwise

from mpmath import mp, mpf

from interpreter.numerics import QUADRATURE_ERROR, NoLimit, Pole, Undefined, Unsettled, close, derivative, limit, total

TERMS = 200  # of a series, before its tail is estimated
_SIZES = sorted({*(k / 4 for k in range(1, 29)), *(1.01 * 2.0**k for k in (-20, -10, *range(-6, 9), 12, 20))})
GRID = (*(-size for size in reversed(_SIZES)), 0, *_SIZES)


def cuts(branch, low, high):
    """The points at which the value of `branch` changes, as far as a scan shows them."""
    if mp.isfinite(high - low):
        scan = [low + (high - low) * share for share in (1e-9, *(k / 32.3 for k in range(1, 32)), 1 - 1e-9)]
    else:
        start = next(filter(mp.isfinite, (low, high)), 0)
        scan = [x for x in (start + mpf(step) * 1.003 + 1e-9 for step in GRID) if low < x < high]
    found = []
    for (left, here), (end, there) in pairwise((x, branch(x)) for x in scan):
        while here != there:
            right, beyond = end, there
            for _ in range(mp.prec):
                if (seen := branch(middle := (left + right) / 2)) == here:
                    left = middle
                else:
                    right, beyond = middle, seen
            whole = mp.nint(right * 840) / 840  # a pole is found only if it is hit
            found.append(whole if close(right, whole, mp.ldexp(1, 30 - mp.prec), 1) else right)
            left, here = right, beyond
            if len(found) > 12:
                raise Unsettled("the integrand has too many pieces")
    return found


def integral(f, low, high, inner=()):
    """Piece by piece between the `inner` points. It may be infinite."""
    ends = sorted({low, high, *(x for x in inner if low < x < high)})
    ends = [low, mp.zero, high] if ends == [-mp.inf, mp.inf] else ends
    parts = [_piece(f, a, b) for a, b in pairwise(ends) if not close(a, b, mp.ldexp(1, 30 - mp.prec))] or [mp.zero]
    if mp.isnan(value := mp.fsum(parts)):
        raise NoLimit("one part diverges to oo and another to -oo")
    return mp.zero if abs(value) < QUADRATURE_ERROR / 100 * mp.fsum(parts, absolute=True) else value


def _piece(f, low, high):
    """The trapezoidal rule in t, where the distance from an end is about exp(-sinh |t|)."""

    def term(t):
        rise = mp.exp(2 * mp.sinh(t))
        if mp.isfinite(high - low):
            end, gap = (low, (high - low) * rise / (1 + rise)) if t < 0 else (high, (low - high) / (1 + rise))
            slope = (high - low) * rise / (1 + rise) ** 2
        else:
            end, gap, slope = (low, rise, rise) if mp.isfinite(low) else (high, -rise, rise)
        lost = max(0, mp.mag(end) - mp.mag(gap)) if end else 0
        try:
            with mp.workprec(mp.prec + lost):
                value = f(end + gap)
        except Undefined as why:
            if isinstance(why, Pole) or lost > mp.prec // 2:
                raise Unsettled("a node of the quadrature is at a pole or an end") from None
            raise
        if not mp.isfinite(value):
            raise Unsettled("an integrand is infinite")
        return value * slope * 2 * mp.cosh(t)

    step, terms, ends, infinite = mpf(0.5), [term(mp.zero)], [], []
    for direction in (-1, 1):
        k = 0
        while abs(k) < 4 or abs(terms[-1]) + abs(terms[-2]) / 1e6 > 1e-14 * max(map(abs, terms)):
            if abs(k := k + direction) > 14:
                sizes = [value / mp.cosh(j * step) for j, value in enumerate(terms[-5:], 10)]
                if not all(a and b / a > 1 - 1e-12 for a, b in pairwise(sizes)):
                    raise Unsettled("the integrand decays too slowly")
                infinite.append(mp.sign(terms[-1]) * mp.inf)
                terms = terms[:-14]
                break
            terms.append(term(k * step))
        ends.append(k)
    if infinite:
        return sum(infinite)
    for _ in range(5):
        coarse, step, ends = step * mp.fsum(terms), step / 2, [2 * end for end in ends]
        terms += (term(k * step) for k in range(ends[0] + 1, ends[1], 2))
        fine, size = step * mp.fsum(terms), step * mp.fsum(terms, absolute=True)
        if abs(fine - coarse) <= QUADRATURE_ERROR * size:
            return fine if abs(fine) > QUADRATURE_ERROR * size / 100 else mp.zero
    raise Unsettled("the quadrature converges too slowly")


def series(f, first, last):
    if not mp.isint(first) or not (last == mp.inf or (mp.isint(last) and last - first < 10 * TERMS)):
        raise Unsettled("the sum is too long, or its ends are not whole")
    if last < first - 1:
        raise Undefined("a sum runs backwards")
    if last < mp.inf:
        return total(mp.zero, *(f(first + k) for k in range(int(last - first) + 1)))
    terms = []
    for k in range(TERMS):
        terms.append(f(first + k))
        if k > 20 and any(terms) and max(map(abs, terms[-4:])) < 1e-25 * max(map(abs, terms)):
            return total(*terms)
    near, beside, far = (f(mpf(k)) for k in (2**40, 2**40 + 1, 2**44))
    if near * beside < 0:
        if abs(far) >= abs(near) * (1 - 1e-9):
            raise NoLimit("the terms do not tend to 0")
        if max(map(abs, terms[-2:])) > max(map(abs, terms[:-2])):
            raise Unsettled("the terms still grow")
        sums = [mp.fsum(terms[:count]) for count in range(TERMS - 20, TERMS)]
        while sums[1:]:
            sums = [(a + b) / 2 for a, b in pairwise(sums)]
        return sums[0]
    if near and 16 * far / near > 1 - 1e-9:
        return mp.sign(far) * mp.inf
    edge = first + TERMS - 0.5  # the formula of Euler and Maclaurin
    try:
        return mp.fsum(terms) + integral(f, edge, mp.inf) + derivative(lambda step: f(edge + step)) / 24
    except Undefined:
        raise Unsettled("the terms are defined only at whole numbers") from None


def supremum(f, hints=()):
    """Of a function that is -oo where its argument is not allowed. The `hints` are ends of that range."""
    beside = (x + gap for x in hints for gap in (0, 2**-12, -(2**-12)))
    grid = sorted({*map(mpf, GRID), *beside})
    values = [f(x) for x in grid]
    if (best := max(values)) == -mp.inf:
        raise Unsettled("no value of the variable was found")
    peaks = [k for k in range(1, len(grid) - 1) if values[k - 1] < values[k] >= values[k + 1]]
    for k in sorted(peaks, key=values.__getitem__)[-3:]:
        best = max(best, _climbed(f, *grid[k - 1 : k + 2]))
    for side, last, before in ((-1, *values[:2]), (1, *values[:-3:-1])):
        if last > before:
            if (end := limit(lambda distance, side=side: f(side / distance), 3, strict=False)) < last - 1e-9:
                raise Unsettled("there is a peak beyond the grid")
            best = max(best, end)
    return best


def _climbed(f, left, middle, right):
    """The top of one peak, by golden sections."""
    best, record = f(middle), []
    for _ in range(mp.prec):
        x = middle + 0.382 * ((right if right - middle > middle - left else left) - middle)
        if (value := f(x)) > best:
            left, right = (middle, right) if x > middle else (left, middle)
            middle, best = x, value
        else:
            left, right = (left, x) if x > middle else (x, right)
        record.append(best)
    if not close(record[-20], best, QUADRATURE_ERROR / 100, 1):
        if best - record[len(record) // 2] > 10:
            return mp.inf
        raise Unsettled("the peak is too sharp")
    return best
