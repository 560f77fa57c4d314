"""Definitions that a manuscript gives only after it has used them."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from operator import itemgetter

from symbolic_nbdpd.auditing.chains import Chain
from symbolic_nbdpd.auditing.defining import Occasion, definitions_in
from symbolic_nbdpd.auditing.glossary import Glossary
from symbolic_nbdpd.auditing.heads import head_of
from symbolic_nbdpd.auditing.phrases import keys

_AHEAD = 3  # equations that are tried for each name
_PLACE = itemgetter(0)


class Heads:
    """The equations whose left side is a name with arguments, by the number of their formula."""

    def __init__(self, chains: Mapping[int, list[Chain]]) -> None:
        self._by_stem = defaultdict[str, list[tuple[int, Chain]]](list)
        for index, chain in ((index, chain) for index, own in chains.items() for chain in own):
            if (use := head_of(chain.sides[0])) and use.args and chain.links[0].is_equation and not chain.is_condition:
                self._by_stem[use.stem].append((index, chain))

    def after(self, index: int, chain: Chain) -> list[Chain]:
        """The next few for each name in a chain."""
        heads = (self._by_stem.get(name, []) for name in dict.fromkeys(keys(chain.whole)))
        found = (own[(start := bisect(own, index, key=_PLACE)) : start + _AHEAD] for own in heads)
        return [later for _, later in sorted((one for own in found for one in own), key=_PLACE)]


@contextmanager
def borrowed(glossary: Glossary, chains: Iterable[Chain], occasion: Occasion) -> Iterator[None]:
    """For a while, the divergences that these later chains define. A summary often comes before its definitions."""
    shared = glossary.shared
    before, names = shared.by_stem, shared.by_name
    shared.by_stem, shared.by_name = {stem: list(entries) for stem, entries in before.items()}, dict(names)
    for entry in (entry for chain in chains for entry in definitions_in(glossary, chain, occasion).values()):
        entry.doubt = f"{entry.name} is defined only later ({entry.place})" if len(entry.name) == 1 else entry.doubt
    for stem, entries in shared.by_stem.items():
        old = before.get(stem, [])
        shapes = {entry.head.shape for entry in old if entry.head}
        entries[:] = [*old, *(one for one in entries if one.functions and one.head and one.head.shape not in shapes)]
    try:
        yield
    finally:
        shared.by_stem, shared.by_name = before, names
