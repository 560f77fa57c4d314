"""Integrals, sums and extrema in a generator, a divergence or a density. Only their closed forms can be worked with."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from symbolic_nbdpd import search
from symbolic_nbdpd.defaults import Z
from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import INFINITY, RANGING, Node, bare, relation, rewrite, walk
from symbolic_nbdpd.theory.generators import POSITIVE_POWER, Generator, read_generator


def closed(formula: Node, ranges: Iterable[Node]) -> Node:
    """The formula with a closed form for each, which is proved on the whole of the ranges.

    >>> from symbolic_nbdpd.syntax.formulas import formula
    >>> to_text(closed(formula("integral(2*t, t, 0, z)"), ()))
    'z^2'
    """
    facts = tuple(ranges)

    def rule(node: Node, _: Callable[[Node], Node]) -> Node | None:
        if node.op not in RANGING:
            return None
        try:
            form = bare(search.normal_form(node, facts))
            if (
                form.ops & {*RANGING, "ball"}
                or INFINITY in walk(form)
                or not search.holds(relation(node, "==", form), facts)
            ):
                raise Undecided("none was confirmed")
        except Undecided as why:
            raise Undecided(f"{to_text(node)} needs a finite closed form here, but {why}") from None
        return form

    return rewrite(formula, rule) if formula.ops & RANGING else formula


def closed_generator(spec: object, assume: Iterable[str] = ()) -> Generator:
    found = read_generator(spec, assume)
    return replace(found, phi=closed(found.phi, (*found.ranges, POSITIVE_POWER, relation(Z, ">", 0))))
