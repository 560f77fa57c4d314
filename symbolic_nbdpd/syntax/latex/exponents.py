"""How far an exponent reaches."""

from functools import partial

from symbolic_nbdpd.defaults import THETA
from symbolic_nbdpd.syntax.latex import scripts
from symbolic_nbdpd.syntax.latex.cursor import PARENTHESES, once
from symbolic_nbdpd.syntax.latex.reader import Reader
from symbolic_nbdpd.syntax.latex.spellings import INDEX_LETTERS
from symbolic_nbdpd.syntax.latex.tokens import TIGHT, Token
from symbolic_nbdpd.syntax.plain import RAISED_SIGN
from symbolic_nbdpd.terms.tree import ONE, Node


def exponent(reader: Reader) -> Node:
    """What follows a `^`: a group in braces, one character as TeX takes it, or a plain exponent."""
    base, first = reader.peek(-2), reader.peek()
    node = _exponent(reader)
    if base.text == "e" and first.kind in ("name", "number") and _may_go_on(reader, node):
        raise reader.ambiguous("a factor of the exponent", "a factor after the power", reader.peek())
    return node


def _may_go_on(reader: Reader, power: Node) -> bool:
    """Whether a letter or parentheses touch a bare exponent of e, and may complete it, as in e^t(x-a) and e^2x."""
    following = reader.peek()
    if following.gap != TIGHT or not reader.at_factor():
        return False
    if following.kind == "name":
        is_function = reader.names.get(following.text) or reader.on_space(following.text)
        return not (is_function or following.text in ("e", *power.symbols))
    names = {token.text for token in reader.inside(reader.index)}
    return following.kind == "(" and power.symbols.isdisjoint(names)


def _exponent(reader: Reader) -> Node:
    base, caret, token = reader.peek(-2), reader.peek(-1), reader.peek()
    if token.kind == "{":
        if (
            reader.peek(1).kind in PARENTHESES
            and reader.mates.get(reader.index + 1) == reader.index + 3
            and reader.peek(4).kind == "}"
        ):
            raise reader.ambiguous("a power", "an index or a derivative", token)
        scripts.check_exponent(reader, range(reader.index + 1, max(reader.index + 2, reader.after(reader.index) - 1)))
        node = reader.group()
        if reader.peek().kind == "^" and not reader.at_side():
            raise reader.error("a second exponent needs parentheses or braces", reader.peek())
        return node
    scripts.check_exponent(reader, range(reader.index, reader.index + 1))
    if token.kind in ("+", "-") and (token.kind == "+" or reader.peek(1).gap or reader.peek(1).kind in ("+", "-")):
        raise reader.error(RAISED_SIGN, token)
    as_tex = reader.tex and caret.typed == "^"
    if as_tex and token.kind == "number" and token.text.isdigit() and len(token.text) > 1:
        raise reader.ambiguous(f"^{{{token.text}}}", f"^{{{token.text[0]}}}*{token.text[1:]}", token)
    if as_tex and token.kind == "name" and not reader.names.get(token.text) and reader.peek(1).typed.isascii():
        if reader.peek(1).kind == "_" and (len(token.typed) == 1 or token.typed[0] == "\\"):
            raise reader.ambiguous("a subscript of the exponent", "a subscript of the base", reader.peek(1))
        name = token.text + reader.peek(1).text
        if reader.peek(1).kind == "number" and reader.peek(1).gap == TIGHT and not reader.is_in_use(name):
            raise reader.ambiguous(f"^{{{name}}}", f"^{{{token.text}}}*{reader.peek(1).text}", token)
        if reader.peek(1).kind not in ("_", "^", "number"):
            return reader.take_atom()
    has_subscript = token.kind == "name" and reader.peek(1).typed == "_" and not reader.names.get(token.text)
    node, following = reader.operand(reader.signed), reader.peek()
    if has_subscript and any(map(partial(_may_be_on_base, reader, base), node.symbols)):
        raise reader.ambiguous("a subscript of the exponent", "a subscript of the base", token)
    goes_on = following.kind == "/" and (token.kind == "-" or (node is ONE and base.kind != "number"))
    goes_on = goes_on or (node is ONE and following.kind in ("+", "-"))
    if goes_on and following.gap == TIGHT:
        raise reader.ambiguous("part of the exponent", "what follows the power", following)
    in_a_row = following.kind in ("name", "run") and reader.peek(-1).kind in ("name", "number", "}") and not as_tex
    if following.gap == TIGHT and reader.at_factor() and (in_a_row or token.kind in ("+", "-")):
        raise reader.ambiguous("a factor of the exponent", "a factor after the power", following)
    return node


def _may_be_on_base(reader: Reader, base: Token, name: str) -> bool:
    """Whether the subscript of a name in an exponent is one that its base may bear, as in p^γ_θ."""
    subscript = name.partition("_")[2] or name[-1]
    is_usual = reader.on_space(base.text) and subscript in (THETA.value, *INDEX_LETTERS)
    return not reader.is_in_use(name) and (is_usual or (base.text, subscript) in _subscripted(reader))


@once
def _subscripted(reader: Reader) -> set[tuple[str, str]]:
    marks = (index for index, token in enumerate(reader.tokens) if token.kind == "_")
    return {(reader.tokens[index - 1].text, reader.tokens[index + 1].text) for index in marks}
