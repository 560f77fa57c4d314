"""Rows that sum a table up, and are no observations."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from symbolic_nbdpd.arrays import Array
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.tables.numerals import is_number, shown

_ENDS = 12  # rows at the top and the foot
_ANYWHERE = {
    spell(word) + colon
    for word in ("total", "totals", "subtotal", "sub-total", "grand total", "sum", "mean")
    for spell in (str.lower, str.upper, str.title, str.capitalize)
    for colon in ("", ":")
}
_STATISTIC = re.compile(
    r"\W*((grand|sub|overall|column|sample)\W?)?(totals?|sum|means?|averages?|avg|median|std|stdev|variance"
    r"|standard (deviation|error)|minimum|maximum|overall|summe|gesamt|mittelwert|somme|moyenne|totale|promedio)\b.*"
    r"|.* (total|mean|average):?",
    re.IGNORECASE,
)
_ABBREVIATION = re.compile(r"(s\.?[de]\.?|sem|var|min|max|n|count|range|all|cv|iqr)\W*", re.IGNORECASE)  # or a name


def refuse_labelled(columns: Sequence[Sequence[str]], lines: Sequence[int]) -> None:
    """Refuse rows with a label such as Mean, or a last row whose label is unlike all the others."""
    size, found = len(lines), dict[int, str]()
    ends = {*range(min(_ENDS, size)), *range(max(size - _ENDS, 0), size)}
    for place, cells in enumerate(columns if len(columns) > 1 else ()):
        labels = {i: cells[i] for i in ends if _STATISTIC.fullmatch(cells[i].strip())}
        labels = {i: label for i, label in labels.items() if cells.count(label) == 1}  # else it is a category
        if not is_number(cells[size // 2].strip()) or not place:
            labels |= {i: cells[i] for i in compress(range(size), map(_ANYWHERE.__contains__, cells))}
        foot = size - 1
        while foot and (foot in labels or (_ABBREVIATION.fullmatch(cells[foot]) and cells.count(cells[foot]) == 1)):
            labels[foot], foot = cells[foot], foot - 1
        if not place and size > 3 and _is_unlike(cells):
            labels[size - 1] = cells[-1]
        found |= labels
    if found:
        raise _summary(f"it is labelled {shown(found[min(found)])}", sorted(found), lines)


def _is_unlike(labels: Sequence[str]) -> bool:
    if not labels[-1].strip():
        return labels.count(labels[-1]) == 1
    return labels[-1][0].isalpha() and all(map(str.isdecimal, labels[:-1]))


def refuse_total(values: Array, lines: Sequence[int]) -> None:
    """Refuse a last value that is the sum of the others, whatever its label."""
    others = values[:-1]
    with np.errstate(all="ignore"):
        is_sum = abs(others.sum() - values[-1]) < 1e-9 * abs(values[-1])
    if is_sum and np.count_nonzero(others) > 4 and abs(values[-1]) > 2 * abs(others).max():
        raise _summary("it is the sum of the values above it", [values.size - 1], lines)


def _summary(cause: str, indices: list[int], lines: Sequence[int]) -> InputError:
    edges = zip([-1, *indices], [*indices, len(lines)], strict=True)
    spans = [f"{lines[before + 1]}-{lines[after - 1]}" for before, after in edges if after > before + 1]
    without = ",".join(spans) if 0 < len(spans) < 9 else "with the lines of the data"
    return InputError(
        f"line {lines[indices[0]]} looks like a summary: {cause}. Give --lines {without} to leave such rows out, "
        f"or --lines {lines[0]}- to keep them"
    )
