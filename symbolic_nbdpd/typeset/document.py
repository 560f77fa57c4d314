"""A document, before it is spelled in LaTeX or Markdown. A `str` in it is always text, whoever wrote it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Math:
    latex: str


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Strong:
    text: str


@dataclass(frozen=True)
class Emphasis:
    text: str


Run = str | Math | Code | Strong | Emphasis
Words = Sequence[Run]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    words: Words


@dataclass(frozen=True)
class Display:
    """A formula on lines of its own."""

    latex: str


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Words]]
    shares: Sequence[int]  # of the page's width


@dataclass(frozen=True)
class Figure:
    file: str
    caption: str


@dataclass(frozen=True)
class Item:
    """Blocks that are indented, with any label in the margin."""

    label: str
    blocks: Sequence["Block"]


Block = Heading | Paragraph | Display | Table | Figure | Item


@dataclass(frozen=True)
class Fragment:
    """A formula in a file of its own, below a remark."""

    name: str
    remark: str
    latex: str


@dataclass(frozen=True)
class Page:
    """A Markdown file, and a section of the LaTeX document."""

    name: str
    title: str
    blocks: Sequence[Block]
    fragments: Sequence[Fragment] = ()


def with_scripts(text: str, plain: Callable[[str], str], script: Callable[[str, str], str]) -> str:
    """Text in which a Greek subscript or exponent, as in φ_γ and p^(1+γ), is set as one."""
    first, *rest = re.split(r"(?<=\w)([_^])(?:([α-ω])|\(([0-9+−-]{0,4}[α-ω])\))", text)
    found = zip(rest[::4], rest[1::4], rest[2::4], rest[3::4], strict=True)
    return plain(first) + "".join(script(sign, plain(one or many)) + plain(after) for sign, one, many, after in found)


def paragraph(*words: Run) -> Paragraph:
    return Paragraph(words)


def separated(runs: Iterable[Run], by: str = ", ") -> list[Run]:
    return [part for run in runs for part in (by, run)][1:]
