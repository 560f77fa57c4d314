"""A supremum or an infimum: a bound, and a point at which it is attained or approached."""

from __future__ import annotations

from typing import NamedTuple

from symbolic_nbdpd.kernel.domain import Invalid
from symbolic_nbdpd.kernel.obligations import Obligations, total
from symbolic_nbdpd.terms.logic import defined
from symbolic_nbdpd.terms.substitution import at_point, substitute
from symbolic_nbdpd.terms.tree import INFINITY, Node, bracket, is_whole, relation
from symbolic_nbdpd.terms.variables import Sort


class Extremum(NamedTuple):
    point: Node
    limit: Node | None = None  # the value, if it is only approached
    side: str = ""


def value(must: Obligations, body: Node, x: Node, _: Node, *confined: Node, plan: Extremum) -> Node:
    sort, point, is_upper = x.value.sort, plan.point, must.node.op == "sup"
    if not point.symbols <= must.node.symbols or (point.pointwise and not x.pointwise):
        raise Invalid("this is no value of the variable")
    if (plan.limit and sort is not Sort.REAL) or (sort is Sort.INTEGER and not is_whole(point)):
        raise Invalid("this is no value of the variable's sort")
    if any("bracket" in fact.ops for fact in confined):
        raise Invalid("a bracket in the range of the variable may be infinite")
    best = plan.limit or substitute(body, {x.value: point})
    if plan.limit:
        if "bracket" in body.ops or any(fact.op != "rel" or "apply" in fact.ops for fact in confined):
            raise Invalid("it is not known that the point can be approached")
        must.tends(body, x, point, plan.side, best, *confined)
    else:
        must.finite(Node("add", (best, *([bracket(point)] if x.value.positive else []))))
        must.show(defined(there := at_point(point, "any")))
        if x.value.positive:
            must.show(relation(there, ">", 0))
        for fact in (*confined, *([relation(bracket(x), "==", 1)] if sort is Sort.DENSITY else [])):
            must.show(substitute(fact, {x.value: point}))
    is_unbounded = best is (INFINITY if is_upper else -INFINITY)
    must.show(
        relation(body, "==", body) if is_unbounded else relation(body, "<=" if is_upper else ">=", best), *confined
    )
    return total(best)
