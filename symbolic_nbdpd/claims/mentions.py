"""The names that a claim and further assumptions mention. This reads formulas, so it runs in the worker."""

from dataclasses import replace

from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.claims.setting import Setting
from symbolic_nbdpd.claims.slips import Link
from symbolic_nbdpd.syntax.elaboration import elaborated
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import Node, links, walk
from symbolic_nbdpd.terms.variables import plain_name
from symbolic_nbdpd.theory.generators import POSITIVE_POWER


def mentions(claim: Claim, assume: tuple[str, ...]) -> tuple[set[str], list[Link]]:
    """The names in a claim and its setting, and those in each relation of `assume`."""
    alone, joined = Setting(claim), Setting(replace(claim, assume=claim.assume + assume))
    reading, scope = alone.read(joined.parse(claim.statement)), alone.scope
    known = _names(reading.written, reading.statement.claim, *reading.statement.hypotheses)
    known |= {*scope.definitions, *scope.functions, *scope.uses(reading.written)}
    for definition in scope.definitions.values():
        known |= _names(definition.body) - set(definition.parameters)
    found = []
    for link in (link for text in assume for link in links(joined.parse(text).tree)):
        if link is not POSITIVE_POWER:  # the notation's own range is no slip, whatever the claim
            sets = link.args[0].value if link.value == "==" and link.args[0].op == "sym" else None
            found.append(Link(to_text(link), frozenset(_names(link, elaborated(scope, link)[0])), sets))
    return known, found


def _names(*roots: Node) -> set[str]:
    nodes = list(walk(*roots))
    symbols = {plain_name(node.value) for node in nodes if node.op == "sym"}
    return (symbols | {node.value[0] for node in nodes if node.op == "apply"}) - {""}
