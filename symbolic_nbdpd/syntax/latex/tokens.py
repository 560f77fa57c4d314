"""The tokens of typeset text, with the space before each. What cannot be read is a `bad` token, with its complaint."""

import re
from typing import NamedTuple

TIGHT, SPACED, SET_APART = range(3)  # before a token: nothing, white space, or a spacing command
THIN, WIDE = 3, 10  # widths: of the space within a product, and of one that may part two formulas
CLOSERS = {"(": ")", "[": "]", r"\{": r"\}", "{": "}", "⟨": "⟩", "left.": "right.", "cases": "end of cases"}

UPRIGHT = re.compile(r"\\(?:operatorname|math(?:rm|sf|tt)|text(?!it)|mbox)|\{\s*\\(?:rm|sf|tt)")


class Token(NamedTuple):
    kind: str  # a kind in SPELLINGS, or number, label, run (of letters), prose, left., right., end
    text: str
    at: int
    gap: int
    typed: str
    width: int = 0  # of the space before it, in eighteenths of a quad

    @property
    def opens_bracket(self) -> bool:
        return self.kind in ("int", "sum", "⟨") or self.text == "Ebb"

    @property
    def is_upright(self) -> bool:
        r"""Whether it is a word in a roman font, as in \mathrm{KL}."""
        return self.typed.rstrip().endswith("}") and bool(UPRIGHT.match(self.typed))


class TokenList:
    """The tokens of a text so far, and the piece of it that is at hand."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tex = "\\" in text or "{" in text
        self.tokens: list[Token] = []
        self._gap, self._at, self._next, self._typed = SPACED, 0, 0, ""
        self._width = 0
        self._owners: list[str] = []  # the name before each unclosed delimiter

    def _add(self, kind: str, text: str = "", typed: str = "") -> None:
        if kind in CLOSERS:
            self._owners.append(self.tokens[-1].text if self.tokens and kind == "(" else "")
        elif kind in (")", "]", r"\}", "}", "⟩") and self._owners:
            self._owners.pop()
        gap = TIGHT if self._width < 0 and kind in CLOSERS else self._gap
        self.tokens.append(Token(kind, text, self._at, gap, typed or self._typed, self._width))
        self._gap, self._width = TIGHT, 0

    def _white(self, found: re.Match[str]) -> None:
        self._gap = max(self._gap, SPACED)
        if "\u2003" in found[0] or (not self.tex and "   " in found[0] and "\n" not in found[0]):
            self._width += WIDE
