r"""A witness has a finite space, so it refutes a claim about \int_{\mathbb R} only if it carries over to the line.

Spread a piece of one of its points over the rest of the line, scaling all positive functions there by one factor that
decays exponentially. A bracket of degree 1 in those functions keeps its value, as do masses and the means of scores.
One whose integrand vanishes with a power of the factor changes as little as we like, so what fails strictly still does.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from symbolic_nbdpd.syntax.vocabulary import Parsed
from symbolic_nbdpd.terms.statement import Statement
from symbolic_nbdpd.terms.substitution import at_point
from symbolic_nbdpd.terms.tree import INFINITY, ONE, ZERO, Node, add, bare, is_whole, links, relation, walk

MAX_DEGREES = 100
_NO_WITNESS = relation(0, ">", 1)
_CONTINUOUS = {"rel", "num", "const", "sym", "add", "mul", "neg", "div", "pow", "fn", "apply", "bracket"}


class _Decay(NamedTuple):
    """An integrand is at most a sum of the factor's powers of these degrees, times powers of its logarithm."""

    degrees: frozenset[Node]
    is_homogeneous: bool


def on_the_line(statement: Statement, sources: Sequence[Parsed]) -> Statement:
    """The statement with what a witness must meet, if one of its texts names the line or R^d as the space."""
    spaces = (mark.letter for source in sources for mark in source.marks if mark.kind == "space")
    if statement.support or not any(space.partition("^")[0] == "R" for space in spaces):
        return statement
    facts = [bare(fact) for fact in (*statement.hypotheses, *statement.stricter) if fact.op != "finite"]
    needs = [need for term in (*links(bare(statement.claim)), *facts) for need in _needs(term)]
    if any(name.is_value and name.positive for fact in facts for name in at_point(fact).symbols):
        needs.append(_NO_WITNESS)  # an assumption about a value may be meant at every point
    return replace(statement, stricter=(*statement.stricter, *dict.fromkeys(needs)))


def _needs(term: Node) -> list[Node]:
    decays = [_decay(node.args[0]) for node in walk(term) if node.op == "bracket"]
    if all(decay == _Decay(frozenset([ONE]), True) for decay in decays):
        return []
    is_continuous = term.op == "rel" and term.ops <= _CONTINUOUS and all(node.value != "sign" for node in walk(term))
    if not is_continuous or None in decays:
        return [_NO_WITNESS]
    left, right = term.args
    is_open = left is right or not {left, right}.isdisjoint((INFINITY, -INFINITY))
    degrees = dict.fromkeys(degree for decay in decays if decay for degree in sorted(decay.degrees, key=repr))
    return [relation(degree, ">", 0) for degree in degrees] + ([] if is_open else [relation(left, "!=", right)])


def _decay(node: Node) -> _Decay | None:
    """How a formula falls as all positive functions do together; None, if that is not known."""
    if not node.pointwise or not any(name.pointwise and name.positive for name in node.symbols):
        return _Decay(frozenset([ZERO]), True)
    if node.op == "sym":
        return _Decay(frozenset([ONE]), True)
    parts = [part for part in map(_decay, node.args) if part]
    if len(parts) < len(node.args):
        return None
    first, last = parts[0], parts[-1]
    is_homogeneous = all(part.is_homogeneous for part in parts)
    if is_homogeneous and all(part.degrees == {ZERO} for part in parts):
        return first
    if node.op in ("add", "neg") or node.value == "abs":
        degrees = frozenset[Node]().union(*(part.degrees for part in parts))
        return _Decay(degrees, is_homogeneous and len(degrees) == 1)
    if node.value == "log" and is_homogeneous:
        return _Decay(frozenset([ZERO]), False)
    if node.op == "mul" or (node.op == "div" and last.is_homogeneous):
        degrees = first.degrees
        for part in parts[1:]:
            degrees = frozenset(add(a, -b if node.op == "div" else b) for a, b in product(degrees, part.degrees))
            if len(degrees) > MAX_DEGREES:
                return None
        return _Decay(degrees, is_homogeneous)
    power = ONE / 2 if node.value == "sqrt" else node.args[1] if node.op == "pow" else None
    if power and not power.pointwise and (first.is_homogeneous or (is_whole(power) and power.value > 0)):
        return _Decay(frozenset(degree * power for degree in first.degrees), first.is_homogeneous)
    return None
