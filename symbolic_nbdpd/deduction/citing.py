"""A fact or an earlier theorem, at the values that a step gives its names. A name without a value stays as it is."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Protocol

from symbolic_nbdpd.deduction.lemmas import Lemma
from symbolic_nbdpd.deduction.routine import Facts, Routine, added, bound_name
from symbolic_nbdpd.deduction.steps import Values, split
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.kernel import sequents
from symbolic_nbdpd.kernel.formal import Instance
from symbolic_nbdpd.kernel.instances import on_cells, with_functions, with_values
from symbolic_nbdpd.kernel.sequents import Sequent
from symbolic_nbdpd.terms.derivative import applications
from symbolic_nbdpd.terms.logic import is_universal
from symbolic_nbdpd.terms.tree import Node, is_spatial, links, symbol, walk
from symbolic_nbdpd.terms.variables import Arbitrary, Variable

CELLS, LINE = "cells", "line"
_HEAD = re.compile(r"(\w+)\s*(?:\(([\w\s,]+)\))?")


class Reader(Protocol):
    """The terms that a step's texts mean. Of the reals, only the `names` may be free in them."""

    functions: dict[str, tuple[str, ...]]
    regularity: dict[str, Arbitrary]
    fixed: set[str]

    def formula(self, text: str, names: Collection[str]) -> Node: ...

    def claim(self, text: str, names: Collection[str]) -> Node: ...

    def variable(self, name: str) -> Node: ...


def instance_of(
    values: Values, functions: Mapping[str, tuple[str, ...]], read: Reader, names: Collection[str]
) -> Instance:
    """A list gives the value on each cell. A function is given by a name, or a formula in its variables."""
    formulas, terms, cells, line = {}, {}, {}, None
    for head, text in values:
        if not (match := _HEAD.fullmatch(head)) or (match[2] and match[1] not in functions):
            raise InputError(f"{head} is no name, and no arbitrary function that can be given a value here")
        name = match[1]
        if name in functions:
            own = tuple(split(match[2], ",")) if match[2] else functions[name]
            text = f"{text}({', '.join(own)})" if text in read.functions else text
            formulas[name] = tuple(map(symbol, own)), read.formula(text, {*names, *own})
        elif text[0] == "[" and text[-1] == "]":
            cells[name] = [read.formula(part, names) for part in split(text[1:-1], ",")]
        elif name == LINE:
            line = read.formula(text, names)
        else:
            terms[name] = read.formula(text, names)
    return Instance(formulas, terms, cells.pop(CELLS, ()), cells, line)


def free_variables(sequent: Sequent) -> list[Variable]:
    return sorted(sequent.conclusion.symbols.union(*(claim.symbols for claim in sequent.hypotheses)))


class Citation:
    def __init__(self, routine: Routine, instance: Instance, names: Collection[str], facts: Facts) -> None:
        self._routine, self._instance, self._names, self._facts = routine, instance, names, facts
        each = ((f"{name}{cell}", term) for name, terms in instance.cells.items() for cell, term in enumerate(terms, 1))
        self._values = {**dict(each), **instance.values}
        self._unused = {*instance.values, *instance.functions}

    def of_lemma(self, lemma: Lemma, read: Reader) -> Facts:
        """Its reals are first named apart from those in the formulas that are put for its functions."""
        sequent, instance = lemma.sequent, self._instance
        functions, values = dict(instance.functions), dict(instance.values)
        for use in applications(sequent.conclusion, *sequent.hypotheses):
            name, own = use.value.name, lemma.functions[use.value.name]
            if name not in functions and read.regularity.get(name, use.value.itself) != use.value.itself:
                functions |= instance_of(((name, name),), {name: own}, read, ()).functions
            self._unused.discard(name)
        free = free_variables(sequent)
        values |= {n: read.formula(n, self._names) for n in free if n in read.fixed and n not in values}
        apart = {str(n): self._routine.copy_of(n) for n in free if functions and n in values and not n.pointwise}
        sequent = with_functions(with_values(sequent, apart), functions) if functions else sequent
        self._unused.difference_update(free)
        values = {apart[name].value if name in apart else name: values[name] for name in free if name in values}
        return self._finished(replace(instance, functions={}, values=values).of(sequent) if values else sequent)

    def of_facts(self, labelled: Facts) -> Facts:
        self._facts = added(self._facts, *labelled)
        return self._finished(*(sequents.assumed(fact.conclusion) for fact in labelled))

    def _finished(self, *cited: Sequent) -> Facts:
        """Where several claims are cited under one name, those to which no value applies are left out."""
        parts = [self._opened(self._detached(part)) for part in added((), *cited)]
        for name in sorted(self._unused):
            raise InputError(f"what is cited has no {name} that can be given a value")
        has_values = any(is_valued for _, is_valued in parts)
        kept = [part for part, is_valued in parts if is_valued or not has_values]
        shown = {claim: None for part in kept for claim in part.hypotheses}
        lemmas = [self._routine.show(claim, self._facts) for claim in shown]
        used = ([lemma for lemma in lemmas if lemma.conclusion in part.hypotheses] for part in kept)
        return added((), *(sequents.cut(part, *own) for part, own in zip(kept, used, strict=True)))

    def _detached(self, sequent: Sequent) -> Sequent:
        """The consequent of an implication, if a value is given for its variable."""
        if sequent.conclusion.op != "implies" or not is_universal(consequent := sequent.conclusion.args[1]):
            return sequent
        bound = (bound_name(node) for node in walk(consequent) if node.op == "forall")
        is_meant = not self._unused.isdisjoint(bound)
        return (
            sequents.immediate(consequent, sequent, sequents.assumed(sequent.conclusion.args[0]))
            if is_meant
            else sequent
        )

    def _opened(self, sequent: Sequent) -> tuple[Sequent, bool]:
        """A universal claim at the given values, and at the names in scope; and whether a given value was used."""
        instance, values, is_valued = self._instance, {}, False
        if sequent.conclusion.op == "space" and sequent.conclusion.value == "every":
            inner = sequents.specialised(sequent)
            own = {str(n): self._values[n] for n in inner.conclusion.symbols if n.pointwise and n in self._values}
            if own or (instance.weights and inner.conclusion.op != "rel"):
                sequent, is_valued = with_values(inner, own), True
                self._unused.difference_update(own)
        if instance.weights and is_spatial(sequent.conclusion):
            sequent = on_cells(sequent, instance.weights, instance.cells)
        while sequent.conclusion.op == "forall" and (instance.values or instance.cells):
            name, variable = bound_name(sequent.conclusion), self._routine.variable_for(sequent.conclusion)
            if not variable or (name not in self._values and name not in self._names):
                break
            sequent, is_valued = sequents.specialised(sequent, variable), is_valued or name in self._values
            values[variable.value] = self._values.get(name) or symbol(name)
            self._unused.discard(name)
            *ends, last = links(sequent.conclusion)
            if ends and all(end.op == "rel" and end.args[0] is end.args[1] for end in ends):  # that a range is defined
                sequent = sequents.immediate(last, sequent)
        return with_values(sequent, values) if values else sequent, is_valued
