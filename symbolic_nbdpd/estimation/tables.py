"""One column of numbers from a CSV file. A row is read, or refused by its line, or named as passed over."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, pairwise, repeat
from pathlib import Path
from typing import NamedTuple

from symbolic_nbdpd.errors import InputError, suggestion
from symbolic_nbdpd.estimation.numerals import MISSING, BadCell, is_number, numbers, shown
from symbolic_nbdpd.estimation.quadrature import Array

MAX_BYTES = 2**29
_SAMPLE = 2000  # rows from which the layout is judged; every row must then keep to it
_NUMERIC = re.compile(r"\W*\d")  # what was surely meant as a value: 12, $12, <12, 12 kg
_DATE = re.compile(r"\d+([-/.])\w+\1\d+(?![\d.,]*[.,]\d)\b.*|\d+:\d\d.*")
_SPLIT_DECIMAL = re.compile(r"[-+−]?\d+(\.\d{3})*(,\d+)?([eE][-+]?\d+)?")
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average|median):?", re.IGNORECASE)


class _Row(NamedTuple):
    line: int
    fields: int
    cells: list[str]  # stripped, and without the empty ones at the end


@dataclass(frozen=True)
class Column:
    values: Array
    lines: list[int]  # where each value stands in the file
    name: str
    note: str  # how the file was read


def read_column(path: str | Path, column: str | None = None, decimal: str | None = None) -> Column:
    """The column of that name or number (from 1), or else the only one that holds numbers."""
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES >> 20} MiB; load it yourself and pass the array to nb.fit")
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    try:
        return parse_column(text, column, decimal)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _rows(text: str, delimiter: str) -> Iterator[_Row]:
    """The rows that are not blank. A lone "" is not blank: it is how a missing value is written."""
    reader, line = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True), 1
    lines = cache(lambda: text.split("\n"))
    try:
        for raw in reader:
            cells = [*map(str.strip, raw)]
            while cells and not cells[-1]:
                cells.pop()
            if cells or (raw == [""] and '"' in lines()[line - 1]):
                yield _Row(line, len(raw), cells or [""])
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: the quotes do not match, or a field is too long ({error})") from None


def _delimiter(text: str, decimal: str | None) -> str | None:
    """The one that splits most of the lines with digits in them; None for a single column."""
    lines = [line for line in text[: 200 * _SAMPLE].split("\n")[:_SAMPLE] if any(map(str.isdigit, line))]
    outside_quotes = [re.sub(r'"[^"]*"', "", line) for line in lines]
    for delimiter in "\t;|" if decimal == "," else "\t;|,":
        if 2 * sum(delimiter in line for line in outside_quotes) > len(lines):
            return None if delimiter == "," and not decimal and _has_decimal_commas(text) else delimiter
    return None


def _has_decimal_commas(text: str) -> bool:
    """Whether lines such as 3,25 are one number each, rather than two."""
    lines = [line.strip() for line in text[: 200 * _SAMPLE].split("\n")[:_SAMPLE] if line.strip()]
    first = next((index for index, line in enumerate(lines) if _SPLIT_DECIMAL.fullmatch(line)), len(lines))
    head, body = lines[:first][-1:], lines[first:]
    body = [line for line in body if _NUMERIC.match(line)]
    if not body or not all(map(_SPLIT_DECIMAL.fullmatch, body)) or any(len(next(csv.reader([h]))) > 1 for h in head):
        return False
    wholes = [int(re.sub(r"\D", "", line.partition(",")[0])[:18]) for line in body]
    numbered = all(after == before + 1 for before, after in pairwise(wholes))
    if any("," not in line or re.search(r",0\d", line) for line in body) or (
        head and " " not in head[0] and not numbered
    ):
        return True
    raise InputError(
        f"{shown(body[0])} may be one number or two; give --decimal , for one, or --decimal . and --column"
    )


def _named(column: str, names: list[str]) -> list[int]:
    """The places of a name: as it is spelled, or else in any case."""
    exact = [place for place, name in enumerate(names) if name == column.strip()]
    return exact or [place for place, name in enumerate(names) if name.casefold() == column.strip().casefold()]


def _heading(sample: list[_Row], column: str | None) -> tuple[int, list[str]]:
    """The index of the first row of data, and the names above it, if there are any."""
    width = max(len(row.cells) for row in sample[len(sample) // 2 :])
    first = next((index for index, row in enumerate(sample) if any(map(is_number, row.cells))), len(sample))
    if column is not None and not (column.isdecimal() and int(column) <= width):
        above = [index for index, row in enumerate(sample[: first + 1]) if _named(column, row.cells)]
        below = (i for i, row in enumerate(sample) if _named(column, row.cells) and not is_number(column))
        if (index := above[-1] if above else next(below, None)) is not None:
            return index + 1, sample[index].cells
    if first == len(sample):
        raise InputError(f"no column holds plain numbers; line {sample[-1].line} has {shown(sample[-1].cells[-1])}")
    top = sample[first].cells
    if not top[0] and [row.cells[0] for row in sample[first + 1 : first + 4]] == ["0", "1", "2"]:
        return first + 1, top  # a data frame's index, under columns named by numbers
    if not first or len(sample[first - 1].cells) == 1 < len(top):
        return first, []
    line, _, names = sample[first - 1]
    if any(MISSING.fullmatch(name) and (name or len(names) == 1) for name in names) or any(map(_DATE.fullmatch, names)):
        return first - 1, sample[first - 2].cells if first > 1 else []
    for name in names:
        garbled = _NUMERIC.match(name) and (len(names) == 1 or not any(map(str.isalpha, name)))
        if garbled or (first > 1 and _could_be_header(sample[first - 2], sample[first - 1])):
            raise InputError(f"line {line}: {shown(name)} is not a number; if this line is the header, give --column")
    return first, names


def _could_be_header(upper: _Row, lower: _Row) -> bool:
    """Whether, in a single column, the line above the last one of text may be the header, with a bad value below it."""
    holds_number = any(map(is_number, lower.cells[0].split()))
    single = len(upper.cells) == len(lower.cells) == 1
    return single and (holds_number or (upper.line + 1 == lower.line and upper.cells[0].isidentifier()))


def _place(column: str | None, names: list[str], body: list[_Row]) -> int:
    width = len(names) or max(len(row.cells) for row in body)
    labels = [name or str(place + 1) for place, name in enumerate(names or [""] * width)]
    if column is not None:
        places = _named(column, names)
        if len(places) > 1:
            raise InputError(f"more than one column is called {shown(column)}; give --column its number")
        if places or (column.isdecimal() and 1 <= int(column) <= width):
            return places[0] if places else int(column) - 1
        advice = suggestion(column, names) or f"; there are {', '.join(labels[:20])}"
        raise InputError(f"there is no column {shown(column)}{advice}")
    valued = {
        p for row in body for p, cell in enumerate(row.cells) if _NUMERIC.match(cell) and not _DATE.fullmatch(cell)
    }
    places = sorted(p for p in valued if p < width)
    if len(places) > 1 and names and not names[0]:  # unnamed row labels
        places = [p for p in places if p]
    if len(places) > 1:
        raise InputError(
            f"several columns hold numbers ({', '.join(labels[p] for p in places[:20])}); choose with --column"
        )
    return places[0] if places else 0


def parse_column(text: str, column: str | None = None, decimal: str | None = None) -> Column:
    """`read_column` for the text of a file.

    >>> found = parse_column("Trial 7\\n\\nsite;depth\\nA;1,5\\nB;2\\n")
    >>> found.values.tolist(), found.note
    ([1.5, 2.0], "read 2 values from column 'depth', with decimal commas; passed over line 1 as a title")
    """
    if "\0" in text:
        raise InputError("this is not UTF-8 text; save it as CSV UTF-8")
    delimiter = _delimiter(text, decimal)
    rows = _rows(text, delimiter or ";")
    sample = list(islice(rows, _SAMPLE))
    first, names = _heading(sample, column) if sample else (0, [])
    if first == len(sample):
        raise InputError("there are no data")
    place = _place(column, names, sample[first:])
    width = len(names) or len(sample[first].cells)
    cells, lines = list[str](), list[int]()
    rest = _regular_rest(text, sample[-1].line, delimiter or ";", width, place)
    for line, fields, row in chain(sample[first:], () if rest else rows):
        if not len(row) <= width <= fields:
            against = "the header" if names else f"line {sample[first].line}"
            raise InputError(f"line {line} has {max(len(row), min(fields, width))} field(s), but {against} has {width}")
        cells.append(row[place] if place < len(row) else "")
        lines.append(line)
    if rest:
        cells += rest[0]
        lines += range(line + 1, line + 1 + len(rest[0]))
        row = rest[1]
    for summary in filter(_SUMMARY.fullmatch, row):
        raise InputError(f"line {lines[-1]} looks like a summary ({shown(summary)}); delete it")
    try:
        values, mark = numbers(
            cells, decimal or _mark_elsewhere(sample[first:], delimiter), point_is_usual=delimiter != ";"
        )
    except BadCell as error:
        raise InputError(f"line {lines[error.index]}: {error}") from None
    name = names[place] if names else ""
    note = f"read {len(cells)} values from column {shown(name) if name else place + 1}" + ", with no header" * (
        not names
    )
    titles = [str(row.line) for row in sample[: first - bool(names)]]
    note += ", with decimal commas" * (mark == "," and any("," in cell for cell in cells))
    note += f"; passed over line{'s' * (len(titles) > 1)} {', '.join(titles)} as a title" * bool(titles)
    return Column(values, lines, name, note)


def _regular_rest(text: str, after: int, delimiter: str, width: int, place: int) -> tuple[list[str], list[str]] | None:
    """The column below a line, and the last row, many times faster; only if each line there is plainly one full row."""
    last_read, *lines = text.rstrip("\n").split("\n")[after - 1 :]
    rest = delimiter.join(lines)
    if '"' in last_read + rest or "\r" in text or {*map(str.count, lines, repeat(delimiter))} != {width - 1}:
        return None
    cells = [*map(str.strip, rest.split(delimiter)[place::width])]
    return (cells, [*map(str.strip, lines[-1].split(delimiter))]) if all(cells) else None


def _mark_elsewhere(body: list[_Row], delimiter: str | None) -> str | None:
    """Between semicolons, 1,234 has a decimal comma, unless the file has decimal points."""
    cells = [cell for row in body for cell in row.cells if is_number(cell)]
    commas = any("," in cell for cell in cells) and not any("." in cell for cell in cells)
    return "," if delimiter == ";" and commas else None
