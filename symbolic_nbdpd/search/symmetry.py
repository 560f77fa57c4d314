"""Plans that take from an integrand its odd part about the middle of the range."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel.closed_forms import Plan
from symbolic_nbdpd.kernel.domain import Split
from symbolic_nbdpd.kernel.integrals import Odd
from symbolic_nbdpd.kernel.normal_form import NormalForm
from symbolic_nbdpd.kernel.rules import ENDS
from symbolic_nbdpd.search.definite import in_pieces, kinks, limit_value, order
from symbolic_nbdpd.search.substitutions import in_the_table, on_trial
from symbolic_nbdpd.terms.derivative import variation
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.tree import INFINITY, ONE, ZERO, Node, bare, function, limit, walk

MAX_CENTRES = 3
MARGINS = (ONE / 2, ONE / 64)  # by which the integrand may beat 1/x at an end


def by_symmetry(field: NormalForm, node: Node) -> list[Plan]:
    first, last = node.args[2].args
    if (first in ENDS) != (last in ENDS) or not order(field, first, last):
        return []
    middles = _centres(*node.args[:2]) if first in ENDS else [(first + last) / 2]
    for centre in list(dict.fromkeys(middles))[:MAX_CENTRES]:
        with suppress(Undecided, Split):
            return on_trial(field, partial(_about, node=node, centre=centre))
    return []


def _centres(body: Node, x: Node) -> Iterator[Node]:
    """The zeros of the linear sums, and 0."""
    for part in walk(body):
        is_plain = part.op == "add" and x.value in part.symbols and part.ops.isdisjoint(("given", "cases"))
        if is_plain and x.value not in (slope := bare(variation(part, {x: ONE}))).symbols:
            yield -substitute(part, {x.value: 0}) / slope
    yield ZERO


def _about(field: NormalForm, node: Node, centre: Node) -> list[Plan]:
    body, x, ends = node.args
    centre = field.tree(field.convert(centre))
    odd = (body - substitute(body, {x.value: 2 * centre - x})) / 2
    even = node.with_args(Node("add", (body, -odd)), x, ends)
    plan = in_pieces(field, even, in_the_table, [x - centre, *kinks(even)])
    beyond = tuple(cut for cut in plan.cuts if order(field, centre, cut) < 0)
    margins = [*(_tail_margins(field, odd, x) if ends.args[0] in ENDS else []), *MARGINS]
    return [plan._replace(odd=Odd(odd, (centre, *beyond), margin)) for margin in margins]


def _tail_margins(field: NormalForm, odd: Node, x: Node) -> list[Node]:
    """For a tail that falls as x^(-s), a margin between 0 and s - 1."""
    with suppress(Undecided, Split):
        decay = limit(-function("log", function("abs", odd)) / function("log", x), x, INFINITY)
        if (s := on_trial(field, partial(limit_value, node=decay))).symbols:
            return [(s - 1) / (2 * s)]
    return []
