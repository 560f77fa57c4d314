"""What binds a number: limits, quantifiers, derivatives, and values at a point."""

import re
from itertools import pairwise

from symbolic_nbdpd.defaults import THETA
from symbolic_nbdpd.syntax.latex import scripts
from symbolic_nbdpd.syntax.latex.differentials import is_d
from symbolic_nbdpd.syntax.latex.integrals import check_reach
from symbolic_nbdpd.syntax.latex.points import point_at
from symbolic_nbdpd.syntax.latex.reader import POINT, Reader, Tag
from symbolic_nbdpd.syntax.latex.spellings import FUNCTION_LETTERS, GAMMAS, INCREMENT_LETTERS
from symbolic_nbdpd.syntax.latex.tokens import SET_APART, Token
from symbolic_nbdpd.syntax.plain import FORALL, approached
from symbolic_nbdpd.terms.tree import INFINITY, ONE, Node, links, number, symbol, walk

UNCLEAR_REACH = r"it is not clear how far back the bar reaches; mark the start with \left."
_SCRIPTS = re.compile(r"(?<=.)(?:bm)?(?:_.*|\d*)$")


def _check_moved(reader: Reader, body: Node, letter: str, start: Token) -> None:
    r"""Refuse a variable such as p_j or \bm\theta, which is a new number here and another thing in the body."""
    reader.check_moved(letter, start)
    if (stem := _SCRIPTS.sub("", letter)) == letter or reader.is_known(letter):
        return
    names = reader.names_behind(body) - {letter}
    is_function = stem in names and (reader.on_space(stem) or stem in reader.vocabulary.mentions)
    is_parameter = stem == THETA.value and any(map(reader.on_space, names)) and not reader.model_point
    is_vector = any("bm" in (name[-2:], letter[-2:]) and _SCRIPTS.sub("", name) == stem for name in names)
    if is_function or is_parameter or is_vector:
        raise reader.ambiguous(f"a new number {letter}", f"{stem}, or a part of it", start)


def _variable(reader: Reader) -> Node:
    token = reader.peek()
    if token.kind != "name":
        raise reader.unexpected("a variable is due here")
    node = scripts.variable(reader)
    if node.op != "sym":
        raise reader.error("a variable is due here, not a constant or a formula", token)
    return node


def _approach(reader: Reader, *, has_side: bool = True) -> tuple[Node, Node, str]:
    """The variable, point and side of x -> a+."""
    variable, arrow, outer = _variable(reader), reader.peek(), reader.closer
    reader.expect("to", "an arrow is due here, as in x -> 0")
    reader.closer = "to"
    has_plus, point, side = reader.peek().kind == "+", reader.sum(), arrow.text
    if has_side:
        point, written = approached(point, has_plus=has_plus)
        if written and side not in ("", written):
            raise reader.error("the arrow comes from the other side", arrow)
        side = side or written
    for _ in range(reader.at_side()):
        if (token := reader.take()).kind in ("+", "-"):
            if side not in ("", token.kind):
                raise reader.error("the arrow comes from the other side", token)
            side = token.kind
    reader.closer = outer
    if arrow.text and point in (INFINITY, -INFINITY):
        if (arrow.text == "-") != (point is INFINITY):
            raise reader.error("the arrow comes from the other side", arrow)
        side = ""
    return variable, point, side


def quantified(reader: Reader, start: Token) -> Node:
    r"""forall(t > 1, claim), and \forall t > 1: claim."""
    is_call, outer = start.kind == "name", reader.closer
    form = "write forall(t > 1, claim)" if is_call else r"write \forall t > 1: claim"
    if is_call:
        reader.expect("(", form)
        reader.closer = ")"
    first, confined = reader.index, reader.claim()
    is_interval = any(reader.tokens[index].kind == "in" for index in reader.level(first, reader.index))
    if is_call or not reader.accept(":"):
        reader.expect(",", form)
    claim, reader.closer = reader.claim(), outer
    if is_call:
        reader.expect(")")
    sides = [side for link in links(confined) for side in (link.args if link.op == "rel" else [link])]
    last = sides[-1].value if confined.op == "and" and sides[-1].op == "sym" and not is_call else ""
    if last in claim.symbols and not reader.is_in_use(last):
        raise reader.ambiguous(
            f"for one {last}, written forall(..., ...)", rf"for every {last}, with its own \forall", start
        )
    for side in [side for side in (sides[1:] if confined.op == "and" else sides) if side.op == "sym"][:1]:
        reader.check_moved(side.value, start)
        if is_interval and side.value not in reader.names_behind(claim) and not reader.may_depend(claim, side.value):
            raise reader.error(f"this claim does not use {side.value}; leave the quantifier out", start)
    return reader.placed(Node("call", (confined, claim), FORALL), start)


