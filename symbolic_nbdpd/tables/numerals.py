"""Numbers as people write them in tables: with a decimal point or comma, and perhaps with grouped thousands."""

import re
from collections.abc import Sequence

import numpy as np

from symbolic_nbdpd.arrays import Array
from symbolic_nbdpd.errors import InputError

MISSING = re.compile(
    r"|n[./]?[ad]\.?|<na>|nan|null|none|missing|[+-]?inf(inity)?|[-.?–—]+|#(n/a|div/0!|[a-z]+[!?])", re.IGNORECASE
)
_VALUE = re.compile(r"\W*\d")
_DATE = re.compile(r"\d+([-/.])\w+\1\d+(?![\d.,]*[.,]\d)(\b|T).*|\d+:\d\d.*")
_SPACES = "'’ \u00a0\u202f\u2009"


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    digits = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}{_SPACES}][0-9]{{3}})+)"
    return re.compile(rf"[-+−]?(?:{digits}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+−]?[0-9]+)?")


_NUMBERS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_PLAIN = {
    mark: str.maketrans({mark: ".", group: "", "−": "-", **dict.fromkeys(_SPACES, "")}) for mark, group in (".,", ",.")
}
_LEAVE_OUT = "give --lines without this line"
_UNUSUAL = re.compile(r"[^-+.0-9eE\n]")


class BadCell(InputError):
    def __init__(self, index: int, complaint: str) -> None:
        super().__init__(complaint)
        self.index = index


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _NUMBERS.values())


def is_value(cell: str) -> bool:
    """Whether it was surely meant as a quantity: 12, $12, <12 or 12 kg, but no date."""
    return bool(_VALUE.match(cell)) and not _DATE.fullmatch(cell.strip())


def size_of(number: str) -> float:
    """The value of a number, with a decimal point if it can have one."""
    return float(number.translate(_PLAIN["." if _NUMBERS["."].fullmatch(number) else ","]))


def shown(cell: str) -> str:
    return repr(cell if len(cell) <= 40 else cell[:37] + "...")


def numbers(cells: Sequence[str], mark: str | None, *, point_is_usual: bool) -> tuple[Array, str]:
    """The values of a column, and its decimal mark. One that could be read both ways needs `mark`.

    >>> numbers(["1.234,5", "7"], None, point_is_usual=True)
    (array([1234.5,    7. ]), ',')
    """
    if (mark == "." or (not mark and point_is_usual)) and not _UNUSUAL.search("\n".join(cells)):
        try:
            return np.array(cells, float), "."
        except ValueError:
            pass
    misfits = {
        option: next((index for index, cell in enumerate(cells) if not _NUMBERS[option].fullmatch(cell)), len(cells))
        for option in mark or ".,"
    }
    fitting = [option for option, index in misfits.items() if index == len(cells)]
    if not fitting:
        index = max(misfits.values())
        if MISSING.fullmatch(cells[index]):
            raise BadCell(index, f"the value is missing ({shown(cells[index])}); fill it in, or {_LEAVE_OUT}")
        cause = "has another decimal mark than the rest" if is_number(cells[index]) else "is not a number"
        raise BadCell(index, f"{shown(cells[index])} {cause}; mend it, or {_LEAVE_OUT}")
    for index, cell in enumerate(cells if len(fitting) > 1 else ()):
        if "," in cell or "." in cell:
            raise BadCell(
                index, f"{shown(cell)} may have decimals or grouped thousands; give --decimal . or --decimal ,"
            )
    return np.array([cell.translate(_PLAIN[fitting[0]]) for cell in cells], float), fitting[0]
