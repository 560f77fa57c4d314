"""The one door from text to a tree, for every spelling."""

from collections.abc import Mapping

from symbolic_nbdpd.calculus.tree import Node
from symbolic_nbdpd.errors import InputError, Undecided, pointing_into
from symbolic_nbdpd.notation.plain import read_plain

MAX_LENGTH = 20_000
MAX_NESTING = 100


def read(text: str, names: Mapping[str, int] | None = None) -> Node:
    """The tree of a formula or claim as it is written; `notation.meaning` then resolves its names.

    `names` gives the number of arguments of each definition, declared function and built-in in scope.
    """
    if not isinstance(text, str):
        raise InputError(f"a formula is text, not {type(text).__name__}")
    if len(text) > MAX_LENGTH:
        raise InputError(f"a formula may be {MAX_LENGTH} characters long; this one has {len(text)}", text)
    too_deep = InputError(f"a formula may be nested {MAX_NESTING} deep", text)
    with pointing_into(text):
        try:
            tree = read_plain(text)
        except Undecided:
            raise too_deep from None
    if tree.depth > MAX_NESTING:
        raise too_deep
    return tree
