"""Plans for the closed form of an integral, a sum or an extremum: see `kernel.closed_forms`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from itertools import chain

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel.cases import cases
from symbolic_nbdpd.kernel.closed_forms import Plan
from symbolic_nbdpd.kernel.domain import Domain, Ledger, Split, gap
from symbolic_nbdpd.kernel.integrals import ABSOLUTE
from symbolic_nbdpd.kernel.normal_form import NormalForm
from symbolic_nbdpd.kernel.obligations import MAX_STEPS
from symbolic_nbdpd.search import definite, extrema, series, substitutions, symmetry
from symbolic_nbdpd.terms.tree import BINDERS, Node, links, relation, symbol, walk

Planner = Callable[[NormalForm, Node], list[Plan]]
_PLANNERS: dict[str, tuple[Planner, ...]] = {
    "integral": (
        definite.by_table,
        substitutions.by_substitution,
        symmetry.by_symmetry,
        definite.by_primitives,
        definite.in_balls,
    ),
    "sum": (series.unrolled, series.by_table, series.at_centre, series.telescoped),
    "sup": (extrema.candidates,),
    "inf": (extrema.candidates,),
}


def proposed(
    assumed: Collection[Node], node: Node, facts: tuple[Node, ...], *, in_passing: bool = False
) -> Iterator[tuple[Plan, list[Node]]]:
    """Each plan is tried first on the whole domain, and then, if the plans depend on a sign, in each case.

    `in_passing`, a bracket may well stay as it is, so it is only looked up in the table.
    """
    hypotheses, split = _hypotheses(assumed, node), None
    domain = Domain((*facts, *hypotheses), ledger=Ledger(MAX_STEPS))
    for planner in _PLANNERS[node.op][: 1 if in_passing and node.value == ABSOLUTE else None]:
        found = list(cases(domain, lambda field: _planned(planner, field, node)))  # noqa: B023
        plans = dict.fromkeys(chain.from_iterable(outcome for _, outcome in found if isinstance(outcome, list)))
        is_partial = len(plans) > 1 or any(map(series.misses_centre, plans))
        is_mixed = is_partial and len(found) > 1 and node.op in ("integral", "sum")  # no one of these can serve
        yield from ((plan, hypotheses) for plan in plans if not is_mixed)
        if plans and len(found) > 1:
            split = next(gap(f[0]) for f in zip(*(c.facts for c, _ in found), strict=False) if len(set(f)) > 1)
            raise Split(split, ())


def _planned(planner: Planner, field: NormalForm, node: Node) -> list[Plan]:
    try:
        return planner(field, node)
    except Split as split:
        if split.formula.symbols <= node.symbols:
            raise
        for name in sorted(split.formula.symbols & node.symbols):  # the sign of a constant may settle it
            field.decide(field.convert(symbol(name)))
        raise Undecided(split.need or "a sign changes within the range") from None


def _hypotheses(assumed: Collection[Node], node: Node) -> list[Node]:
    """The assumptions on the node's own symbols, and that its constants are defined."""
    plain = (link for fact in assumed for link in links(fact) if link.op == "rel" and link.ops.isdisjoint(BINDERS))
    ranges = [
        fact for fact in plain if fact.symbols <= node.symbols and not fact.pointwise and "bracket" not in fact.ops
    ]
    name = node.args[1].value

    def below(part: Node) -> tuple[Node, ...]:
        is_open = name in part.symbols and part.op not in ("cases", "bracket", *BINDERS)
        return part.args if is_open or part.op == "ends" else ()

    fixed = (part for part in walk(node.args[0], node.args[2], below=below) if name not in part.symbols)
    fixed = (part for part in fixed if "bracket" not in part.ops)
    partial = (part for part in fixed if part.symbols and not part.ops.isdisjoint(("div", "pow", "fn", "given")))
    return ranges + [relation(part, "==", part) for part in partial if part.op not in ("rel", "or", "ends")]