def binder(reader: Reader, start: Token) -> Node:
    """The plain forms lim(f, x -> a) and subs(f, x -> a)."""
    form, outer = f"write {start.text}(f, x -> a)", reader.closer
    reader.expect("(", form)
    reader.closer = ")"
    body = reader.sum()
    reader.expect(",", form)
    variable, point, side = _approach(reader, has_side=start.text == "lim")
    reader.expect(")")
    reader.closer = outer
    if side and start.text == "subs":
        raise reader.error("only a limit has a side", start)
    _check_moved(reader, body, variable.value, start)
    return Node(start.text, (body, variable, point), side if start.text == "lim" else None)


def limit(reader: Reader) -> Node:
    r"""\lim_{x \to a} takes the product that follows it."""
    start = reader.take()
    reader.index += 1
    closer = ")" if reader.peek().kind == "(" else "}"
    reader.expect("(" if closer == ")" else "{")
    variable, point, side = _approach(reader)
    reader.expect(closer)
    first = reader.index
    body = reader.term(is_operand=True)
    if reader.arguments_at(first) is None or reader.after(first) != reader.index:
        reader.open_ended[variable.value] = start
    _check_moved(reader, body, variable.value, start)
    return Node("lim", (body, variable, point), side)


def bar_reaches(reader: Reader, before: range) -> bool:
    """Whether the bar at hand sets a variable that stands before the sum, integral or limit in which it is met."""
    script = [reader.peek(), *reader.inside(reader.index + 2)]
    variables = [token.text for last, token in pairwise(script) if last.kind in ("|", ",", "substack", "break")]
    names = [symbol(token.text) for token in reader.tokens[before.start : before.stop] if token.kind == "name"]
    return any(reader.may_depend(name, variable) for name in names for variable in variables)


def evaluated(reader: Reader, body: Node, earlier: list[Node], start: Token | None = None) -> Node:
    r"""The value at a point, after the bar of f|_{x=a}. Without \left. the bar may also reach what is `earlier`."""
    bar = reader.peek(-1)
    reader.expect("_")
    closers = [")"] if reader.accept("(") else ["}"]
    if closers == ["}"]:
        reader.expect("{", "a value in braces is due here, as in |_{x=0}")
    if reader.accept("substack"):
        reader.expect("{")
        closers.append("}")
    values: dict[Node, Node] = {}
    while (
        not values or reader.accept(",") or (len(closers) == 2 and reader.peek().typed[:2] == r"\\" and reader.take())
    ):
        variable = _variable(reader)
        if reader.peek().text != "==" or variable in values:
            raise reader.unexpected("one value for each variable is due here, as in |_{x=0}")
        reader.index += 1
        values[variable] = reader.sum()
    for closer in closers:
        reader.expect(closer)
    if reader.peek().kind == "^":
        raise reader.ambiguous("a power", "the upper end of a difference", reader.peek())
    for variable, value in values.items():
        may_be_bound = not start and any(reader.may_depend(value, name) for name in reader.open_ended)
        if may_be_bound or any(reader.may_depend(node, variable.value) for node in earlier):
            raise reader.error(UNCLEAR_REACH, bar)
        if any(other.value in value.symbols for other in values if other is not variable):
            raise reader.ambiguous("values put in at once", "values put in one by one", bar)
        _check_moved(reader, body, variable.value, start or reader.tokens[0])
        body = reader.placed(Node("subs", (body, variable, value)), bar)
    return body


def _order(reader: Reader) -> Node:
    return reader.argument() if reader.accept("^") else ONE


