"""Labelled equations, read straight from a LaTeX manuscript."""

import re
from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from os import PathLike
from pathlib import Path

from symbolic_nbdpd.decoding import decoded
from symbolic_nbdpd.errors import InputError, suggestion
from symbolic_nbdpd.syntax.latex.grammar import parse_tokens
from symbolic_nbdpd.syntax.latex.layout import right_side
from symbolic_nbdpd.syntax.latex.lexer import Lexer
from symbolic_nbdpd.syntax.latex.spellings import DISPLAYS, SPELLINGS
from symbolic_nbdpd.syntax.macros import DEFINERS, Macro, Piece, Source, expanded, pieces, text_of
from symbolic_nbdpd.syntax.reading import limits_on, shallow
from symbolic_nbdpd.syntax.vocabulary import USUAL, Parsed, Vocabulary

MAX_BYTES = 10_000_000  # of the manuscript and all that it includes
MAX_FILES = 500
_PART_OF_TEX = ("glyphtounicode", "xy", "epsf", "pdfcolor")
_BY_ROWS = ("align", "flalign", "gather", "eqnarray", "IEEEeqnarray")
_DISPLAYS = DISPLAYS | {*_BY_ROWS}
_END_OF_FILE = "\\end of file"
_REDEFINED = re.compile(rf"(?:{'|'.join(map(re.escape, DEFINERS))})\*?\s*\{{?\s*(\\[A-Za-z@]+)")
_NO_ARGUMENTS = (r"\begin", r"\end", r"\]", r"\noindent", r"\par", r"\item", r"\maketitle")
_UNNUMBERED = re.compile(r"\\(?:nonumber|notag|IEEEnonumber)(?![A-Za-z])")
_LABEL = re.compile(r"\\label\s*\{([^{}]*)\}")
_CONDITIONALS = r"\if \ifx \ifnum \ifdim \ifodd \ifcase \ifcat \ifdefined \ifcsname \ifmmode \ifpdf \iftrue \iffalse"


@dataclass(frozen=True)
class _Display:
    body: tuple[Piece, ...]
    moment: int  # the number of changes to macros that came before it
    place: str
    by_rows: bool  # each row may be an equation of its own


