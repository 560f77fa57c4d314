"""What a claim's assumptions mean: hypotheses, symbols that they fix or tie, and ranges that confine limits."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from symbolic_nbdpd.defaults import THETA
from symbolic_nbdpd.errors import InputError, pointing_into
from symbolic_nbdpd.syntax.elaboration import elaborated
from symbolic_nbdpd.syntax.letters import outside_exponents
from symbolic_nbdpd.syntax.scope import Definition, Scope
from symbolic_nbdpd.terms.derivative import applications
from symbolic_nbdpd.terms.statement import Statement
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import INFINITY, Node, forall, links, relation, rewrite, symbol, walk
from symbolic_nbdpd.terms.variables import Sort, Variable, plain_name


def fixing(assumption: Node) -> tuple[str, Node] | None:
    """The real that an assumption such as `kappa == 1 + gamma` fixes, and its value."""
    if assumption.value == "==":
        for name, value in (assumption.args, assumption.args[::-1]):
            if name.op == "sym" and name.value not in value.symbols and name.value.sort is Sort.REAL:
                return name.value, value
    return None


class Assumed(NamedTuple):
    written: Node
    meant: Node  # as it was read, but that `f < oo` says only that f is a real
    text: str


class Hypotheses:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.assumed: list[Assumed] = []
        self._same: dict[Variable, Node] = {}  # functions that are assumed to be others

    def assume(self, chain: Node, text: str) -> None:
        if chain.op not in ("rel", "and") and (chain.op, chain.value) != ("call", "forall"):
            raise InputError("a relation is due: one of == != >= > <= <", text)
        for link in links(chain):
            self.assumed.append(Assumed(link, _finite(link), text))
            with pointing_into(text):
                self._learn(self.assumed[-1].meant)

    def _learn(self, link: Node) -> None:
        scope = self.scope
        fact = elaborated(scope, link)[0] if link.value == "==" or scope.functions else link
        if link.op != "rel" or self._quantified(fact)[0]:
            return
        sorts = {side.value.sort if side.op == "sym" else None for side in fact.args}
        if link.value == "==" and sorts in ({Sort.DENSITY}, {Sort.MEASURE}) and not scope.support:
            kept, other = sorted(
                (substitute(side, self._same) for side in fact.args), key=lambda f: not scope.score_of(f.value)
            )
            if not scope.score_of(other.value):
                self._same = {name: substitute(value, {other.value: kept}) for name, value in self._same.items()}
                self._same[other.value] = kept
                return
        pair = fixing(fact) if not self._quantified(fact)[1] else None
        if pair and symbol(pair[0]) in link.args and pair[0] not in scope.definitions:
            name, value = pair
            scope.define(name, Definition((), link.args[link.args[0] is symbol(name)], "fixed"))
            if value.op in ("sym", "apply"):  # either side may be the one that was meant to be fixed
                scope.tied.setdefault(name, set()).add(value.value if value.op == "sym" else value.value[0])
        elif link.args[0] is not link.args[1]:
            scope.ranges.append(link)

    def tie(self) -> None:
        """An equation that fixes no symbol makes its functions, or else its numbers, depend on each thing in it."""
        scope, ties = self.scope, []
        for fact in self._equations():
            functions = {use.value[0] for use in applications(fact)}
            own = {name for name in fact.symbols if "#" not in name}.difference(*self._quantified(fact))
            numbers = {name for name in own if not name.pointwise}
            ties.append((numbers | functions, functions or numbers))
            moving = {*(own - numbers), *(THETA.symbols if any(map(scope.score_of, own - numbers)) else ())}
            ties.append((moving, functions or numbers & outside_exponents(fact)))
        reached = {name: {name} for members, _ in ties for name in members}
        for name in reached:
            for _ in ties:
                reached[name] = reached[name].union(*(tied for members, tied in ties if members & reached[name]))
            if reached[name] - {name}:
                scope.tied.setdefault(name, set()).update(reached[name] - {name})

    def _equations(self) -> Iterator[Node]:
        for entry in (entry for entry in self.assumed if entry.meant.value in ("==", "forall")):
            with pointing_into(entry.text):
                fact = substitute(elaborated(self.scope, entry.meant)[0], self._same)
            parts = walk(
                fact, below=lambda node: node.args[:1] if node.op == "forall" else node.args if node.op == "and" else ()
            )
            yield from (part for part in parts if part.value == "==" and part.args[0] is not part.args[1])

    def _quantified(self, fact: Node) -> tuple[list[str], list[str]]:
        """The declared variables of a fact's functions that stand in their arguments: the first ones, and the rest."""
        found: tuple[dict[str, None], dict[str, None]] = {}, {}
        for use in applications(fact) if fact.op == "rel" else ():
            for place, name in enumerate(self.scope.functions[use.value[0]]):
                if name in use.symbols:
                    found[place > 0][name] = None
        if (
            fact.value == "=="
            and fact.args[0].op == "sym"
            and fact.args[1].op == "apply"
            and not any(fact.args[1].value[1])
        ):
            return [], [*found[0], *found[1]]  # `c == f(z)` may name a value, or say that f is constant
        return list(found[0]), [name for name in found[1] if name not in found[0]]

    def statement(self, written: Node) -> tuple[Statement, list[str]]:
        """A claim with its hypotheses, and those as people read them.

        An assumption in a function's declared variable is about every positive value of it. A further declared
        variable may be meant in either way: a proof uses it as it stands, and a witness meets it for every value.
        """
        scope = self.scope
        claim, brought = elaborated(scope, written)
        facts, stricter, shown = list[Node](), list[Node](), list[str]()
        for entry in self.assumed:
            with pointing_into(entry.text):
                fact, more = elaborated(scope, entry.meant)
            firsts, others = self._quantified(fact)
            if not firsts or not claim.symbols.isdisjoint(firsts):
                facts.append(fact)
            if firsts:
                facts.append(self._for_every(fact, firsts))
            if others:
                stricter.append(self._for_every(fact, firsts + others))
            if entry.meant is entry.written or "bracket" in fact.ops:
                shown.append(to_text(entry.written) + "".join(f" for every {name} > 0" for name in firsts))
            brought += more
        brought = [fact for fact in dict.fromkeys(brought) if fact not in facts]
        shown += [to_text(fact) for fact in brought if fact.symbols]
        facts = [fact for fact in facts + brought if not _says_nothing(fact)]
        stricter += [relation(symbol(name), "==", value) for name, value in self.fixed().items() if value.pointwise]
        if scope.support and scope.support.discrete:
            facts.append(Node("integer", (scope.support.point,)))
        claim = _confined(claim, [fact for fact in brought if len(fact.symbols) == 1])
        claim, *rest = (substitute(term, self._same) for term in (claim, *facts, *stricter))
        return Statement(claim, tuple(rest[: len(facts)]), tuple(rest[len(facts) :]), scope.support), shown

    def _for_every(self, fact: Node, names: list[str]) -> Node:
        for name in names:
            variable = self.scope.copy_of(name)
            fact = forall(substitute(fact, {name: variable}), variable, relation(variable, ">", 0))
        return fact

    def fixed(self) -> dict[str, Node]:
        names = (name for name, definition in self.scope.definitions.items() if definition.kind == "fixed")
        return {name: elaborated(self.scope, symbol(name))[0] for name in names}


def _finite(link: Node) -> Node:
    if link.op != "rel" or link.value[0] not in "<>":
        return link
    low, high = link.args[:: -1 if link.value[0] == ">" else 1]
    if (high is INFINITY) == (low is -INFINITY) or low is high:
        return link
    return relation(low, "==", low) if high is INFINITY else relation(high, "==", high)


def _says_nothing(fact: Node) -> bool:
    """Whether a fact is `v == v` for a value that is defined everywhere."""
    return fact is relation(fact.args[0], "==", fact.args[0]) and fact.ops.isdisjoint(
        ("div", "pow", "fn", "lim", "bracket")
    )


def _confined(claim: Node, ranges: list[Node]) -> Node:
    """A range that a derived quantity brings confines every limit in its symbol, as an assumption would."""

    def rule(node: Node, again: Callable[[Node], Node]) -> Node | None:
        if node.op != "lim":
            return None if "lim" in node.ops else node
        body, variable, point, *confined = node.args
        name = plain_name(variable.value)
        more = (substitute(fact, {name: variable}) for fact in ranges if name in fact.symbols)
        return node.with_args(again(body), variable, again(point), *dict.fromkeys((*confined, *more)))

    return rewrite(claim, rule) if ranges else claim
