"""The many ways to set a differential, brought to one: a bare d, and what follows it."""

import re

from symbolic_nbdpd.syntax.latex.tokens import CLOSERS, TIGHT, Token

_ARGUMENTS = {"frac": 2, "^": 1, "_": 1, "sqrt": 1, "]": 1, "substack": 1}  # the last bracket may end a root's degree
_SHAPES = {"name": "a", "int": "I", "frac": "F", "{": "{", "}": "}", "relation": "="}
_AFTER_PRODUCT = ("relation", "in", "int", "when", "case", *"+-<>,;.")


def is_d(token: Token) -> bool:
    return token.kind == "partial" or (token.kind == "name" and token.text == "d")


def with_bare_differentials(tokens: list[Token]) -> list[Token]:
    r"""Without the braces of {d}x, d{x} and {dx}, and with {d \over dx} as a fraction."""
    if not any(map(is_d, tokens)):
        return tokens
    kept: list[Token] = []
    opened: list[tuple[int, int]] = []  # the place of each open brace, and how many arguments were due there
    due = 0
    for token in tokens:
        kept.append(token)
        if token.kind == "{":
            opened.append((len(kept) - 1, due))
        elif token.kind == "}" and opened:
            start, due = opened.pop()
            inner = _as_fraction(kept[start:]) or _if_differential(kept[start - 1] if start else token, kept[start:])
            if inner and due:
                kept[start + 1 : -1] = inner
            elif inner:
                kept[start:] = [inner[0]._replace(gap=max(kept[start].gap, inner[0].gap)), *inner[1:]]
        used = len(token.text) if token.kind == "number" else 1
        due = 0 if token.kind == "{" else _ARGUMENTS.get(token.kind, max(due - used, 0))
    return _out_of_numerator(kept)


def _out_of_numerator(tokens: list[Token]) -> list[Token]:
    r"""\int \frac{dx}{f} g as \int \frac{1}{f} g dx: the differential goes to the end of its product."""
    shape = "".join("d" if is_d(token) else _SHAPES.get(token.kind, "?") for token in tokens)
    for found in reversed([*re.finditer(r"I[^Id=]*?F\{([^dI{}]*)(da)\}(?=\{)", shape)]):
        (start, end), last = found.span(2), _end_of_product(tokens, found.end())
        has_note = tokens[last - 1].is_upright or (tokens[last - 3].kind == "(" and tokens[last - 3].gap != TIGHT)
        has_other = "d" in shape[end:last] or (shape[last - 1] != "}" and re.match("[^I=]*d", shape[last:]))
        if not (has_note or has_other):
            one = [] if found[1] else [tokens[start]._replace(kind="number", text="1")]
            tokens = [*tokens[:start], *one, *tokens[end:last], *tokens[start:end], *tokens[last:]]
    return tokens


def _end_of_product(tokens: list[Token], start: int) -> int:
    depth, end = 0, start
    for index, token in enumerate(tokens[start:], start):
        depth += (token.kind in CLOSERS) - (token.kind in CLOSERS.values())
        depth += (token.text == "opens") - (token.text == "closes")
        if depth < 0 or (not depth and token.kind in _AFTER_PRODUCT):
            break
        end = end if token.kind in ("break", "*", "/") else index + 1
    return end


def _as_fraction(group: list[Token]) -> list[Token]:
    opener, closer = group[0], group[-1]
    lines = [index for index, token in enumerate(group) if token[:2] == ("over", "")] if is_d(group[1]) else []
    if len(lines) != 1 or not is_d(group[lines[0] + 1]):
        return []
    above, below = group[: lines[0]], group[lines[0] + 1 :]
    if sum((token.kind == "{") - (token.kind == "}") for token in above) != 1:
        return []
    return [opener._replace(kind="frac"), *above, closer, opener, *below]


def _if_differential(before: Token, group: list[Token]) -> list[Token]:
    inner = group[1:-1]
    has_d = bool(inner) and is_d(inner[0])
    kinds = [token.kind for token in (inner[1:] if has_d else inner)]
    return inner if (has_d and kinds in ([], ["name"])) or (is_d(before) and kinds == ["name"]) else []
