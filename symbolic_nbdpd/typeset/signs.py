"""The sign that stands for a name in a report. Its small language has no commands, so no text of a user's is run."""

import re
from collections.abc import Iterator

from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.typeset.latex import GREEK, Sign, Slot

_LONGEST = 80
_TOKEN = re.compile(r"[A-Za-z]+|[0-9]+|#[1-9]|\S")
_WORDS = {name: "\\" + name for name in (*GREEK, "pi", "ell", "varepsilon", "varphi")} | {"oo": r"\infty"}
_PAIRS = {"{": "}", "(": ")", "[": "]"}
_Pieces = list[str | Slot]


def sign_of(text: str) -> Sign:
    r"""From letters, words, digits, `_`, `^`, brackets, `~` for a tilde, and `#1` for the first argument.

    >>> "".join(sign_of("~d^{BDP}_gamma").pieces)
    '\\tilde{d}^{\\mathrm{BDP}}_{\\gamma}'
    """
    if not 0 < len(text.strip()) <= _LONGEST:
        raise InputError(f"a sign has 1 to {_LONGEST} characters")
    return Sign(tuple(_row(iter(_TOKEN.findall(text)), "")))


def signs_of(path: str, table: object) -> dict[str, Sign]:
    """From the `typeset` table of the claim file at this path."""
    if not isinstance(table, dict) or not all(isinstance(text, str) for text in table.values()):
        raise InputError(f"{path}: typeset must be a table such as {{ dDP = 'd^{{DP}}' }}, from each name to its sign")
    signs = {}
    for name, text in table.items():
        try:
            signs[name] = sign_of(text)
        except InputError as error:
            raise InputError(f"{path}: typeset {name}: {error.cause}") from None
    return signs


def _row(tokens: Iterator[str], closing: str) -> _Pieces:
    pieces: _Pieces = []
    scripts = ""  # those of the last symbol
    for token in tokens:
        if token == closing:
            return pieces
        if token in ("_", "^"):
            if token in scripts or not pieces:
                raise InputError(f"a symbol takes one {token}, which follows it")
            scripts += token
            pieces += [token + "{", *_item(next(tokens, ""), tokens, is_fenced=True), "}"]
        else:
            scripts, item = "", _item(token, tokens, is_fenced=bool(closing))
            gap = [" "] if pieces and re.fullmatch(r"\\[A-Za-z]+", str(pieces[-1])) else []
            pieces += [*gap, *(["{", *item, "}"] if token == "{" else item)]
    if closing:
        raise InputError(f"{closing} is missing")
    return pieces


def _item(token: str, tokens: Iterator[str], *, is_fenced: bool) -> _Pieces:
    if token in _PAIRS:
        inner = _row(tokens, _PAIRS[token])
        return inner if token == "{" else [token, *inner, _PAIRS[token]]
    if token == "~":
        return [r"\tilde{", *_item(next(tokens, ""), tokens, is_fenced=False), "}"]
    if re.fullmatch("#[1-9]", token):
        return [Slot(int(token[1]) - 1, is_fenced)]
    if re.fullmatch("[A-Za-z]{2,}", token):
        return [_WORDS.get(token, rf"\mathrm{{{token}}}")]
    if re.fullmatch("[A-Za-z,+=|*-]|[0-9]+", token):
        return [token]
    raise InputError(
        f"{token or 'the end'} cannot stand there; a sign has letters, Greek letters by name, digits, brackets, "
        "_ ^ ~ , + - = | * and #1 to #9"
    )
