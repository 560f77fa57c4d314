"""Exact points, and the signs that formulas certainly have there."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from flint import fmpq

from symbolic_nbdpd.terms.derivative import instantiate
from symbolic_nbdpd.terms.tree import Node, rewrite
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.precision import working_precision
from symbolic_nbdpd.kernel.balls import Evaluator, Imprecise, NotReal, Value, precisions, signs_of
from symbolic_nbdpd.kernel.cases import cases
from symbolic_nbdpd.kernel.domain import ANY, SIGNS, Domain, Ledger, gap, within
from symbolic_nbdpd.search.spaces import Space
from symbolic_nbdpd.kernel.trees import rational_tree

Functions = Mapping[str, tuple[tuple[Node, ...], Node]]  # each name's variables and formula


def with_functions(formula: Node, functions: Functions) -> Node:
    for name, (variables, body) in functions.items():
        formula = instantiate(formula, name, variables, body)
    return formula


def summed(formula: Node, space: Space) -> Node:
    """The formula with each bracket written out as a sum over the space."""

    def rule(node: Node, again: Callable[[Node], Node]) -> Node | None:
        if node.op != "bracket":
            return None if "bracket" in node.ops else node
        integrand = again(node.args[0])
        terms = (
            Node("mul", (rational_tree(weight), substitute(integrand, {k: rational_tree(v) for k, v in at.items()})))
            for weight, at in space
        )
        return Node("add", tuple(terms))

    return rewrite(formula, rule)


@dataclass
class Point:
    """A value for each symbol, a sample space, and a formula for each arbitrary function."""

    values: Mapping[str, Node]
    space: Space
    functions: Functions
    ledger: Ledger
    _evaluators: dict[int, Evaluator] = field(default_factory=dict)

    def closed(self, formula: Node) -> Node:
        """The formula with everything put in."""
        return substitute(summed(with_functions(formula, self.functions), self.space), self.values)

    def value(self, formula: Node, bits: int = 128) -> Value:
        self.ledger.spend(10)
        with working_precision(bits):
            if bits not in self._evaluators:
                constant = Evaluator({})
                self._evaluators[bits] = Evaluator({k: constant(v) for k, v in self.values.items()}, self.space)
            return self._evaluators[bits](with_functions(formula, self.functions))

    def signs(self, formula: Node, *, exactly: bool) -> int:
        """The sign from a ball; failing that, and if `exactly`, from the normal form. ANY where it is not defined."""
        try:
            for bits in (128, 0) if "lim" not in formula.ops else ():
                try:
                    if (signs := signs_of(self.value(formula, bits or precisions(formula)[1]))) != ANY:
                        return signs
                except Imprecise:
                    continue
        except NotReal:
            return ANY
        if exactly:
            closed = self.closed(formula)
            found = [outcome for _, outcome in cases(Domain(ledger=self.ledger), lambda f: f.sign(f.convert(closed)))]
            if len(found) == 1 and not isinstance(found[0], Undecided):
                return found[0]
        return ANY

    def meets(self, fact: Node) -> bool:
        """Whether a relation certainly holds; one from within a bracket, at every point of the space."""
        if fact.op == "whole":
            with suppress(NotReal):
                return isinstance(value := self.value(fact.args[0]), fmpq) and value.q == 1
            return False
        if fact.pointwise:
            everywhere = ({name: rational_tree(value) for name, value in at.items()} for _, at in self.space)
            return all(self.meets(substitute(fact, at, in_brackets=False)) for at in everywhere)
        wanted = SIGNS[fact.value]
        return within(self.signs(gap(fact), exactly=bool(wanted & SIGNS["=="]) or "lim" in fact.ops), wanted)
