"""Equal forms of any term in brackets, which keep their digits at its removable singularities.

Where the kernel proves that a numerator vanishes with a denominator in the parameters, their quotient is a divided
difference. Where it proves that a term vanishes at q = p, so is the term, along the path p*(q/p)^t.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import combinations, filterfalse
from operator import or_

from symbolic_nbdpd import search
from symbolic_nbdpd.codegen.differences import LOG_P, LOG_Q, LOG_RATIO, difference, gathered, in_logs, is_exponential
from symbolic_nbdpd.codegen.factoring import factored
from symbolic_nbdpd.defaults import P, Q
from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.terms.derivative import gateaux_gradient, variation
from symbolic_nbdpd.terms.functions import FUNCTIONS
from symbolic_nbdpd.terms.substitution import fresh, substitute
from symbolic_nbdpd.terms.tree import (
    ONE,
    ZERO,
    Node,
    add,
    bare,
    bracket,
    function,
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
_MAX_POLES = 3  # n of them need up to 2^n forms
_Poles = Counter[Node]  # factors of a denominator, with their powers


@dataclass(frozen=True)
class Form:
    """numerator/denominators, for where those removable denominators that are `near` 0 are just these."""

    near: tuple[Node, ...]
    numerator: Node  # in LOG_Q and LOG_P
    close: Node | None  # the same for q close to p, in LOG_RATIO and LOG_P
    denominators: tuple[Node, ...]  # each as often as its power says

    def guarded(self, pole: Node, found: Sequence["Form"]) -> Node:
        """A denominator, kept from 0 where another of the forms takes over, for the sake of gradients."""
        is_replaced = any({*other.near} == {*self.near, pole} for other in found)
        return Node("cases", (function("abs", pole) - NEAR, ONE, pole), "<") if is_replaced else pole


@lru_cache(maxsize=128)
def forms(term: Node, ranges: tuple[Node, ...] = (), *, closely: bool = False) -> tuple[Form, ...]:
    """The form in which nothing is near 0, and then the others.

    >>> from symbolic_nbdpd.syntax.formulas import formula
    >>> from symbolic_nbdpd.terms.text import to_text
    >>> to_text(forms(formula("(<q*p^a> - 1)/a"))[1].numerator)
    '<exp_difference(a*log_p + log_q, log_q)*log_p>'
    """
    outer, inner = _with_inner_quotients(bare(term), ranges)
    own = _outer_forms(outer, ranges, [*inner] if closely else None)
    if not inner:
        return own
    parts = {name: forms(quotient, ranges, closely=closely) for name, quotient in inner.items()}
    poles = [*dict.fromkeys(pole for each in (own, *parts.values()) for form in each for pole in form.near)]
    return tuple(_composed(own, parts, near) for near in _subsets(poles[:_MAX_POLES]))


def _subsets(poles: Sequence[Node]) -> Iterator[tuple[Node, ...]]:
    return (near for size in range(len(poles) + 1) for near in combinations(poles, size))


def _outer_forms(term: Node, ranges: tuple[Node, ...], small: Sequence[Node] | None) -> tuple[Form, ...]:
    """A close form is sought if `small` is given: the symbols for what vanishes at q = p."""
    numerator, poles = _cleared(term)
    removable = [pole for pole in poles if _is_removable(numerator, pole, poles[pole], ranges)][:_MAX_POLES]
    tops = [in_logs(numerator)]
    with suppress(Undecided):
        if small is not None and ((close := _from_model(numerator, ranges, small)) is not numerator or small):
            tops.append(gathered(substitute(in_logs(close), {LOG_Q.value: LOG_P + LOG_RATIO})))
    found = []
    for near in _subsets(removable):
        with suppress(Undecided):
            plain, *others = (_divided(top, [(pole, poles[pole]) for pole in near]) for top in tops)
            rest = tuple(pole for pole in poles.elements() if pole not in near)
            found.append(Form(near, plain, others[0] if others else None, rest))
    return tuple(found)


def _with_inner_quotients(term: Node, ranges: tuple[Node, ...]) -> tuple[Node, dict[Node, Node]]:
    """With a symbol for each removable quotient in a function or an exponent, as Renyi's is in Sharma and Mittal's."""
    inner: dict[Node, Node] = {}

    def named(argument: Node) -> Node | None:
        top, poles = _cleared(argument)
        factors = [*_factors(top)]
        spatial = multiply(*filter(is_spatial, factors))
        removable = Counter({pole: n for pole, n in poles.items() if _is_removable(spatial, pole, n, ranges)})
        if not removable:
            return None
        name = inner.setdefault(spatial / multiply(*removable.elements()), fresh(f"quotient{len(inner)}", term))
        return multiply(*filterfalse(is_spatial, factors), name) / multiply(*(poles - removable).elements())

    def rule(node: Node, _: object) -> Node | None:
        if node.op == "bracket" or not is_spatial(node):
            return node
        if node.op == "pow" and (exponent := named(node.args[1] * function("log", node.args[0]))):
            return function("exp", exponent)
        if node.op in ("fn", "pow") and (argument := named(node.args[0])):
            return node.with_args(argument, *node.args[1:])
        return None

    outer = rewrite(term, rule)
    hidden = {own for pair in inner.items() for part in pair for own in part.symbols}
    if any(not hidden.isdisjoint(pole.symbols) for pole in _cleared(outer)[1]):  # a difference would miss them
        return term, {}
    return outer, {name: quotient for quotient, name in inner.items()}


def _composed(outer: Sequence[Form], parts: Mapping[Node, Sequence[Form]], near: tuple[Node, ...]) -> Form:
    def fitting(found: Sequence[Form]) -> Form:
        return [form for form in found if {*form.near} <= {*near}][-1]

    own, plain, close = fitting(outer), dict[str, Node](), dict[str, Node]()
    for name, found in parts.items():
        form = fitting(found)
        below = multiply(*(pole if pole in near else form.guarded(pole, found) for pole in form.denominators))
        plain[name.value] = form.numerator / below
        close[name.value] = (form.close or substitute(form.numerator, {LOG_Q.value: LOG_P + LOG_RATIO})) / below
    return Form(near, substitute(own.numerator, plain), own.close and substitute(own.close, close), own.denominators)


def _cleared(node: Node) -> tuple[Node, _Poles]:
    """A numerator, and the factors in the parameters that divide it. Those within a function stay there."""
    if "div" not in node.ops and "pow" not in node.ops:
        return node, Counter()
    if node.op == "pow" and is_whole(power := node.args[1]) and not is_spatial(node):
        if power.value < 0:
            return _cleared(ONE / node.args[0] ** -power)
        top, poles = _cleared(node.args[0])
        return top**power, Counter({pole: count * int(power.value) for pole, count in poles.items()})
    if node.op not in ("add", "mul", "div", "neg", "bracket"):
        return node, Counter()
    tops, each = zip(*map(_cleared, node.args), strict=True)
    if node.op == "add":
        common = reduce(or_, each)
        return add(*(multiply(top, *(common - own).elements()) for top, own in zip(tops, each, strict=True))), common
    if node.op != "div":
        return node.with_args(*tops), sum(each, Counter())
    factors = list(_factors(tops[1]))
    poles = Counter(factor for factor in factors if factor.symbols and not is_spatial(factor))
    above, below = multiply(tops[0], *each[1].elements()), multiply(*(f for f in factors if f not in poles))
    return above / below, each[0] + poles


def _factors(node: Node) -> Iterator[Node]:
    node = factored(node, ()) if node.op == "add" and not is_spatial(node) else node
    if node.op == "neg":
        yield from (-ONE, *_factors(node.args[0]))
    elif node.op == "pow" and is_whole(node.args[1]) and node.args[1].value > 0:
        yield from [*_factors(node.args[0])] * int(node.args[1].value)
    else:
        yield from (part for arg in node.args for part in _factors(arg)) if node.op == "mul" else [node]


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


def _is_removable(numerator: Node, pole: Node, order: int, ranges: Sequence[Node]) -> bool:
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


def _divided(top: Node, poles: list[tuple[Node, int]]) -> Node:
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


def _from_model(node: Node, ranges: tuple[Node, ...], small: Sequence[Node]) -> Node:
    """With each largest smooth part that vanishes at q = p, or factor of an integrand, as its rise from there."""
    if Q.value in node.symbols:
        at_model = {Q.value: P}
    else:
        at_model = {name.value: ZERO for name in small if name.value in node.symbols}
    if not (node.args and at_model):
        return node
    with suppress(Undecided):
        if not (node.pointwise and node.op in ("mul", "div", "pow")) and _vanishes(node, at_model, ranges):
            if Q.value in at_model:
                return _rise(node, ranges)
            t = fresh("t", node)
            path = substitute(node, {name: t * symbol(name) for name in at_model})
            return substitute(difference(path, t), {t.value: ONE})
    return node.with_args(*(_from_model(arg, ranges, small) for arg in node.args))


def _rise(node: Node, ranges: tuple[Node, ...]) -> Node:
    t = fresh("t", node)
    path = substitute(in_logs(node), {LOG_Q.value: LOG_P + t * LOG_RATIO})
    slope = substitute(bare(gateaux_gradient(node, Q)), {Q.value: P})
    if node.pointwise or (slope := in_logs(search.normal_form(slope, ranges))).pointwise:
        return substitute(difference(path, t), {t.value: ONE})
    # The slope along the path is this constant times that of the mass, and the mass ends where it began.
    mass = bracket(function("exp", LOG_P + t * LOG_RATIO))
    return substitute(difference(path - slope * mass, t, 2), {t.value: ONE})


def _vanishes(node: Node, at_model: Mapping[str, Node], ranges: tuple[Node, ...]) -> bool:
    """Whether a term is 0 at q = p, and nothing in it has a kink there."""

    def is_zero(part: Node) -> bool:
        return search.holds(relation(substitute(part, at_model), "==", 0), ranges, REMARK_STEPS)

    moving = [part for part in walk(node) if not part.symbols.isdisjoint(at_model)]
    bases = [part.args[0] for part in moving if part.op == "pow" and not is_whole(part.args[1])]
    bases += [part.args[-1] for part in moving if part.op == "fn" and FUNCTIONS[part.value].smooth]
    bases += [part.args[0] for part in moving if part.op == "cases"]
    return is_zero(node) and not any(map(is_zero, bases))


def size(node: Node) -> Node:
    """What a value would be if nothing in it cancelled. Its rounding error is a small multiple of that."""
    if not is_spatial(node) or not node.args:
        return function("abs", node) + int(node in (LOG_Q, LOG_P))  # a logarithm's error is absolute
    if node.op in ("add", "mul", "bracket"):
        return node.with_args(*map(size, node.args))
    inner, own = node.args[0], function("abs", node)
    if node.op == "neg" or node.value == "abs":
        return size(inner)
    if node.op == "cases":
        return node.with_args(inner, *map(size, node.args[1:]))
    if node.op == "div":
        return size(inner) / function("abs", node.args[1])
    if node.op == "pow" and is_whole(node.args[1]) and node.args[1].value > 0:
        return size(inner) ** node.args[1]
    if node.op == "pow" or node.value in ("sqrt", "log"):
        growth = size(inner) / function("abs", inner)
        return own + growth if node.value == "log" else own * growth
    return node if is_exponential(node) else own
