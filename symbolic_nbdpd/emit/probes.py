"""Measures equal formulas in floating point against high precision, where a generator's parameters may go."""

import random
from collections.abc import Iterable
from itertools import product
from math import log
from typing import Any

import numpy as np

from symbolic_nbdpd.terms.tree import Node, walk
from symbolic_nbdpd.theory.generators import Generator
from symbolic_nbdpd.emit import precise
from symbolic_nbdpd.emit.chords import ENDS
from symbolic_nbdpd.emit.runtime import loaded, satisfied
from symbolic_nbdpd.emit.source import Printer
from symbolic_nbdpd.errors import InputError

GOOD = 1e-14  # a relative error that needs no improvement
_SETTINGS = 24  # of the parameters, each tried at every z
# z, and the upper end of a chord
_NORMS = ((1e-6, 2e-6), (3e-4, 0.9), (0.31, 0.47), (0.6, 0.600001), (0.93, 11.0), (4.3, 5.9))
_POWERS = (0.0, 1e-12, 0.4, 1.0, 3.0)


class Probes:
    """Points at, beside and between the numbers that the generator and its ranges single out."""

    def __init__(self, generator: Generator) -> None:
        self.values = ("gamma", *generator.parameters)
        settings = _settings(generator, self.values)
        rows = [(z, y, log(y / z), *setting) for setting in settings for z, y in _NORMS]
        self.columns = np.array(rows, float).reshape(-1, len(ENDS) + len(self.values)).T[..., None]

    def best(self, forms: Iterable[Node], exact: Node, slope: Node | None = None) -> tuple[Node, float]:
        """The first form that is good at every probe, or else the one that loses fewest digits, and its worst error."""
        truth, scored, printer = self._exact(exact), [], Printer()
        given = [printer.function("_slope", ["z"], self.values, slope)] if slope else []
        for form in forms:
            run = loaded(*given, printer.function("_f", ENDS, self.values, form))["_f"]
            with np.errstate(all="ignore"):
                found = run(*self.columns[:3], self.columns[3:]) + 0 * self.columns[0]
                error = abs(found[:, 0] - truth) / (abs(truth) + 1e-25) / (1 + abs(np.log(abs(truth) + 1e-25)) / 8)
            error = np.where(np.isnan(error), 1e6, np.clip(error, GOOD, 1))[np.isfinite(truth)]
            scored.append((np.log10(error / GOOD).sum(), form, min(1.0, float(error.max(initial=0)))))
            if not scored[-1][0]:
                break
        least = min(lost for lost, _, _ in scored)
        return next((form, worst) for lost, form, worst in scored if lost <= least + 0.3)

    def _exact(self, formula: Node) -> Any:
        """The value at each probe; NaN where it is no real number of moderate size, or has no limit."""
        found = precise.limiting(formula, ENDS, self.values, 53)(*self.columns[:3], self.columns[3:]).astype(float)[
            :, 0
        ]
        if np.isnan(found).all():
            raise InputError("the generator has no real value at any point that was tried")
        return np.where(abs(found) < 1e30, found, np.nan)


def _settings(generator: Generator, names: tuple[str, ...]) -> list[tuple[float, ...]]:
    """Values of gamma and the parameters within the closure of their ranges. Two are never at an end together."""
    written = [node.value for node in walk(generator.phi, *generator.ranges) if node.op == "num"]
    marks = sorted({0.0, 1.0, *(sign * float(x) for x in written if abs(x) < 1e6 for sign in (1, -1))})
    ordinary = sorted({mark + offset for mark in marks for offset in (-0.3, 0.3, 1.7)})
    special = [mark + offset for mark in marks for offset in (0, 1e-12, -1e-12)]
    rng = random.Random(0)
    rows = []
    for index in range(4000):
        row = [rng.choice(_POWERS), *(rng.choice(ordinary) for _ in names[1:])]
        if len(row) > 1 and index % 4:
            row[rng.randrange(1, len(row))] = rng.choice(special)
        rows.append(tuple(row))
    rows = list(dict.fromkeys(rows))
    columns, allowed = np.array(rows).T, np.ones(len(rows), bool)
    for relation in generator.ranges:
        if relation.symbols <= set(names):
            with np.errstate(all="ignore"):
                allowed &= satisfied(relation, names, closed=True)(*columns)
    rows = [row for row, good in zip(rows, allowed, strict=True) if good] or rows
    covering = {(place, row[place]): row for row, place in product(rows, range(len(names))) if row[place] in special}
    return list(dict.fromkeys([*covering.values(), *rows]))[: max(_SETTINGS, min(len(covering), 3 * _SETTINGS))]
