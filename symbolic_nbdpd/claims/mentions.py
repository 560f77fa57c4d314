"""The names that a claim and further assumptions mention. This reads formulas, so it runs in the worker."""

from dataclasses import replace

from symbolic_nbdpd.terms.tree import Node, is_pointwise, walk
from symbolic_nbdpd.terms.variables import plain_name
from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.claims.setting import Setting
from symbolic_nbdpd.claims.slips import Link
from symbolic_nbdpd.theory.generators import POSITIVE_POWER
from symbolic_nbdpd.syntax.meaning import links
from symbolic_nbdpd.terms.text import to_text


def mentions(claim: Claim, assume: tuple[str, ...]) -> tuple[set[str], list[Link]]:
    """The names in a claim and its setting, and those in each relation of `assume`."""
    alone, joined = Setting(claim), Setting(replace(claim, assume=claim.assume + assume))

    def names_in(written: Node) -> set[str]:
        meaning = alone.read(to_text(written), written).meaning
        return _names(written, meaning)

    reading = alone.read(claim.statement, joined.read(claim.statement).written)
    definitions = alone.scope.definitions
    known = _names(reading.written, reading.meaning, *reading.facts) | {*definitions, *alone.scope.functions}
    for definition in definitions.values():
        known |= _names(definition.body) - set(definition.parameters)
    if any(map(is_pointwise, known)):
        known.add("theta")  # the model moves with it
    found = []
    for link in (link for text in assume for link in links(joined.read(text).written)):
        if link is not POSITIVE_POWER:  # the notation's own range is no slip, whatever the claim
            left = link.args[0]
            sets = left.value if link.value == "==" and left.op == "sym" else None
            found.append(Link(to_text(link), frozenset(names_in(link)), sets))
    return known, found


def _names(*roots: Node) -> set[str]:
    nodes = list(walk(*roots))
    symbols = {plain_name(node.value) for node in nodes if node.op == "sym"}
    return (symbols | {node.value[0] for node in nodes if node.op == "apply"}) - {""}
