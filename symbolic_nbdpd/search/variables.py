"""A goal without brackets as one about a few reals: on an interval, on a box, or as a polynomial."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations

from flint import fmpq

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel import rules
from symbolic_nbdpd.kernel.balls import constant_bounds
from symbolic_nbdpd.kernel.cylinders import MAX_ATOMS, by_cylinders
from symbolic_nbdpd.kernel.domain import NEGATIVE, NIL, NONNEGATIVE, NONPOSITIVE, POSITIVE, Empty, Split, having, within
from symbolic_nbdpd.kernel.normal_form import NormalForm
from symbolic_nbdpd.kernel.ratios import RANK, Atom, Ratio
from symbolic_nbdpd.kernel.subdivision import by_subdivision
from symbolic_nbdpd.kernel.theorem import Theorem
from symbolic_nbdpd.search.intervals import Intervals
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.tree import INFINITY, ONE, Node, bare, relation, symbol

MAX_SIDES = 3  # of a box


def _symbols(value: Ratio) -> list[Atom]:
    """None, if it holds anything but functions of numbers."""
    atoms = value.all_atoms
    is_plain = all(atom.kind not in ("bracket", "apply", "function", "member", "ball") for atom in atoms)
    return sorted((atom for atom in atoms if atom.kind == "symbol"), key=RANK) if is_plain else []


def _ends(field: NormalForm, value: Ratio) -> Iterator[tuple[Node, str]]:
    """The nearest constants below and above a value, each with how the value stands to it."""
    bounds = [bound for atom in field.atoms for bound, _ in atom.lower + atom.upper]
    constants = [field.zero, field.one, *(bound for bound in bounds if all(atom.constant for atom in bound.atoms))]
    for side, kind in ((1, ">"), (-1, "<")):
        best, signs = None, NIL
        for constant in constants:
            own = field.sign((value - constant) * side)
            if within(own, NONNEGATIVE) and (best is None or field.sign((constant - best) * side) == POSITIVE):
                best, signs = constant, own
        yield (-side * INFINITY if best is None else field.tree(best)), kind + ("=" if signs & NIL else "")


def on_interval(field: NormalForm, value: Ratio, wanted: int) -> Theorem:
    """For a formula in one real, or one that is a positive multiple of a formula in the ratio of two."""
    names, intervals = [symbol(atom.label) for atom in _symbols(value)], Intervals(field.domain)
    t, formula = intervals.variable(), field.tree(value)
    if len(names) == 1:
        choices = [(names[0], {names[0].value: t})]
    else:
        pairs = (
            pair
            for pair in permutations(names, 2)
            if len(names) == 2 and field.sign(field.convert(pair[1])) == POSITIVE
        )
        choices = [(x / y, {x.value: t, y.value: ONE}) for x, y in pairs][:1]
    for place, values in choices:
        general = substitute(formula, values)
        there = field.convert(substitute(general, {t.value: place}))
        if there and field.sign(factor := value / there) == POSITIVE:
            (low, above), (high, below) = _ends(field, field.convert(place))
            ranges = [relation(t, kind, end) for end, kind in ((low, above), (high, below)) if end not in rules.ENDS]
            try:
                theorem = intervals.shown(bare(general), t, wanted, ranges, low, high)
            except (Split, Empty):
                break
            special = rules.instance(field, theorem, {t.value: place}, [])
            form = Node("mul", (field.tree(factor), special.conclusion.args[0]))
            return rules.by_parts(field, having(formula, wanted), form, [special])
    raise Undecided("this is no formula in one variable")


def on_box(field: NormalForm, value: Ratio) -> Theorem:
    box: dict[Node, tuple[fmpq, fmpq]] = {}
    if not 1 < len(atoms := _symbols(value)) <= MAX_SIDES:
        raise Undecided("the symbols are not kept to a small box")
    for atom in atoms:
        ends = (end for end, _ in _ends(field, field.whole(atom.poly)))
        low, high = (fmpq(0) if end.value == 0 else constant_bounds(end)[side] for side, end in enumerate(ends))
        if low is None or high is None:
            raise Undecided("the symbols are not kept to a small box")
        box[symbol(atom.label)] = low, high
    return by_subdivision(field, field.tree(value), box)


def as_polynomial(field: NormalForm, value: Ratio) -> Theorem:
    """With the facts that tie its atoms to each other, and to as many more as there is room for."""
    facts = [poly if within(signs, NONNEGATIVE) else -poly for poly, signs in field.loose if signs != NIL]
    for atom in field.atoms:
        own = field.whole(atom.poly)
        facts += [(own - bound).num * (own - bound).den for bound, _ in atom.lower]
        facts += [(bound - own).num * (bound - own).den for bound, _ in atom.upper]
        facts += (
            [atom.poly * (1 if atom.signs & POSITIVE else -1)]
            if atom.signs in (POSITIVE, NEGATIVE, NONNEGATIVE, NONPOSITIVE)
            else []
        )
    atoms, usable = set(value.atoms), [field.whole(poly) for poly in facts]
    if not _symbols(value) or len(atoms) < 2 or any(atom.kind != "symbol" for atom in atoms):
        raise Undecided("this is no polynomial in several symbols")
    for fact in usable * 2:
        if not atoms.isdisjoint(fact.atoms) and len(atoms | fact.atoms) < MAX_ATOMS and _symbols(fact):
            atoms |= {atom for atom in fact.atoms if atom.kind == "symbol"}
    constraints = []
    for fact in (fact for fact in usable if fact.atoms and fact.atoms <= atoms):
        if fact.num.total_degree() > 1 and field.sign(fact) == NONNEGATIVE:
            field.decide(fact)
        constraints += [field.tree(fact)] if field.sign(fact) in (POSITIVE, NONNEGATIVE) else []
    return by_cylinders(field, field.tree(value), list(dict.fromkeys(constraints)))
