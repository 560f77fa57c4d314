"""All the formulas of one call, texts and SymPy's, under one set of names."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import sympy
from sympy.logic.boolalg import BooleanAtom

from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.syntax.arguments import as_text, is_symbolic
from symbolic_nbdpd.syntax.reading import MAX_NESTING
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import Node, symbol
from symbolic_nbdpd.theory.bridge.facts import Facts
from symbolic_nbdpd.theory.bridge.names import Atom, Names
from symbolic_nbdpd.theory.bridge.translation import Translation


def _check_depth(expressions: Iterable[Any]) -> None:
    level = {given for given in expressions if isinstance(given, sympy.Basic)}
    for _ in range(MAX_NESTING):
        level = {arg for part in level for arg in part.args}
    if level:
        raise InputError(f"a formula may be nested {MAX_NESTING} deep")


class Call:
    """The arguments after the `formulas` are those of `Names`."""

    def __init__(
        self,
        formulas: Sequence[object],
        roles: Collection[str],
        barred: Callable[[Atom, str], bool],
        pinned: Mapping[Atom, str],
    ) -> None:
        self._has_text = any(isinstance(given, str) for given in formulas)
        self.expressions: list[Any] = list(filter(is_symbolic, formulas))
        _check_depth(self.expressions)
        self.names = Names(
            self.expressions, [given for given in formulas if isinstance(given, str)], roles, barred, pinned
        )
        self.facts = {atom: Facts.of(atom) for atom in self.names.of}
        self.translation = Translation(self.names)

    def text(self, given: Any) -> str:
        if not is_symbolic(given):
            return as_text(given)
        if isinstance(given, BooleanAtom):
            advice = "build it with evaluate=False, as in sympy.Ge(a, b, evaluate=False), or write it as text"
            raise InputError(
                f"SymPy has already evaluated a relation to {given}, which is no verdict of ours; {advice}"
            )
        if isinstance(given, sympy.FunctionClass):
            raise InputError(f"{given} is a function; give it arguments")
        return to_text(self.translation(given))

    def assumptions(self, assume: Iterable[object]) -> list[str]:
        return [self.text(part) for given in assume for part in self._conjuncts(given)]

    def _conjuncts(self, given: Any) -> Iterator[object]:
        """SymPy makes True of what the symbols' own assumptions say. A text may need a symbol that is lost so."""
        if isinstance(given, sympy.Contains) and isinstance(given.args[1], sympy.Interval):
            given = given.args[1].as_relational(given.args[0])
        if isinstance(given, sympy.And):
            for part in given.args:
                yield from self._conjuncts(part)
        elif given is not sympy.true or self._has_text:
            yield given

    def ranges(self, atom: Atom) -> list[Node]:
        """What a symbol's assumptions say of its sign and size."""
        return self.facts[atom].ranges(symbol(self.names.of[atom]))

    @property
    def symbols(self) -> list[sympy.Symbol]:
        return [atom for atom in self.names.of if isinstance(atom, sympy.Symbol)]
