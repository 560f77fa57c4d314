"""The normal form: a tree becomes a rational function of atoms, and every subtree is shown to be real on the way."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any

from symbolic_nbdpd.terms.tree import Node, is_pointwise
from symbolic_nbdpd.terms.variables import plain_name
from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.search import brackets, special
from symbolic_nbdpd.kernel.domain import (
    ANY,
    NEGATIVE,
    NIL,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    SIGNS,
    Domain,
    NotReal,
    Split,
    ZeroDenominator,
    gap,
    plus,
    within,
)
from symbolic_nbdpd.kernel.facts import Facts
from symbolic_nbdpd.kernel.powers import Powers
from symbolic_nbdpd.kernel.ratios import Atom, Ratio, Ring
from symbolic_nbdpd.kernel.signs import Signs
from symbolic_nbdpd.kernel.trees import Trees


class Field(Ring):
    """Formulas on one domain. What depends on a sign that the domain leaves open raises `Split`.

    >>> from symbolic_nbdpd.syntax.formulas import assumptions, formula
    >>> field = Field(Domain(assumptions(["x > 0"])))
    >>> bool(field.convert(formula("log(x^2 + 2*x + 1) - 2*log(x + 1)")))
    False
    """

    def __init__(self, domain: Domain, size: int = 24, limits: Callable[[Field, Node], Ratio] | None = None) -> None:
        super().__init__(size, domain.ledger)
        self.domain, self._limits = domain, limits
        self.converted: dict[Node, Ratio] = {}
        self._known: dict[tuple[str, Any], list[Atom]] = {}
        self.powers, self.signs, self.facts = Powers(self), Signs(self), Facts(self)
        self.tree = Trees(self).tree
        self.facts.load()

    def convert(self, node: Node) -> Ratio:
        value = self.converted.get(node)
        if value is None:
            value = self.converted[node] = self._converted(node)
        return value

    def _converted(self, node: Node) -> Ratio:
        match node.op:
            case "num":
                return self.number(node.value)
            case "sym":
                positive = plain_name(node.value) in ("p", "q")
                kind = "density" if is_pointwise(node.value) else "symbol"
                return self.atom(kind, (), node.value, POSITIVE if positive else ANY)
            case "const" if node.value == "pi":
                return self.atom("pi", (), None, POSITIVE)
            case "const" if node.value == "e":
                return self.powers.exp(self.one)
            case "const":
                raise Undecided("oo may stand only as a whole side of a claim, or as the point of a limit")
            case "lim" if self._limits:
                return self._limits(self, node)
            case "given":
                for requirement in node.args[1:]:
                    require(requirement, self.convert, self.sign, self.decide)
                return self.convert(node.args[0])
        args = [self.convert(arg) for arg in node.args]
        match node.op:
            case "add":
                return self._sum(node.args, args)
            case "mul":
                return reduce(Ratio.__mul__, args)
            case "neg":
                return -args[0]
            case "div":
                return args[0] / self.nonzero(args[1], node.args[1])
            case "pow":
                return self.power(args[0], args[1], node)
            case "fn":
                return self.function(node.value, args, node)
            case "bracket":
                return brackets.integral(self, args[0])
            case "apply":
                return self.facts.application(node.value, tuple(args))
        raise Undecided(f"no rule gives the value of {to_text(node)}")

    def _sum(self, terms: tuple[Node, ...], values: list[Ratio]) -> Ratio:
        """A sum with a square in it may have a sign that is plain now, and hidden once it is multiplied out."""
        total = reduce(Ratio.__add__, values)
        squares = [_is_square(term) and len(value.num) > 1 for term, value in zip(terms, values, strict=True)]
        if any(squares):
            each = (NONNEGATIVE if square else self.sign(value) for square, value in zip(squares, values, strict=True))
            self.facts.note(total, reduce(plus, each))
        return total

    def function(self, name: str, args: list[Ratio], node: Node) -> Ratio:
        value = args[-1]
        match name:
            case "exp":
                return self.powers.exp(value)
            case "log":
                self.check(value, POSITIVE, node)
                return self.powers.log(value)
            case "sqrt":
                return self.power(value, self.one / self.number(2), node)
            case "abs":
                return self.powers.abs(value)
            case "sign":
                return self.powers.sign(value)
            case "sinh" | "cosh" | "tanh":
                return special.hyperbolic(name, self.powers.exp(value), self.powers.exp(-value), self.one)
            case "atan":
                return special.atan(self, value)
        return special.gamma_family(self, name, args, node)

    def power(self, base: Ratio, exponent: Ratio, node: Node) -> Ratio:
        """base^exponent, where 0^0 is 1 and a negative power of 0 is a zero denominator."""
        if (whole := exponent.integer) is not None:
            return (base if whole >= 0 else self.nonzero(base, node.args[0])) ** whole
        signs = self.check(base, NONNEGATIVE, node)
        if signs == NONNEGATIVE and base.pointwise:
            self.check(exponent, POSITIVE, node)
            return self.powers.of_nonnegative(base, exponent)
        if signs == POSITIVE or self.decide(base, (NIL, POSITIVE)) == POSITIVE:
            return self.powers.exp(exponent * self.powers.log(base))
        signs = self.decide(exponent)
        if signs == NEGATIVE:
            raise ZeroDenominator(node.args[0])
        return self.one if signs == NIL else self.zero

    def atom(self, kind: str, args: tuple[Ratio, ...], label: Any = None, signs: int = ANY) -> Ratio:
        """The atom with these arguments, made if it is new; or its value, if an equation has fixed it."""
        found = self.find(kind, args, label) or self.keep(self.new_atom(kind, args, label, signs))
        return self.facts.value_of(found)

    def find(self, kind: str, args: tuple[Ratio, ...], label: Any = None) -> Atom | None:
        for atom in self.of_kind(kind, label):
            if all(self._same(a, b) for a, b in zip(atom.args, args, strict=True)):
                return atom
        return None

    def of_kind(self, kind: str, label: Any = None) -> list[Atom]:
        return self._known.setdefault((kind, label), [])

    def keep(self, atom: Atom) -> Atom:
        self.of_kind(atom.kind, atom.label).append(atom)
        return atom

    def _same(self, a: Ratio, b: Ratio) -> bool:
        if a.den == b.den:
            return bool(a.num == b.num)
        return bool(self.radicals) and not a - b

    def sign(self, value: Ratio) -> int:
        """The signs that `value` may take on the domain."""
        return self.signs.of(value)

    def decide(self, value: Ratio, groups: tuple[int, ...] = (NEGATIVE, NIL, POSITIVE), need: str = "") -> int:
        """The signs of `value`, once the domain is so narrow that they lie in one of the groups."""
        signs = self.sign(value)
        if any(within(signs, group) for group in groups):
            return signs
        cases = (NONZERO, NIL) if NONZERO in groups else (POSITIVE, NEGATIVE, NIL)
        for factor, _ in sorted(self.factors(value)[1], key=lambda pair: (pair[1] % 2 == 0, len(pair[0]))):
            part = self.whole(factor)
            left = tuple(case for case in cases if case & self.sign(part))
            if len(left) > 1 and not part.pointwise:
                raise Split(self.tree(part), left, need)
        raise Undecided(need or f"the sign of {to_text(self.tree(value))} is not known at each point of the space")

    def check(self, value: Ratio, wanted: int, node: Node) -> int:
        """The signs of the argument of `node`, which is real only if they are among those wanted."""
        signs = self.sign(value)
        if within(signs, wanted):
            return signs
        signs = self.decide(value, (wanted, ANY & ~wanted), need_of(node, wanted))
        if not within(signs, wanted):
            raise (NotReal if node.value in ("log", "sqrt") else Undecided)(need_of(node, wanted))
        return signs

    def nonzero(self, value: Ratio, node: Node) -> Ratio:
        if not value or (node not in self.domain.denominators and self.decide(value, (NONZERO, NIL)) == NIL):
            raise ZeroDenominator(node)
        return value


def _is_square(node: Node) -> bool:
    return node.op == "pow" and node.args[1].op == "num" and node.args[1].value % 2 == 0


def need_of(node: Node, wanted: int) -> str:
    argument = node.args[0 if node.op == "pow" else -1]
    return f"{to_text(node)} needs {to_text(argument)} {'>' if wanted == POSITIVE else '>='} 0"


def require(
    requirement: Node, value: Callable[[Node], Any], sign: Callable[[Any], int], decide: Callable[[Any], int]
) -> None:
    """Show that a formula is defined, or that a relation or one of several holds."""
    if requirement.op not in ("rel", "or"):
        value(requirement)
        return
    options = requirement.args if requirement.op == "or" else (requirement,)
    for judge in (sign, decide):
        if any(within(judge(value(gap(option))), SIGNS[option.value]) for option in options):
            return
    raise Undecided(f"the formula is defined only where {to_text(requirement)}")
