"""A second search for a sign, which first trades the goal for a simpler one, as one does on paper.

It clears factors, squares a radical away, takes logarithms, bounds each logarithm by its tangent, or uses concavity.
These steps lengthen a proof that can do without them, so they come last.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, permutations

from symbolic_nbdpd.kernel import analysis, rules
from symbolic_nbdpd.kernel.domain import (
    NEGATIVE,
    NIL,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    Domain,
    Exhausted,
    having,
    negated,
    within,
)
from symbolic_nbdpd.kernel.limits import in_field
from symbolic_nbdpd.kernel.normal_form import NormalForm
from symbolic_nbdpd.kernel.ratios import RANK, Ratio
from symbolic_nbdpd.kernel.theorem import Theorem
from symbolic_nbdpd.search.anchors import anchors, converted
from symbolic_nbdpd.search.inequalities import Search, checked, shows, unsure
from symbolic_nbdpd.search.integrals import Bound
from symbolic_nbdpd.search.variables import on_interval
from symbolic_nbdpd.terms.derivative import derivative
from symbolic_nbdpd.terms.substitution import fresh, substitute
from symbolic_nbdpd.terms.tree import ONE, ZERO, Node, add, bare, function, relation, rewrite, symbol, walk

DEPTH = 3
MAX_ANCHORS = 2
_SURE = (POSITIVE, NEGATIVE)


def by_reductions(claim: Node, domain: Domain) -> Theorem | None:
    return _Reducing().prove(claim, domain, DEPTH)


def by_any_search(claim: Node, domain: Domain) -> Theorem | None:
    return shows(claim, domain) or (by_reductions(claim, domain) if claim.value != "==" else None)


class _Reducing(Search):
    _is_inner = False  # whether the goal comes of a reduction; the first search has had the others

    def methods(
        self, field: NormalForm, formula: Node, value: Ratio, wanted: int, depth: int
    ) -> Iterator[Theorem | None]:
        is_integral, is_inner = any(atom.kind == "bracket" for atom in value.all_atoms), self._is_inner
        if not is_integral and depth and wanted in (NONNEGATIVE, POSITIVE):
            self._is_inner = True
            try:
                theorem = None if is_inner else _first(field, self._by_tangents(field, formula, value, wanted, depth))
                theorem = theorem or self._by_factor(field, value, wanted, depth)
            finally:
                self._is_inner = is_inner
            yield theorem
        self.is_thorough = is_inner
        yield from super().methods(field, formula, value, wanted, depth if is_integral or is_inner else 0)

    def _by_factor(self, field: NormalForm, value: Ratio, wanted: int, depth: int) -> Theorem | None:
        """From the one factor whose sign is open."""
        factors = unsure(field, value)
        if len(factors) != 1 or (signs := field.sign(value / factors[0])) not in _SURE:
            return None
        factor = factors[0] if signs == POSITIVE else -factors[0]
        for method in (self._monotone, self._squared, self._in_logarithms, self._concave, self._divided):
            if theorem := _first(field, method(field, factor, wanted, depth)):
                own = rules.stated(theorem)[0]
                form = Node("mul", (own, field.tree(value / field.convert(own))))
                return checked(rules.by_parts, field, having(form, wanted), form, [theorem])
        return None

    def _by_tangents(
        self, field: NormalForm, formula: Node, value: Ratio, wanted: int, depth: int
    ) -> Iterator[Theorem | None]:
        """Each logarithm, as it is written, lies between 1 - 1/u and u - 1."""
        written, slacks, premises = bare(formula), [], []
        for node in (node for node in walk(written) if node.value == "log" and node.symbols):
            at = [converted(field, _replaced(written, node, other)) for other in (ZERO, ONE)]
            if at[0] is None or at[1] is None or (signs := field.sign(at[1] - at[0])) not in _SURE:
                return
            u, t = node.args[0], fresh("t", formula, *field.domain.facts)
            slack = (function("log", t) - 1 + 1 / t) if signs == POSITIVE else (t - 1 - function("log", t))
            general = self.goal(slack, NONNEGATIVE, field.domain.where(relation(t, ">", 0)), 1)
            if not (lemma := checked(rules.instance, field, general, {t.value: u}, [])):
                return
            slacks.append(Node("mul", (rules.stated(lemma)[0], field.tree(field.abs(at[1] - at[0])))))
            premises.append(checked(rules.by_parts, field, having(slacks[-1], NONNEGATIVE), slacks[-1], [lemma]))
        if slacks and all(premises):
            rest = field.tree(value - field.convert(add(*slacks)))
            if "fn" not in rest.ops and (found := self.part(field, rest, wanted, depth - 1)) is not None:
                form = Node("add", (rest, *slacks))
                yield checked(rules.by_parts, field, having(form, wanted), form, premises + found)

    def _monotone(self, field: NormalForm, value: Ratio, wanted: int, depth: int) -> Iterator[Theorem | None]:
        """f(a) - f(b), by the mean value theorem for f."""
        formula = field.tree(value)
        calls = [field.tree(field.whole(a.poly)) for a in sorted(value.atoms, key=RANK)]
        for one, other in permutations(calls, 2) if len(calls) == 2 and all(call.op == "fn" for call in calls) else ():
            if one.with_args(*one.args[:-1], other.args[-1]) is other:
                t = fresh("argument", formula, *field.domain.facts)
                freed = _replaced(formula, one, one.with_args(*one.args[:-1], t))
                facts = (relation(t, "==", one.args[-1]),)
                yield self.bounded(field, Bound(freed, t, one.args[-1], other.args[-1], facts, None), wanted, depth)
                return

    def _squared(self, field: NormalForm, value: Ratio, wanted: int, depth: int) -> Iterator[Theorem | None]:
        """u - v has the sign of u^2 - v^2, if that is not negative and nor is u. One of the two holds a radical."""
        radicals = (atom for atom in value.atoms if atom.kind in ("root", "abs", "sin") and atom.label == 2)
        for atom in sorted((atom for atom in radicals if not atom.constant), key=RANK)[-1:]:
            rest = field.whole(value.num % atom.poly)
            for u, v in permutations((rest, value - rest)) if rest else ():
                a, b = (fresh(name, field.tree(value), *field.domain.facts) for name in "uv")
                needs = [(a, NONNEGATIVE), (a**2 - b**2, wanted)]
                yield self._instance(field, a + b, wanted, needs, {a: field.tree(u), b: field.tree(v)}, depth)

    def _in_logarithms(self, field: NormalForm, value: Ratio, wanted: int, depth: int) -> Iterator[Theorem | None]:
        """A difference of two products of gamma functions and powers."""
        products = {
            a for a in value.atoms if a.logarithm is not None or field.tree(field.whole(a.poly)).value == "Gamma"
        }
        groups = field.collected(value.num, products) if any(a.kind != "root" for a in products) else {}
        terms = [field.whole(c * field.monomial(powers)) for powers, c in groups.items()]
        for u, v in permutations(terms) if len(terms) == 2 else ():
            if field.sign(u) == POSITIVE and field.decide(v, (NEGATIVE, NONNEGATIVE)) == NEGATIVE:
                a, b = (fresh(name, field.tree(value), *field.domain.facts) for name in "uv")
                values = {a: field.tree(field.log(u)), b: field.tree(field.log(v))}
                general = function("exp", a) - function("exp", b)
                yield self._instance(field, general, wanted, [(a - b, wanted)], values, depth)

    def _instance(
        self,
        field: NormalForm,
        formula: Node,
        wanted: int,
        needs: list[tuple[Node, int]],
        values: dict[Node, Node],
        depth: int,
    ) -> Theorem | None:
        """A formula in fresh reals has a sign if some others have theirs; and these have, at the values."""
        at, lemmas = {name.value: value for name, value in values.items()}, list[Theorem]()
        for need, signs in needs:
            if (found := self.part(field, field.tree(field.convert(substitute(need, at))), signs, depth)) is None:
                return None
            lemmas += found
        ledger, facts = field.ledger, tuple(having(*need) for need in needs)
        alone = Domain(facts, (), ledger, field.domain.finite, field.domain.assumed_finite)
        return checked(rules.instance, field, Search().goal(formula, wanted, alone, 2), at, lemmas)

    def _divided(self, field: NormalForm, value: Ratio, wanted: int, depth: int) -> Iterator[Theorem | None]:
        """By the coefficient of a logarithm, or by one of several powers, so that the derivative loses a term."""
        atoms = sorted((atom for atom in value.atoms if not atom.constant), key=RANK)
        divisors = [field.whole(field.coefficients(value.num, a)[-1]) for a in atoms if a.kind in ("log", "atan")]
        if bases := {a for atom in value.all_atoms - value.atoms if atom.kind == "log" for a in atom.args[0].atoms}:
            powers = field.collected(value.num, bases | {atom for atom in atoms if atom.kind == "exp"})
            divisors.append(field.whole(field.monomial(next(iter(powers)))))
        yield checked(on_interval, field, value, wanted)
        for divisor in {each.key: each for each in (*divisors, field.one)}.values():
            if field.sign(divisor) in _SURE:
                formula = field.tree(quotient := value / field.abs(divisor))
                for x, anchor in islice(anchors(field, quotient, formula), MAX_ANCHORS):
                    yield self.through(field, formula, x, anchor, wanted, field.domain, depth)

    def _concave(self, field: NormalForm, value: Ratio, wanted: int, depth: int) -> Iterator[Theorem | None]:
        """A concave formula rises from one end of a range as far as its slope is positive, and then falls."""
        formula, domain = field.tree(value), field.domain
        for atom in sorted((a for a in value.all_atoms if a.kind == "symbol" and a.lower and a.upper), key=RANK):
            x, ends = symbol(atom.label), (field.tree(atom.lower[-1][0]), field.tree(atom.upper[-1][0]))
            slope = bare(derivative(formula, x))
            bend = converted(field, bare(derivative(slope, x)))
            if bend is None or not within(field.sign(bend), NONPOSITIVE):
                continue

            def from_end(case: Domain) -> Theorem | None:
                side = POSITIVE if case.facts[-1].value == ">=" else NEGATIVE
                end = ends[side == NEGATIVE]  # noqa: B023
                return self._towards(formula, x, end, side, wanted, case, depth)  # noqa: B023

            yield rules.by_split(having(formula, wanted), domain, slope, (NONNEGATIVE, NEGATIVE), from_end)

    def _towards(
        self, formula: Node, x: Node, end: Node, side: int, wanted: int, domain: Domain, depth: int
    ) -> Theorem | None:
        """From an end to x, where the slope is known. On the way it is measured from there."""
        xi = fresh("xi", formula, end, *domain.facts)

        def along(region: Domain) -> Theorem | None:
            if region.facts[-1].value == "==":
                return self.goal(formula, wanted, region, depth - 1)
            path = analysis.Path(region, formula, x, end, side, xi)
            slope, signs = (path.slope, wanted) if side == POSITIVE else (-path.slope, negated(wanted))
            start = self.goal(path.limit, NONNEGATIVE, region, depth - 1)

            def rising(own: NormalForm) -> Theorem | None:
                lemma = self.through(own, slope, xi, x, wanted, path.between, 2)
                return lemma and checked(rules.by_parts, own, having(path.slope, signs), path.slope, [lemma])

            return start and checked(path.mean_value, wanted, start, in_field(path.between, rising))

        return rules.by_split(having(formula, wanted), domain, x - end, (side, NIL), along)


def _first(field: NormalForm, attempts: Iterator[Theorem | None]) -> Theorem | None:
    """One reduction leaves a share of the steps to the others."""
    with suppress(Exhausted), field.ledger.at_most(field.ledger.steps * 3 // 4):
        return next(filter(None, attempts), None)
    return None


def _replaced(formula: Node, old: Node, new: Node) -> Node:
    return rewrite(formula, lambda part, _: new if part is old else None)
