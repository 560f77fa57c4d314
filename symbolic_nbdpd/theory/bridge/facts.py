"""What the assumptions of a SymPy symbol or undefined function say of its values, which are real."""

from dataclasses import dataclass
from typing import Any

import sympy
from sympy.core.facts import InconsistentAssumptions

from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.terms.tree import Node, relation
from symbolic_nbdpd.theory.bridge.names import Atom, described

_SIGNS = ("negative", "zero", "positive")
_RELATIONS = {  # by which of the signs are possible
    (False, False, True): ">",
    (False, True, True): ">=",
    (True, False, False): "<",
    (True, True, False): "<=",
    (True, False, True): "!=",
    (False, True, False): "==",
}


@dataclass(frozen=True)
class Facts:
    """`known` is all that SymPy deduces for a real with the atom's assumptions."""

    known: dict[str, bool]

    @staticmethod
    def of(atom: Atom) -> "Facts":
        """
        >>> Facts.of(sympy.Symbol("x", positive=False)).known["nonpositive"]
        True
        """
        given = atom.assumptions0 if isinstance(atom, sympy.Symbol) else atom.default_assumptions
        stated = {fact: value for fact, value in given.items() if value is not None}
        if stated.get("complex") and "real" not in stated:
            raise InputError(f"{described(atom)} may be complex, and the notation has only reals; give it real=True")
        try:
            if stated.get("real", True):
                return Facts(sympy.Dummy(**(stated | {"real": True})).assumptions0)
        except InconsistentAssumptions:
            pass
        raise InputError(f"{described(atom)} cannot be a real number, and the notation has no others")

    def __getitem__(self, fact: str) -> bool:
        return self.known.get(fact, False)

    @property
    def allows_positive(self) -> bool:
        """Whether the atom may be any positive real."""
        return self.known.get("positive", True) and not self.beyond()

    def ranges(self, value: Node) -> list[Node]:
        """The relations that a value meets."""
        if self["prime"] or self["composite"]:
            return [relation(value, ">=", 2 if self["prime"] else 4)]
        kind = _RELATIONS.get(tuple(self.known.get(sign, True) for sign in _SIGNS))  # type: ignore[arg-type]
        if self["integer"] and kind in ("<", ">"):
            return [relation(value, f"{kind}=", 1 if kind == ">" else -1)]
        return [relation(value, kind, 0)] if kind else []

    def beyond(self, *said: str, signs: bool = True) -> dict[str, Any]:
        """The facts that do not follow from those that are `said`, and from the possible signs."""
        kept = {fact: self.known[fact] for fact in (*said, *(_SIGNS if signs else ())) if fact in self.known}
        implied = sympy.Dummy(real=True, **{f: v for f, v in kept.items() if v or f in _SIGNS}).assumptions0
        return {fact: value for fact, value in self.known.items() if fact not in implied}
