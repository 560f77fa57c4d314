"""Integrals, and the point at which densities are taken."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from symbolic_nbdpd.syntax.latex.cursor import PARENTHESES
from symbolic_nbdpd.syntax.latex.tokens import Token
from symbolic_nbdpd.terms.tree import Node
from symbolic_nbdpd.terms.variables import real

if TYPE_CHECKING:
    from symbolic_nbdpd.syntax.latex.grammar import Reader

P, Q = Node("sym", (), real("p")), Node("sym", (), real("q"))
is_pointwise = ("p", "q", "s").__contains__
_MEASURES = ("nu", "mu", "lambda")
_POINTS = ("x", "y", "z", "u", "t", "w", "omega", "xbm", "ybm")
_SPACES = ("Rbb", "Xcal", "Ycal", "Scal", "Omega", "X", "S")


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
    for name in sorted(integrand.symbols):
        if re.fullmatch(r"[pq]_?\d+", name) and name not in reader.names and name not in reader.symbols:
            raise reader.error(f"the only densities are p and q, so {name} would be a constant here", start)
    unknown = sorted(name for name in integrand.symbols if name not in reader.names and not is_pointwise(name))
    varies = reader.has_model or any(reader.may_depend(integrand, variable) for variable in ("", "#"))
    if start.kind == "int" and unknown and ("f" in unknown or not varies):
        name = "f" if "f" in unknown else unknown[0]
        raise reader.error(f"the only densities are p and q, so {name} would be a constant here; define it", start)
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
    """The place of the dx that ends the integral whose sign was just read. Later ones are matched too."""
    if reader.index not in reader.differentials:
        waiting = [reader.index]
        for index in reader.level(reader.index):
            token, following = reader.tokens[index : index + 2]
            if not waiting or token.kind in ("relation", ","):
                break
            if token.kind == "int":
                waiting.append(index + 1)
            elif token.kind == "name" and token.text == "d" and following.kind == "name":
                reader.differentials[waiting.pop()] = index
        reader.differentials.update(dict.fromkeys(waiting))
    return reader.differentials[reader.index]


def integral(reader: Reader) -> Node:
    r"""\int f\,dx, \int f\,d\nu(x) and \int f are the bracket <f>."""
    start, since = reader.take(), len(reader.points)
    end = _differential(reader)
    _whole_space(reader)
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
