"""Bars that do not say whether they open or close."""

from symbolic_nbdpd.syntax.latex.layout import RELATIONS
from symbolic_nbdpd.syntax.latex.reader import Reader
from symbolic_nbdpd.syntax.latex.tokens import CLOSERS
from symbolic_nbdpd.terms.tree import Node

_ENDS_OPERAND = frozenset([*CLOSERS.values(), "name", "number", "!", "'"])


def absolute_value(reader: Reader) -> Node:
    """|a|, unless its second bar may as well open a pair within it, as in |a|b|c|."""
    opener, inner = reader.peek(), reader.group()
    closer, following = reader.peek(-1), reader.peek()
    if inner.value == "abs" and opener.typed == closer.typed == "||":
        raise reader.ambiguous("a norm, which needs its order", "an absolute value", opener)
    has_sign = following.kind in ("+", "-")
    if opener.text != "opens" and closer.text != "closes" and (has_sign or reader.at_factor()):
        later = _later_bars(reader, closer.text)
        if len(later) > 1 and _may_close(reader, later[0]):
            is_needless = inner.op == "num" or reader.tokens[later[0] + 1].kind in ("+", "-")
            has_terms = any(reader.tokens[index].kind in ("+", "-") for index in reader.level(reader.index, later[0]))
            if is_needless or not has_terms:
                raise reader.ambiguous(r"\lvert a\rvert b\lvert c\rvert", r"\lvert a\lvert b\rvert c\rvert", closer)
    return Node("call", (inner,), "abs")


def _later_bars(reader: Reader, size: str) -> list[int]:
    """The next two bars of this size in the formula at hand."""
    found: list[int] = []
    for index in reader.level(reader.index):
        token = reader.tokens[index]
        if len(found) == 2 or token.kind in RELATIONS or token.kind == "," or index in reader.stops:
            break
        if (token.kind, token.text) == ("|", size):
            found.append(index)
    return found


def _may_close(reader: Reader, bar: int) -> bool:
    before = reader.tokens[bar - 1]
    return bar > reader.index and before.kind in _ENDS_OPERAND and not reader.names.get(before.text)
