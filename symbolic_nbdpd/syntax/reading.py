"""The one door from text to a tree, for every spelling."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from symbolic_nbdpd.errors import InputError, Undecided, pointing_into
from symbolic_nbdpd.syntax.numerals import BEFORE_ZERO, COMMA_IN_NUMBER
from symbolic_nbdpd.syntax.plain import parse_plain
from symbolic_nbdpd.syntax.vocabulary import USUAL, Parsed, Vocabulary
from symbolic_nbdpd.terms.tree import Node

MAX_LENGTH = 20_000
MAX_NESTING = 100

_CONTROL = re.compile(r"[\x00-\x1f][A-Za-z]")
_QUOTED = re.compile(r"""(?<=eq\()\s*(?:"[^"]*"|'[^']*')""")
_TYPESET = re.compile(r"[\\{}|$\[\]\x80-\U0010ffff]")


def read(text: str, vocabulary: Vocabulary = USUAL) -> Node:
    r"""The tree of a formula or claim as it is written. A symbol in it is only a name.

    >>> read(r"\langle qp^{\gamma}\rangle") is read("⟨q p^γ⟩") is read("<q*p^gamma>")
    True
    """
    return parse(text, vocabulary).tree


def parse(text: str, vocabulary: Vocabulary = USUAL) -> Parsed:
    """The tree of a text, with the column of each name, call, limit and substitution."""
    if not isinstance(text, str):
        raise InputError(f"a formula is text, not {type(text).__name__}")
    with limits_on(text):
        if _CONTROL.search(text):
            from symbolic_nbdpd.syntax.latex.spellings import check_escapes

            check_escapes(text)
        if not _TYPESET.search(text):
            try:
                parsed = shallow(parse_plain(text))
            except InputError as error:
                if not error.cause.startswith("an operator is due"):  # else it may be LaTeX, such as `2 p`
                    raise
            else:
                if "," in text and (comma := BEFORE_ZERO.search(_QUOTED.sub(lambda label: " " * len(label[0]), text))):
                    raise InputError(COMMA_IN_NUMBER, text, comma.start() + 1)
                for name in sorted(name for name in parsed.tree.symbols if "_" in name and not vocabulary.defining):
                    vocabulary.check_new(name, name.partition("_")[0], typeset=False)
                return parsed
        from symbolic_nbdpd.syntax.latex.grammar import parse_typeset

        return shallow(parse_typeset(text, vocabulary))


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


def shallow(parsed: Parsed) -> Parsed:
    if parsed.tree.depth > MAX_NESTING:
        raise Undecided("too deep")
    return parsed
