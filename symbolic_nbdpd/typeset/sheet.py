"""A sheet of named formulas, as plain text, as Unicode for a terminal, as LaTeX, or as JSON."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any
from unicodedata import lookup

from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import Node, rewrite, symbol, walk
from symbolic_nbdpd.typeset.latex import GREEK, to_latex, with_norms
from symbolic_nbdpd.typeset.latex_lines import PAGE, displayed, lines

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SIGNS = {" >= ": " ≥ ", " <= ": " ≤ ", " != ": " ≠ ", " > ": " > ", " < ": " < ", " -> ": " → "}
_SIGNS |= {"<": "⟨", ">": "⟩", "*": "·", "-": "−", " -> oo)": " → ∞)"}


@dataclass(frozen=True)
class Entry:
    """One formula. `names` are what it equals by definition, such as d(q, p). Without a value, the note says why."""

    key: str
    title: str
    names: tuple[Node, ...]
    value: Node | None
    conditions: tuple[Node, ...] = ()
    note: str = ""
    facts: Mapping[str, Any] = field(default_factory=dict)  # further fields of its JSON object

    @property
    def sides(self) -> tuple[Node, ...]:
        return (*self.names, self.value) if self.value else ()


def plain(node: Node) -> str:
    """The plain spelling, with norms."""
    return to_text(with_norms(node))


def unicode(node: Node) -> str:
    """The spelling for a terminal.

    >>> from symbolic_nbdpd.syntax.reading import read
    >>> unicode(read("-lambda2*<q*p^gamma> >= 0"))
    '−λ₂·⟨q·p^γ⟩ ≥ 0'
    """
    functions = {part.value for part in walk(node) if part.op == "fn"}

    def letter(found: re.Match[str]) -> str:
        name, digits = found.groups()
        if name not in GREEK or name in functions - {"Gamma"}:
            return found[0]
        case = "CAPITAL" if name[0].isupper() else "SMALL"
        return lookup(f"GREEK {case} LETTER {name.upper().replace('LAMBDA', 'LAMDA')}") + digits.translate(_SUBSCRIPTS)

    text = re.sub(
        r"[0-9]e-|" + "|".join(map(re.escape, sorted(_SIGNS, key=len, reverse=True))),
        lambda sign: _SIGNS.get(sign[0], sign[0]),
        plain(node),
    )
    return re.sub(r"\b([A-Za-z]+)([0-9]*)\b", letter, text).replace("(1 + γ)", "(1+γ)").replace(", 1 + γ)", ", 1+γ)")


def chained(relations: Iterable[Node]) -> list[Node]:
    """Each relation once, with 0 <= t and t <= 1 as one chain."""
    chains: list[list[Node]] = []
    for link in dict.fromkeys(relations):
        before = chains[-1][-1] if chains else link
        rising = all(part.op == "rel" and part.value in ("<", "<=") for part in (before, link))
        if chains and rising and before.args[1] is link.args[0] and link.args[0].symbols:
            chains[-1].append(link)
        else:
            chains.append([link])
    return [Node("and", tuple(links)) if len(links) > 1 else links[0] for links in chains]


def _abbreviated(entries: Sequence[Entry]) -> list[Entry]:
    """The entries with a letter for each norm that recurs, defined just before it is first used."""
    values = [entry.value and with_norms(entry.value) for entry in entries]
    text = " ".join(plain(part) for entry in entries for part in (*entry.sides, *entry.conditions))
    free = (letter for letter in "NMUV" if not re.search(rf"\b{letter}\b", text))
    norms = {node for node in walk(*filter(None, values)) if node.op == "call" and node.value == "norm"}
    recurring = sorted((norm for norm in norms if text.count(to_text(norm)) > 1), key=to_text)
    letters = dict(zip(recurring, map(symbol, free), strict=False))
    shortened = [
        replace(entry, value=value and rewrite(value, lambda node, _: letters.get(node)))
        for entry, value in zip(entries, values, strict=True)
    ]
    first = next((index for index, value in enumerate(values) if value is not shortened[index].value), 0)
    legend = [
        Entry("norm", "" if index else "Writing", (letter,), norm)
        for index, (norm, letter) in enumerate(letters.items())
    ]
    return shortened[:first] + legend + shortened[first:]


def _wrapped(row: str, width: int) -> list[str]:
    """A row that fits the width, broken before the outermost sum or relation that is late enough, or else a word.

    >>> _wrapped("  y = (a + b)·c + (d + e)·f", 24)
    ['  y = (a + b)·c', '      + (d + e)·f']
    """
    breaks = [index for index in range(max(width // 3, 8), min(width + 1, len(row) - 1)) if row[index] == " "]
    if len(row) <= width or not breaks:
        return [row]
    depths = list(accumulate((char in "(⟨") - (char in ")⟩") for char in row[: width + 1]))
    end = min(breaks, key=lambda index: (row[index + 1] not in "+−=", depths[index], -index))
    return [row[:end], *_wrapped(" " * 5 + row[end:], width)]


def as_text(entries: Sequence[Entry], *, columns: int | None = None) -> str:
    """Each title, with its formula below it. For a terminal of so many `columns`: in Unicode, with bold titles."""
    terminal = columns is not None
    spelled = unicode if terminal else plain
    rows = []
    for entry in _abbreviated(entries):
        if entry.title:
            rows.append(f"\x1b[1m{entry.title}\x1b[0m" if terminal else entry.title)
        conditions = entry.conditions and "for " + ", ".join(map(spelled, chained(entry.conditions)))
        rows += [f"  {row}" for row in (" = ".join(map(spelled, entry.sides)), conditions, entry.note) if row]
    return "\n".join(part for row in rows for part in (_wrapped(row, columns) if columns and row[0] == " " else [row]))


def equation(entry: Entry) -> str:
    """The names and the value in LaTeX, then the conditions."""
    return ", \\qquad ".join(filter(None, [" = ".join(map(to_latex, entry.sides)), listed(entry.conditions)]))


def listed(conditions: Sequence[Node]) -> str:
    return r", \; ".join(map(to_latex, chained(conditions)))


def as_latex(entries: Sequence[Entry]) -> str:
    """Displays for the body of a document that loads amsmath, with the words as comments."""
    blocks = []
    for entry in entries:
        comments = [f"% {' '.join(words.split())}" for words in (entry.title, entry.note) if words]
        blocks.append("\n".join([*comments, *([r"\[", displayed(equation(entry)), r"\]"] if entry.value else [])]))
    return "\n".join(blocks)


def as_notebook(entries: Sequence[Entry]) -> str:
    """One aligned display, as Jupyter sets it."""
    rows = []
    for entry in (entry for entry in entries if entry.value):
        name, _, value = equation(entry).partition(" = ")
        rows.append(f"{name} &= " + r" \\ & \quad {} ".join(lines(value, PAGE)))
        if not (admissible := entry.facts.get("admissible", True)):
            rows.append(rf"& \text{{{'Not proved to be a' if admissible is None else 'This is no'} divergence there.}}")
    return "$$\\begin{aligned}\n" + " \\\\[4pt]\n".join(rows) + "\n\\end{aligned}$$"


def as_object(entry: Entry) -> dict[str, Any]:
    """The entry for JSON. `text` and `latex` spell the value alone."""
    spellings = {"text": entry.value and plain(entry.value), "latex": entry.value and to_latex(entry.value)}
    optional = {"conditions": list(map(plain, entry.conditions)), "note": entry.note}
    return {**spellings, **{name: value for name, value in optional.items() if value}, **entry.facts}
