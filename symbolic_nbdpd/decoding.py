"""Bytes to text, for every file that a user gives."""

from math import inf

from symbolic_nbdpd.errors import InputError

# In order of preference. A few accents among digits or formulas are too little to tell other code pages apart.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def decoded(data: bytes) -> str:
    """The text of a file in UTF-8, Windows-1252, or UTF-16 or UTF-32 with its byte-order mark. Line ends are kept.

    >>> {decoded("5 µs".encode(encoding)) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")}
    {'5 µs'}
    """
    from charset_normalizer import from_bytes

    # No threshold: formulas look like noise to a detector of prose.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=inf, preemptive_behaviour=False)
    text = str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default="\0"))
    if "\0" in text:
        raise InputError("this is not a text file; save it as text in UTF-8")
    return text
