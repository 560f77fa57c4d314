"""The one door from text to a tree, for every spelling."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from symbolic_nbdpd.terms.tree import Node
from symbolic_nbdpd.errors import InputError, Undecided, pointing_into
from symbolic_nbdpd.syntax.plain import read_plain

MAX_LENGTH = 20_000
MAX_NESTING = 100

_CONTROL = re.compile(r"[\x00-\x1f][A-Za-z]")
_TYPESET = re.compile(r"[\\{}|$\[\]\x80-\U0010ffff]")


def read(text: str, names: Mapping[str, int] | None = None, symbols: Collection[str] = ()) -> Node:
    r"""The tree of a formula or claim as it is written; `notation.meaning` then resolves its names.

    `names` gives the number of arguments of each definition, declared function and built-in in scope; `p` and `s`
    are among the definitions when a model is set. `symbols` are the free symbols of the claim's other texts, so
    that a typeset `c_{1}` or `tol` is the `c1` or `tol` of a plain assumption.

    >>> read(r"\langle qp^{\gamma}\rangle") is read("⟨q p^γ⟩") is read("<q*p^gamma>")
    True
    """
    if not isinstance(text, str):
        raise InputError(f"a formula is text, not {type(text).__name__}")
    with limits_on(text):
        if _CONTROL.search(text):
            from symbolic_nbdpd.syntax.latex.spellings import check_escapes

            check_escapes(text)
        if not _TYPESET.search(text):
            try:
                return shallow(read_plain(text))
            except InputError as error:
                if not error.cause.startswith("an operator is due"):  # else it may be LaTeX, such as `2 p`
                    raise
        from symbolic_nbdpd.syntax.latex.grammar import read_typeset

        return shallow(read_typeset(text, names or {}, symbols))


@contextmanager
def limits_on(text: str) -> Iterator[None]:
    """Refuse a text that is too long, or that turns out to be nested too deep while it is read."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"a formula may be {MAX_LENGTH} characters long; this one has {len(text)}", text)
    with pointing_into(text):
        try:
            yield
        except (Undecided, RecursionError):
            raise InputError(f"a formula may be nested {MAX_NESTING} deep", text) from None


def shallow(tree: Node) -> Node:
    if tree.depth > MAX_NESTING:
        raise Undecided("too deep")
    return tree
