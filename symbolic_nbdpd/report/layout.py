"""Sentences into blocks: which formulas stand in the line, and which are displayed."""

import re
from collections.abc import Iterable, Iterator, Sequence

from symbolic_nbdpd.typeset.document import Block, Display, Emphasis, Item, Math, Paragraph, Run, Words, paragraph
from symbolic_nbdpd.typeset.evidence import sentence
from symbolic_nbdpd.typeset.latex_lines import PAGE, width_of

_IN_SENTENCE, _WITH_FRACTION, _IN_ITEM = 24, 15, 34  # ems: the widest formula that is not displayed
_NESTED = re.compile(r"\\frac\{(?:[^{}]|\{[^{}]*\})*(?:\^\{)?\\frac")


def series(parts: Sequence[Words], last: str = "and") -> list[Run]:
    """As in "a, b and c"."""
    words: list[Run] = []
    for index, part in enumerate(parts):
        words += [*([f" {last} " if index == len(parts) - 1 else ", "] if index else []), *part]
    return words


def capital(words: Words) -> list[Run]:
    first, *rest = words
    return [first[:1].upper() + first[1:] if isinstance(first, str) else first, *rest]


def flow(words: Words, *, in_item: bool = False) -> list[Block]:
    """Paragraphs, parted by the wide formulas. Each of those takes the punctuation that follows it."""
    blocks: list[Block] = []
    line: list[Run] = []
    for run in filter(None, words):
        if isinstance(run, Math) and width_of(run.latex) > _widest(run, in_item):
            blocks += [*_paragraphs(line), Display(run.latex)]
            line = []
        elif isinstance(run, str) and not line and blocks and isinstance(blocks[-1], Display) and run[0] in ".,;:":
            blocks[-1] = Display(blocks[-1].latex + run[0])
            line = [run[1:]]
        else:
            line.append(_sized(run, in_item) if isinstance(run, Math) else run)
    return [*blocks, *_paragraphs(line)]


def _sized(formula: Math, in_item: bool) -> Math:
    """A fraction within a fraction would be too small in the style of a sentence."""
    is_large = r"\frac" in formula.latex if in_item else _NESTED.search(formula.latex)
    return Math(r"\displaystyle " + formula.latex) if is_large else formula


def _widest(formula: Math, in_item: bool) -> int:
    return _IN_ITEM if in_item else _WITH_FRACTION if r"\frac" in formula.latex else _IN_SENTENCE


def _paragraphs(line: Words) -> list[Block]:
    return [Paragraph(line)] if any(not isinstance(run, str) or run.strip() for run in line) else []


def item(label: str, words: Words) -> Item:
    return Item(label, flow(words, in_item=True))


def where(lead: str, formulas: Iterable[str]) -> list[Block]:
    """Definitions after their lead: in its sentence if they are short, and else side by side in displays."""
    first, *rest = [*formulas] or [""]
    if sum(map(width_of, (first, *rest))) <= _IN_SENTENCE:
        return flow([f"{lead} ", *series([[Math(latex)] for latex in (first, *rest)]), "."]) if first else []
    *rows, last = side_by_side([first, *rest])
    return [paragraph(lead), *(Display(row + ",") for row in rows), Display(last + ".")]


def side_by_side(formulas: Sequence[str]) -> list[str]:
    rows = list(formulas[:1])
    for latex in formulas[1:]:
        joined = rf"{rows[-1]}, \qquad {latex}"
        rows[-1:] = [joined] if width_of(joined) <= PAGE - 3 else [rows[-1], latex]
    return rows


def comment(note: str) -> Iterator[Block]:
    """An author's note, set apart so that no verdict seems to cover it."""
    if note.strip():
        yield paragraph(Emphasis("Comment (not checked)."), " ", sentence(note))
