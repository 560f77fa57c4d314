"""Steps within steps, and their numbers."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from symbolic_nbdpd.typeset.wrapping import wrapped

_WORTH_CITING = 70  # characters: a shorter argument is easier to read again than to look up
_QUOTING = re.compile(r"It is (?P<formula>.+?)(, where (?P<factors>.+)|, which is [\w ]+?(?P<reason> \(.*)?)?\.")


class Step(NamedTuple):
    text: str
    below: tuple[Step, ...] = ()


def headed(heading: str, steps: Sequence[Step]) -> Step:
    """A statement with its reasons. One that begins by quoting the statement's formula is cut short."""
    found = _QUOTING.fullmatch(steps[0].text) if len(steps) == 1 else None
    if found and re.search(rf"(^|[=:,] |that ){re.escape(found['formula'])}(,| is| [<>!=]=? 0)", heading):
        if found["factors"]:
            return Step(f"{heading.removesuffix('.')}, since {found['factors']}.")
        return Step(f"{heading.removesuffix('.')}{found['reason'] or ''}.")
    return Step(heading, tuple(steps))


def listed(texts: Iterable[str], last: str = "and") -> str:
    """Each text once.

    >>> listed("abca")
    'a, b and c'
    """
    *most, final = list(dict.fromkeys(texts)) or [""]
    return f"{', '.join(most)} {last} {final}" if most else final


def numbered(title: str, steps: Sequence[Step], columns: int | None = None) -> str:
    """The text. A single reason runs on after its heading, and an argument that has been given is cited."""
    given: dict[tuple[Step, ...], str] = {}

    def rows(steps: Sequence[Step], prefix: str) -> Iterator[str]:
        for index, (text, below) in enumerate(dict.fromkeys(steps), 1):
            number = f"{prefix}{index}"
            if below in given:
                text, below = f"{text} As in {given[below]}.", ()
            elif any(step.below for step in below) or sum(len(step.text) for step in below) > _WORTH_CITING:
                given[below] = number
            if len(below) == 1 and not below[0].below:
                text, below = f"{text} {below[0].text}", ()
            label = f"{'  ' * (1 + prefix.count('.'))}{number}. "
            yield from wrapped(label + text, columns, len(label))
            yield from rows(below, f"{number}.")

    return "\n".join([title, *rows(steps, "")])
