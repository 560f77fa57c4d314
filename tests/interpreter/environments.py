"""What names stand for while a tree is evaluated. Arguments are passed by name, since a definition abbreviates."""

from math import factorial
from typing import Any, NamedTuple

from mpmath import mp

from interpreter.numerics import Unsettled, real
from interpreter.trees import Tree, number

JETS = 5  # the derivatives of a log density in theta that a point may have


class Missing(Unsettled):
    """The point gives a name no value."""


class Store(dict):
    """For each symbol, a function of the present store and the place in the sample space."""

    def __init__(self, entries):
        super().__init__(entries)
        self.remembered = {}

    def __missing__(self, key):
        raise Missing(key)


class Argument(NamedTuple):
    """A tree that is passed to a definition. `pins` has the symbols that the definition's operators do not reach."""

    tree: Tree
    scope: dict
    within: Any
    pins: dict


class Env(NamedTuple):
    store: Store
    place: Any  # an index into the space; under a model, a function that gives x
    scope: dict  # the arguments, by parameter
    within: Any = None  # the definition whose text this is

    def setting(self, entries):
        return self._replace(store=Store(self.store | entries))

    def at(self, place):
        return Env(self.store, place, self.scope, self.within)

    def passed(self, parameter):
        """The tree that was passed for a parameter, and the environment in which to evaluate it."""
        tree, scope, within, pins = self.scope[parameter]
        return tree, Env(Store(self.store | pins) if pins else self.store, self.place, scope, within)

    def resolved(self, tree):
        """What was first written for a name, however often it was handed on, and where."""
        env = self
        while tree.op == "name" and tree.value in env.scope:
            tree, env = env.passed(tree.value)
        return tree, env


def constant(value):
    return lambda store, place: real(value)


def passing(value):
    return Argument(number(value), {}, None, {})


def family(scores, env, step):
    """The densities that have scores, and those scores, when theta has moved by a small step."""

    def change(jets, place):
        return mp.fsum(jet(env.store, place) * step**k / factorial(k) for k, jet in enumerate(jets, 1))

    entries = {}
    for score, density in scores.items():
        keys = [key for k in range(JETS) if (key := score + "'" * k) in env.store]
        jets = [env.store[key] for key in keys]
        for k, key in enumerate(keys):
            entries[key] = lambda _, at, own=jets[k:]: own[0](env.store, at) + change(own[1:], at)
        if f := env.store.get(density):
            entries[density] = lambda _, at, f=f, jets=jets: f(env.store, at) * mp.exp(change(jets, at))
    return entries
