"""Envelopes, and the slabs on which none of them changes its term.

The cuts are approximate. Every bound measures the other terms against the one named for its slab, so a misplaced
cut can loosen a bound and cannot falsify it.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from flint import arb

from symbolic_nbdpd.mixtures.ranges import INFINITY, MINUS_INFINITY
from symbolic_nbdpd.mixtures.terms import LEFT, RIGHT, Exponent

Envelope = list[tuple[arb, Exponent]]  # each term with the right end of its stretch
LARGEST, SMALLEST = 1, -1


class Slab(NamedTuple):
    lo: arb
    hi: arb
    terms: tuple[Exponent, ...]  # one from each envelope


def slabs(*envelopes: Envelope) -> Iterator[Slab]:
    """The common refinement, from left to right."""
    lo, places = MINUS_INFINITY, [0] * len(envelopes)
    while lo < INFINITY:
        current = [stretches[place] for stretches, place in zip(envelopes, places, strict=True)]
        hi = min(end for end, _ in current)
        yield Slab(lo, hi, tuple(term for _, term in current))
        lo, places = hi, [place + (end == hi) for place, (end, _) in zip(places, current, strict=True)]


def envelope(terms: Sequence[Exponent], which: int = LARGEST) -> Envelope:
    """The largest or smallest term at each point, by divide and conquer."""
    if len(terms) == 1:
        return [(INFINITY, terms[0])]
    half = len(terms) // 2
    return merged(envelope(terms[:half], which), envelope(terms[half:], which), which)


def merged(first: Envelope, second: Envelope, which: int = LARGEST) -> Envelope:
    result: Envelope = []
    for lo, hi, (one, other) in slabs(first, second):
        gap = one - other
        for start, end in pairwise([lo, *(u for u in gap.zeros() if lo < u < hi), hi]):
            if start < end:
                winner = one if which * _sign_between(gap, start, end) >= 0 else other
                if result and result[-1][1] is winner:
                    result.pop()
                result.append((end, winner))
    return result


def _sign_between(gap: Exponent, lo: arb, hi: arb) -> int:
    """At an infinite end the sign is exact. Elsewhere two points are tried, since the gap may touch zero at one."""
    if lo.is_finite() and hi.is_finite():
        value = gap.at((2 * lo + hi) / 3) + gap.at((lo + 2 * hi) / 3)
    else:
        value = gap.limit(RIGHT if lo.is_finite() else LEFT)
    return 1 if value.mid() >= 0 else -1
