"""Limits, derivatives, values at a point and integrals in typeset text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symbolic_nbdpd.calculus.tree import INFINITY, ONE, Node, P, Q, is_pointwise, number, symbol
from symbolic_nbdpd.notation.cursor import PARENTHESES
from symbolic_nbdpd.notation.layout import RELATIONS
from symbolic_nbdpd.notation.tokens import Token

if TYPE_CHECKING:
    from symbolic_nbdpd.notation.typeset import Reader

_MEASURES = ("nu", "mu", "lambda")
_POINTS = ("x", "y", "z", "u", "t", "w", "omega", "xbm", "ybm")
_SPACES = ("Rbb", "Xcal", "Ycal", "Scal", "Omega", "X", "S")


def at_side(reader: Reader) -> int:
    """The number of tokens in the side of a limit, such as the ^+ of 0^+, if one is at hand."""
    if reader.closer != "to":
        return 0
    kinds = [reader.peek(ahead).kind.replace("-", "+") for ahead in range(5)]
    for form in (["+"], ["^", "+"], ["^", "{", "+", "}"]):
        if kinds[: len(form)] == form and kinds[len(form)] in (")", "}"):
            return len(form)
    return 0


def _variable(reader: Reader) -> Node:
    token = reader.peek()
    if token.kind != "name":
        raise reader.unexpected("a variable is due here")
    node = reader.variable()
    if node.op != "sym":
        raise reader.error("a variable is due here, not a constant or a formula", token)
    return node


def _approach(reader: Reader) -> tuple[Node, Node, str]:
    """The variable, point and side of x -> a+."""
    variable, arrow, outer = _variable(reader), reader.peek(), reader.closer
    reader.expect("to", "an arrow is due here, as in x -> 0")
    reader.closer = "to"
    point, side = reader.sum(), arrow.text
    for _ in range(at_side(reader)):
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
        if point == name and token.at >= start.at and not reader.has_model:
            raise reader.error(f"{token.text} moves with {name} only if a model is set", token)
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
            raise reader.error(rf"it is not clear how far back the bar reaches; mark the start with \left.", bar)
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
        return _operated_rest(reader, Node(op, (node, rest)), token)
    return node


def _operated_rest(reader: Reader, node: Node, token: Token) -> Node:
    if reader.at_factor() or reader.peek().kind in ("*", "/", "^"):
        raise reader.error("put parentheses round the derivative, or round what it applies to", token)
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


def point_at(reader: Reader, opener: int) -> str:
    r"""The point in (x), (x_i) or (x; \theta); or "" if the parentheses hold something else."""
    inside = [t for t in reader.tokens[opener + 1 : reader.mates.get(opener, 0)][:12] if t.kind not in ("{", "}")]
    if len(inside) > 2 and inside[-1].text in ("theta", "thetabm") and inside[-2].kind in (";", ",", "|"):
        del inside[-2:]
    if not inside or inside[0].kind != "name" or inside[0].text not in (*_POINTS, "X", "Y"):
        return ""
    if len(inside) == 3 and inside[1].kind == "_" and inside[2].kind in ("name", "number"):
        return f"{inside[0].text}_{inside[2].text}"
    return inside[0].text if len(inside) == 1 else ""


def one_point(reader: Reader, since: int, point: str = "") -> str:
    """The one point at which the densities were taken, of those read `since`."""
    for other, token in reader.points[since:]:
        point = point or other
        if other != point:
            raise reader.error(f"densities are taken at one point, and here are both {point} and {other}", token)
    del reader.points[since:]
    return point


def bracket(reader: Reader, integrand: Node, since: int, start: Token, point: str = "") -> Node:
    """The integral over the sample space, in which the point has no name unless a model calls it x."""
    point = one_point(reader, since, point)
    if reader.has_model and point not in ("", "x") and not integrand.symbols.isdisjoint((point, "x")):
        raise reader.error(f"the model's point is called x, not {point}", start)
    if point in integrand.symbols and not reader.has_model:
        cause = f"only the densities and the score vary in an integral, unless a model is set; here {point} would not"
        raise reader.error(cause, start)
    return Node("bracket", (integrand,))


def expectation(reader: Reader, density: Node, start: Token) -> Node:
    r"""\mathbb{E}_q[f] is <q*f>."""
    if density not in (P, Q) or reader.peek().kind not in PARENTHESES:
        raise reader.error(r"write an expectation as \mathbb{E}_q[f] or \mathbb{E}_p[f]", start)
    since, inner = len(reader.points), reader.group()
    if "X" in inner.symbols or (reader.peek().kind == "^" and reader.peek(-1).kind == ")"):
        raise reader.error("write this expectation as a bracket, such as ⟨q*f⟩", start)
    return bracket(reader, Node("mul", (density, inner)), since, start, "" if reader.points[since:] else "x")


def _whole_space(reader: Reader) -> None:
    """Pass over the bounds of an integral, if they name the whole sample space."""
    start, bounds = reader.peek(), {}
    while (mark := reader.peek().kind) in ("_", "^") and mark not in bounds:
        end = reader.after(reader.index + 1)
        inside = reader.tokens[reader.index + 1 : end]
        bounds[mark] = " ".join(t.text or t.kind for t in inside if t.kind not in ("{", "}", "+"))
        reader.index = min(end, len(reader.tokens) - 8)
    is_space = list(bounds) == ["_"] and bounds["_"] in (*_SPACES, "Rbb ^ d", "Rbb ^ n")
    if bounds and not is_space and bounds != {"_": "- oo", "^": "oo"}:
        raise reader.error("only the integral over the whole sample space can be stated; leave out the bounds", start)


def _differential(reader: Reader) -> int | None:
    """The place of the dx that ends the integral at hand."""
    inner = 0
    for index in reader.level(reader.index):
        token, following = reader.tokens[index : index + 2]
        if token.kind in RELATIONS - {"<", ">"} or token.kind == ",":
            break
        inner += token.kind == "int"
        if token.kind == "name" and token.text == "d" and following.kind == "name":
            if not inner:
                return index
            inner -= 1
    return None


def integral(reader: Reader) -> Node:
    r"""\int f\,dx, \int f\,d\nu(x) and \int f are the bracket <f>."""
    start, since = reader.take(), len(reader.points)
    _whole_space(reader)
    end = _differential(reader)
    if end is None:
        integrand = reader.term()
        reader.open_ended[""] = start
        return bracket(reader, integrand, since, start, "" if reader.points[since:] else "x")
    reader.stops.add(end)
    integrand = reader.sum()
    if reader.index != end:
        raise reader.unexpected("the differential is due here")
    measure = reader.peek(1)
    reader.index += 2
    point = measure.text if measure.text in _POINTS else ""
    if (
        measure.text in _MEASURES
        and (opener := reader.arguments_at(reader.index))
        and (point := point_at(reader, opener))
    ):
        reader.index = reader.after(reader.index)
    elif not point and (
        measure.text not in _MEASURES or measure.text in integrand.symbols or is_pointwise(measure.text)
    ):
        raise reader.error(r"an integral is over the sample space, and ends in dx or d\nu(x)", measure)
    if reader.peek().kind in ("^", "_"):
        raise reader.error("put parentheses round the integral", reader.peek())
    return bracket(reader, integrand, since, start, point or ("" if reader.points[since:] else "x"))
