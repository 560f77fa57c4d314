"""What a domain's facts say about the atoms: signs of polynomials, bounds, and values fixed by equations."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from symbolic_nbdpd.terms.derivative import derivative
from symbolic_nbdpd.terms.tree import Node, walk
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel.domain import (
    ANY,
    NEGATIVE,
    NIL,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    SIGNS,
    Empty,
    Exhausted,
    NotReal,
    Split,
    ZeroDenominator,
    having,
    negated,
    raised,
    times,
    within,
)
from symbolic_nbdpd.kernel.ratios import Atom, Poly, Ratio

if TYPE_CHECKING:
    from symbolic_nbdpd.kernel.field import Field

MAX_INSTANCES = 60  # of assumptions about every value of a function


class _Solved(Exception):
    """An equation has fixed an atom, so all that was learnt is learnt again in terms of its value."""


def singular(fact: Node) -> set[str]:
    """The functions that an assumption for every z > 0 could keep from being smooth at 0, as v'(z) == 1/z does."""
    uses = [node for node in walk(fact) if node.op == "apply"]
    rest = walk(fact.args[0], below=lambda node: () if node.op == "apply" else node.args)
    plain = len(uses) == 1 and fact.args[1] not in rest and all(arg.op in ("sym", "num") for arg in uses[0].args)
    return set() if plain else {use.value[0] for use in uses}