def _denominator(reader: Reader, order: Node, *, braced: bool) -> list[tuple[Node, Node]]:
    """The variables of dx^2 dy and their orders, which must add up to `order`."""
    start, steps = reader.peek(), list[tuple[Node, Node]]()
    while is_d(reader.peek()) and (braced or not steps or (order is not ONE and steps[0][1] is not order)):
        reader.index += 1
        if reader.peek().kind == "‖":
            raise reader.error("a derivative is taken in a symbol; use a prime for that of a function", reader.peek())
        steps.append((_variable(reader), _order(reader)))
    if not steps or sum((count for _, count in steps), number(0)) is not order:
        raise reader.error("the orders above and below the line of this derivative differ", start)
    return steps


def _hiding(reader: Reader, body: Node, letter: str) -> list[str]:
    """In a formula that is free of a variable, the functions and letters that may be meant to depend on it."""
    names, mentions = reader.names_behind(body), reader.vocabulary.mentions
    uses = {node: node.value.rstrip("'") for node in walk(body) if node.op in ("call", "sym")}
    is_opaque = "label" in body.ops or any(
        reader.is_defined(name) and name not in {*mentions, *FUNCTION_LETTERS} for name in uses.values()
    )
    if is_opaque or letter in names or (letter == THETA.value and any(map(reader.on_space, names))):
        return []
    return [
        name
        for node, name in uses.items()
        if (
            node.op == "call"
            and (name in mentions or name in FUNCTION_LETTERS or (name in GAMMAS and not node.symbols))
        )
        or (node.op == "sym" and name in FUNCTION_LETTERS | {"y", "L"} and not reader.is_known(name))
    ]


def _derivative(reader: Reader, body: Node, steps: list[tuple[Node, Node]], start: Token) -> Node:
    name = body.value if body.op in ("sym", "call") else ""
    if body.op == "sym" and not (reader.on_space(name) or name in reader.names or body is steps[0][0]):
        raise reader.error(f"{name} is a symbol, which depends on nothing; define it, or declare a function", start)
    for letter in (variable.value for variable, _ in steps):
        _check_moved(reader, body, letter, start)
        if reader.may_depend(body, POINT) and not reader.may_depend(body, letter):
            cause = f"a function on the space does not move with {letter}, unless that is a parameter of the model"
            raise reader.error(cause, start)
        for other in _hiding(reader, body, letter)[:1]:
            raise reader.ambiguous("the derivative of a constant", f"one in which {other} moves with {letter}", start)
    for variable, order in reversed(steps):
        body = reader.placed(Node("call", (body, variable) if order is ONE else (body, variable, order), "diff"), start)
    return body


def _taken_at(reader: Reader, body: Node, steps: list[tuple[Node, Node]], start: Token, sign: Token) -> Node:
    """The derivative df/dx, with the place at which it is taken if that follows, as in df/dx (2)."""
    node, opener = _derivative(reader, body, steps, start), reader.arguments_at(reader.index)
    if opener is None:
        return node
    token, is_lone, variable = reader.tokens[opener], reader.lone_at(opener), steps[0][0]
    if not is_lone and (token.gap == SET_APART or body.op != "sym"):
        return node
    if body.op == "sym" and reader.on_space(body.value):
        if (found := point_at(reader, opener))[0] and not found[1]:
            reader.points.append(Tag(body.value, found[0], token))
            reader.index = reader.after(reader.index)
            return node
    elif body.op == "sym" and is_lone and token.gap != SET_APART and len(steps) == 1:
        others = set(reader.vocabulary.mentions.get(body.value, ())) - {variable.value}
        value = reader.group()
        if not others or (sign.kind != "partial" and others.isdisjoint(value.symbols)):
            return node if value is variable else Node("subs", (node, variable, value))
    raise reader.ambiguous("a factor", r"a place at which the derivative is taken, as in |_{x=0}", token)


