"""A name in the notation for each SymPy symbol and undefined function of one call. No two get the same."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any

import sympy
from sympy.core.function import AppliedUndef, UndefinedFunction

from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.syntax.formulas import formula
from symbolic_nbdpd.syntax.plain import CONNECTIVES, FORALL
from symbolic_nbdpd.syntax.reading import read
from symbolic_nbdpd.syntax.scope import OPERATORS
from symbolic_nbdpd.syntax.vocabulary import DEFAULT_VARIABLES, Vocabulary
from symbolic_nbdpd.terms.functions import FUNCTIONS
from symbolic_nbdpd.terms.tree import CONSTANTS, walk
from symbolic_nbdpd.theory.bridge.functions import NAMES, SPELLED_WITH
from symbolic_nbdpd.theory.builtins import BUILTINS
from symbolic_nbdpd.theory.generators import NAMED, named

Atom = Any  # a symbol or an undefined function

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_LETTER = re.compile(r"(?:\\[A-Za-z]+|[^\W\d_])(?:_\{[^{}]*\}|_\\[A-Za-z]+|_\w|[₀-₉]+)?")  # with any subscript
_RESERVED = {*FUNCTIONS, *CONSTANTS, *OPERATORS, *NAMED, FORALL}
_CALLED = {*CONNECTIVES, *BUILTINS}  # a symbol may have one of these names


def spelled(name: str) -> str:
    r"""A name in the plain spelling, if the notation reads it as one symbol.

    >>> spelled(r"\lambda_1"), spelled("lambda_1"), spelled("a b")
    ('lambda1', 'lambda_1', 'a b')
    """
    with suppress(InputError):
        if not _NAME.fullmatch(name) and (tree := read(name, Vocabulary(variables={}))).op == "sym":
            return str(tree.value)
    return name


def described(atom: Atom) -> str:
    """How the caller made it."""
    return re.sub(r", dummy_index=\d+", "", sympy.srepr(atom))


def atoms_of(expressions: Iterable[Any]) -> tuple[list[Atom], list[Atom]]:
    """The free symbols and undefined functions; and the other variables of limits, derivatives and substitutions."""
    free, bound = dict[Atom, None](), dict[Atom, None]()
    for expression in expressions:
        if isinstance(expression, UndefinedFunction):
            free[expression] = None
            continue
        symbols = expression.free_symbols
        for part in sympy.preorder_traversal(expression):
            if isinstance(part, AppliedUndef) or (isinstance(part, sympy.Symbol) and part in symbols):
                free[part if part.is_Symbol else part.func] = None
            elif isinstance(part, sympy.Limit | sympy.Derivative | sympy.Subs):
                variables = sympy.flatten(part.args[1:] if isinstance(part, sympy.Derivative) else part.args[1:2])
                bound |= dict.fromkeys(variable for variable in variables if isinstance(variable, sympy.Symbol))
    return list(free), [atom for atom in bound if atom not in free]


def words_of(text: str) -> set[str]:
    """All that may be a name in a text, in any spelling."""
    words = {*_NAME.findall(text), *(spelled(letter) for letter in text if not letter.isascii())}
    with suppress(InputError):
        return words | {node.value.rstrip("'") for node in walk(read(text)) if node.op in ("sym", "call")}
    # It may need the call's own functions in order to be read. If it is typeset, each letter may be a symbol.
    is_typeset = not text.isascii() or any(sign in text for sign in "\\{[|$")
    return words.union(map(spelled, _LETTER.findall(text))) if is_typeset else words


def _hidden_in(text: str) -> set[str]:
    """The symbols that a text may use through the notation's names. A model's name alone, as gamma, is a symbol."""
    words = words_of(text)
    called = (name for name in words & BUILTINS.keys() if BUILTINS[name].is_typeset or re.search(rf"{name}\s*\(", text))
    rows = (named(name).phi.symbols for name in words & NAMED.keys())
    return set[str]().union(*(BUILTINS[name].names for name in called), *rows)


class Names:
    """An atom keeps its name, and with it what texts and the notation mean by that, unless another has it too.

    One is renamed if its name is not in the notation's spelling, is one of its words, or is `barred` to it. The `roles`
    are names that mean something although no text spells them. Where one of those, or a name in a text, may be either
    of two things, the call is refused.
    """

    def __init__(
        self,
        expressions: Sequence[Any],
        texts: Sequence[str],
        roles: Collection[str],
        barred: Callable[[Atom, str], bool],
        pinned: Mapping[Atom, str],
    ) -> None:
        self.words = set[str]().union(*map(words_of, texts))
        self.meant, self._barred = {*self.words, *roles}, barred
        self.free, bound = atoms_of(expressions)
        parts = [part for given in expressions for part in sympy.preorder_traversal(given)]
        self.written = {NAMES.get(type(part), NAMES.get(part, "")) for part in parts} - {""}  # SymPy's, as spelled
        self.written.update(*(SPELLED_WITH.get(type(part), ()) for part in parts))
        own = {spelled(atom.name) for atom in (*self.free, *bound)}
        implicit = {name for row in NAMED for name in named(row).phi.symbols}
        self._taken = {name.replace("_", "") for name in (*self.meant, *own, *implicit, *_RESERVED, *_CALLED)}
        self.of: dict[Atom, str] = dict(pinned)
        for tier in (self.free, bound):
            self._name([atom for atom in tier if atom not in pinned], is_free=tier is self.free)

    def _name(self, atoms: list[Atom], *, is_free: bool) -> None:
        claims: dict[str, list[Atom]] = {}
        for atom in atoms:
            if self._may_keep(atom, name := spelled(atom.name)):
                claims.setdefault(name, []).append(atom)
            elif is_free and name in self.words:
                raise InputError(f"{name} in a text may be the notation's own, or {described(atom)}; rename that")
        for name, (first, *others) in sorted(claims.items(), key=lambda claim: claim[0].count("_")):
            if others and name in self.meant:
                advice = "use one of them throughout, or rename the other"
                raise InputError(f"{name} may be {described(first)} or {described(others[0])}, which differ; {advice}")
            if not others and all(name.replace("_", "") != other.replace("_", "") for other in self.of.values()):
                self.of[first] = name
        self.of |= {atom: self.fresh(atom.name) for atom in atoms if atom not in self.of}

    def _may_keep(self, atom: Atom, name: str) -> bool:
        if not _NAME.fullmatch(name) or name in _RESERVED or name in self.written or self._barred(atom, name):
            return False
        if isinstance(atom, UndefinedFunction) and name in _CALLED:
            return False
        try:
            return name in self.meant or name in DEFAULT_VARIABLES or formula(name).op == "sym"
        except (InputError, Undecided):  # as `pq` is, which is taken for a slip
            return False

    def used_in(self, given: Any) -> set[str]:
        """The names that are free in an expression, or may be in a text."""
        if isinstance(given, str):
            return words_of(given) | _hidden_in(given)
        atoms = atoms_of([given])[0] if isinstance(given, sympy.Basic) else ()
        return {self.of[atom] for atom in atoms if atom in self.of}

    def name_of(self, variable: sympy.Symbol) -> str:
        """Its name; or for one that is only ever integrated or summed over, the name that it may be taken for."""
        return self.of.get(variable) or spelled(variable.name)

    def fresh(self, like: str) -> str:
        """A name that stands nowhere in the call."""
        stem = re.sub(r"^[^A-Za-z]+|[^A-Za-z0-9]", "", spelled(like)) or "v"
        name = next(name for index in count(1) if (name := f"{stem}{index}") not in self._taken)
        self._taken.add(name)
        return name

    @property
    def renamed(self) -> dict[Atom, str]:
        return {atom: name for atom, name in self.of.items() if name != spelled(atom.name)}
