"""What a theorem says: its hypotheses and its conclusion as one statement, in the setting of its file."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from symbolic_nbdpd.claims.claim import Theorem
from symbolic_nbdpd.claims.setting import Setting
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.syntax.elaboration import elaborated
from symbolic_nbdpd.syntax.operators import is_claim
from symbolic_nbdpd.syntax.reading import read
from symbolic_nbdpd.terms.logic import conjunction
from symbolic_nbdpd.terms.statement import Statement
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import Node, bracket, function, links, relation, rewrite, walk


class Stated:
    """A hypothesis means what it means as a claim's assumption, so it may fix a symbol or confine a limit."""

    def __init__(self, theorem: Theorem) -> None:
        assume = theorem.setting.assume + theorem.given
        self.setting = setting = Setting(replace(theorem.setting, assume=assume), logic=True)
        first, *others = sources = [setting.parse(text) for text in theorem.then]
        setting.scope.sources[:0] = others
        written = conjunction(source.tree for source in sources)
        for name in reversed(theorem.exists):
            witness = read(name, setting.vocabulary)
            if witness.op != "sym" or witness.value in setting.scope.arities().keys() | setting.scope.definitions:
                raise InputError("exists lists numbers, or functions on the space, that are not defined or fixed", name)
            if any(witness.value in setting.scope.uses(setting.parse(text).tree) for text in assume):
                raise InputError(f"{name} is said to exist, so no hypothesis can speak of it")
            written = Node("call", (witness, written), "exists")
        for source in (source for source in sources if not is_claim(elaborated(setting.scope, source.tree)[0])):
            raise InputError("a claim is due: join two formulas with one of == != >= > <= <", source.text)
        self.reading = setting.read(replace(first, tree=written))
        statement = self.reading.statement
        terms = tuple(map(_flattened, (statement.claim, *statement.hypotheses)))
        self.looks_at_point = any(map(_looks_at_point, terms))
        claim, *facts = meant = list(map(self.meant, terms))
        self.statement = Statement(claim, tuple(facts), support=statement.support, counting=statement.counting)
        is_same = all(
            new is old or (old.value == "!=" and old is not terms[0]) for old, new in zip(terms, meant, strict=True)
        )
        is_simple = is_same and not any(
            _is_compound(term) or ("at" in term.ops and not statement.support) for term in terms
        )
        is_simple = is_simple and not any("predicate" in fact.ops for fact in facts)
        # The statement as a claim, if one could say the same.
        self.as_claim = replace(statement, claim=terms[0], hypotheses=terms[1:]) if is_simple else None
        self.names_space = any(mark.kind == "space" for source in setting.scope.sources for mark in source.marks)

    def meant(self, term: Node) -> Node:
        """Unless a theorem looks at one point, `p != q` says that they differ on a set of positive measure."""
        return term if self.looks_at_point else _with_wholes(term)

    @property
    def shown(self) -> list[str]:
        """The hypotheses, for people."""
        wholes = {
            to_text(fact): fact.value for fact in self.reading.statement.hypotheses if self.meant(fact) is not fact
        }
        ends = {"==": " almost everywhere", "!=": " on a set of positive measure"}
        return [text + ends.get(wholes.get(text, ""), "") for text in self.reading.shown]


def _flattened(claim: Node) -> Node:
    if claim.op == "forall":
        return claim.with_args(_flattened(claim.args[0]), *claim.args[1:])
    return conjunction(link for part in claim.args for link in links(_flattened(part))) if claim.op == "and" else claim


def _is_compound(term: Node) -> bool:
    parts = walk(
        term, below=lambda node: node.args[:1] if node.op == "forall" else links(node) if node.op == "and" else ()
    )
    return any(
        node.op not in ("rel", "and", "finite", "integer", "forall", "predicate")
        or node.value == "has_psi"
        or (node.op == "forall" and (node.args[1].pointwise or "predicate" in node.ops))
        for node in parts
    )


def _looks_at_point(term: Node) -> bool:
    """A predicate names the densities that it is about, and looks at none of their values."""
    named = ("m_estimable", "has_psi")
    return rewrite(
        _with_wholes(term), lambda node, _: node.args[0] if node.op == "predicate" and node.value in named else None
    ).pointwise


def _with_wholes(term: Node) -> Node:
    def rule(node: Node, _: Callable[[Node], Node]) -> Node | None:
        if node.op != "rel":
            return None if node.op in ("and", "or", "implies", "forall", "exists", "space") else node
        if node.value not in ("==", "!=") or not all(
            arg.op == "sym" and arg.pointwise and arg.value.positive for arg in node.args
        ):
            return node
        first, second = sorted(node.args, key=lambda arg: arg.value)
        return relation(bracket(function("abs", second - first)), "==" if node.value == "==" else ">", 0)

    return rewrite(term, rule)