def _operated_on(reader: Reader, steps: list[tuple[Node, Node]], start: Token) -> Node:
    """The derivative of the one factor that follows d/dx."""
    first, body = reader.index, reader.signed()
    check_reach(reader, body, first)
    node, token = _derivative(reader, body, steps, start), reader.peek()
    if reader.lone_at(reader.index):
        raise reader.ambiguous("a factor", r"a place at which the derivative is taken, as in |_{x=0}", token)
    if reader.at_factor() or token.kind in ("*", "/"):
        op = "div" if token.kind == "/" else "mul"
        reader.index += token.kind in ("*", "/")
        rest = reader.signed()
        if any(reader.may_depend(rest, one.value) or reader.marked(one.value, token) for one, _ in steps):
            raise reader.ambiguous(
                _derivative(reader, Node(op, (body, rest)), steps, start), Node(op, (node, rest)), token
            )
        if reader.at_factor() or reader.peek().kind in ("*", "/", "^"):
            raise reader.error("put parentheses round the derivative, or round what it applies to", token)
        node = reader.run_on = Node(op, (node, rest))
    return node


def _spells_derivative(reader: Reader, top: int, bottom: int) -> bool:
    """Whether the lines of a fraction start with a d each. Refuses what may be a derivative or a quotient."""
    tokens = reader.tokens
    above, below, variable = tokens[top], tokens[bottom], tokens[bottom + 1]
    if above.kind == "partial" or below.kind == "partial":
        return is_d(above) and is_d(below)
    if above.kind != "name" or above.text != below.text or above.text not in INCREMENT_LETTERS:
        return False
    beyond = reader.after(top + 2) if tokens[top + 1].kind == "^" else top + 1
    is_sum = any(tokens[index].kind in ("+", "-") for index in reader.level(bottom))
    if tokens[beyond].kind in ("_", "+", "-", "*", "/") or variable.kind not in ("name", "(", "sqrt", "frac", "|"):
        return False
    is_used = reader.is_in_use(above.text) or (tokens[beyond].kind != "}" and reader.ends_a_term(above.text))
    is_number = is_used and not reader.names.get(above.text) and not above.is_upright
    if is_d(above) and variable.kind == "name" and not (is_number or is_sum):
        return True
    if (is_sum and (is_number or not is_d(above))) or (is_number and variable.kind != "name"):
        return False
    raise reader.ambiguous(r"a derivative, written with \partial", f"a quotient with the factor {above.text}", above)


def leibniz(reader: Reader) -> Node | None:
    r"""After \frac: the derivative that the fraction spells, if it spells one."""
    start, top = reader.peek(-1), reader.index
    bottom = reader.after(top)
    braced = reader.tokens[top].kind == "{"
    above = reader.tokens[top + braced]
    if reader.tokens[bottom].kind != "{" or not _spells_derivative(reader, top + braced, bottom + 1):
        return None
    reader.index += braced + 1
    order, outer = _order(reader) if braced else ONE, reader.closer
    reader.closer = "}"
    body = reader.term() if braced and reader.peek().kind != "}" else None
    if braced:
        reader.expect("}", "put parentheses round what is differentiated")
    reader.closer = outer
    reader.expect("{")
    steps = _denominator(reader, order, braced=True)
    reader.expect("}", "only variables are due below the line of a derivative")
    return _taken_at(reader, body, steps, start, above) if body else _operated_on(reader, steps, start)


def partial(reader: Reader) -> Node:
    """The derivatives ∂_x f, ∇_x f, ∂f/∂x and ∂/∂x f."""
    start = reader.take()
    order = _order(reader)
    if reader.accept("_"):
        braced = reader.accept("{")
        variable = reader.take_atom() if not braced and reader.peek().kind == "name" else _variable(reader)
        if braced:
            reader.expect("}", "one variable is due in the subscript of a derivative")
        return _operated_on(reader, [(variable, _order(reader) if order is ONE else order)], start)
    tokens = reader.tokens
    slashes = (i for i in reader.level(reader.index) if tokens[i].kind == "/" and tokens[i + 1].kind == "partial")
    if start.kind == "nabla" or (slash := next(slashes, None)) is None:
        raise reader.error(f"say in which variable, as in {start.typed}_x f", start)
    reader.stops.add(slash)
    body = None if reader.index == slash else reader.term()
    reader.expect("/", "put parentheses round what is differentiated")
    steps = _denominator(reader, order, braced=False)
    return _taken_at(reader, body, steps, start, start) if body else _operated_on(reader, steps, start)
