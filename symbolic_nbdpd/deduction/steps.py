"""The language of steps, from text to structure. The formulas in a step stay text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from symbolic_nbdpd.errors import InputError

MAX_DEPTH = 12  # of blocks
MAX_STEPS = 400  # in one proof
Values = tuple[tuple[str, str], ...]  # each name, or function with its variables, and the text of its value

_NAME = r"[^\W\d]\w*"
_NAMES = rf"(?P<names>{_NAME}(?:, ?{_NAME})*)"
_LABEL = re.compile(r"([^\W\d][\w-]*): ")
_WORDS = {  # each is followed by its reasons, if it has any
    "fix": rf"fix {_NAMES}",
    "suppose": r"suppose (?P<claim>.+)",
    "case": r"case (?P<claim>.+)",
    "let": r"let (?P<values>.+)",
    "take": r"take (?P<values>.+)",
    "obtain": rf"obtain {_NAMES} with (?P<claim>.+)",
    "use": r"use (?P<reasons>.+)",
    "contradiction": r"contradiction",
}
_REASONS = {
    "differentiating": r"differentiating (?P<name>\S+)(?: (?P<first>twice|\d\d? times))? at (?P<values>.+)",
    "continuity": r"continuity of (?P<name>\S+) at (?P<values>.+)",
    "mean value": r"the mean value theorem from (?P<values>.+)",
    "integrating": r"integrating (?P<first>.+?)(?:, with equality only if (?P<second>.+))?",
    "comparison": r"comparison with (?P<first>.+)",
    "antiderivative": r"the antiderivative (?P<first>.+)",
    "limits of parts": r"limits of parts in (?P<first>.+)",
    "dominated convergence": r"dominated convergence to (?P<first>.+) under (?P<second>.+?)(?: for (?P<third>.+))?",
    "citation": r"(?P<name>[^\s,]+)(?: at (?P<values>.+))?",
}
_HEADS = ("claim", "obtain", "case", "contradiction")  # of a block


@dataclass(frozen=True)
class Reason:
    """A citation or a method, with the fact that it names, its formulas in order, and its values."""

    kind: str
    name: str = ""
    formulas: tuple[str, ...] = ()
    values: Values = ()


@dataclass(frozen=True)
class Step:
    """`word` is the one that it starts with, or "claim". The head of a block has the rest of it as its `steps`."""

    text: str
    word: str
    label: str = ""
    names: tuple[str, ...] = ()
    claim: str = ""
    values: Values = ()
    reasons: tuple[Reason, ...] = ()
    steps: tuple[Step, ...] = ()


def every_step(steps: Sequence[Step]) -> Iterator[Step]:
    for step in steps:
        yield step
        yield from every_step(step.steps)


def cited(steps: Sequence[Step]) -> list[str]:
    """The names that a proof cites and does not itself give to a step."""
    labels = {step.label for step in every_step(steps)}
    names = (reason.name for step in every_step(steps) for reason in step.reasons if reason.name)
    return [name for name in dict.fromkeys(names) if name not in labels]


def proof_of(written: object) -> tuple[Step, ...]:
    """The steps of a list, in which a text is a step, and a list is a step followed by its own proof.

    >>> (step,) = proof_of(["h: N > 0 by positive at f = p, k = 2"])
    >>> step.label, step.claim, step.reasons[0].values
    ('h', 'N > 0', (('f', 'p'), ('k', '2')))
    """
    steps = _steps(written, 0)
    if sum(1 for _ in every_step(steps)) > MAX_STEPS:
        raise InputError(f"a proof may have {MAX_STEPS} steps; make a part of it a lemma")
    return steps


def example_of(written: object) -> tuple[Values, tuple[Step, ...]]:
    """Values; or a list of them and the steps that show the hypotheses to hold there."""
    values, *steps = written if isinstance(written, list) and written else [written]
    if not isinstance(values, str):
        raise InputError("example must be text such as 'a = 1, phi = z^2', or a list that starts with that")
    return values_of(" ".join(values.split())), proof_of(steps)


def _steps(written: object, depth: int) -> tuple[Step, ...]:
    if not isinstance(written, list):
        raise InputError("proof must be a list of steps")
    if depth > MAX_DEPTH:
        raise InputError(f"the blocks of a proof may be nested {MAX_DEPTH} deep")
    found = []
    for item in written:
        head, *rest = item if isinstance(item, list) and item else [item]
        if not isinstance(head, str):
            raise InputError("a step is text, in quotes; a block is a list that starts with one")
        step = _step(" ".join(head.split()))
        if rest and step.word not in _HEADS:
            raise InputError("a block starts with a claim, or with obtain, case or contradiction", step.text)
        found.append(replace(step, steps=_steps(rest, depth + 1)))
    return tuple(found)


def _step(text: str) -> Step:
    label = _LABEL.match(text)
    body, by, reasons = text[label.end() if label else 0 :].partition(" by ")
    word = body.partition(" ")[0] if body.partition(" ")[0] in _WORDS else "claim"
    if not (match := re.fullmatch(_WORDS.get(word, "(?P<claim>.+)"), body)):
        forms = {"fix": "fix a, b", "obtain": "obtain c, k with CLAIM", "contradiction": "contradiction by REASON"}
        raise InputError(f"write this step as '{forms.get(word, f'{word} ...')}'", text)
    if by and word not in ("claim", "obtain", "contradiction"):
        raise InputError(f"a step that starts with {word} takes no reason", text)
    parts = match.groupdict("")
    reasons = parts.get("reasons", reasons)
    try:
        return Step(
            text,
            word,
            label[1] if label else "",
            tuple(name.strip() for name in parts["names"].split(",")) if "names" in parts else (),
            parts.get("claim", ""),
            values_of(parts.get("values", "")),
            tuple(map(_reason, split(reasons, ";"))) if reasons else (),
        )
    except InputError as error:
        raise InputError(error.cause, text) from None


def _reason(text: str) -> Reason:
    for kind, pattern in _REASONS.items():
        if match := re.fullmatch(pattern, text):
            parts = match.groupdict("")
            formulas = tuple(filter(None, (parts.get(key) for key in ("first", "second", "third"))))
            return Reason(kind, parts.get("name", ""), formulas, values_of(parts.get("values", "")))
    methods = ", ".join(kind for kind in _REASONS if kind != "citation")
    raise InputError(f"'{text}' is no reason; write NAME at x = 1, part two reasons with ';', or use one of: {methods}")


def values_of(text: str) -> Values:
    """From `a = 1, F(a, b) = a*b, p = [1/3, 2/3]`."""
    pairs = [tuple(map(str.strip, part.split("=", 1))) for part in split(text, ",")] if text.strip() else []
    for pair in pairs:
        if len(pair) < 2 or not all(pair) or pair[1][0] == "=":
            raise InputError(f"write each value as name = formula, not as '{'='.join(pair)}'")
    if len({name for name, _ in pairs}) < len(pairs):
        raise InputError("one name is given two values")
    return tuple((name, value) for name, value in pairs)


def split(text: str, separator: str) -> list[str]:
    """The parts of a text between the separators that no parenthesis encloses and no backslash escapes."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == separator and not depth and not parts[-1].endswith("\\"):
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts]
