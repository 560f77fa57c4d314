"""Limits, derivatives, and values at a point."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symbolic_nbdpd.syntax.latex import scripts
from symbolic_nbdpd.syntax.latex.tokens import Token
from symbolic_nbdpd.terms.tree import INFINITY, ONE, Node, number

if TYPE_CHECKING:
    from symbolic_nbdpd.syntax.latex.grammar import Reader


def _variable(reader: Reader) -> Node:
    token = reader.peek()
    if token.kind != "name":
        raise reader.unexpected("a variable is due here")
    node = scripts.variable(reader)
    if node.op != "sym":
        raise reader.error("a variable is due here, not a constant or a formula", token)
    return node


def _approach(reader: Reader) -> tuple[Node, Node, str]:
    """The variable, point and side of x -> a+."""
    variable, arrow, outer = _variable(reader), reader.peek(), reader.closer
    reader.expect("to", "an arrow is due here, as in x -> 0")
    reader.closer = "to"
    point, side = reader.sum(), arrow.text
    for _ in range(reader.at_side()):
        if (token := reader.take()).kind in ("+", "-"):
            if side not in ("", token.kind):
                raise reader.error("the arrow comes from the other side", token)
            side = token.kind
    reader.closer = outer
    return variable, point, "" if point in (INFINITY, -INFINITY) and arrow.text else side


def _check_moved(reader: Reader, body: Node, variable: Node, start: Token) -> None:
    """Refuse to move a variable that the print shows in the body, where the tree does not have it."""
    name = variable.value
    for function, label, token in reader.labels:
        if label == name and token.at >= start.at:
            raise reader.error(f"{function} must depend on {name} here; declare it with {name} last", token)
    for point, token in reader.points:
        if point == name and token.at >= start.at and (token.text == "q" or not reader.has_model):
            raise reader.error(f"only p and its scores move with {name}, and only if a model is set", token)
    for other in sorted(body.symbols):
        if other.endswith(f"_{name}") and other not in reader.names and not other.startswith("s_"):
            raise reader.error(f"{other} is one symbol, which does not move with {name}; declare a function", start)


def binder(reader: Reader, start: Token) -> Node:
    """The plain forms lim(f, x -> a) and subs(f, x -> a)."""
    form, outer = f"write {start.text}(f, x -> a)", reader.closer
    reader.expect("(", form)
    reader.closer = ")"
    body = reader.sum()
    reader.expect(",", form)
    variable, point, side = _approach(reader)
    reader.expect(")")
    reader.closer = outer
    if side and start.text == "subs":
        raise reader.error("only a limit has a side", start)
    _check_moved(reader, body, variable, start)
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
    body = reader.term()
    if reader.arguments_at(first) is None or reader.after(first) != reader.index:
        reader.open_ended[variable.value] = start
    _check_moved(reader, body, variable, start)
    return Node("lim", (body, variable, point), side)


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
        if any(reader.may_depend(node, variable.value) for node in earlier):
            raise reader.error(r"it is not clear how far back the bar reaches; mark the start with \left.", bar)
        if any(other.value in value.symbols for other in values if other is not variable):
            raise reader.ambiguous("values put in at once", "values put in one by one", bar)
        _check_moved(reader, body, variable, start or reader.tokens[0])
        body = Node("subs", (body, variable, value))
    return body


def _is_d(token: Token) -> bool:
    return token.kind == "partial" or (token.kind == "name" and token.text == "d")


def _order(reader: Reader) -> Node:
    return reader.argument() if reader.accept("^") else ONE


def _denominator(reader: Reader, order: Node, *, braced: bool) -> list[tuple[Node, Node]]:
    """The variables of dx^2 dy and their orders, which must add up to `order`."""
    start, steps = reader.peek(), list[tuple[Node, Node]]()
    while _is_d(reader.peek()) and (braced or not steps or (order is not ONE and steps[0][1] is not order)):
        reader.index += 1
        if reader.peek().kind == "‖":
            raise reader.error("a derivative is taken in a symbol; use a prime for that of a function", reader.peek())
        steps.append((_variable(reader), _order(reader)))
    if not steps or sum((count for _, count in steps), number(0)) is not order:
        raise reader.error("the orders above and below the line of this derivative differ", start)
    return steps


def _derivative(reader: Reader, body: Node, steps: list[tuple[Node, Node]], start: Token) -> Node:
    if body.op == "sym" and not (body.pointwise or body.value in reader.names or body is steps[0][0]):
        raise reader.error(
            f"{body.value} is a symbol, which depends on nothing; define it, or declare a function", start
        )
    for variable, order in reversed(steps):
        if body.pointwise and not reader.may_depend(body, variable.value):
            cause = f"a density does not move with {variable.value}: p moves with theta, or with a model's parameters"
            raise reader.error(cause, start)
        _check_moved(reader, body, variable, start)
        body = Node("call", (body, variable) if order is ONE else (body, variable, order), "diff")
    return body


def _operated_on(reader: Reader, steps: list[tuple[Node, Node]], start: Token) -> Node:
    """The derivative of the one factor that follows d/dx."""
    body = reader.signed()
    node, token = _derivative(reader, body, steps, start), reader.peek()
    if reader.at_factor() or token.kind in ("*", "/"):
        op = "div" if token.kind == "/" else "mul"
        reader.index += token.kind in ("*", "/")
        rest = reader.signed()
        if any(reader.may_depend(rest, variable.value) for variable, _ in steps):
            raise reader.ambiguous(
                _derivative(reader, Node(op, (body, rest)), steps, start), Node(op, (node, rest)), token
            )
        if reader.at_factor() or reader.peek().kind in ("*", "/", "^"):
            raise reader.error("put parentheses round the derivative, or round what it applies to", token)
        return Node(op, (node, rest))
    return node


def leibniz(reader: Reader) -> Node | None:
    r"""After \frac: the derivative that the fraction spells, if it spells one."""
    start, top = reader.peek(-1), reader.index
    bottom = reader.after(top)
    braced = reader.tokens[top].kind == "{"
    above, below = reader.tokens[top + braced], reader.tokens[bottom + 1]
    if reader.tokens[bottom].kind != "{" or not (_is_d(above) and _is_d(below)):
        return None
    if above.kind == "name" and (reader.tokens[bottom + 2].kind != "name" or reader.tokens[top + 2].kind == "_"):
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
    return _derivative(reader, body, steps, start) if body else _operated_on(reader, steps, start)


def partial(reader: Reader) -> Node:
    """The derivatives ∂_x f, ∇_x f, ∂f/∂x and ∂/∂x f."""
    start = reader.take()
    order = _order(reader)
    if reader.accept("_"):
        braced = reader.accept("{")
        variable = _variable(reader) if braced else reader.argument()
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
    return _derivative(reader, body, steps, start) if body else _operated_on(reader, steps, start)
