"""Named columns, from a table in a file or from Python, with their missing values refused or dropped."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from symbolic_nbdpd.arrays import Array
from symbolic_nbdpd.errors import InputError, suggestion
from symbolic_nbdpd.tables.numerals import shown

CASE_WEIGHTS = "the case weight"  # the name of their column
_ABSENT_TEXT = re.compile(r"|n/?a|<na>|nan|null|[.?]|#n/a", re.IGNORECASE)  # "none" and "-" may well be levels


class Factor(NamedTuple):
    codes: Any  # each row's place among the levels; -1 if it is missing
    levels: list[str]
    is_declared: bool = False  # as pandas's categories are; other text may be numbers with a slip among them


Values = Array | Factor


def as_factor(values: Values) -> Factor:
    """With only the levels that occur."""
    used, codes = np.unique(values.codes if isinstance(values, Factor) else values, return_inverse=True)
    return Factor(codes, [values.levels[k] if isinstance(values, Factor) else f"{k:.15g}" for k in used.tolist()])


def of_texts(cells: Sequence[str], absent: Callable[[str], object] = _ABSENT_TEXT.fullmatch) -> Factor:
    """Texts that look the same are one level."""
    tidy = {cell: normalize("NFC", " ".join(cell.split())) for cell in set(cells)}
    levels = sorted({level for level in tidy.values() if not absent(level)})
    places = {level: place for place, level in enumerate(levels)}
    return Factor(np.array([places.get(tidy[cell], -1) for cell in cells], int), levels)


@dataclass(frozen=True)
class Frame:
    """Columns of one length. A row's label is its line in a file, its index in pandas, or its number from 1."""

    columns: dict[str, Values]
    labels: Any
    unit: str = "row"
    dropped: int = 0

    def refuse(self, rows: Any, complaint: Callable[[int], str]) -> None:
        """Name the first of the rows that are marked, if any is."""
        if rows.any():
            raise InputError(f"{self.place(row := int(rows.argmax()))}: {complaint(row)}")

    def place(self, row: int) -> str:
        if self.unit == "line":
            return f"line {self.labels[row]}" + ("" if self.dropped else f" (row {row + 1} of the data)")
        return f"index {self.labels[row]}" if self.unit == "index" else f"row {self.labels[row]} of the data"

    def complete(self, missing: str) -> "Frame":
        """Without the rows that lack a value, if those are to be dropped."""
        if missing not in ("raise", "drop"):
            raise InputError(f"missing is 'raise' or 'drop', not {missing!r}")
        gaps = {name: v.codes < 0 if isinstance(v, Factor) else np.isnan(v) for name, v in self.columns.items()}
        lacking = np.logical_or.reduce([*gaps.values()], initial=False)
        if missing == "raise":
            option = "--drop-missing" if self.unit == "line" else "missing='drop'"
            advice = f"fill it in, or give {option} to leave out the {lacking.sum()} row(s) with a missing value"
            self.refuse(lacking, lambda row: f"{next(k for k in gaps if gaps[k][row])} is missing; {advice}")
        if not lacking.any():
            return self
        if lacking.all():
            raise InputError(f"every row lacks a value, most often of {max(gaps, key=lambda name: gaps[name].sum())}")
        kept = np.flatnonzero(~lacking)
        columns = {
            k: v._replace(codes=v.codes[kept]) if isinstance(v, Factor) else v[kept] for k, v in self.columns.items()
        }
        labels = self.labels[kept] if self.unit == "index" else np.asarray(self.labels)[kept]
        return replace(self, columns=columns, labels=labels, dropped=int(lacking.sum()))

    def numbers(self, name: str) -> Array:
        if isinstance(values := self.columns[name], Factor):
            raise InputError(f"{name} must hold numbers, and holds text such as {shown(values.levels[-1])}")
        return values

    def labelled(self, values: Array, name: str) -> Any:
        """A value for each row: a Series with their index, if they came from pandas."""
        return sys.modules["pandas"].Series(values, self.labels, name=name) if self.unit == "index" else values


def _is_pandas(data: Any) -> bool:
    return hasattr(data, "iloc")


def names_of(data: Any) -> tuple[str, ...]:
    """Those of a data frame, a mapping or a structured array."""
    for names in (getattr(data, "columns", None), getattr(getattr(data, "dtype", None), "names", None)):
        if names is not None:
            return tuple(map(str, names))
    if hasattr(data, "keys") and not _is_pandas(data):
        return tuple(map(str, data))
    raise InputError(f"a formula needs named columns, in a DataFrame or a dict, not {type(data).__name__}")


def columns_of(data: Any, wanted: Iterable[str]) -> dict[str, Any]:
    names = names_of(data)
    keys = [*getattr(data, "columns", data if hasattr(data, "keys") else names)]
    for name in (wanted := [*dict.fromkeys(wanted)]):
        if names.count(name) != 1:
            cause = "more than one" if name in names else "no"
            raise InputError(f"there is {cause} column {name!r}{'' if name in names else suggestion(name, names)}")
    return {name: data[keys[names.index(name)]] for name in wanted}


def frame_of(columns: dict[str, Any], source: Any) -> Frame:
    """Columns, of which some came from the source. Series are taken row by row, so they must share their index."""
    values = {name: _values(name, one) for name, one in columns.items()}
    sizes = {name: len(one.codes if isinstance(one, Factor) else one) for name, one in values.items()}
    if len({*sizes.values()}) > 1:
        raise InputError(f"the columns differ in length: {', '.join(f'{k} has {n}' for k, n in sizes.items())}")
    indices = [one.index for one in (source, *columns.values()) if _is_pandas(one)]
    if not all(indices[0].equals(index) for index in indices[1:]):
        raise InputError(f"the Series among {', '.join(columns)} do not have the same index; align them first")
    size = max(sizes.values(), default=1)
    return Frame(values, indices[0], "index") if indices else Frame(values, range(1, 1 + size))


def _values(name: str, data: Any) -> Values:
    if _is_pandas(data) and hasattr(data, "cat"):
        return Factor(data.cat.codes.to_numpy(), [*map(str, data.cat.categories)], is_declared=True)
    cells = np.ma.filled(data.astype(float), np.nan) if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    if not cells.size:
        raise InputError("there are no data")
    if cells.ndim != 1 or cells.dtype.kind not in "fiubOUST":
        raise InputError(f"{name} must be one column of numbers or of text, not {cells.dtype} of shape {cells.shape}")
    if cells.dtype.kind in "fiub":
        return cells.astype(float, copy=False)
    objects = cells.tolist() if isinstance(data, np.ndarray) else [*data]  # a list keeps its nan among texts
    present = [one if isinstance(one, str) or str(one) not in ("None", "nan", "<NA>") else None for one in objects]
    if any(isinstance(one, str) for one in present):
        return of_texts(["" if one is None else str(one) for one in present], lambda level: not level)
    try:
        return np.array(present, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers or text: {error}") from None
