"""File names made from users' words."""

import re
from collections.abc import Sequence
from os.path import abspath
from pathlib import Path
from zlib import crc32

_LONGEST = 80


def file_names(paths: Sequence[Path]) -> dict[str, str]:
    """Each file's stem, after as many of its folders as tell it from the others, whatever their order.

    >>> list(file_names([Path("one/claims.toml"), Path("two/claims.toml"), Path("two/errata.toml")]).values())
    ['one-claims', 'two-claims', 'errata']
    """
    parts = {str(path): (*Path(abspath(path)).parent.parts, path.stem) for path in paths}
    names = {}
    for path, own in parts.items():
        others = [other for other in parts.values() if other != own]
        depth = next(n for n in range(1, len(own) + 1) if all(other[-n:] != own[-n:] for other in others))
        names[path] = "-".join(own[-depth:])
    return names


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
