"""Tables from text files. A row is read, or refused by its line, or named as passed over."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from symbolic_nbdpd.arrays import Array
from symbolic_nbdpd.decoding import decoded
from symbolic_nbdpd.defaults import X
from symbolic_nbdpd.errors import InputError, suggestion
from symbolic_nbdpd.tables.frames import CASE_WEIGHTS, Factor, Frame, Values, of_texts
from symbolic_nbdpd.tables.headers import names_in, places_of, preamble_of
from symbolic_nbdpd.tables.numerals import MISSING, BadCell, is_number, is_value, numbers, shown
from symbolic_nbdpd.tables.rows import DelimitedText
from symbolic_nbdpd.tables.separators import SEPARATORS, separator_of
from symbolic_nbdpd.tables.summaries import refuse_labelled, refuse_total
from symbolic_nbdpd.theory.predictors import read_formula

MAX_BYTES = 2**29
_SAMPLE = 500  # rows from which the layout is judged; every row must then keep to it


@dataclass(frozen=True)
class Format:
    """What a user declares about a file, as the options of these names do. The rest is read from the file."""

    decimal: str | None = None
    separator: str | None = None  # a key of SEPARATORS
    lines: str | None = None  # those that hold data, such as 2-31,40-

    @cached_property
    def spans(self) -> list[range]:
        found = [re.fullmatch(r"\s*(\d{1,15})(-(\d{0,15}))?\s*", part) for part in (self.lines or "").split(",")]
        spans = [range(int(m[1]), int(m[3] or sys.maxsize - 1 if m[2] else m[1]) + 1) for m in found if m]
        if self.lines is not None and (len(spans) < len(found) or not all(spans)):
            raise InputError(f"--lines takes line numbers such as 2-31 or 2-10,12-, not {shown(self.lines)}")
        return spans


@dataclass(frozen=True)
class Column:
    values: Array
    lines: list[int]  # where each value stands in the file
    name: str
    note: str  # how the file was read


@dataclass(frozen=True)
class DataTable:
    names: list[str]  # empty for a column without a name
    columns: list[list[str]]  # the cells as they are written
    lines: list[int]  # where each row begins in the file
    remarks: list[str]  # on how the file was read
    separator: str
    declared: Format

    def place(self, column: str | None) -> int:
        """The place of the column of that name or number (from 1), or else of the only one that holds numbers."""
        labels = [name or str(place + 1) for place, name in enumerate(self.names)]
        if column is None:
            places = [p for p, cells in enumerate(self.columns) if any(map(is_value, cells[:_SAMPLE]))]
            if len(places) > 1 and any(self.names) and not self.names[0]:  # unnamed row labels
                places = [p for p in places if p]
            if len(places) > 1:
                several = ", ".join(labels[p] for p in places[:20])
                raise InputError(f"several columns hold numbers ({several}); choose with --column")
            return places[0] if places else len(labels) - 1
        places = places_of(column, self.names)
        if len(places) > 1:
            raise InputError(f"more than one column is called {shown(column)}; give --column its number")
        if places or (column.isdecimal() and 1 <= int(column) <= len(labels)):
            return places[0] if places else int(column) - 1
        advice = suggestion(column, self.names) or f"; there are {', '.join(labels[:20])}"
        raise InputError(f"there is no column {shown(column)}{advice}")

    def texts(self, column: str) -> list[str]:
        return [*map(str.strip, self.columns[self.place(column)])]

    def numbers(self, column: str | None = None, *, with_gaps: bool = False) -> Column:
        """`with_gaps`, a missing value is nan."""
        place = self.place(column)
        cells, name = [*map(str.strip, self.columns[place])], self.names[place]
        odd = {cell for cell in cells if not cell[-1:].isdecimal()} if with_gaps else ()
        gaps = {cell for cell in odd if MISSING.fullmatch(cell) and "inf" not in cell.lower()}
        try:
            filled = ["0" if cell in gaps else cell for cell in cells] if gaps else cells
            values, mark = numbers(filled, self.declared.decimal or self._mark(), point_is_usual=self.separator != ";")
        except BadCell as error:
            raise InputError(f"line {self.lines[error.index]}: {error}") from None
        values[[cell in gaps for cell in cells] if gaps else []] = np.nan
        if not self.declared.spans:
            refuse_total(values, self.lines)
        read = f"read {len(cells)} values from column {shown(name) if name else place + 1}"
        if mark == "," and any("," in cell for cell in cells):
            read += ", with decimal commas"
        return Column(values, self.lines, name, "; ".join([read, *self.remarks]))

    def values(self, column: str) -> Values:
        """Numbers, if every cell that is filled is one, and else text."""
        try:
            return self.numbers(column, with_gaps=True).values
        except InputError:
            if all(is_number(cell) or MISSING.fullmatch(cell) for cell in set(self.texts(column))):
                raise
        return of_texts(self.texts(column))

    def _mark(self) -> str | None:
        """Between semicolons, 1,234 has a decimal comma, unless the file has decimal points."""
        if self.separator != ";":
            return None
        written = "".join(cell for cells in self.columns for cell in cells[:_SAMPLE] if is_number(cell.strip()))
        return "," if "," in written and "." not in written else None


class Data(NamedTuple):
    frame: Frame
    name: str  # of the response
    note: str  # how the file was read


def read_frame(
    path: str | Path,
    declared: Format | None = None,
    column: str | None = None,
    formula: str | None = None,
    weights: str | None = None,
    others: Iterable[str] = (),
    *,
    with_gaps: bool = False,
) -> Data:
    """The columns that a formula uses, and any of the `others` that there are; or else one column of numbers."""
    hint = read_formula(formula).response.columns[0] if formula is not None else column
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"it is over {MAX_BYTES >> 20} MiB; load it yourself and pass the array to nb.fit")
        table = parse_table(decoded(Path(path).read_bytes()), hint, declared)
        columns: dict[str, Values] = {}
        if formula:
            extra = [name for name in (*others, weights) if name in table.names]
            read = read_formula(formula, tuple(table.names), tuple(extra))
            columns = {
                name: table.values(name) for name in (*read.columns, *extra) if name != weights or name in read.columns
            }
            kinds = (f"{shown(name)}{' (text)' * isinstance(values, Factor)}" for name, values in columns.items())
            name, note = (
                read.response.text,
                "; ".join([f"read {len(table.lines)} rows of {', '.join(kinds)}", *table.remarks]),
            )
        else:
            found = table.numbers(column, with_gaps=with_gaps)
            columns, name, note = {X.value: found.values}, found.name or X.value, found.note
        if weights:
            columns[CASE_WEIGHTS] = table.numbers(weights, with_gaps=with_gaps).values
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return Data(Frame(columns, table.lines, "line"), name, note)


def parse_table(text: str, column: str | None = None, declared: Format | None = None) -> DataTable:
    """The whole table in a text. The name of any `column` in it shows which line is the header.

    >>> table = parse_table("Trial 7\\n\\nsite;depth\\nA;1,5\\nB;2\\n")
    >>> table.names, table.texts("site"), table.numbers("depth").values.tolist(), table.lines
    (['site', 'depth'], ['A', 'B'], [1.5, 2.0], [4, 5])
    """
    declared = declared or Format()
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    separator = SEPARATORS[declared.separator] if declared.separator else separator_of(text, declared.decimal)
    source, spans = DelimitedText(text, separator), declared.spans
    first_line = min((span.start for span in spans), default=None)
    sample = [*islice(source.rows(), _SAMPLE + (first_line or 0))]
    preamble = source.preamble(sample) if first_line is None else 0
    start, header = preamble_of(sample[preamble:], column, first_line) if sample else (0, None)
    start += preamble
    if start == len(sample):
        raise InputError("there are no data")
    body, names, remarks = sample[start:], names_in(header) if header else [], []
    if header and source.has_row_names(header, body):
        names = ["", *names]
        remarks.append("the first column holds row names")
    elif header and len(names) == 1 < len(body[0].cells):
        header, names = None, []
    if not header:
        remarks.append("there is no header")
    if titles := [str(row.line) for row in sample[:start] if row is not header]:
        remarks.append(f"passed over {'lines' if titles[1:] else 'line'} {', '.join(titles[:20])} above the data")
    widest = max(len(row.cells) for row in body)
    width = max(len(names), min(header.fields if header else body[0].fields, widest))
    cells, lines = source.cells(body[0].line, width, spans, "the header" if header else f"line {body[0].line}")
    columns = [cells[place::width] for place in range(width)]
    if not lines:
        raise InputError(f"there are no data on lines {declared.lines}")
    if not spans:
        refuse_labelled(columns, lines)
    return DataTable(names + [""] * (width - len(names)), columns, lines, remarks, separator, declared)
