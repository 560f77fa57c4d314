"""Labelled equations, read straight from a LaTeX manuscript."""

import re
from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from os import PathLike
from pathlib import Path

from symbolic_nbdpd.errors import InputError, suggestion
from symbolic_nbdpd.syntax.inclusion import INCLUDERS, File, Files
from symbolic_nbdpd.syntax.latex.grammar import parse_tokens
from symbolic_nbdpd.syntax.latex.layout import right_side
from symbolic_nbdpd.syntax.latex.lexer import Lexer
from symbolic_nbdpd.syntax.latex.spellings import DISPLAYS
from symbolic_nbdpd.syntax.macro_table import PREFIXES, MacroTable, changes_macros
from symbolic_nbdpd.syntax.macros import DEFINERS, END_OF_FILE, Macro, Piece, Source, Unfinished, expanded, text_of
from symbolic_nbdpd.syntax.reading import limits_on, shallow
from symbolic_nbdpd.syntax.vocabulary import USUAL, Parsed, Vocabulary

_BY_ROWS = ("align", "flalign", "gather", "eqnarray", "IEEEeqnarray")
_DISPLAYS = DISPLAYS | {*_BY_ROWS}
_NO_ARGUMENTS = (r"\begin", r"\end", r"\]", r"\noindent", r"\par", r"\item", r"\maketitle")
_UNNUMBERED = re.compile(r"\\(?:nonumber|notag|IEEEnonumber)(?![A-Za-z])")
_LABEL = re.compile(r"\\label\s*\{([^{}]*)\}")
_CONDITIONAL = re.compile(r"\\if(?!f$|def(?!ined)|undef|cs(?!name)|thenelse)[A-Za-z@]*")  # those that \fi ends
_OPENERS, _CLOSERS = ("{", r"\begingroup", r"\bgroup", r"\("), ("}", r"\endgroup", r"\egroup", r"\)")
_TABLES = ("tabular", "longtable", "array")
_ONE_CELL = ("equation", "displaymath")


@dataclass(frozen=True)
class _Display:
    body: tuple[Piece, ...]
    moments: tuple[int, int]  # of the macro table, where the formula starts and where it ends
    place: str
    by_rows: bool  # each row may be an equation of its own


def manuscript(path: str) -> "Manuscript":
    """The manuscript as it is on disk now. It is scanned again only if one of its files has changed."""
    with suppress(OSError, ValueError):
        files = _scanned(path).files
        is_same = all(file.read_bytes() == data for file, data in files.contents.items())
        if is_same and not any(file.is_file() for file in files.missing):
            return _scanned(path)
    _scanned.cache_clear()
    return _scanned(path)


@lru_cache(maxsize=4)
def _scanned(path: str) -> "Manuscript":
    return Manuscript(path)


