"""Inequalities between brackets: one integrand of one sign, and the classical bounds on a bracket."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, permutations
from typing import NamedTuple

from flint import fmpq

from symbolic_nbdpd.terms.derivative import variation
from symbolic_nbdpd.terms.tree import ONE, Node, add, bracket, function, is_pointwise, norm, relation, rewrite, walk
from symbolic_nbdpd.defaults import P, Q, S
from symbolic_nbdpd.terms.substitution import fresh, substitute
from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel.domain import ANY, NONNEGATIVE, NONPOSITIVE, POSITIVE, Domain, Split, having, within
from symbolic_nbdpd.kernel.field import Field
from symbolic_nbdpd.kernel.ratios import Atom, Ratio

HOLDER = "Hölder's inequality"
JENSEN = "Jensen's inequality"
CAUCHY_SCHWARZ = "the Cauchy–Schwarz inequality"
MINKOWSKI = "Minkowski's inequality"
MAX_BRACKETS = 8


class Bound(NamedTuple):
    formula: Node  # with a symbol in place of one bracket
    variable: Node  # that symbol
    value: Node
    facts: tuple[Node, ...]  # all that is known of the symbol
    name: str


def at_a_point(integrand: Node, domain: Domain) -> Node:
    """An integrand at any one point of the space, where the densities are ordinary symbols."""
    names = filter(is_pointwise, integrand.symbols)
    return substitute(integrand, {name: fresh(name, integrand, *domain.facts) for name in names}, in_brackets=False)


def _brackets(value: Ratio) -> list[Atom]:
    return sorted((atom for atom in value.all_atoms if atom.kind == "bracket"), key=lambda atom: atom.rank)


def integrands(field: Field, value: Ratio) -> Iterator[Node]:
    """Functions whose integral is the value, if it is a sum of brackets. They differ by multiples of p - q and p*s."""
    atoms = set(_brackets(value))
    groups = field.collected(value.num, atoms)
    nested = any(atom.below & atoms for atom in value.atoms) or atoms.intersection(field.atoms_of(value.den))
    if not atoms or nested or any(sum(power for _, power in powers) > 1 for powers in groups):
        return
    p, q, inner = field.convert(P), field.convert(Q), field.zero
    for powers, coefficient in groups.items():
        inner += field.ratio(coefficient, value.den) * (powers[0][0].args[0] if powers else q)
    whole = field.tree(inner)
    try:  # the multiples that make it flat where p = q, and where s = 0
        slopes = [
            field.convert(substitute(variation(whole, {x: ONE}, in_brackets=False), at, in_brackets=False))
            for x, at in ((P, {"p": Q}), (S, {"s": 0}))
        ]
    except (Split, Undecided):
        slopes = [field.zero, field.zero]
    if not (multiple := slopes[1] / p).pointwise:
        inner -= multiple * p * field.convert(S)
    constant = field.ratio(groups.get((), field.zero.num), value.den)
    for multiple in (-slopes[0], field.zero, constant, constant * fmpq(1, 2)):
        if not multiple.pointwise:
            yield at_a_point(field.tree(inner + multiple * (p - q)), field.domain)


def bounds(field: Field, value: Ratio, formula: Node) -> Iterator[Bound]:
    """Bounds on each bracket of a normal form in terms of the others."""
    atoms = _brackets(value)
    mixed_first = sorted(atoms, key=lambda atom: -len(field.tree(atom.args[0]).symbols & {"p", "q"}))
    for atom in mixed_first if len(atoms) <= MAX_BRACKETS else ():
        for found in _bounds(field, atom, [other.args[0] for other in atoms if other is not atom]):
            yield _bound(field, formula, field.tree(field.whole(atom.poly)), atom.signs, *found)


def _bound(field: Field, formula: Node, written: Node, signs: int, kind: str, value: Node, name: str) -> Bound:
    variable = fresh("integral", formula, *field.domain.facts)
    freed = rewrite(formula, lambda node, _: variable if node is written else None)
    known = [having(variable, signs)] if signs != ANY else []
    return Bound(freed, variable, value, (*known, relation(variable, kind, value)), name)


def _bounds(field: Field, atom: Atom, others: list[Ratio]) -> Iterator[tuple[str, Node, str]]:
    integrand, log, densities = atom.args[0], field.powers.log, [field.convert(P), field.convert(Q)]

    def integral(inner: Ratio) -> Node:
        return field.tree(field.convert(bracket(field.tree(inner))))

    positive = [other for other in others + densities if field.sign(other) == POSITIVE]
    if field.sign(integrand) == POSITIVE:
        for u, v in combinations(positive, 2):  # log <u^t v^(1-t)> is convex in t
            span = log(u) - log(v)
            if span and not (formal := (log(integrand) - log(v)) / span).pointwise:
                share = field.tree(formal)
                inside = field.decide(field.convert(share * (1 - share)), (NONNEGATIVE, NONPOSITIVE))
                yield (
                    "<=" if within(inside, NONNEGATIVE) else ">=",
                    integral(u) ** share * integral(v) ** (1 - share),
                    HOLDER,
                )
        for density in densities if any(part.kind == "log" for other in others for part in other.atoms) else ():
            yield ">=", function("exp", integral(density * log(integrand / density))), JENSEN
    for middle, other in permutations(others + densities, 2):
        if field.sign(middle) != POSITIVE and other in positive and not middle * middle - integrand * other:
            yield ">=", integral(middle) ** 2 / integral(other), CAUCHY_SCHWARZ


def triangle_bounds(field: Field, formula: Node) -> Iterator[Bound]:
    """<(f + g)^r> is at most (norm(f, r) + norm(g, r))^r for r >= 1. The normal form would hide such a bracket."""
    for node in walk(formula):
        if node.op == "bracket" and node.args[0].op == "pow" and not (power := node.args[0].args[1]).pointwise:
            base = node.args[0].args[0]
            total = base.args[0] if base.op == "fn" and base.value == "abs" else base
            if total.op == "add" and _is_nonnegative(field, power - 1) and _is_nonnegative(field, base):
                bound = add(*(norm(function("abs", term), power) for term in total.args)) ** power
                yield _bound(field, formula, node, field.sign(field.convert(base)), "<=", bound, MINKOWSKI)


def argument_bounds(field: Field, value: Ratio, formula: Node) -> Iterator[Bound]:
    """f(a), for an arbitrary f, measured from another of its values f(b)."""
    uses = [
        field.tree(field.whole(atom.poly))
        for atom in sorted(value.atoms, key=lambda atom: atom.rank)
        if atom.kind == "apply"
    ]
    for one, other in permutations(uses[:4], 2):
        if one.value == other.value and one.args[1:] == other.args[1:] and one.args[0].op != "sym":
            variable = fresh("argument", formula, *field.domain.facts)
            freed = rewrite(formula, lambda node, _: node.with_args(variable, *node.args[1:]) if node is one else None)  # noqa: B023
            yield Bound(freed, variable, other.args[0], (relation(variable, "==", one.args[0]),), "")


def _is_nonnegative(field: Field, formula: Node) -> bool:
    return within(field.sign(field.convert(formula)), NONNEGATIVE)


def abstracted(field: Field, value: Ratio, formula: Node) -> tuple[Node, list[Node]]:
    """The formula with a symbol for each bracket, and the facts about those. <p^a> becomes the a-th power of a norm."""
    taken, standing, facts = [formula, *field.domain.facts], {}, []
    for atom in _brackets(value):
        written, variable = field.tree(field.whole(atom.poly)), fresh("integral", *taken)
        inner = written.args[0]
        is_norm = inner.op == "pow" and inner.args[0] in (P, Q) and not inner.args[1].pointwise
        power = inner.args[1] if is_norm and field.sign(field.convert(inner.args[1])) == POSITIVE else ONE
        standing[written] = variable**power if "bracket" not in power.ops else variable
        taken.append(variable)
        facts += [having(variable, atom.signs)] if atom.signs != ANY else []

    def freed(node: Node) -> Node:
        return rewrite(node, lambda part, _: standing.get(part))

    related = [fact for fact in field.domain.facts if fact.op == "rel" and not standing.keys().isdisjoint(walk(fact))]
    return freed(formula), facts + [freed(fact) for fact in related]
