"""A text split into rows of fields, by the csv module."""

import csv
import io
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, islice, pairwise
from operator import itemgetter
from typing import NamedTuple

from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.tables.numerals import MISSING, is_number

_PREAMBLE, _BATCH = 20, 250  # rows


class Row(NamedTuple):
    line: int
    fields: int
    cells: list[str]  # stripped, and without the empty ones at the end


def _starts(first: int, records: list[list[str]]) -> list[int]:
    """The line on which each record begins, and the one after them. A quoted field may span several."""
    return [*accumulate((1 + "".join(fields).count("\n") for fields in records), initial=first)]


class DelimitedText:
    def __init__(self, text: str, separator: str) -> None:
        self.text, self.separator = text.replace("\t", " ") if separator == " " else text, separator

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    def _line(self, number: int) -> str:
        """Those at the top are had without splitting a long text."""
        return (self.text.split("\n", number) if number < _PREAMBLE else self._lines)[number - 1]

    def _batches(self) -> Iterator[tuple[Sequence[int], list[list[str]]]]:
        """Records, some hundreds at a time, and the line on which each begins."""
        escape = "\\" if self.separator == " " else None  # as R's write.table has it
        reader = csv.reader(
            io.StringIO(self.text), delimiter=self.separator, escapechar=escape, skipinitialspace=True, strict=True
        )
        while True:
            first, records = reader.line_num + 1, list[list[str]]()
            try:
                records.extend(islice(reader, _BATCH))
            except csv.Error as error:
                line = _starts(first, records)[-1]
                raise InputError(f"line {line}: the quotes do not match, or a field is too long ({error})") from None
            if not records:
                return
            lines = range(first, reader.line_num + 1)
            yield lines if len(lines) == len(records) else _starts(first, records)[:-1], records

    def _row(self, line: int, fields: list[str]) -> Row | None:
        """None if it is blank. A lone "" is not blank: it is how a missing value is written."""
        cells = [*map(str.strip, fields)]
        while cells and not cells[-1]:
            cells.pop()
        if self.separator == " " and cells[:1] == ["#"] and cells[1:]:  # a comment's mark is no field
            return Row(line, len(cells) - 1, [f"# {cells[1]}", *cells[2:]])
        if cells or (fields == [""] and '"' in self._line(line)):
            return Row(line, len(fields), cells or [""])
        return None

    def rows(self) -> Iterator[Row]:
        return filter(None, chain.from_iterable(map(self._row, *batch) for batch in self._batches()))

    def cells(self, first_line: int, width: int, spans: list[range], against: str) -> tuple[list[str], list[int]]:
        """The cells of the data, row after row, and each row's line."""
        cells, lines = list[str](), list[int]()
        for starts, records in self._batches():
            is_wanted = starts[0] >= first_line and (
                not spans or any(starts[0] in s and starts[-1] in s for s in spans)
            )
            if is_wanted and {*map(len, records)} == {width} and all(map(str.strip, map(itemgetter(0), records))):
                cells += chain.from_iterable(records)
                lines += starts
                continue
            for line, fields in zip(starts, records, strict=True):
                is_wanted = line >= first_line and (not spans or any(line in span for span in spans))
                if not (is_wanted and (row := self._row(line, fields))):
                    continue
                if not len(row.cells) <= width <= row.fields:
                    raise InputError(
                        f"line {line} has {max(len(row.cells), min(row.fields, width))} field(s), but {against} has "
                        f"{width}; mend it, or give --lines with the lines of the data, or --separator"
                    )
                cells += fields[:width]
                lines.append(line)
        return cells, lines

    def preamble(self, rows: list[Row]) -> int:
        """How many rows above a header are a title or remarks that happen to split into fields.

        They end at a blank line, or have a space after their punctuation where the header has none.
        """
        for index, (above, row) in enumerate(pairwise(rows[:_PREAMBLE]), 1):
            if is_number(above.cells[0]) or is_number(row.cells[0]):
                break
            if len(row.cells) < 2 or any(is_number(cell) or MISSING.fullmatch(cell) for cell in row.cells[1:]):
                continue
            *titles, spaced = (f"{self.separator} " in self._line(one.line) for one in rows[: index + 1])
            is_prose = all(title or len(one.cells) == 1 for title, one in zip(titles, rows, strict=False))
            is_apart = above.line + 1 < row.line and sum(any(map(is_number, one.cells)) for one in rows[:index]) < 3
            if (is_prose and not spaced) or (is_apart and row.cells != rows[0].cells):
                return index
        return 0

    def has_row_names(self, header: Row, body: list[Row]) -> bool:
        """Whether the header has no field for a first column of labels, as R writes it."""
        labels = [row.cells[0] for row in body]
        if len(body[0].cells) != header.fields + 1 or len({*labels}) < len(labels):
            return False
        quoted = self._line(body[0].line).startswith('"')
        if self.separator == ",":  # or the field too many may come from a decimal comma
            return quoted and (labels[0].isdecimal() or not all(row.cells[-1].isdecimal() for row in body))
        counted = all(map(str.isdecimal, labels)) and float(labels[0]) < 2 and labels == sorted(labels, key=float)
        return quoted or counted or not any(map(is_number, labels))