def manuscript(path: str) -> "Manuscript":
    """The manuscript as it is on disk now. It is scanned again only if one of its files has changed."""
    with suppress(OSError, ValueError):
        if all(file.read_bytes() == data for file, data in _scanned(path).contents.items()):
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
        self.contents: dict[Path, bytes] = {}
        self._history: dict[str, list[tuple[int, Macro | None]]] = {}
        self._moment, self._bytes, self._files = 0, 0, 0
        self._groups: list[dict[str, Macro | None]] = [{}]  # the meanings that come back when each open group ends
        self._arguments: list[bool] = []  # whether each open group may be the argument of a command
        self._last = ""  # the piece before the one at hand
        self._reading: list[Path] = []
        self._conditionals, self._branches = set(_CONDITIONALS.split()), list[str]()
        self._source = Source(())
        self._include(self.path, "")
        self._scan()

    def equation(self, label: str, vocabulary: Vocabulary = USUAL) -> Parsed:
        """The right side of the equation with this label, as `reading.parse` would give it."""
        displays = self.labels.get(label, [])
        if not displays:
            raise InputError(f"{self.path} has no equation labelled {label!r}{suggestion(label, self.labels)}")
        if len(displays) > 1:
            raise InputError(f"the label {label!r} is used twice: {displays[0].place} and {displays[1].place}")
        parts = expanded(displays[0].body, lambda name: self._meaning(name, displays[0].moment))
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

    def _meaning(self, name: str, moment: int | None = None) -> Macro | None:
        changes = self._history.get(name, [])
        known = len(changes) if moment is None else bisect_right(changes, moment, key=lambda change: change[0])
        return changes[known - 1][1] if known else None

    def _set(self, name: str, macro: Macro | None) -> None:
        self._moment += 1
        self._history.setdefault(name, []).append((self._moment, macro))

    def _include(self, path: Path, place: str) -> None:
        self._files += 1
        try:
            if not path.is_file():
                raise InputError(f"{place}there is no file {path}")
            if path.resolve() in self._reading:
                raise InputError(f"{place}{path} includes itself")
            self._bytes += path.stat().st_size
            if self._bytes > MAX_BYTES or self._files > MAX_FILES:
                raise InputError(f"{place}a manuscript may have {MAX_FILES} files and {MAX_BYTES} bytes in all")
            self.contents[path] = path.read_bytes()
        except OSError as error:
            raise InputError(f"{place}{path} cannot be read: {error.strerror}") from None
        try:
            text = re.sub(r"\r\n?", "\n", decoded(self.contents[path]))
        except InputError as error:
            raise InputError(f"{place}{path}: {error}") from None
        self._reading.append(path.resolve())
        self._source.push([*pieces(text, str(path)), Piece(_END_OF_FILE, "")])

    def _scan(self) -> None:
        """Note each macro and each display, in the order in which TeX meets them."""
        source, opened, body = self._source, None, list[Piece]()
        while source.waiting:
            piece = source.waiting.pop()
            command = piece.text
            if command[0] not in "\\{}" or (opened and command in "{}"):
                if opened:
                    body.append(piece)
            elif command in (r"\begin", r"\end", r"\[", r"\]"):
                name = text_of(source.argument(piece)) if command[1].isalpha() else "displaymath"
                begins = command in (r"\begin", r"\[")
                if name.rstrip("*") in _DISPLAYS and begins != bool(opened):
                    if opened:
                        self._note(_Display(tuple(body), self._moment, opened.place, name.startswith(_BY_ROWS)))
                    elif name.startswith(("alignat", "IEEE")):
                        source.argument(piece)
                    opened, body = piece if begins else None, []
                    self._group(opens=begins)
                elif opened:
                    body += [piece, *(Piece(text, piece.place) for text in ("{", name or " ", "}"))]
                elif name == "document" and not begins and len(self._reading) == 1:
                    break
                elif name != "document":
                    self._group(opens=begins)
                    self._doubt(self._meaning(f"\\begin{{{name}}}") if begins else None, piece)
            elif self._obeyed(piece):
                command = command if command == "}" else "."
            elif opened:
                body.append(piece)
            self._last = command.strip() or self._last
        if opened:
            raise InputError(f"{opened.place}: this display never ends")

    def _obeyed(self, piece: Piece) -> bool:
        """Carry out a command that changes what is read next, or what a macro means."""
        command, source = piece.text, self._source
        macro = None if piece.final else self._meaning(command)
        if macro:
            self._doubt(macro, piece)
            if not _shapes_document(macro):
                return False
            source.expand(piece, macro)
        elif command in ("{", "}", r"\begingroup", r"\endgroup"):
            is_argument = command == "{" and self._last not in _NO_ARGUMENTS and self._last[:1] in ("\\", "}", "]")
            self._group(opens=command in ("{", r"\begingroup"), is_argument=is_argument)
        elif command in DEFINERS:
            self._define(piece, everywhere=command in (r"\gdef", r"\xdef"))
        elif command == r"\global" and source.peek() in DEFINERS:
            self._define(source.waiting.pop(), everywhere=True)
        elif command in (r"\newenvironment", r"\renewenvironment"):
            source.accept("*")
            name, _, _ = text_of(source.argument(piece)), source.optional(piece), source.optional(piece)
            self._assign(f"\\begin{{{name}}}", Macro(source.argument(piece) + source.argument(piece)))
        elif command in (r"\input", r"\include", r"\subfile", r"\usepackage", r"\RequirePackage"):
            self._input(piece)
        elif command == r"\endinput":
            while source.waiting[-1].text != _END_OF_FILE:
                source.waiting.pop()
        elif command == _END_OF_FILE:
            self._reading.pop()
        else:
            return self._branched(piece)
        return True

    def _doubt(self, macro: Macro | None, use: Piece) -> None:
        """Whatever a macro or an environment redefines is unknown once that has been used."""
        for name in _REDEFINED.findall(text_of(macro.body)) if macro else ():
            if self._meaning(name) or name in SPELLINGS:
                self._assign(name, Macro(flaw=f"{use.text} may have changed its meaning ({use.place})"))

    def _group(self, *, opens: bool, is_argument: bool = False) -> None:
        """A command may carry out its argument without the braces, or not at all."""
        if opens:
            self._groups.append({})
            self._arguments.append(is_argument)
        elif self._arguments:
            was_argument = self._arguments.pop()
            for name, macro in self._groups.pop().items():
                self._set(name, macro)
                if was_argument and (macro or name in SPELLINGS):
                    self._assign(name, Macro(flaw="it is redefined in the argument of a command"))

    def _define(self, owner: Piece, *, everywhere: bool) -> None:
        name, macro = DEFINERS[owner.text](self._source, owner, self._meaning)
        old = self._meaning(name)
        if owner.text == r"\providecommand" and name in SPELLINGS:
            return
        in_doubt = any(branch != r"\iftrue" for branch in self._branches) and (old or name in SPELLINGS)
        if in_doubt and not (old and macro and text_of(old.body) == text_of(macro.body)):
            macro = Macro(flaw=f"its meaning depends on a conditional ({owner.place})")
        self._assign(name, macro, everywhere=everywhere)

    def _assign(self, name: str, macro: Macro | None, *, everywhere: bool = False) -> None:
        if everywhere:
            for group in self._groups:
                group.pop(name, None)
        else:
            self._groups[-1].setdefault(name, self._meaning(name))
        self._set(name, macro)

    def _input(self, owner: Piece) -> None:
        source, folder, place = self._source, self.path.parent, f"{owner.place}: "
        if owner.text in (r"\usepackage", r"\RequirePackage"):
            source.optional(owner)
            for name in reversed(text_of(source.argument(owner)).split(",")):
                path = folder / f"{name.strip()}.sty"
                if len(name) < 200 and path.is_file() and path.resolve() not in self._reading:
                    self._include(path, place)
            return
        written = source.argument(owner) if source.peek() in ("{", "") else [source.waiting.pop()]
        name = text_of(expanded(written, self._meaning))
        if name.removesuffix(".tex") not in _PART_OF_TEX:
            as_written = len(name) > 200 or (Path(name).suffix and not (folder / f"{name}.tex").is_file())
            self._include(folder / (name if as_written else f"{name}.tex"), place)

    def _branched(self, piece: Piece) -> bool:
        r"""Pass over what \iffalse hides. Both branches of any other conditional are read."""
        command, source = piece.text, self._source
        if command == r"\newif":
            self._conditionals.add(text_of(source.argument(piece)))
        elif command == r"\iffalse" or (command == r"\else" and self._branches[-1:] == [r"\iftrue"]):
            self._branches[-1:] = self._branches[-1:] if command == r"\iffalse" else []
            depth = 1
            while depth and source.waiting[-1].text != _END_OF_FILE:
                text = source.waiting.pop().text
                depth += (text in self._conditionals) - (text == r"\fi")
                if text == r"\else" and depth == 1:
                    self._branches.append(r"\iftrue")
                    break
        elif command in self._conditionals:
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
