"""The setting of a claim: its names, model and assumptions, in which its statement is read."""

from __future__ import annotations

from dataclasses import dataclass

from symbolic_nbdpd.terms.tree import INFINITY, Node, is_pointwise, relation, symbol, walk
from symbolic_nbdpd.defaults import P, Q
from symbolic_nbdpd.terms.variables import plain_name
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.claims.builtins import BUILTINS
from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.claims.definitions import MAX_DEFINITIONS, declared_scope, names_in
from symbolic_nbdpd.errors import InputError, Undecided, pointing_into
from symbolic_nbdpd.syntax.meaning import Definition, Scope, links
from symbolic_nbdpd.syntax.formulas import fixing
from symbolic_nbdpd.syntax.reading import read
from symbolic_nbdpd.terms.text import to_text


@dataclass
class Reading:
    """A statement as it was written, what it means, and the facts that it is claimed under."""

    written: Node
    meaning: Node
    facts: list[Node]
    shown: list[str]  # the assumptions, for people
    fixed: dict[str, Node]

    @property
    def symbols(self) -> list[str]:
        bound = self.meaning.args[1].symbols if self.meaning.value == "admissible" else frozenset()
        return sorted({plain_name(name) for name in self.meaning.symbols - bound} - {""})


class Setting:
    def __init__(self, claim: Claim) -> None:
        if max(len(claim.define), len(claim.assume)) > MAX_DEFINITIONS:
            raise InputError(f"a claim may have {MAX_DEFINITIONS} definitions, and as many assumptions")
        declared = declared_scope(claim.functions, claim.define)[0]
        self.scope = Scope(dict(declared.definitions), dict(declared.functions), BUILTINS)
        self._assumed: list[tuple[Node, str]] = []  # each as it was read, and its text
        self._same_densities = self.discrete = False
        if claim.tex:
            from symbolic_nbdpd.syntax.manuscript import manuscript

            paper = manuscript(claim.tex)
            self.scope.equation = lambda label: paper.equation(label, self.names, self._symbols())
        if claim.model:
            from symbolic_nbdpd.claims.modelled import bind_model

            self.discrete = bind_model(self.scope, claim.model).discrete
            for fact in self.scope.model_ranges:
                self._assume(fact, to_text(fact))
        self.names: dict[str, int] = names_in(self.scope)
        for text in claim.assume:
            with pointing_into(text):
                for link in links(read(text, self.names)):
                    self._assume(link, text)
        self._tie()

    def _assume(self, link: Node, text: str) -> None:
        scope = self.scope
        low, high = link.args[:: -1 if link.value[0] == ">" else 1]
        if (
            link.value[0] in "<>" and (high is INFINITY) != (low is -INFINITY) and low is not high
        ):  # `x < oo` says only that x is real
            finite = low if high is INFINITY else high
            link = relation(finite, "==", finite)
        self._assumed.append((link, text))
        if link.value == "==" and set(link.args) == {P, Q} and not scope.integrate:
            self._same_densities = True
            return
        meant = scope.meaning(link) if link.value == "==" or scope.functions else link
        pair = None if self._variables(meant) else fixing(meant)
        if pair and symbol(pair[0]) in link.args and pair[0] not in scope.definitions:
            scope.definitions[pair[0]] = Definition((), link.args[link.args[0] is symbol(pair[0])], fixed=True)
            name, value = pair
            if value.op in ("sym", "apply"):  # either side may be the one that was meant to be fixed
                scope.dependents.setdefault(name, set()).add(value.value if value.op == "sym" else value.value[0])
            for moving in value.symbols if name == "theta" else ():
                scope.dependents.setdefault(moving, set()).update("ps")
        elif "apply" not in meant.ops:
            scope.assumptions.append(link)

    def _tie(self) -> None:
        """An equation that fixes no symbol makes its functions, or else its symbols, depend on each thing in it."""
        scope, ties = self.scope, []
        for fact in (scope.meaning(link) for link, _ in self._assumed if link.value == "=="):
            functions = {use.value[0] for use in _uses(fact)}
            names = {name for name in fact.symbols if not is_pointwise(name)}.difference(self._variables(fact))
            ties += [(names | functions, functions or names)] * (fact.args[0] is not fact.args[1])
        for name in set[str]().union(*(members for members, _ in ties)):
            reached = {name}
            for _ in ties:
                reached = reached.union(*(tied for members, tied in ties if members & reached))
            scope.dependents.setdefault(name, set()).update(reached - {name})

    def _variables(self, fact: Node) -> list[str]:
        """The declared variables of the functions in a fact that stand in those functions' arguments."""
        declared = ((name, use) for use in _uses(fact) for name in self.scope.functions[use.value[0]])
        return list(dict.fromkeys(name for name, use in declared if name in use.symbols))

    def _symbols(self) -> set[str]:
        return {name for link, _ in self._assumed for name in link.symbols}

    def read(self, text: str, written: Node | None = None) -> Reading:
        """Raises `InputError` for bad input, and `Undecided` for a statement that is too large once expanded."""
        scope = self.scope
        scope.brought, scope.copies = [], 0
        with pointing_into(text):
            written = written or read(text, self.names, self._symbols())
            meaning = scope.meaning(written)
        facts, shown = [], []
        for link, source in self._assumed:
            with pointing_into(source):
                found, remark = self._quantified(scope.meaning(link), meaning)
            facts += found
            shown += [to_text(link) + remark] * (link.args[0] is not link.args[1])
        brought = [fact for fact in dict.fromkeys(scope.brought) if fact not in facts]
        shown += [to_text(fact) for fact in brought if fact.symbols]
        facts = [fact for fact in facts + brought if not _says_nothing(fact)]
        facts += [Node("whole", (scope.meaning(symbol("x")),))] * self.discrete
        mentioned = meaning.symbols.union(*(fact.symbols for fact in facts))
        _check_spellings(mentioned, text)
        if scope.integrate and any(name.startswith("s'") for name in mentioned):
            raise Undecided("under a model, write the derivative of a score as diff(s_mu, mu)")
        if self._same_densities:
            meaning, *facts = (substitute(node, {"q": P}) for node in (meaning, *facts))
        fixed = {
            name: scope.meaning(symbol(name)) for name, definition in scope.definitions.items() if definition.fixed
        }
        return Reading(written, meaning, facts, shown, fixed)

    def _quantified(self, fact: Node, claim: Node) -> tuple[list[Node], str]:
        """An assumption on a function is about every positive value of the variable that it was declared with.

        So is an inequality at a symbol that stands nowhere else. A further declared variable, such as the gamma of
        phi(z, gamma), may be meant in either way: a proof uses it as it stands, and a witness meets it for every value.
        """
        uses, names = _uses(fact), self._variables(fact)
        elsewhere = claim.symbols.union(*(link.symbols for link in self.scope.assumptions)) if uses else frozenset()
        firsts = [name for name in names if any(self.scope.functions[use.value[0]][0] == name for use in uses)]
        if not firsts and fact.value not in ("==", "!="):
            lone = (use.args[0] for use in uses if use.args[0].op == "sym" and not use.args[0].pointwise)
            firsts = [arg.value for arg in lone if arg.value not in elsewhere][:1]
        facts, general = [fact] * (not firsts or firsts[0] in claim.symbols), fact
        for name in dict.fromkeys(firsts + names):
            variable = self.scope.copy_of(name)
            general = Node("every", (substitute(general, {name: variable}), variable))
            facts.append(general)
        return facts, f" for every {firsts[0]} > 0" if firsts else ""


def _uses(fact: Node) -> list[Node]:
    return [node for node in walk(fact) if node.op == "apply"] if "apply" in fact.ops else []


def _check_spellings(names: frozenset[str], text: str) -> None:
    for name in sorted(names):
        if "_" in name and name.replace("_", "") in names:
            raise InputError(f"{name} and {name.replace('_', '')} would be two symbols; spell them alike", text)


def _says_nothing(fact: Node) -> bool:
    """Whether a fact is `v == v` for a value that is defined everywhere."""
    return fact is relation(fact.args[0], "==", fact.args[0]) and fact.ops.isdisjoint(("div", "pow", "fn", "lim"))
