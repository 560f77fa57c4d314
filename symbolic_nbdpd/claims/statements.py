"""What a theorem says: its hypotheses and its conclusion as one statement, in the setting of its file."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from symbolic_nbdpd.claims.claim import Theorem
from symbolic_nbdpd.claims.setting import Reading, Setting
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.syntax.operators import is_claim
from symbolic_nbdpd.syntax.reading import read
from symbolic_nbdpd.terms.logic import conjunction, exists
from symbolic_nbdpd.terms.statement import Statement
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import Node, bracket, function, relation, rewrite, symbol


class Stated:
    """A hypothesis means what it means as a claim's assumption, so it may fix a symbol or confine a limit."""

    def __init__(self, theorem: Theorem) -> None:
        self.claim = replace(theorem.setting, assume=theorem.setting.assume + theorem.given)
        self.setting = setting = Setting(self.claim, logic=True)
        self.readings = readings = [self._read(text) for text in theorem.then]
        witnesses = [self._witness(name) for name in theorem.exists]
        own = {witness.value for witness in witnesses}
        facts = list(dict.fromkeys(fact for reading in readings for fact in reading.statement.hypotheses))
        claim = conjunction([*(f for f in facts if own & f.symbols), *(r.statement.claim for r in readings)])
        facts = [fact for fact in facts if not own & fact.symbols]
        for witness in reversed(witnesses):
            if any(witness.value in setting.scope.uses(setting.parse(text).tree) for text in self.claim.assume):
                raise InputError(f"{witness.value} is said to exist, so no hypothesis can speak of it")
            claim = exists(claim, witness)
        self.looks_at_point = any(_with_wholes(term).pointwise for term in (claim, *facts))
        self.is_claims = not witnesses and self.meant(claim) is claim  # each conclusion means what it would alone
        self.statement = Statement(self.meant(claim), tuple(map(self.meant, facts)), support=setting.scope.support)

    def meant(self, term: Node) -> Node:
        """Unless a theorem looks at one point, `p != q` says that they differ on a set of positive measure."""
        return term if self.looks_at_point else _with_wholes(term)

    @property
    def shown(self) -> list[str]:
        """The hypotheses, for people."""
        facts = (fact for reading in self.readings for fact in reading.statement.hypotheses)
        wholes = {to_text(fact) for fact in facts if self.meant(fact) is not fact}
        texts = dict.fromkeys(text for reading in self.readings for text in reading.shown)
        return [f"{text} on a set of positive measure" if text in wholes else text for text in texts]

    def require_sorts(self) -> None:
        for reading in (reading for reading in self.readings if reading.unsure):
            names = ", ".join(reading.unsure)
            raise Undecided(f"under an integral, {names} may be constant or vary; declare each")

    def _read(self, text: str) -> Reading:
        reading = self.setting.read(self.setting.parse(text))
        if not is_claim(reading.statement.claim):
            raise InputError("a claim is due: join two formulas with one of == != >= > <= <", text)
        return reading

    def _witness(self, name: str) -> Node:
        scope, written = self.setting.scope, read(name, self.setting.vocabulary)
        variable = scope.variable(written.value) if written.op == "sym" else None
        if written.op != "sym" or written.value in scope.arities() or written.value in scope.definitions:
            raise InputError(
                "exists lists the names of numbers, or of functions on the space, that are not defined", name
            )
        if variable and variable.pointwise and (scope.support or scope.score_of(variable)):
            raise InputError(f"{name} belongs to a model, so it cannot be bound alone; use on_some_space", name)
        return symbol(variable or str(written.value))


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
