"""A glance in floating point, to give up early on a polynomial that takes both signs. It can only make us say less."""

from __future__ import annotations

import math
from random import Random

from symbolic_nbdpd.kernel.domain import ANY, NEGATIVE, NONZERO, POSITIVE
from symbolic_nbdpd.kernel.field import Field
from symbolic_nbdpd.kernel.ratios import Atom, Key, Poly, Ratio

SAMPLES = 10
_RNG = Random(0)
_DRAWS = [[_RNG.uniform(-1, 1) for _ in range(37)] for _ in range(SAMPLES)]
_FUNCTIONS = {
    "pi": lambda: math.pi,
    "exp": math.exp,
    "log": lambda x: math.log(abs(x)),
    "abs": abs,
    "sign": lambda x: math.copysign(1, x),
    "atan": math.atan,
    "power": math.pow,
}


class Probes:
    """Values of the atoms that meet the facts learnt so far."""

    def __init__(self, field: Field) -> None:
        self.field = field
        self._samples: dict[int, dict[Atom, float] | None] = {}
        self._terms: dict[Key, list[tuple[float, tuple[tuple[Atom, int], ...]]]] = {}

    def forget(self) -> None:
        self._samples.clear()

    def takes_both_signs(self, poly: Poly) -> bool:
        seen = 0
        for index in range(SAMPLES):
            try:
                if index not in self._samples:
                    self._start(index)
                seen |= self._sign(poly, index) if self._samples[index] is not None else 0
            except (ArithmeticError, ValueError):
                continue
            if seen == NONZERO:
                return True
        return False

    def _start(self, index: int) -> None:
        self._samples[index], met = {}, False
        try:
            for atom in self.field.atoms:
                if atom.lower or atom.upper:
                    self._atom(atom, index)
            met = all(self._sign(poly, index) & signs for poly, signs in self.field.loose)
        finally:
            if not met:
                self._samples[index] = None

    def _parts(self, poly: Poly, index: int) -> list[float]:
        if (key := self.field.key(poly)) not in self._terms:
            self._terms[key] = [(int(c.p) / int(c.q), powers) for c, powers in self.field.terms(poly)]
        return [c * math.prod([self._atom(atom, index) ** k for atom, k in powers]) for c, powers in self._terms[key]]

    def _sign(self, poly: Poly, index: int) -> int:
        parts = self._parts(poly, index)
        total, noise = sum(parts), 1e-7 * sum(map(abs, parts))
        return POSITIVE if total > noise else NEGATIVE if total < -noise else 0

    def _ratio(self, value: Ratio, index: int) -> float:
        return sum(self._parts(value.num, index)) / (1 if value.den.is_one() else sum(self._parts(value.den, index)))

    def _atom(self, atom: Atom, index: int) -> float:
        values = self._samples[index]
        if values is None or atom in values:
            return values[atom] if values else math.nan
        values[atom] = math.nan  # a bound that depends on its own atom spoils the sample
        signs = atom.signs if atom.signs & NONZERO != NONZERO else ANY
        low = max([-math.inf if signs & NEGATIVE else 0, *(self._ratio(v, index) for v, _ in atom.lower)])
        high = min([math.inf if signs & POSITIVE else 0, *(self._ratio(v, index) for v, _ in atom.upper)])
        if atom.kind == "root":
            value = math.pow(self._ratio(atom.args[0], index), 1 / atom.label)
        elif atom.kind in _FUNCTIONS:
            value = _FUNCTIONS[atom.kind](*(self._ratio(arg, index) for arg in atom.args))  # type: ignore[operator]
        elif atom.kind == "gamma":
            value = math.gamma(self._ratio(atom.args[0], index)) if atom.label < 0 else math.nan
        else:
            draw = _DRAWS[index][atom.slot % 37]
            step = math.exp(3 * draw)
            value = (
                low + step
                if high == math.inf
                else high - step
                if low == -math.inf
                else low + (high - low) * step / (1 + step)
            )
            value = math.sinh(3 * draw) if (low, high) == (-math.inf, math.inf) else value
        if not low < value < high:
            raise ValueError
        values[atom] = value
        return value
