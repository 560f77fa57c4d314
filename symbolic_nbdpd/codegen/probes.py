"""Measures equal formulas in floating point against high precision, where a generator's parameters may go."""

import random
from collections.abc import Iterable, Iterator
from itertools import product
from math import log
from typing import Any

import numpy as np

from symbolic_nbdpd.codegen import precise
from symbolic_nbdpd.codegen.chords import ENDS
from symbolic_nbdpd.codegen.printer import Printer
from symbolic_nbdpd.codegen.runtime import loaded, satisfied
from symbolic_nbdpd.codegen.scaling import scaled
from symbolic_nbdpd.defaults import GAMMA, Z
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.terms.tree import Node, walk
from symbolic_nbdpd.theory.generators import Generator

GOOD = 1e-14  # a relative error that needs no improvement
_SETTINGS = 24  # of the parameters, each tried at every z
# z, and the upper end of a chord
_NORMS = ((1e-6, 2e-6), (3e-4, 0.9), (0.31, 0.47), (0.6, 0.600001), (0.93, 11.0), (4.3, 5.9))
_POWERS = (0.0, 1e-12, 0.4, 1.0, 3.0)
# Far probes show where exp(a*z) leaves the range of floating point. Rounding a*z alone costs digits there.
_LARGE_NORMS, _LARGE, _STEEPNESS = ((0.7, 3100.0), (2900.0, 2900.3)), 2700.0, 1e3
_Setting = tuple[float, ...]


class AccuracyProbes:
    """Points at, beside and between the numbers that the generator and its ranges single out, and some far away."""

    def __init__(self, generator: Generator) -> None:
        self.values = (GAMMA.value, *generator.parameters)
        near, ordinary, large = _settings(generator, self.values)
        points = [*product(_NORMS, near), *product(_LARGE_NORMS, ordinary), *product(_NORMS[1::2], large)]
        rows = [(z, y, log(y / z), *setting) for (z, y), setting in points]
        self.columns = np.array(rows, float).reshape(-1, len(ENDS) + len(self.values)).T[..., None]
        self.steepness = np.where(np.arange(len(rows)) < len(_NORMS) * len(near), 1, _STEEPNESS)

    def best(self, forms: Iterable[Node], exact: Node, slope: Node | None = None) -> tuple[Node, float]:
        """The first form that is good at every probe, or else the one that loses fewest digits, and its worst error."""
        scored = []
        for score in self._scores(forms, self._exact(exact), slope):
            scored.append(score)
            if not score[0]:
                break
        least = min(lost for lost, _, _ in scored)
        return next((form, worst) for lost, form, worst in scored if lost <= least + 0.3)

    def _scores(self, forms: Iterable[Node], truth: Any, slope: Node | None) -> Iterator[tuple[float, Node, float]]:
        """The digits that each form loses in all, and its worst error. One that leaves the range is scaled too."""
        printer, known = Printer(), np.isfinite(truth)
        given = [printer.function("_slope", [Z.value], self.values, slope)] if slope else []
        columns, truth = self.columns[:, known], truth[known]
        size = abs(truth) + 1e-25
        unit = size * (1 + abs(np.log(size)) / 8) * self.steepness[known]
        faults: set[str] = set()

        def score(form: Node) -> tuple[float, Node, float]:
            run = loaded(*given, printer.function("_f", ENDS, self.values, form))["_f"]
            faults.clear()
            with np.errstate(all="ignore", over="call", under="call", call=lambda fault, _: faults.add(fault)):
                found = run(*columns[:3], columns[3:]) + 0 * columns[0]
            with np.errstate(all="ignore"):
                error = abs(found[:, 0] - truth) / unit
            error = np.where(np.isfinite(error), np.clip(error, GOOD, 1), 1e6)
            lost = np.log10(error / GOOD).sum() + ("overflow" in faults)  # 1/inf is right, but its gradient is NaN
            return lost, form, min(1.0, float(error.max(initial=0)))

        for form in forms:
            yield score(form)
            if faults:
                yield score(scaled(form))

    def _exact(self, formula: Node) -> Any:
        """The value at each probe; NaN where it is no real number of moderate size, or has no limit."""
        found = precise.limiting(formula, ENDS, self.values, 53)(*self.columns[:3], self.columns[3:]).astype(float)[
            :, 0
        ]
        if np.isnan(found).all():
            raise InputError("the generator has no real value at any point that was tried")
        return np.where(abs(found) < 1e30, found, np.nan)


def _settings(generator: Generator, names: tuple[str, ...]) -> tuple[list[_Setting], list[_Setting], list[_Setting]]:
    """Values of gamma and the parameters within the closure of their ranges. Two are never at an end together.

    Then a few of them that are at no end, and the same with one parameter, or all, made large.
    """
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
    rows = _allowed(generator, names, rows) or rows
    covering = {(place, row[place]): row for row, place in product(rows, range(len(names))) if row[place] in special}
    near = list(dict.fromkeys([*covering.values(), *rows]))[: max(_SETTINGS, min(len(covering), 3 * _SETTINGS))]
    inner = [row for row in rows if row[0] > 0.1 and {*row[1:]}.isdisjoint(special)]
    large: list[_Setting] = []
    for grown in [*({place} for place in range(1, len(names))), {*range(1, len(names))}]:
        moved = [tuple(x * _LARGE if i in grown else x for i, x in enumerate(row)) for row in inner[:50] if grown]
        large += _allowed(generator, names, moved)[:3]
    return near, inner[:4], list(dict.fromkeys(large))


def _allowed(generator: Generator, names: tuple[str, ...], rows: list[_Setting]) -> list[_Setting]:
    columns, allowed = np.array(rows).reshape(-1, len(names)).T, np.ones(len(rows), bool)
    for relation in generator.ranges:
        if relation.symbols <= set(names):
            with np.errstate(all="ignore"):
                allowed &= satisfied(relation, names, closed=True)(*columns)
    return [row for row, good in zip(rows, allowed, strict=True) if good]
