"""A claim with everything that is declared, defined and assumed for it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from interpreter.derived import GENERATORS, QUANTITIES
from interpreter.models import MODELS, model_of
from interpreter.trees import CONSTANTS, OPERATORS, Tree, links, name, parse


class Definition(NamedTuple):
    parameters: tuple
    body: Tree


def _head(text):
    head = parse(text.strip())
    return head.value, tuple(arg.value for arg in head.args)


@dataclass(frozen=True)
class Case:
    claim: Tree
    assume: tuple = ()
    define: dict = field(default_factory=dict)  # of Definition
    functions: dict = field(default_factory=dict)  # the variables of each arbitrary function
    model: str | None = None
    densities: tuple = ("p", "q")
    scores: dict = field(default_factory=lambda: {"s": "p"})
    measures: tuple = ()
    variables: tuple = ()
    integers: tuple = ()
    support: str | None = None  # of a typed model

    @staticmethod
    def of(statement, assume=(), define=(), functions=(), model=None, **sorts):
        """From texts in the plain spelling."""
        heads = ((*_head(head), parse(body)) for head, body in (text.split("=", 1) for text in define))
        defined = {key: Definition(parameters, body) for key, parameters, body in heads}
        return Case(parse(statement), tuple(map(parse, assume)), defined, dict(map(_head, functions)), model, **sorts)

    def mentions(self, tree, operators=True):
        """The names in a tree and in what it calls, bound or free; those that operators act on, if asked."""
        found, waiting = set(), [tree]
        while waiting:
            node = waiting.pop()
            waiting += node.args if operators or node.op not in OPERATORS else (node.args[0], *node.args[2:])
            if node.op in ("name", "call") and (word := node.value.rstrip("'")) not in found:
                found.add(word)
                if word in self.define:
                    found |= self.mentions(self.define[word].body, operators) - {*self.define[word].parameters}
                elif word in GENERATORS:
                    waiting += map(parse, GENERATORS[word])
            if node.op == "call" and node.value in MODELS.keys() - self.define.keys():
                found.add("x")
            if node.op == "call" and node.value in QUANTITIES and node.value not in self.define:
                found |= {"gamma", "z"} if node.args[1:] else {"gamma", "z", "p", "q", "s"}
        return found

    @cached_property
    def names(self):
        return set().union(*map(self.mentions, (self.claim, *self.assume)))

    @cached_property
    def family(self):
        return self.model and model_of(self.model, self.support)

    @cached_property
    def whole(self):
        """The integers, with those of a discrete model."""
        return {*self.integers, *(("x", "trials") if self.model and self.family.is_discrete else ())}

    @cached_property
    def on_the_space(self):
        return {*self.densities, *self.scores, *self.measures, *self.variables}

    @cached_property
    def facts(self):
        """The assumptions, with those that a model, a derived quantity or a generator adds."""
        named = sorted((self.names - self.define.keys()) & GENERATORS.keys())
        added = [text for word in named for text in GENERATORS[word][1:]]
        if self.names & (QUANTITIES.keys() - {"bregman"}):
            added.append("gamma > 0")
        if self.model:
            added += self.family.ranges
        return tuple(self._in_full(link) for fact in (*map(parse, added), *self.assume) for link in links(fact))

    def _in_full(self, fact):
        used = self.mentions(fact)
        if fact.op == "!=" and all(side.op == "name" and side.value in self.densities for side in fact.args):
            return parse("<abs({} - {})> > 0".format(*(side.value for side in fact.args)))
        for function, (z, *_) in self.functions.items():
            if fact.op != "forall" and {function, z} <= used:
                return Tree("forall", (Tree(">", (name(z), parse("0"))), fact))
        return fact

    @cached_property
    def fixed(self):
        """The value of each symbol that an assumption fixes."""
        found = {}
        for left, right in (fact.args for fact in self.facts if fact.op == "=="):
            taken = {*self.define, *CONSTANTS, *found, *self.mentions(right)}
            if left.op == "name" and left.value not in taken and not self.mentions(right) & found.keys():
                found[left.value] = right
        return found
