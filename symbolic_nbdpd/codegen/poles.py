"""Denominators in the parameters: those of a term, whether its numerator vanishes with them, and the quotient."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import product
from operator import or_

from symbolic_nbdpd import search
from symbolic_nbdpd.arrangement.expansion import Expansion
from symbolic_nbdpd.codegen.differences import LOG_P, LOG_Q, LOG_RATIO, difference, is_exponential
from symbolic_nbdpd.codegen.factoring import factored
from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.terms.derivative import variation
from symbolic_nbdpd.terms.substitution import fresh, substitute
from symbolic_nbdpd.terms.tree import (
    ONE,
    ZERO,
    Node,
    add,
    bare,
    is_spatial,
    is_whole,
    multiply,
    relation,
    rewrite,
    symbol,
    walk,
)
from symbolic_nbdpd.theory.divergences import REMARK_STEPS

NEAR = Fraction(1, 16)  # a denominator smaller than this is divided out
Poles = Counter[Node]  # factors of a denominator, with their powers
_ZEROS = (0, 1, -1)  # where one that is not linear is tried


def cleared(node: Node) -> tuple[Node, Poles]:
    """A numerator, and the factors in the parameters that divide it. Those within a function stay there."""
    if "div" not in node.ops and "pow" not in node.ops:
        return node, Counter()
    if node.op == "pow" and is_whole(power := node.args[1]) and not is_spatial(node):
        if power.value < 0:
            return cleared(ONE / node.args[0] ** -power)
        top, poles = cleared(node.args[0])
        return top**power, Counter({pole: count * int(power.value) for pole, count in poles.items()})
    if node.op not in ("add", "mul", "div", "neg", "bracket"):
        return node, Counter()
    tops, each = zip(*map(cleared, node.args), strict=True)
    if node.op == "add":
        common = reduce(or_, each)
        return add(*(multiply(top, *(common - own).elements()) for top, own in zip(tops, each, strict=True))), common
    if node.op != "div":
        return node.with_args(*tops), sum(each, Counter())
    factors = list(factors_of(tops[1]))
    poles = Counter(factor for factor in factors if factor.symbols and not is_spatial(factor))
    above, below = multiply(tops[0], *each[1].elements()), multiply(*(f for f in factors if f not in poles))
    return above / below, each[0] + poles


def factors_of(node: Node) -> Iterator[Node]:
    node = factored(node, ()) if node.op == "add" and not is_spatial(node) else node
    if node.op == "neg":
        yield from (-ONE, *factors_of(node.args[0]))
    elif node.op == "pow" and is_whole(node.args[1]) and node.args[1].value > 0:
        yield from [*factors_of(node.args[0])] * int(node.args[1].value)
    else:
        yield from (part for arg in node.args for part in factors_of(arg)) if node.op == "mul" else [node]


def linearised(poles: Poles) -> tuple[Poles, list[Node]]:
    """A denominator that is linear in no parameter, such as 2^a - 2, is a - 1 times its divided difference from 1."""
    linear, slopes = Poles(), list[Node]()
    for whole, order in poles.items():
        pole, t = whole, fresh("t", whole)
        names = () if any(_coordinates(pole, t)) else map(symbol, sorted(pole.symbols))
        for name, zero in product(names, _ZEROS):
            if search.holds(relation(substitute(pole, {name.value: zero}), "==", 0), (), REMARK_STEPS):
                with suppress(Undecided):
                    slope = difference(Expansion().tidy(substitute(pole, {name.value: zero + t})), t)
                    pole = factored(name - zero, ())
                    slopes += [substitute(slope, {t.value: pole})] * order
                break
        linear[pole] += order
    return linear, slopes


def _coordinates(pole: Node, own: Node) -> Iterator[dict[str, Node]]:
    """Each parameter in which a denominator is linear, in terms of the others and of a symbol for that denominator."""
    rates = {node: factored(bare(variation(pole, {node: ONE})), ()) for node in walk(pole) if node.op == "sym"}
    for name in sorted(rates, key=lambda name: (len(rates[name].symbols), "#" in name.value, name.value)):
        if rates[name] is not ZERO and name.value not in rates[name].symbols:
            yield {name.value: (own - substitute(pole, {name.value: ZERO})) / rates[name]}


def _coordinate(term: Node, pole: Node, own: Node) -> dict[str, Node]:
    """The change of coordinates that brings the fewest denominators into a term."""

    def quotients(change: dict[str, Node]) -> int:
        return sum(node.op == "div" and bool(node.args[1].symbols) for node in walk(_changed(term, change)))

    if changes := [*_coordinates(pole, own)]:
        return min(changes, key=quotients)
    raise Undecided("the denominator is linear in no parameter")


def _changed(term: Node, values: dict[str, Node]) -> Node:
    """The term in other coordinates, with each formula in the parameters factored."""

    def rule(node: Node, again: Callable[[Node], Node]) -> Node:
        if node.symbols.isdisjoint(values):
            return node
        if not is_spatial(node):
            return factored(substitute(node, values), ())
        parts = node.with_args(*map(again, node.args))
        return factored(parts, ()) if node.op == "add" and node.pointwise else parts

    return rewrite(term, rule)


def is_removable(numerator: Node, pole: Node, order: int, ranges: Sequence[Node]) -> bool:
    """Whether the ranges let a denominator come near 0, and the numerator is proved to vanish with it."""
    if any(search.holds(relation(side, ">=", NEAR), ranges, REMARK_STEPS) for side in (pole, -pole)):
        return False
    own = fresh("pole", numerator, pole)
    try:
        top = _changed(numerator, _coordinate(numerator, pole, own))
    except Undecided:
        return False
    others = [bound for bound in ranges if bound.symbols.isdisjoint(pole.symbols)]
    for _ in range(order):
        if not search.holds(relation(substitute(top, {own.value: ZERO}), "==", 0), others, REMARK_STEPS):
            return False
        top = bare(variation(top, {own: ONE}))
    return True


def divided(top: Node, poles: list[tuple[Node, int]]) -> Node:
    """A numerator over some denominators that vanish with it. Undecided if they cannot vanish together."""
    waiting, originals = [pole for pole, _ in poles], dict[str, Node]()
    for index, (pole, order) in enumerate(poles):
        own = fresh(f"pole{index}", top)
        left = factored(substitute(waiting[index], dict.fromkeys(originals, 0)), ())
        if not left.symbols and left is not ZERO:
            raise Undecided("the denominators do not vanish together")
        change, originals[own.value] = _coordinate(top, waiting[index], own), pole
        top = difference(_changed(top, change), own, order)
        waiting = [_changed(other, change) for other in waiting]
    return substitute(factored_exponents(top), originals)


def factored_exponents(term: Node) -> Node:
    """Each exponent as a combination of the logarithms, so that a coefficient of 0 cancels a vast one exactly."""

    logs = [log.value for log in (LOG_Q, LOG_P, LOG_RATIO)]

    def rule(node: Node, again: Callable[[Node], Node]) -> Node | None:
        return node.with_args(*(factored(again(x), logs) for x in node.args)) if is_exponential(node) else None

    return rewrite(term, rule)
