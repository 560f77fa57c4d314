"""An assumption that is given for some claims, and bears on none of them, is a slip such as `--set kapa=2`."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from symbolic_nbdpd.claims import worker
from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.errors import InputError, Undecided, suggestion


class Link(NamedTuple):
    """One relation of an assumption, its names, and the name that it sets, if any."""

    text: str
    names: frozenset[str]
    sets: str | None


def refuse_slips(claims: Iterable[Claim], assume: Sequence[str], timeout: float, others: Iterable[str] = ()) -> None:
    """Raise `InputError` for an assumption that bears on no claim, nor on the `others` among names."""
    known, relations, stray = set(others), dict[str, Link](), list[Link]()
    for claim in claims if assume else ():
        try:
            names, links = worker.run("mentions.mentions", claim, tuple(assume), timeout=timeout)
        except (InputError, Undecided):  # this claim may mention anything, and its verdict will say what is wrong
            return
        known |= names
        relations |= {link.text: link for link in links}
        if not (stray := _stray(relations.values(), known)):
            return
    for link in stray:
        name = link.sets or min(link.names)
        raise InputError(f"no claim mentions {name}{suggestion(name, known)}", link.text)


def _stray(links: Collection[Link], known: set[str]) -> list[Link]:
    """A relation bears on a claim directly or through others: `a > b` and `b > c` both bear on `a > 0`."""
    reached, waiting = set(known), [link for link in links if link.names]
    while near := [link for link in waiting if not link.names.isdisjoint(reached)]:
        reached = reached.union(*(link.names for link in near))
        waiting = [link for link in waiting if link not in near]
    alone = (link for link in links if link.sets and sum(link.sets in other.names for other in links) == 1)
    return waiting + [link for link in alone if link.sets not in known]
