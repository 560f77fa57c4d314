"""LaTeX and Unicode as tokens. What cannot be read becomes a `bad` token, which holds its complaint."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from symbolic_nbdpd.defaults import X, Z
from symbolic_nbdpd.errors import suggestion
from symbolic_nbdpd.syntax.latex import spellings
from symbolic_nbdpd.syntax.latex.spellings import ACCENTS, GREEK, OWN_NAMES, SPELLINGS, WORDS
from symbolic_nbdpd.syntax.vocabulary import Vocabulary
from symbolic_nbdpd.terms.functions import FUNCTIONS
from symbolic_nbdpd.terms.variables import Sort

TIGHT, SPACED, SET_APART = range(3)  # before a token: nothing, white space, or a spacing command
THIN, WIDE = 3, 10  # widths: of the space within a product, and of one that may part two formulas
CLOSERS = {"(": ")", "[": "]", r"\{": r"\}", "{": "}", "⟨": "⟩", "left.": "right."}

_LETTER = r"(?:[A-Za-zΑ-ω]|\\[A-Za-z]+)"
_DELIMITER = r"(?:\\[A-Za-z]+|\\[{}|]|[^\s\w{}\\])"
_PIECE = re.compile(
    rf"""(?P<white>[\s\u200b\u2060-\u2062\ufeff]+|\\(?:smash|displaybreak)\s*\[[tb0-4]*\])
    |(?P<label>(?:eq|\\mathrm\{{eq\}})\s*\(\s*(?P<tt>\\mathtt\{{)?(?P<quoted>"[^"]*"|'[^']*')(?(tt)\}})\s*\))
    |(?P<letters>[A-Za-z]+)
    |(?P<number>(?:[0-9]+(?:\.[0-9]+|\.(?=[*/^)+-]))?|\.[0-9]+)(?:[eE][+−-]?[0-9]+)?)
    |(?P<sized>\\(?P<size>left|right|middle|[bB]igg?[lrm]?)(?![A-Za-z])
        \s*(?P<brace>\{{\s*)?(?P<delimiter>{_DELIMITER})(?(brace)\s*\}}))
    |(?P<primes>\^\s*(?:\\prime(?![A-Za-z])|\{{\s*(?:(?:\\prime(?![A-Za-z])|['′])\s*)+\}}?))
    |(?P<upright>(?:\\(?P<font>operatorname|math(?:rm|it|sf|tt)|text(?:rm|it|up|sf|tt|normal|sc)?|mbox)\*?\s*\{{
        |\{{\s*\\(?:rm|it|sf|tt)(?![A-Za-z]))(?P<word>[^{{}}]*)\}})
    |(?P<accented>\\(?P<accent>{"|".join(ACCENTS)})(?![A-Za-z])\s*(?P<held>\{{\s*)?(?P<base>{_LETTER})(?(held)\s*\}}))
    |(?P<environment>\\(?:begin|end)\s*\{{(?P<display>[A-Za-z]+)\*?\}}(?:(?:(?<=at\}})|(?<=at\*\}}))\{{\d+\}})?
        (?:(?<=ed\}})\s*\[[tbc]\])?(?:(?<=edat\}})(?:\[[tbc]\])\{{\d+\}})?)
    |(?P<row>\\\\\*?(?:\[\s*-?[\d.]+\s*(?:pt|mm|cm|em|ex|in)\s*\])?)
    |(?P<comment>%[^\n]*\n)
    |(?P<sign>\\not\s*=|\\[A-Za-z]+|\\.|\$\$|\*\*|->|[=!<:]=|>=(?!=)|\|\||.)""",
    re.VERBOSE | re.DOTALL,
)
_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_LONE_LETTER = re.compile(r"\\[A-Za-z]+|[A-Za-z]{2,}|([A-Za-z])")
_NUMBERED = re.compile(r"(?:\s+|(?<!\d\.))\((?:[A-Z]\.?)?\d+(?:\.\d+)*[a-z]?\)\s*\Z")
_NO_BARS = r"(?:[^|()]|\([^|()]*\))*"
_DOUBLE_BARS = re.compile(rf"\|\|[_₀-₉]|\({_NO_BARS}\|\|{_NO_BARS}\)")  # a norm, or a pair
# Over a relation, a reference, a reason or a query. Any other note may change it, as in "equal up to a constant".
_REMARK = re.compile(
    r"""(?:\((?:\w+(?:\.\w+)*|\*+|\\(?:star|ast|dagger)|\\(?:eq)?ref[^()]*)\),?)+|\d+|\\(?:eq)?ref.*|[Dd]ef\.?|by.+
    |[A-Z](?:[a-z\\"']{2}|[A-Z]).*|[?!ab]|\*+|[a-z]{7,}|[A-Z](?:-[A-Z])+|Eqs?\..*|\\(?:triangle|Delta)""",
    re.VERBOSE,
)
_ARGUMENT = re.compile(r"\*?\s*\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}")
_UPRIGHT = re.compile(r"\\(?:operatorname|math(?:rm|sf|tt)|text(?!it)|mbox)|\{\s*\\(?:rm|sf|tt)")
_STACKED = re.compile(r"\s*(?:\{\s*(\\[a-z]+|[=<>])\s*\}|(\\[a-z]+|[=<>]))")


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
        return self.typed.endswith("}") and bool(_UPRIGHT.match(self.typed))


@lru_cache(maxsize=1024)
def _unstyled(character: str) -> str:
    """The letter or sign behind a mathematical italic or a full-width character."""
    name, parts = unicodedata.name(character, ""), unicodedata.decomposition(character).split()
    styled = name.startswith(("MATHEMATICAL ITALIC", "FULLWIDTH")) or character in "\u00b5\u210e\u2126"
    return chr(int(parts[-1], 16)) if styled and parts else character


def _script(character: str) -> str:
    return {"<super>": "^", "<sub>": "_"}.get(unicodedata.decomposition(character).partition(" ")[0], "")


class Lexer:
    r"""The tokens of a text. A word that the vocabulary has is a name, and so no product of its letters.

    >>> [token.text or token.kind for token in Lexer(r"\left\langle qp^γ\right\rangle", Vocabulary())]
    ['⟨', 'q', 'p', '^', 'gamma', '⟩']
    """

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.text = text if text.isascii() else "".join(map(_unstyled, text))
        self.vocabulary, self.symbols = vocabulary, vocabulary.symbols
        self.known = {*vocabulary.arities, *vocabulary.variables}
        self.functions = {name for name, variable in vocabulary.variables.items() if variable.pointwise}
        self.tex = "\\" in text or "{" in text
        self.lone = {*_LONE_LETTER.findall(self.text), Z.value, *self.symbols, *self.known} - {"e"}
        self.tokens: list[Token] = []
        self._gap, self._at, self._next, self._typed = SPACED, 0, 0, ""
        self._width = 0
        self._lefts: list[int] = []  # where each unclosed \left stands
        self._owners: list[str] = []  # the name before each unclosed delimiter
        self._shapes: dict[str, str] = {}  # how each letter with two shapes was typed
        self._double_bars = bool(_DOUBLE_BARS.search(self.text))

    def __iter__(self) -> Iterator[Token]:
        numbered = _NUMBERED.search(self.text, max(0, len(self.text) - 40))
        while found := _PIECE.match(self.text, self._next):
            if numbered and numbered.start() == self._next and self._has_ended():
                break
            self._at, self._next, self._typed = found.start(), found.end(), found[0]
            getattr(self, f"_{found.lastgroup}")(found)
        return iter(self.tokens)

    def _has_ended(self) -> bool:
        """Whether the last token closes a display, so that an equation number may follow."""
        last = self.tokens[-1] if self.tokens else None
        closes = last and (last.kind in (".", ",", ";") or last.typed.startswith(("$", r"\]", r"\end")))
        return bool(closes) and self.text.count("(") == self.text.count(")")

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

    def _comment(self, found: re.Match[str]) -> None:
        if "\\" not in self.text:
            self._add("bad", "'%' is not part of the notation")
        self._white(found)

    def _label(self, found: re.Match[str]) -> None:
        self._add(
            "label", re.sub(r"\\([_#$%&])", r"\1", found["quoted"][1:-1]) if found["tt"] else found["quoted"][1:-1]
        )

    def _row(self, found: re.Match[str]) -> None:
        word = _IDENTIFIER.match(self.text, self._next)
        if word and len(word[0]) > 2 and ("\\" + word[0] in SPELLINGS or word[0] in ("left", "right")):
            self._add("bad", f"write \\{word[0]} with one backslash; two end a row")
        self._add("break", "row")

    def _number(self, found: re.Match[str]) -> None:
        digits = found[0].replace("−", "-")
        unclear = re.fullmatch(r"(?!1[eE])(\d+)([eE])([+-])(\d+)", digits)
        if unclear and (self.tex or digits != found[0]):
            readings = "{0}*10^({2}{3}) or {0}*{1} {2} {3}".format(*unclear.groups())
            self._add("bad", f"this can be read as {readings}; write the one that is meant")
        self._add("number", digits)

    def _primes(self, found: re.Match[str]) -> None:
        for _ in re.findall(r"prime|['′]", found[0]):
            self._add("'")
        if found[0].count("{") > found[0].count("}"):  # a power follows, as in ^{\prime 2}
            self._add("^")
            self._add("{")

    def _environment(self, found: re.Match[str]) -> None:
        if found["display"] in spellings.DISPLAYS | spellings.INNER_DISPLAYS:
            self._add("break", "row")
        else:
            advice = "; state each case as a claim of its own" if "cases" in found["display"] else ""
            self._add("bad", f"a {found['display']} environment is not one formula{advice}")

    def _accented(self, found: re.Match[str]) -> None:
        base = found["base"]
        kind, name = ("name", base) if base.isascii() and base.isalpha() else SPELLINGS.get(base, ("", ""))
        if kind != "name":
            return self._add("bad", f"\\{found['accent']} belongs on one letter")
        name += ACCENTS[found["accent"]]
        if (letter := name.removesuffix(ACCENTS[found["accent"]])) in self.functions and name not in self.known:
            return self._add("bad", f"this can be read as {letter} or as another function; declare or define {name}")
        return self._add("name", name)

    def _upright(self, found: re.Match[str]) -> None:
        word, in_text = found["word"].strip().replace(r"\_", "_"), (found["font"] or "").startswith(("text", "mbox"))
        if SPELLINGS.get(word, ("", ""))[0] == "name":
            word = SPELLINGS[word][1]
        if word in ("", ".", ",", ";"):
            self._add(word) if word else self._white(found)
        elif found["font"] in ("mathsf", "mathtt") and word in _LONE_LETTER.findall(self.text.replace(found[0], " ")):
            self._add("bad", f"{found[0]} and {word} can be read as one symbol or as two; write them alike")
        elif self._is_differential(word):
            self._add("name", "d")
            self._add("name", word[1])
        elif word in spellings.FOREIGN and found["font"] != "mathit" and not self._is_name(word):
            self._add("run", word)
        elif _IDENTIFIER.fullmatch(word):
            is_prose = len(word) > 1 and not self._is_name(word) if in_text else word in spellings.PROSE
            is_prose = is_prose and found["font"] != "mathit"
            self._add("prose" if is_prose and word not in self.known else "name", word)
        elif in_text or " " in word:
            self._add("prose", word)
        else:
            self._add("{")
            self._next = found.start("word")

    def _is_differential(self, word: str) -> bool:
        if not re.fullmatch("d[A-Za-z]", word) or word in self.known:
            return False
        has_integral = "int" in self.text or "∫" in self.text
        if word in self.symbols or not _UPRIGHT.match(self._typed):  # then it is a name, but where an integral ends
            return has_integral and word[1] in (X.value, "y")
        return has_integral or word[1] in (X.value, "y", *self.lone)

    def _is_name(self, word: str) -> bool:
        return word in WORDS or word in OWN_NAMES or word in self.known or word in self.symbols

    def _letters(self, found: re.Match[str]) -> None:
        run, whole = found[0], _IDENTIFIER.match(self.text, self._at, self._at + 100)
        for end in range(len(whole[0]) if whole else 0, len(run), -1):
            word, after = self.text[self._at : self._at + end], self.text[self._at + end : self._at + end + 1]
            if (word in self.known or word in self.symbols) and not after.isalnum():
                self._next = self._at + end
                return self._add("name", word, word)
        if len(run) == 1:
            return self._add("name", run)
        has_integral = "int" in self.text or "∫" in self.text
        all_seen = self.lone.issuperset(run.removesuffix(f"d{X.value}") if has_integral else run)
        if run in spellings.SHORT_GENERATORS:
            owner = self._owners[-1] if self._owners else ""
            if (owner not in FUNCTIONS and len(owner) > 2 and owner in self.known) or self.text.strip() == run:
                return self._add("name", run)
        elif run in self.symbols and run not in self.known and run not in WORDS:
            return self._add("run" if all_seen else "name", run)
        elif self._is_name(run):
            return self._add("run" if all_seen and run in WORDS and run not in self.known else "name", run)
        is_pair = len(run) == 2 and (
            (self.tex and "*" not in self.text) or not set(run).isdisjoint([Z.value, *self._densities()])
        )
        is_pair = is_pair and not (run.isupper() and self.text.startswith("^", self._next))  # as in SE^2
        is_differential = run[0] == "d" and len(run) == 2 and ("∫" in self.text or run[1] in self.lone)
        if run in spellings.PROSE or run in spellings.FOREIGN or not (all_seen or is_pair or is_differential):
            return self._add("run", run)
        for letter in run:
            self._add("name", letter, letter)
            self._at += 1
        return None

    def _densities(self) -> list[str]:
        return [name for name, variable in self.vocabulary.variables.items() if variable.positive]

    def _sized(self, found: re.Match[str]) -> None:
        size, delimiter = found["size"], found["delimiter"]
        side = "opens" if size == "left" or size[-1] == "l" else "closes" if size == "right" or size[-1] == "r" else ""
        kind, text = SPELLINGS.get({"<": "⟨", ">": "⟩"}.get(delimiter, delimiter), ("bad", ""))
        if size == "left":
            self._lefts.append(len(self.tokens))
        elif size == "right" and self._lefts:
            left, has_subscript = self._lefts.pop(), self.text[self._next :].lstrip().startswith("_")
            if self.tokens[left].kind == "layout" and kind == "|" and has_subscript:  # \left. f \right|_{x=a}
                self.tokens[left] = self.tokens[left]._replace(kind="left.")
                return self._add("right.")
        if kind == "bad":
            return self._add(kind, f"{delimiter} is not a delimiter of the notation")
        if kind == "|" and not side and size != "middle":
            side = size  # such a bar pairs with one of its size
        return self._add("layout" if kind == "." else kind, text or (side if kind in "|‖" else ""))

    def _sign(self, found: re.Match[str]) -> None:
        typed = re.sub(r"\s", "", found[0]) if found[0].startswith(r"\not") else found[0]
        kind, text = SPELLINGS.get(typed, ("space", "") if typed.strip() == "\\" and len(typed) > 1 else ("", ""))
        if kind == "space":
            self._width += (width := spellings.WIDTHS.get(typed, spellings.WIDTHS["~"]))
            self._gap = SET_APART if width > 0 else max(self._gap, SPACED)
        elif kind == "layout":
            self._white(found)
        elif kind == "name" and text in spellings.VARIANTS.values():
            self._shaped(typed, text)
        elif typed == "!=" and self._gap == TIGHT and self.text[self._next :].strip(" $.") != "0":
            self._add("bad", r"this can be read as 'not equal' or as a factorial; write \neq or '! ='")
        elif kind:
            self._add(kind, text)
        elif typed == "||":
            for kind in "‖" if self._double_bars else "||":
                self._add(kind)
        elif typed in spellings.ANNOTATIONS and (argument := _ARGUMENT.match(self.text, self._next)):
            self._next = argument.end()
            if typed == r"\hspace":
                self._add("break", "quad")
        elif typed in (r"\overset", r"\underset", r"\stackrel"):
            self._annotated_relation()
        elif typed[0] == "\\":
            self._command(typed)
        else:
            self._character(typed)

    def _shaped(self, typed: str, name: str) -> None:
        """A letter with two shapes, such as \\phi and \\varphi, is one symbol unless the other is a name in use."""
        other = f"var{name}"
        if typed == f"\\{other}" and (other in self.known or other in self.symbols):
            return self._add("name", other)
        first = self._shapes.setdefault(name + ("\\" if typed[0] == "\\" else ""), typed)
        if first != typed:
            return self._add("bad", f"{first} and {typed} both spell {name}; use one of them, or another letter")
        return self._add("name", name)

    def _annotated_relation(self) -> None:
        note = _ARGUMENT.match(self.text, self._next)
        found = note and _STACKED.match(self.text, note.end())
        sign = found[1] or found[2] if found else ""
        kind, text = ("relation", sign) if sign in ("<", ">") else SPELLINGS.get(sign, ("", ""))
        if not note or not found or kind != "relation":
            return self._add("bad", f"{self._typed} is read only as a note on a relation")
        words = re.sub(r"\\(?:text\w*|mathrm|rm|mbox)\b|[\s{}]", "", note[0])
        has_random = any(name.sort is Sort.VARIABLE for name in self.vocabulary.variables.values())
        if (
            not _REMARK.fullmatch(words)
            or "const" in words.lower()
            or (has_random and words.strip("()").lower() in ("d", "law"))
        ):
            return self._add("bad", "this note can be read as a remark or as part of the relation; leave it out")
        self._next = found.end()
        return self._add(kind, text)

    def _command(self, typed: str) -> None:
        name = typed[1:]
        if name in self.vocabulary.arities or name in FUNCTIONS:  # a macro named after a definition, as in \KL
            return self._add("name", name)
        if name in ACCENTS:
            return self._add("bad", f"{typed} belongs on one letter")
        commands = [command for command in SPELLINGS if command[:2] == typed[:2] and len(command) > 3]
        return self._add("bad", f"{typed} is not part of the notation{suggestion(typed, commands)}")

    def _character(self, character: str) -> None:
        """A run of raised or lowered characters, or a fraction in one character."""
        script, plain = _script(character), unicodedata.normalize("NFKC", character)
        if script:
            while self._next < len(self.text) and _script(self.text[self._next]) == script:
                self._next += 1
            inner = unicodedata.normalize("NFKC", self.text[self._at : self._next]).replace("ɣ", "γ")
            spelled = f"{script}{{{inner}}}"
            if script == "^" and re.search(r"[^\W\d]\d", inner):
                return self._add("bad", "the raised digit can be read as a power or as an index; use ^")
            if script == "^" and self.text.startswith("√", self._next):
                return self._add("bad", r"this can be read as a power or as the degree of the root; use \sqrt[n]{x}")
        elif re.fullmatch(r"\d+⁄\d+", plain):
            spelled = r"\frac{{{}}}{{{}}}".format(*plain.split("⁄"))
        elif set(plain) == {"′"}:
            spelled = plain
        else:
            twin = GREEK.get(plain) or unicodedata.name(character, f"U+{ord(character):04X}").lower()
            return self._add(
                "bad", f"{character!r}{'' if character.isascii() else f' ({twin})'} is not in the notation"
            )
        for token in Lexer(spelled, self.vocabulary):
            self._add(token.kind, token.text, character if token.kind in "^_" else token.typed)
        return None
