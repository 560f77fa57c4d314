"""What Python users pass for formulas, as the texts that the notation reads."""

from collections.abc import Iterable, Mapping

from symbolic_nbdpd.errors import InputError

Texts = Iterable[str] | str


def texts(given: Texts | None) -> tuple[str, ...]:
    """None, one or several formulas, each text or SymPy's, as texts."""
    if isinstance(given, Mapping):
        raise InputError("give a list of texts, such as ['kappa == 2'], not a dict")
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(map(text_of, given))
    return () if given is None else (text_of(given),)


def text_of(given: object) -> str:
    if isinstance(given, str):
        return given
    from symbolic_nbdpd.syntax.symbolic import from_sympy
    from symbolic_nbdpd.terms.text import to_text

    return to_text(from_sympy(given))
