"""Faults to plant in the package, to show that random claims find them. The package's caches keep what a fault has
spoiled, so each is for a process of its own."""

from dataclasses import replace
from importlib import import_module
from unittest.mock import patch

from interpreter.trials import Trials
from symbolic_nbdpd.terms.tree import symbol
from symbolic_nbdpd.terms.variables import Sort


def _wrap(path, wrapper):
    """Replace a function or method of the package by `wrapper`, which is given the original first."""
    planted = patch(f"symbolic_nbdpd.{path}", new=lambda *args: wrapper(original, *args))
    original, _ = planted.get_original()
    planted.start()


def capturing_substitution():
    def own_name(original, scope, name, sort=Sort.REAL):
        return symbol(str(name)) if sort is Sort.REAL else original(scope, name, sort)

    _wrap("syntax.scope.Scope.copy_of", own_name)
    _wrap("terms.substitution.fresh", lambda _, name, *beside: symbol(name))


def limits_reach_into_arguments():
    _wrap(
        "syntax.environment.Environment.reaches",
        lambda original, here, name, operator, *body: operator == "lim" or original(here, name, operator, *body),
    )


def arguments_in_reverse():
    _wrap("syntax.elaboration.Elaboration._use", lambda original, here, name, args: original(here, name, args[::-1]))


def densities_exchanged():
    _wrap("theory.builtins._roles", lambda original, *args: original(*args[:-1], args[-1][::-1]))


def wrong_derivative():
    table = import_module("symbolic_nbdpd.terms.functions").FUNCTIONS
    table["exp"] = replace(table["exp"], slope=table["sinh"].slope)


def ends_exchanged():
    _wrap("syntax.ranging.Ranging.between", lambda original, *args: original(*args[:-2], *args[:-3:-1]))


def misread_latex():
    table = import_module("symbolic_nbdpd.syntax.latex.spellings").SPELLINGS
    table[r"\leq"] = table[r"\geq"]


def first_fault(plant, family, seeds):
    plant()
    trials = Trials()
    for seed in range(seeds):
        trials.run(seed, family)
        if wrong := [fault for fault in trials.faults if "crashed" not in fault]:
            return wrong[0]
    return None
