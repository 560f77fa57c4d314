"""Undeclared letters. In typeset text, one that stands only under integrals may be a constant or a function."""

from symbolic_nbdpd.syntax.scope import Scope
from symbolic_nbdpd.terms.statement import Statement
from symbolic_nbdpd.terms.tree import Node, walk


def outside_exponents(term: Node) -> set[str]:
    """The names that stand somewhere other than in an exponent."""
    return {
        node.value
        for node in walk(term, below=lambda node: node.args[:1] if node.op == "pow" else node.args)
        if node.op == "sym"
    }


def unsure_letters(scope: Scope, statement: Statement) -> list[str]:
    """Those that nothing shows to be constants: no declaration, plain text, operator, or place outside the brackets."""
    terms = (statement.claim, *statement.hypotheses)
    if not any(source.typeset for source in scope.sources) or not any("bracket" in term.ops for term in terms):
        return []
    outside = walk(*terms, below=lambda node: () if node.op == "bracket" else node.args)
    constants = {*scope.variables, *scope.moved, *(node.value for node in outside if node.op == "sym")}
    for source in (source for source in scope.sources if not source.typeset):
        own = (definition.parameters for definition in scope.definitions.values() if definition.source is source)
        constants |= source.tree.symbols.difference(*own)
    varying = set[str]().union(*map(outside_exponents, terms))
    return sorted({name for term in terms for name in term.symbols if not name.pointwise} & (varying - constants))
