"""Formulas and relations that use only the notation's own names, as generators, densities and their ranges do."""

from symbolic_nbdpd.errors import InputError, pointing_into
from symbolic_nbdpd.syntax.arguments import Texts, texts
from symbolic_nbdpd.syntax.elaboration import elaborated
from symbolic_nbdpd.syntax.operators import as_formula
from symbolic_nbdpd.syntax.reading import parse
from symbolic_nbdpd.syntax.scope import Scope
from symbolic_nbdpd.terms.tree import Node, links


def term(text: str) -> Node:
    with pointing_into(text):
        source = parse(text)
        return elaborated(Scope(sources=[source]), source.tree)[0]


def formula(text: str) -> Node:
    """The meaning of a formula.

    >>> from symbolic_nbdpd.terms.tree import bare
    >>> bare(formula("diff(x^2, x)"))
    mul(num(2), sym(x))
    """
    with pointing_into(text):
        return as_formula(term(text))


def assumptions(given: Texts | None) -> tuple[Node, ...]:
    """Relations, with chains taken apart."""
    found: list[Node] = []
    for text in texts(given):
        if (chain := term(text)).op not in ("rel", "and"):
            raise InputError("a relation is due: one of == != >= > <= <", text)
        found += links(chain)
    return tuple(found)
