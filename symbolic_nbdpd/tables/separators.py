"""What separates the fields of a table.

Only a separator that leaves a column of numbers can be meant. Among several, CleverCSV chooses. It knows nothing of
decimal commas and grouped thousands, so its choice stands only where a header bears it out.
"""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.tables.numerals import is_number, shown

NONE = "\x1f"  # the unit separator, which no text holds
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " ", "none": NONE}
_NAMES = {separator: name for name, separator in SEPARATORS.items()}
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*"')
_PADDING = re.compile(r" *([,;|\t ]) *")
_LINES, _CHARACTERS = 200, 200_000


def separator_of(text: str, decimal: str | None) -> str:
    """The separator of a text whose lines end in line feeds; NONE for a single column.

    >>> separator_of("gene,count\\nTP1|7157,170\\nTP2|7170,12\\n", None)
    ','
    """
    masked = _QUOTED.sub(_mask, text[:_CHARACTERS])
    written = [line.strip(" ") for line in masked.split("\n")[:_LINES] if line.strip(" \t,;|")]
    lines = [_PADDING.sub(r"\1", line) for line in written]
    body = [line for line in lines if re.search(r"\d", line) and not line.startswith("# ")] or lines
    numbers = [line for line in body if is_number(line)]
    if 2 * len(numbers) > len(body) and not any(map(_is_row, body[body.index(numbers[0]) :])):
        return _within_numbers(numbers, lines[: lines.index(numbers[0])][-1:], decimal)
    common = [s for s in "\t;,| " if s != decimal and 2 * sum(s in line for line in body) > len(body)]
    splits = {s: split for s in common if (split := _split(written, lines, s))}
    if len(splits) < 2:
        return next(iter([*splits, *(s for s in common if s != " ")]), NONE)
    if headers := [split.header for split in splits.values() if split.header is not None]:
        from clevercsv import Detector

        dialect = Detector().detect("\n".join(lines[min(headers) :]), delimiters=[*splits])
        if dialect and dialect.delimiter in splits and splits[dialect.delimiter].header is not None:
            return dialect.delimiter
    return _without_header(splits)


def _mask(quoted: re.Match[str]) -> str:
    """A quoted field, with no separator left in it."""
    return "-1" if is_number(quoted[0][1:-1]) else "text1" if re.search(r"\d", quoted[0]) else "text"


def _is_row(line: str) -> bool:
    """Whether it is several numbers, and cannot be one."""
    return not is_number(line) and all(map(is_number, re.split("[, ]", line)))


class _Split(NamedTuple):
    numbers: list[str]  # the cells of the columns of numbers
    header: int | None  # the place of a line above them with as many fields
    example: str


def _split(written: list[str], lines: list[str], separator: str) -> _Split | None:
    """What a separator makes of the lines; None if that is no column of numbers."""
    rows = [line.split(separator) for line in lines]
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    full = [index for index, row in enumerate(rows) if len(row) == width > 1]
    places = [p for p in range(width) if 2 * sum(is_number(rows[index][p]) for index in full) > len(full)]
    if not places:
        return None
    spaced = f"{separator} "  # as in a title's punctuation, unless the data have it too
    full = [index for index in full if spaced not in written[index] or spaced in written[full[-1]]]
    names = [index for index in full[:3] if not any(is_number(rows[index][p]) for p in places)]
    return _Split([rows[index][p] for index in full for p in places], next(iter(names), None), written[full[-1]])


def _without_header(splits: dict[str, _Split]) -> str:
    """Tabs and semicolons are rare in text, and spaces are common; but a number is never cut in two on a guess."""
    first = next(iter(splits))
    if first in "\t;" or ([*splits] == [",", " "] and not any("," in number for number in splits[" "].numbers)):
        return first
    options = " or ".join(f"--separator {_NAMES[separator]}" for separator in splits)
    raise InputError(f"{shown(splits[first].example)} can be split into fields in more than one way; give {options}")


def _within_numbers(numbers: list[str], above: list[str], decimal: str | None) -> str:
    """For lines such as `3,25` or `1 170.9`, which may be one number or two. The line above them may tell."""
    for separator in (s for s in " ," if s != decimal):
        rows = [line.split(separator) for line in numbers]
        widths = {*map(len, rows)}
        if widths == {1}:
            continue
        named = {len(line.split(separator)) for line in above}
        if named == {max(widths)} and (len(widths) == 1 or separator == ","):
            return separator
        if len(widths) > 1 or any(re.match(r"0\d", cell) for row in rows for cell in row[1:]):
            continue
        if separator == "," and decimal:
            return separator
        labels = [int(re.sub(r"\D", "", row[0])[:18] or 0) for row in rows]
        if named == {1} and " " not in above[0] and any(b != a + 1 for a, b in pairwise(labels)):
            continue
        one = "--decimal ," if separator == "," else "--separator none"
        raise InputError(
            f"{shown(numbers[0])} may be one number or two; give {one} for one, or --separator {_NAMES[separator]}"
        )
    return NONE
