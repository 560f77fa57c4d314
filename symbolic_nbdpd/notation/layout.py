"""The layout of a display: rows, alignment marks and closing punctuation go, where they join parts of one formula."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from symbolic_nbdpd.notation.tokens import CLOSERS, SET_APART, Token

PUNCTUATION = (".", ",", ";")
OPERATORS = frozenset(["+", "-", "*", "/"])
RELATIONS = frozenset(["relation", "<", ">"])
_WANTS_MORE = OPERATORS | RELATIONS | {*CLOSERS, ",", "to", "in"}
_GOES_ON = OPERATORS | RELATIONS | {*CLOSERS.values(), *PUNCTUATION, "in"}
TWO_FORMULAS = r"a new formula may begin here, or the last one may go on; give one formula, or join them with \cdot"


def visible(tokens: Iterable[Token]) -> list[Token]:
    """Without invisible delimiters, and without the empty groups that only adjust spacing."""
    kept: list[Token] = []
    for token in tokens:
        if token.kind == "}" and kept and kept[-1].kind == "{":
            before = [earlier.kind for earlier in kept[-3:-1]]
            if "frac" not in before and before[-1:] not in (["^"], ["_"], ["sqrt"], ["}"]):
                kept.pop()
                continue
        if token.kind != "layout":
            kept.append(token)
    return kept


def relations(tokens: Sequence[Token]) -> list[int]:
    """Where the relations stand, outside all braces. A `<` where an operand is due opens a bracket."""
    found, braces, brackets, before = [], 0, 0, "("
    for index, token in enumerate(tokens):
        braces += (token.kind == "{") - (token.kind == "}")
        if token.kind == "<" and before in _WANTS_MORE:
            brackets += 1
        elif token.kind == ">" and brackets:
            brackets, before = brackets - 1, ")"
            continue
        elif token.kind in RELATIONS and not braces:
            found.append(index)
        before = before if token.kind == "break" else token.kind
    return found


def joined(tokens: Iterable[Token]) -> list[Token]:
    """The tokens of one formula. A break that may part two formulas becomes a `bad` token."""
    shown = visible(tokens)
    while shown and shown[-1].kind in ("break", *PUNCTUATION):
        if shown.pop().kind == "." and shown and shown[-1].kind == ".":
            shown[-1] = shown[-1]._replace(kind="bad", text="dots stand for terms that cannot be read")
    if not any(token.kind == "break" for token in shown):
        return shown
    signs = [shown[index].at for index in relations(shown)]
    parts = [list(part) for _, part in groupby(shown, lambda token: token.kind == "break")]
    kept: list[Token] = []
    for index, part in enumerate(parts):
        if part[0].kind != "break":
            kept += part
        elif kept:
            after = parts[index + 1]
            if kept[-1].kind == "relation" or after[0].kind == "relation":
                continue
            if _parts_two(kept[-1], part, after, signs):
                kept.append(part[0]._replace(kind="bad", text=TWO_FORMULAS))
            after[0] = after[0]._replace(gap=SET_APART)
    return kept


def _parts_two(before: Token, breaks: list[Token], after: list[Token], signs: list[int]) -> bool:
    """Whether `after` can be the start of another formula. `signs` holds the places of the relations."""
    if before.kind == after[0].kind == "-":  # some repeat the sign at the head of the next row
        return True
    if before.kind in _WANTS_MORE:
        return False
    between_relations = bool(signs) and signs[0] < after[0].at < signs[-1]
    if after[0].kind not in _GOES_ON:
        return between_relations or any(token.text != "&" for token in breaks)
    texts = [token.text for token in breaks]
    indented = "row" in texts and texts[-1] != "row"
    following = next((at for at in signs if at > after[0].at), 0)
    own_relation = following <= after[-1].at or after[-1].kind not in _WANTS_MORE
    return after[0].kind in ("+", "-") and between_relations and own_relation and not indented