class Manuscript:
    r"""A LaTeX file, with the files that it includes and the macros that it defines.

    >>> path = getfixture("tmp_path") / "paper.tex"
    >>> _ = path.write_text(r"\def\g{\gamma} \begin{equation} A = p^{1+\g}. \label{a} \end{equation}")
    >>> Manuscript(path).equation("a").tree
    pow(sym(p), add(num(1), sym(gamma)))
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        self.labels: dict[str, list[_Display]] = {}
        self.files = Files()
        self._macros = MacroTable()
        self._last = ""  # the piece before the one at hand
        self._outer: list[int] = []  # for each open file, the conditionals that were open before it
        self._switches, self._branches = set[str](), list[str]()
        self._source = Source(())
        self._include(File(self.path, (self.path.parent,)), "")
        self._scan()

    def equation(self, label: str, vocabulary: Vocabulary = USUAL) -> Parsed:
        """The right side of the equation with this label, as `reading.parse` would give it."""
        displays = self.labels.get(label, [])
        if not displays:
            raise InputError(f"{self.path} has no equation labelled {label!r}{suggestion(label, self.labels)}")
        if len(displays) > 1:
            raise InputError(f"the label {label!r} is used twice: {displays[0].place} and {displays[1].place}")
        parts = expanded(displays[0].body, lambda name: self._macros.throughout(name, *displays[0].moments))
        texts = [one.text + " " * _would_merge(one, other) for one, other in pairwise([*parts, Piece(" ", "")])]
        text = "".join(texts).replace("\n", " ")
        marked = re.search(rf"\\label\s*\{{\s*{re.escape(label)}\s*\}}", text)
        row = marked.start() if marked and displays[0].by_rows else None
        try:
            with limits_on(text):
                tokens = right_side(
                    list(Lexer(text, vocabulary)),
                    row,
                    [at.start() for at in _LABEL.finditer(text)],
                    _unnumbered(text),
                )
                return shallow(parse_tokens(text, tokens, vocabulary))
        except InputError as error:
            index = bisect_right(list(accumulate(map(len, texts))), error.column - 1)
            place = parts[min(index, len(parts) - 1)].place if parts and error.column else displays[0].place
            raise InputError(f"{place}, in equation {label!r}: {error.cause}", text, error.column) from None

    def _include(self, file: File, place: str) -> None:
        self._source.push(self.files.read(file, place))
        self._outer.append(len(self._branches))
        if file.is_unsure:
            self._branches.append(r"\includeonly")

    def _scan(self) -> None:
        """Note each macro and each display, in the order in which TeX meets them."""
        source, macros, opened, body = self._source, self._macros, None, list[Piece]()
        start: int | None = None
        while source.waiting:
            piece = source.waiting.pop()
            command = piece.text
            ends_argument = command == "}" and macros.in_doubt
            if (cell := macros.opener).startswith(_TABLES) and (
                command == "\\\\" or (command[0] != "\\" and "&" in command)
            ):
                macros.close()
                macros.open(cell)
            if command[0] not in "\\{}$" or (opened and command in "{}$"):
                if opened:
                    body.append(piece)
            elif self.files.open[-1].is_library:  # it sets no equation, and may change how TeX reads characters
                with suppress(Unfinished):
                    command = "." if self._obeyed(piece) and not ends_argument else command
            elif command in (r"\begin", r"\end", r"\[", r"\]"):
                name = text_of(source.argument(piece)) if command[1].isalpha() else "displaymath"
                begins = command in (r"\begin", r"\[")
                if name.rstrip("*") in _DISPLAYS and begins != bool(opened):
                    if opened:
                        moments = macros.moment if start is None else start, macros.moment
                        self._note(_Display(tuple(body), moments, opened.place, name.startswith(_BY_ROWS)))
                    elif name.startswith(("alignat", "IEEE")):
                        source.argument(piece)
                    opened, body = piece if begins else None, []
                    start = None if name.rstrip("*") in _ONE_CELL else macros.moment  # a definition ends with its cell
                    macros.open(name) if begins else macros.close()
                elif opened:
                    body += [piece, *(Piece(text, piece.place) for text in ("{", name or " ", "}"))]
                elif name == "document" and not begins and len(self._outer) == 1:
                    break
                elif name != "document":
                    macros.open(name or command) if begins else macros.close()
                    if code := macros.meaning(f"\\begin{{{name}}}"):
                        macros.doubt(code, piece, source)
            elif self._obeyed(piece):
                command = command if ends_argument else "."
            elif opened:
                body.append(piece)
            if start is None and body and body[-1].text.strip():
                start = macros.moment
            self._last = command.strip() or self._last
        if opened:
            raise InputError(f"{opened.place}: this display never ends")

    def _obeyed(self, piece: Piece) -> bool:
        """Carry out a command that changes what is read next, or what a macro means."""
        command, source, macros = piece.text, self._source, self._macros
        if not piece.final and (macro := macros.meaning(command)) and not self._is_conditional(command):
            return self._used(macro, piece)
        if command in _OPENERS:
            is_argument = command == "{" and self._last not in _NO_ARGUMENTS and self._last[:1] in ("\\", "}", "]", "*")
            macros.open(command, "it is redefined in the argument of a command" if is_argument else "")
        elif command in _CLOSERS:
            macros.close()
        elif command == "$":
            self._dollar(piece)
        elif changes_macros(command) or command in (*PREFIXES, r"\expandafter"):
            macros.define(source, piece, is_conditional=self._is_unsure())
            return command in DEFINERS or command in PREFIXES
        elif command in (r"\newenvironment", r"\renewenvironment"):
            source.accept("*")
            name, _, _ = text_of(source.argument(piece)), source.optional(piece), source.optional(piece)
            macros.assign(f"\\begin{{{name}}}", Macro(source.argument(piece) + source.argument(piece)))
        elif command in INCLUDERS:
            if file := self.files.named(piece, source, macros.meaning):
                self._include(file, f"{piece.place}: ")
        elif command == r"\includeonly":
            names = text_of(expanded(source.argument(piece), macros.meaning))
            self.files.only = [name.strip() for name in names.split(",")]
        elif command == r"\endinput" and self._is_unsure():
            self._branches.insert(self._outer[-1], command)  # so is all the rest of this file
        elif command == r"\endinput":
            while source.waiting[-1].text != END_OF_FILE:
                source.waiting.pop()
        elif command == END_OF_FILE:
            if self.files.open.pop().path.suffix == ".cls":
                macros.restore_layout()
            del self._branches[self._outer.pop() :]
        else:
            return self._branched(piece)
        return True

    def _used(self, macro: Macro, use: Piece) -> bool:
        """Expand a macro that shapes the document, or that plainly defines others."""
        if not macro.flaw and _shapes_document(macro):
            self._source.expand(use, macro)
            return True
        return self._macros.carry_out(macro, use, self._source)

    def _dollar(self, piece: Piece) -> None:
        """Open or close a formula in the text, which is a group."""
        macros, waiting = self._macros, self._source.waiting
        sign = "$" + waiting.pop().text if macros.opener != "$" and waiting[-1].text == "$" else "$"
        if macros.opener == sign:
            macros.close(is_formula=True)
        else:
            macros.open(sign, f"it is redefined between {sign} and {sign} ({piece.place})")

    def _is_unsure(self) -> bool:
        return any(branch != r"\iftrue" for branch in self._branches)

    def _is_conditional(self, command: str) -> bool:
        r"""Whether \fi ends what this starts. A command that takes its branches in braces is no such conditional."""
        if not _CONDITIONAL.fullmatch(command):
            return False
        if macro := self._macros.meaning(command):
            return not macro.body or text_of(macro.body) in (r"\iftrue", r"\iffalse")
        return command in (r"\iftrue", r"\iffalse") or self._source.peek() != "{" or command in self._switches

    def _branched(self, piece: Piece) -> bool:
        r"""Pass over what \iffalse hides. Both branches of any other conditional are read."""
        command, source = piece.text, self._source
        if command == r"\newif":
            self._switches.add(text_of(source.argument(piece)))
        elif command == r"\iffalse" or (command == r"\else" and self._branches[-1:] == [r"\iftrue"]):
            self._branches[-1:] = self._branches[-1:] if command == r"\iffalse" else []
            depth = 1
            while depth and source.waiting[-1].text != END_OF_FILE:
                text = source.waiting.pop().text
                depth += self._is_conditional(text) - (text == r"\fi")
                if text == r"\else" and depth == 1:
                    self._branches.append(r"\iftrue")
                    break
        elif self._is_conditional(command):
            self._branches.append(command)
            return command == r"\iftrue"
        elif command == r"\fi" and self._branches:
            return self._branches.pop() == r"\iftrue"
        else:
            return False
        return True

    def _note(self, display: _Display) -> None:
        for label in _LABEL.findall(text_of(display.body)):
            self.labels.setdefault(label.strip(), []).append(display)


def _unnumbered(text: str) -> list[int]:
    r"""The place of each \nonumber, but in a row that a \tag numbers."""
    places = [found.start() for found in _UNNUMBERED.finditer(text)]
    return [at for at in places if r"\tag" not in text[:at].rpartition("\\\\")[2] + text[at:].partition("\\\\")[0]]


def _shapes_document(macro: Macro) -> bool:
    r"""Whether a macro opens, closes or labels a display, as \be and \ee often do."""
    text = text_of(macro.body)
    ends = re.findall(r"\\(?:begin|end)\s*\{([A-Za-z]+)", text)
    return r"\label{" in text or not _DISPLAYS.isdisjoint(ends)


def _would_merge(one: Piece, other: Piece) -> bool:
    return one.text[0] == "\\" and one.text[-1].isalpha() and other.text[0].isalpha()
