"""A claim with its definitions and its verdict, as blocks of a document."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.claims.outcomes import Result
from symbolic_nbdpd.claims.setting import Setting
from symbolic_nbdpd.syntax.definitions import spelled
from symbolic_nbdpd.syntax.plain import FORALL
from symbolic_nbdpd.syntax.scope import Definition
from symbolic_nbdpd.terms.tree import Node, rewrite, symbol, walk
from symbolic_nbdpd.typeset.document import Block, Code, Display, Run, Strong, paragraph
from symbolic_nbdpd.typeset.evidence import FOR_EVERY, evidence_blocks, sentence, tree_of
from symbolic_nbdpd.typeset.latex import to_latex
from symbolic_nbdpd.typeset.latex_lines import lines

_LONGEST_WRITTEN_OUT = 600  # characters of LaTeX: two or three lines


class Narrator:
    """What the reader of one page has been told, so that each definition is shown once, where it is first needed.

    A page that lists the textbook facts or the corrections itself leaves out each claim's `facts` or `repairs`.
    """

    def __init__(self, *, facts: bool = True, repairs: bool = True) -> None:
        self._left_out: dict[str, Any] = ({} if facts else {"relies_on": []}) | ({} if repairs else {"repair": None})
        self._told: dict[str, str] = {}

    def claim(self, result: Result, lead: str = "", fragment: str = "") -> Iterator[Block]:
        claim, verdict = result.claim, result.verdict
        found = verdict.evidence()._replace(**self._left_out)
        surprise = "" if result.standing == "as expected" else f", but expected to be {claim.expect}"
        model = f"Under the {claim.model} model. " if claim.model else ""
        head: list[Run] = [Strong(lead), " "] if lead else []
        head += [Code(claim.id or ""), f", {claim.source}" if claim.source else "", ": ", Strong(verdict.verdict)]
        yield paragraph(*head, f"{surprise}. ", model, sentence(claim.note))
        known, statement = definitions(claim), tree_of(verdict.read_as)
        if statement is None:
            yield paragraph(Code(verdict.read_as))
        else:
            statement = _written_out(statement, known)
            yield Display(to_latex(statement), fragment, f"This statement is {verdict.verdict}.")
            texts = (*found.assumptions, found.repair or "")
            others = filter(None, (tree_of(text.partition(FOR_EVERY)[0]) for text in texts))
            if new := list(self._untold([statement, *others, *found.conditions], known)):
                yield paragraph("where")
                yield from map(Display, _packed(new))
        declared = {name for name, _, _ in spelled(claim.declared).entries}
        sorts = {name: sort for name, sort in verdict.sorts.items() if name.rstrip("'") in declared}
        yield from evidence_blocks(found, sorts)

    def _untold(self, written: list[Node], known: Mapping[str, Definition]) -> Iterator[str]:
        needed, shown = _names(*written), []
        for name, definition in reversed(list(known.items())):  # a definition uses only earlier ones
            if name in needed:
                body = _written_out(definition.body, known, definition.parameters)
                needed |= _names(body) - set(definition.parameters)
                head = Node("call", tuple(map(symbol, definition.parameters)), name)
                shown.append((name, f"{to_latex(head if definition.parameters else symbol(name))} = {to_latex(body)}"))
        for name, latex in reversed(shown):
            if self._told.get(name) != latex:
                self._told[name] = latex
                yield latex


def _packed(formulas: list[str]) -> list[str]:
    """Short formulas side by side."""
    rows = formulas[:1]
    for latex in formulas[1:]:
        joined = rf"{rows[-1]}, \qquad {latex}"
        rows[-1:] = [joined] if len(lines(joined)) == 1 else [rows[-1], latex]
    return rows


def _written_out(formula: Node, known: Mapping[str, Definition], parameters: tuple[str, ...] = ()) -> Node:
    """The formula with its abbreviations written out, if it stays short and no name is rebound in it."""
    result = formula
    for name, definition in reversed(list(known.items())):
        if name in _names(result) and not definition.parameters:
            if name in {*parameters, *_bound(result)} or not _names(definition.body).isdisjoint(parameters):
                return formula
            result = _replaced(result, symbol(name), definition.body)
            if len(to_latex(result)) > _LONGEST_WRITTEN_OUT:
                return formula
    return result


def _bound(written: Node) -> Iterator[str]:
    """The names that an operator may bind in a formula as it was read."""
    for node in walk(written):
        if node.op in ("lim", "subs") or (node.op, node.value) == ("call", "diff"):
            yield from _names(*node.args[1:2])
        elif (node.op, node.value) == ("call", FORALL):
            yield from _names(*node.args[:-1])


def _replaced(written: Node, name: Node, body: Node) -> Node:
    """A limit moves the symbols of an abbreviation that stands within it, so unlike substitution this renames none."""
    return rewrite(written, lambda node, _: body if node is name else None)


def definitions(claim: Claim) -> Mapping[str, Definition]:
    return Setting(replace(claim, assume=(), model=None, tex=None)).scope.definitions


def _names(*roots: Node) -> set[str]:
    return {node.value.rstrip("'") for node in walk(*roots) if node.op in ("sym", "call")}
