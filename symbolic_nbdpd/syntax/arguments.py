"""What Python users pass for formulas: none, one or several, each a text or a SymPy expression."""

import sys
from collections.abc import Iterable, Iterator, Mapping

from symbolic_nbdpd.errors import InputError

Texts = Iterable[str] | str
Formulas = object


def is_symbolic(given: object) -> bool:
    """Whether something is SymPy's. Whoever has made such a thing has imported SymPy, so this need not."""
    sympy = sys.modules.get("sympy")
    return sympy is not None and isinstance(given, sympy.Basic | sympy.FunctionClass)


def shown(given: object) -> str:
    """A formula as its owner prints it. To put terms in order, SymPy would evaluate their sums and integrals."""
    return str(sys.modules["sympy"].sstr(given, order="none") if is_symbolic(given) else given)


def listed(given: Formulas) -> tuple[object, ...]:
    if isinstance(given, Mapping):
        raise InputError("give a list of texts, such as ['kappa == 2'], not a dict")
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(given)
    return () if given is None else (given,)


def flattened(groups: Iterable[object]) -> Iterator[object]:
    """All that is in some lists and tables."""
    for group in groups:
        yield from (*group, *group.values()) if isinstance(group, Mapping) else listed(group)


def texts(given: Formulas) -> tuple[str, ...]:
    return tuple(map(as_text, listed(given)))


def as_text(given: object) -> str:
    """A formula that is due as text. SymPy's come through `theory.bridge`, which sees all of a call at once."""
    if isinstance(given, bool):
        advice = "write it as text, or as sympy.Eq(a, b, evaluate=False)"
        raise InputError(f"a relation was evaluated to {given} before it came here, as Python does with ==; {advice}")
    if not isinstance(given, str):
        raise InputError(f"a formula is text or a SymPy expression, not {type(given).__name__}")
    return given
