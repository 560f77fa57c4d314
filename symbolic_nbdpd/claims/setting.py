"""The setting of a claim: its functions, model, definitions and assumptions, as a scope in which it can be read."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from symbolic_nbdpd.calculus.tree import (
    CONSTANTS,
    FUNCTIONS,
    Node,
    P,
    Q,
    add,
    bracket,
    is_pointwise,
    plain_name,
    relation,
    substitute,
    symbol,
    walk,
)
from symbolic_nbdpd.claims.builtins import BUILTINS
from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.divergences.generators import NAMED
from symbolic_nbdpd.errors import InputError, Undecided, pointing_into
from symbolic_nbdpd.notation.meaning import Bindings, Definition, Scope, check_bindable, fixing, links
from symbolic_nbdpd.notation.reading import read
from symbolic_nbdpd.notation.text import to_text

MAX_DEFINITIONS = 1000
_HEAD = re.compile(r"\s*(\w+)\s*(?:\(([\w\s,]+)\))?\s*:?=")
_RESERVED = {*FUNCTIONS, *CONSTANTS, "lim", "diff", "subs", "norm", "eq"}


def _definition(text: str, names: dict[str, int]) -> tuple[str, Definition]:
    """The name and the meaning in `f(x, y) = formula`."""
    head = _HEAD.match(text)
    with pointing_into(text):
        if head:  # the name is its own, even if it is a built-in's, or looks like a product
            words = [read(word) for word in (head[1], *(head[2].split(",") if head[2] else ()))]
            own = {word.value: 0 for word in words[1:]}
            body = read(" " * head.end() + text[head.end() :], {**names, **own}, own)
        elif (whole := read(text, names)).value == "==" and whole.args[0].op in ("sym", "call"):
            words, body = [symbol(whole.args[0].value), *whole.args[0].args], whole.args[1]
        else:
            raise InputError("a definition is written name = formula, or name(x, y) = formula")
        name, *parameters = (check_bindable(word, "a name") for word in words)
        if name in _RESERVED or is_pointwise(name):
            raise InputError(f"{name} belongs to the notation; choose another name", culprit=name)
        if len(set(parameters)) < len(parameters):
            raise InputError(f"two parameters of {name} have the same name", culprit=name)
    return name, Definition(tuple(parameters), body)


def _function(text: str) -> tuple[str, tuple[str, ...]]:
    with suppress(InputError):
        name, definition = _definition(f"{text} = 0", {})
        if definition.parameters:
            return name, definition.parameters
    raise InputError("declare a function by a name of its own, with its variables, as in phi(z)", text)


def _names(scope: Scope) -> dict[str, int]:
    return {**dict.fromkeys(NAMED, 0), **scope.arities()}


@lru_cache(maxsize=MAX_DEFINITIONS + 100)
def _declared(functions: tuple[str, ...], define: tuple[str, ...]) -> tuple[Scope, frozenset[str]]:
    """The functions and definitions, and the names that those use. Claims that share a first few share the work."""
    if not define:
        return Scope(functions=dict(map(_function, functions)), builtins=BUILTINS), frozenset()
    (earlier, used), text = _declared(functions, define[:-1]), define[-1]
    try:
        name, definition = _definition(text, _names(earlier))
    except InputError as error:
        raise InputError(error.cause, text, error.column if len(error.text) == len(text) else 0) from None
    if earlier.definitions.get(name) == definition:
        return earlier, used
    used |= {node.value.rstrip("'") for node in walk(definition.body) if node.op in ("sym", "call")} - {
        *definition.parameters
    }
    if name in earlier.definitions or name in earlier.functions:
        raise InputError(f"{name} is defined twice", text, 1)
    if name in used:
        raise InputError(f"{name} is used before it is defined", text, 1)
    return Scope({**earlier.definitions, name: definition}, earlier.functions, BUILTINS), used


@lru_cache(maxsize=512)
def _read_assumption(text: str, names: tuple[tuple[str, int], ...]) -> tuple[Node, ...]:
    with pointing_into(text):
        return links(read(text, dict(names)))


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
        return sorted({plain_name(name) for name in self.meaning.symbols - bound})


class Setting:
    def __init__(self, claim: Claim) -> None:
        if max(len(claim.define), len(claim.assume)) > MAX_DEFINITIONS:
            raise InputError(f"a claim may have {MAX_DEFINITIONS} definitions, and as many assumptions")
        declared = _declared(claim.functions, claim.define)[0]
        self.scope = Scope(dict(declared.definitions), declared.functions, BUILTINS)
        self._assumed: list[tuple[Node, str]] = []  # each as it was read, and its text
        self._fixed: list[str] = []
        self._same_densities = self.discrete = False
        if claim.tex:
            from symbolic_nbdpd.notation.manuscript import manuscript

            paper = manuscript(claim.tex)
            self.scope.equation = lambda label: paper.equation(label, self.names, self._symbols())
        if claim.model:
            self._bind_model(claim.model)
        self.names: dict[str, int] = _names(self.scope)
        for text in claim.assume:
            with pointing_into(text):
                for link in _read_assumption(text, tuple(self.names.items())):
                    self._assume(link, text)

    def _bind_model(self, name: str) -> None:
        from symbolic_nbdpd.models import catalog, integrals

        model, definitions = catalog.model(name), self.scope.definitions
        scores, self.discrete = catalog.scores(model), model.discrete
        for taken in definitions.keys() & {"x", *model.parameters, *(f"s_{k}" for k in scores)}:
            raise InputError(f"{taken} belongs to the model {name}; choose another name for the definition")
        definitions |= {f"s_{parameter}": Definition((), score) for parameter, score in scores.items()}
        directed = (score * (symbol(f"d_{k}") if len(scores) > 1 else 1) for k, score in scores.items())
        definitions |= {"p": Definition((), model.density), "s": Definition((), add(*directed))}
        self._assumed += [(fact, to_text(fact)) for fact in model.ranges]
        self.scope.assumptions += model.ranges

        def integrate(written: Node, bindings: Bindings) -> Node:
            integrand = bindings.bind({"x": catalog.X}, into_arguments=True).expand(written)
            if not integrand.pointwise:
                return integrals.integrate(model, integrand)
            if "x" in integrand.symbols:
                raise Undecided("under a model, a bracket that holds both q and x has no closed form")
            return bracket(integrand)

        self.scope.integrate = integrate

    def _assume(self, link: Node, text: str) -> None:
        self._assumed.append((link, text))
        if link.value == "==" and set(link.args) == {P, Q} and not self.scope.integrate:
            self._same_densities = True
            return
        for turned in (link, link.with_args(*link.args[::-1])):
            name, value = turned.args
            free = name.op == "sym" and name.value not in self.scope.definitions
            meant = self.scope.meaning(turned) if free and link.value == "==" else None
            if (
                meant
                and fixing(meant) == (name.value, meant.args[1])
                and "apply" not in meant.ops
                and not meant.pointwise
            ):
                self.scope.definitions[name.value] = Definition((), value)
                self._fixed.append(name.value)
                return
        if not any(node.op == "call" and node.value.rstrip("'") in self.scope.functions for node in walk(link)):
            self.scope.assumptions.append(link)

    def _symbols(self) -> set[str]:
        return {name for link, _ in self._assumed for name in link.symbols}

    def read(self, text: str, written: Node | None = None) -> Reading:
        """Raises `InputError` for bad input, and `Undecided` for a statement that is too large once expanded."""
        scope = self.scope
        scope.brought, scope.copies = [], 0
        with pointing_into(text):
            written = written or read(text, self.names, self._symbols())
            meaning = scope.meaning(written)
        facts = []
        for link, source in self._assumed:
            with pointing_into(source):
                facts += self._quantified(scope.meaning(link), meaning)
        brought = [fact for fact in dict.fromkeys(scope.brought) if fact not in facts]
        shown = [to_text(link) for link, _ in self._assumed] + [to_text(fact) for fact in brought if fact.symbols]
        facts = [fact for fact in facts + brought if not _says_nothing(fact)]
        _check_spellings(meaning.symbols.union(*(fact.symbols for fact in facts)), text)
        if self._same_densities:
            meaning, *facts = (substitute(node, {"q": P}) for node in (meaning, *facts))
        return Reading(written, meaning, facts, shown, {name: scope.meaning(symbol(name)) for name in self._fixed})

    def _quantified(self, fact: Node, claim: Node) -> list[Node]:
        """An assumption on a function at its own variable, or at a symbol that the claim lacks, is about all z > 0."""
        for use in walk(fact) if "apply" in fact.ops else ():
            if use.op == "apply" and use.args[0].op == "sym" and not use.args[0].pointwise:
                name = use.args[0].value
                others = (link.symbols for link in self.scope.assumptions)
                if name == self.scope.functions[use.value[0]][0] or name not in claim.symbols.union(*others):
                    variable = self.scope.copy_of(name)
                    return [
                        Node("every", (substitute(fact, {name: variable}), variable)),
                        *[fact] * (name in claim.symbols),
                    ]
        return [fact]


def _check_spellings(names: frozenset[str], text: str) -> None:
    for name in sorted(names):
        if "_" in name and name.replace("_", "") in names:
            raise InputError(f"{name} and {name.replace('_', '')} would be two symbols; spell them alike", text)


def _says_nothing(fact: Node) -> bool:
    """Whether a fact is `v == v` for a value that is defined everywhere."""
    return fact is relation(fact.args[0], "==", fact.args[0]) and fact.ops.isdisjoint(("div", "pow", "fn", "lim"))
