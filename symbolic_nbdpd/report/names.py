"""File names made from users' words."""

import re
from zlib import crc32

_LONGEST = 80


class Names:
    """Names that every file system and `\\input` take, no two alike even where case is ignored.

    >>> names = Names()
    >>> names.new("paper-E17"), names.new("paper-e17"), names.new("../a b")
    ('paper-E17', 'paper-e17-5f0c56a6', 'a-b-75e96e29')
    """

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def new(self, words: str) -> str:
        """The words, if they will do. If not, a checksum keeps the name the same from one report to the next."""
        name = stem = "-".join(re.findall(r"[A-Za-z0-9_]+", words))[:_LONGEST]
        check = crc32(words.encode(errors="replace"))
        if name != words:
            name = f"{stem}-{check:08x}"
        while name.lower() in self._taken:
            name, check = f"{stem}-{check:08x}", check + 1
        self._taken.add(name.lower())
        return name