class Facts:
    """Leaving a fact out is always sound, so one that cannot be converted is passed over."""

    def __init__(self, field: Field) -> None:
        self.field = field
        self.signs: dict[str, int] = {}  # of monic polynomials
        self.loose: list[tuple[Poly, int]] = []  # the facts that are not bounds
        self._values: dict[Atom, Node] = {}
        self._ranges: list[Node] = []  # those of the fixed atoms
        self._universal = [fact for fact in field.domain.facts if fact.op == "every" and fact.args[0].op == "rel"]
        self._singular = {name for fact in field.domain.facts if fact.op == "every" for name in singular(fact)}
        self._instances: set[Node] = set()
        self._loading = True

    def load(self) -> None:
        while True:
            try:
                self._load()
                self._loading = False
                if any(not self.field.signs.unaided(poly) & signs for poly, signs in self.loose):
                    raise Empty
                return
            except _Solved:
                self.field.converted.clear()
                self.field.signs.forget()
                self.signs, self.loose, self._instances = {}, [], set()
                for atom in self.field.atoms:
                    atom.lower, atom.upper = [], []

    def _load(self) -> None:
        domain = self.field.domain
        waiting = [(f, True) for f in (*self._ranges, *domain.facts) if f.op == "rel"]
        waiting += [(having(denominator, NONZERO), False) for denominator in domain.denominators]
        while waiting:
            stopped = [(pair, why) for pair in waiting if (why := self._take(*pair)) is not None]
            if len(stopped) == len(waiting):
                for _, why in stopped:
                    if isinstance(why, Split):
                        raise why
                return
            waiting = [pair for pair, _ in stopped]

    def _take(self, fact: Node, assumed: bool) -> Exception | None:
        """Learn one fact. Gives the reason if other facts might let more be learnt from it."""
        try:
            left, right = map(self.field.convert, fact.args)
            value = left - right
            if (
                fact.value == "!="
                and fact.args[0] in self.field.domain.denominators
                and not assumed
                and self.field.sign(value) & NIL
            ):
                self.field.ledger.left_out[fact.args[0]] = None
            return None if self.learn(value, SIGNS[fact.value]) else Undecided()
        except Exhausted:
            raise
        except (Split, Undecided) as why:
            if assumed and isinstance(why, NotReal | ZeroDenominator):
                raise Empty from None
            return why

    def learn(self, value: Ratio, signs: int, again: bool = False) -> bool:
        """Record the signs of a value, `again` if they are known in another form. False if no one factor bears them."""
        field = self.field
        if value.den.is_one() and value.num.total_degree() == 1 and not again:  # most assumptions are bounds
            lead = value.num.leading_coefficient()
            self._restrict(value.num / lead, signs if lead > 0 else negated(signs))
            return True
        known = field.sign(value)
        if not known & signs:
            raise Empty
        if value.rational is not None or (signs == NONZERO and not known & NIL):
            return True
        scale, factors = field.factors(value)
        signs, unknown = signs if scale > 0 else negated(signs), []
        anew = max((f for f, k in factors if k > 0), key=len, default=None) if again else None
        for factor, power in factors:
            if len(factors) > 1 and (power < 0 or not signs & NIL):
                self._restrict(factor, NONZERO)
            own = raised(field.sign(field.whole(factor)), power) if factor is not anew else raised(ANY, power)
            if own in (POSITIVE, NEGATIVE):
                signs = times(signs, own)
            else:
                unknown.append((factor, abs(power)))
        if not unknown and not signs & POSITIVE:
            raise Empty
        if len(unknown) == 1:
            factor, power = unknown[0]
            self._restrict(factor, sum(one for one in (NEGATIVE, NIL, POSITIVE) if raised(one, power) & signs), again)
        elif unknown and signs != NONZERO:
            product = field.unit
            for factor, power in unknown:
                product *= factor**power
            if (product, signs) not in self.loose:
                self.loose.append((product, signs))
                field.signs.forget()
        return len(unknown) < 2 or signs == NONZERO

    def note(self, value: Ratio, signs: int) -> None:
        """Record signs that a value is known to have, without drawing anything from them."""
        if signs != ANY and not value.num.is_constant():
            lead = value.num.leading_coefficient()
            signs = times(signs, self.field.sign(self.field.whole(value.den * lead)) & NONZERO)
            key = str(value.num / lead)
            self.signs[key] = self.signs.get(key, ANY) & signs
            self.field.signs.forget()

    def _restrict(self, factor: Poly, signs: int, again: bool = False) -> None:
        field, known = self.field, self.field.sign(self.field.whole(factor))
        if within(self.signs.get(str(factor), ANY) if again else known, signs):
            return
        signs &= known
        if not signs:
            raise Empty
        self.signs[str(factor)] = signs
        field.signs.forget()
        if signs == NIL and self._loading:
            self._solve(factor)
        if signs != NONZERO and not self._bound(factor, signs):
            self.loose.append((factor, signs))
        if (twin := field.signs.twin(factor)) is not None:
            self.learn(twin, signs, again=True)

    def _linear(self, poly: Poly, atom: Atom) -> tuple[Ratio, int] | None:
        """The value of the atom at which the polynomial is zero, and the signs of the slope, if it is never zero."""
        field = self.field
        if poly.degrees()[atom.slot] == 1:
            slope, rest = divmod(poly, atom.poly)
            if not (signs := field.sign(field.whole(slope))) & NIL:
                return field.ratio(-rest, slope), signs
        return None

    def _solve(self, poly: Poly) -> None:
        atoms = self.field.atoms_of(poly)
        for atom in sorted(atoms, key=lambda atom: (atom.kind != "symbol", atom.rank), reverse=True):
            free = atom.kind in ("symbol", "bracket", "apply") and not any(atom in other.below for other in atoms)
            if free and atom not in self._values and (found := self._linear(poly, atom)):
                self._values[atom] = self.field.tree(found[0])
                self._ranges += [having(self.field.tree(self.field.whole(poly // atom.poly)), found[1])]
                self._ranges += [having(self._values[atom], atom.signs)] if atom.signs != ANY else []
                raise _Solved

    def _bound(self, poly: Poly, signs: int) -> bool:
        """Make the fact a bound on its latest atom, and pass on what that implies for the earlier ones."""
        atom = max(self.field.atoms_of(poly), key=lambda atom: atom.rank)
        found = self._linear(poly, atom)
        if not found or found[1] == NONZERO:
            return False
        value, signs = found[0], times(signs, found[1])
        strict = not signs & NIL
        if within(signs, NONNEGATIVE):
            atom.lower.append((value, strict))
            for other, either in atom.upper + [(self.field.zero, False)] * within(atom.signs, NONPOSITIVE):
                self.learn(other - value, POSITIVE if strict or either else NONNEGATIVE)
        if within(signs, NONPOSITIVE):
            atom.upper.append((value, strict))
            for other, either in atom.lower + [(self.field.zero, atom.signs == POSITIVE)] * within(
                atom.signs, NONNEGATIVE
            ):
                self.learn(value - other, POSITIVE if strict or either else NONNEGATIVE)
        self.field.signs.forget()
        return signs != NIL

    def value_of(self, atom: Atom) -> Ratio:
        return self.field.convert(self._values[atom]) if atom in self._values else self.field.whole(atom.poly)

    def application(self, label: Any, args: tuple[Ratio, ...]) -> Ratio:
        """A value of an arbitrary function, with the assumptions about all its values applied at this argument."""
        field, (name, orders) = self.field, label
        if name in self._singular and field.decide(args[0], (POSITIVE, NONPOSITIVE)) != POSITIVE:
            raise Undecided(f"the assumptions on {name} may make it singular, so its argument has to be positive")
        for fact in self._universal if self._universal and field.sign(args[0]) == POSITIVE else ():
            claim, variable = fact.args
            uses = [use for use in walk(claim) if use.op == "apply" and use.value[0] == name]
            at = {variable.value: field.tree(args[0])}
            explicit = claim.value == "==" and any("apply" not in side.ops for side in claim.args)
            if explicit and len(uses) == 1 and uses[0] in claim.args and uses[0].args == (variable,):
                if orders >= uses[0].value[1]:  # the equation gives the value
                    formula = claim.args[claim.args[0] is uses[0]]
                    return field.convert(substitute(derivative(formula, variable, orders[0] - uses[0].value[1][0]), at))
            elif any(use.args[0] is variable and use.value[1] == orders for use in uses):
                instance = substitute(claim, at)
                if instance not in self._instances and len(self._instances) < MAX_INSTANCES:
                    self._instances.add(instance)
                    self._take(instance, assumed=False)
        return field.atom("apply", args, label)
