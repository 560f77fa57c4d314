"""The files of a manuscript: which of them a command brings in, and their text."""

import re
from pathlib import Path
from typing import NamedTuple

from symbolic_nbdpd.decoding import decoded
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.syntax import markdown
from symbolic_nbdpd.syntax.macros import END_OF_FILE, Meanings, Piece, Source, expanded, pieces, text_of

MAX_BYTES = 10_000_000  # of the manuscript and all that it includes
MAX_FILES = 500
_MAX_NAME = 200
_LIBRARIES = {
    **dict.fromkeys([r"\usepackage", r"\RequirePackage", r"\RequirePackageWithOptions"], ".sty"),
    **dict.fromkeys([r"\documentclass", r"\LoadClass", r"\LoadClassWithOptions"], ".cls"),
}
_IMPORTS = (r"\import", r"\inputfrom", r"\includefrom", r"\subimport", r"\subinputfrom", r"\subincludefrom")
INCLUDERS = frozenset([*_LIBRARIES, *_IMPORTS, r"\input", r"\include", r"\subfile", r"\InputIfFileExists"])
# What the physics package prints for its derivatives and delimiters.
_PHYSICS = r"""
\NewDocumentCommand\dv{s O{} m g}{\IfValueTF{#4}{\frac{d^{#2}#3}{d#4^{#2}}}{\frac{d^{#2}}{d#3^{#2}}}}
\NewDocumentCommand\pdv{s O{} m g g}{\IfValueTF{#5}{\frac{\partial^2#3}{\partial#4\partial#5}}{\IfValueTF{#4}
  {\frac{\partial^{#2}#3}{\partial#4^{#2}}}{\frac{\partial^{#2}}{\partial#3^{#2}}}}}
\NewDocumentCommand\dd{O{} G{}}{\,\mathrm{d}^{#1}#2}\NewDocumentCommand\qty{g}{\IfValueT{#1}{\{#1\}}}
\DeclarePairedDelimiter\abs\lvert\rvert\DeclarePairedDelimiter\norm\lVert\rVert\def\div{\divergence}
\DeclarePairedDelimiter\pqty()\DeclarePairedDelimiter\bqty[]\def\qq#1{\quad\text{#1}\quad}
"""


class File(NamedTuple):
    path: Path
    folders: tuple[Path, ...]  # in which its own \input looks, in turn
    is_library: bool = False  # it is a class or a package, or part of one
    is_subfile: bool = False  # only its document is read, as a group
    is_unsure: bool = False  # \includeonly leaves it out of the print for now


class Files:
    def __init__(self) -> None:
        self.contents: dict[Path, bytes] = {}
        self.missing: set[Path] = set()  # those that would be read if they were there
        self.absent: list[str] = []  # a note on each that the text asks for, and that is not there
        self.open: list[File] = []
        self.only: list[str] | None = None  # the names in \includeonly
        self._bytes, self._count = 0, 0

    def read(self, file: File, place: str) -> list[Piece]:
        """Open a file. Its pieces end with END_OF_FILE."""
        path = file.path
        self._count += 1
        try:
            if not path.is_file():
                raise InputError(f"{place}there is no file {path}")
            if any(path.samefile(other.path) for other in self.open):
                raise InputError(f"{place}{path} includes itself")
            self._bytes += path.stat().st_size
            if self._bytes > MAX_BYTES or self._count > MAX_FILES:
                raise InputError(f"{place}a manuscript may have {MAX_FILES} files and {MAX_BYTES} bytes in all")
            self.contents[path] = path.read_bytes()
        except OSError as error:
            raise InputError(f"{place}{path} cannot be read: {error.strerror}") from None
        try:
            text = re.sub(r"\r\n?", "\n", decoded(self.contents[path]))
        except InputError as error:
            raise InputError(f"{place}{path}: {error}") from None
        self.open.append(file)
        parts = list(pieces(markdown.as_tex(text) if path.suffix.lower() in markdown.SUFFIXES else text, str(path)))
        return [*(_document(parts) if file.is_subfile else parts), Piece(END_OF_FILE, "")]

    def named(self, owner: Piece, source: Source, meaning: Meanings) -> File | None:
        """Read the arguments of one of the INCLUDERS. Gives the file to read now; what else is due is put back."""
        command, current = owner.text, self.open[-1]
        if command in _LIBRARIES:
            source.optional(owner)
            name, _, others = text_of(source.argument(owner)).partition(",")
            if others.strip():
                source.push([owner, *pieces(f"{{{others}}}", owner.place)])
            if name.strip() == "physics":
                source.push(part._replace(place=owner.place) for part in pieces(_PHYSICS, ""))
                return None
            path = self._found(current.folders, [name.strip() + _LIBRARIES[command]])
            return File(path, current.folders, is_library=True) if path and path not in self.contents else None
        folders = current.folders
        if command in _IMPORTS:
            source.accept("*")
            start = folders[0 if command.startswith(r"\sub") else -1]
            folders = (start / text_of(expanded(source.argument(owner), meaning)), *folders)
        written = source.argument(owner) if source.peek() in ("{", "") else [source.waiting.pop()]
        is_optional = current.is_library or owner.from_macro or command == r"\InputIfFileExists"
        name = text_of(written if current.is_library else expanded(written, meaning))
        path = self._found(folders, [f"{name}.tex", name])
        if command == r"\InputIfFileExists":
            found, absent = source.argument(owner), source.argument(owner)
            source.push([*found, Piece(r"\input", owner.place), *_braced(written)] if path else absent)
            return None
        if not path:  # it may be one of TeX's own, and matters only where a formula lacks a macro
            wanted = folders[0] / (name if Path(name).suffix else f"{name}.tex")
            self.absent += [] if is_optional else [f"{owner.place}: there is no file {wanted}"]
            return None
        is_subfile = command == r"\subfile"
        is_left_out = "include" in command and self.only is not None and name not in self.only
        return File(
            path, (path.parent, *folders) if is_subfile else folders, current.is_library, is_subfile, is_left_out
        )

    def _found(self, folders: tuple[Path, ...], names: list[str]) -> Path | None:
        for path in (folder / name for folder in folders for name in names):
            if max(map(len, path.parts), default=0) < _MAX_NAME:
                if path.is_file():
                    return path
                self.missing.add(path)
        return None


def _braced(parts: tuple[Piece, ...] | list[Piece]) -> list[Piece]:
    return [Piece("{", ""), *parts, Piece("}", "")]


def _document(parts: list[Piece]) -> list[Piece]:
    r"""What stands between \begin{document} and \end{document}, as a group."""
    places = {parts[at - 2].text: at for at in range(len(parts) - 1, 1, -1) if parts[at].text == "document"}
    body = parts[places.get(r"\begin", -2) + 2 : places.get(r"\end", len(parts) + 2) - 2]
    return [Piece(r"\begingroup", ""), *body, Piece(r"\endgroup", "")]
