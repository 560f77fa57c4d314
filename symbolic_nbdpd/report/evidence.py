"""A claim, its verdict and the evidence, as blocks of a document."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.claims.setting import Setting
from symbolic_nbdpd.claims.verification import Result
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.report.document import Block, Code, Display, Math, Paragraph, Run, Strong, paragraph, separated
from symbolic_nbdpd.report.markdown import blocks_text
from symbolic_nbdpd.syntax.plain import read_plain
from symbolic_nbdpd.syntax.scope import Definition
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.tree import Node, symbol, walk
from symbolic_nbdpd.typeset.latex import to_latex
from symbolic_nbdpd.typeset.latex_lines import lines
from symbolic_nbdpd.typeset.sheet import chained
from symbolic_nbdpd.verdicts import Identification, Verdict, witness_rows

_FOR_EVERY = " for every "
_LONGEST_WRITTEN_OUT = 600  # characters of LaTeX: two or three lines


def _tree(text: str) -> Node | None:
    try:
        return read_plain(text)
    except (InputError, Undecided):
        return None


def inline(text: str) -> Run:
    """A formula in the plain spelling, typeset; anything else as it is."""
    return Math(to_latex(tree)) if (tree := _tree(text)) else Code(text)


def display(text: str) -> Block:
    return Display(to_latex(tree)) if (tree := _tree(text)) else paragraph(Code(text))


def _listed(lead: str, texts: list[str]) -> list[Run]:
    """Formulas in a sentence. Those that end in the same "for every z > 0" share it."""
    by_range: dict[str, list[str]] = {}
    for text in texts:
        formula, _, every = text.partition(_FOR_EVERY)
        by_range.setdefault(every, []).append(formula)
    words: list[Run] = []
    for every, formulas in by_range.items():
        runs: list[Run] = [Math(to_latex(tree)) for tree in chained(filter(None, map(_tree, formulas)))]
        runs += [Code(text) for text in formulas if not _tree(text)]
        words += ["; " if words else lead, *separated(runs), *([_FOR_EVERY, inline(every)] if every else [])]
    return [*words, ". "] if words else []


def _value(text: str) -> Run:
    """A value of a witness. A rounded decimal keeps its digits, since it is no exact rational."""
    if decimal := re.fullmatch(r"(-?\d+\.\d*)(?:e\+?(-?\d+))?", text):
        return Math(decimal[1] + (rf" \times 10^{{{int(decimal[2])}}}" if decimal[2] else ""))
    return text if re.fullmatch(r"[a-z ]{4,}", text) else inline(text)


def _witness(row: str) -> list[Run]:
    """A row of `witness_rows`, typeset."""
    if sides := re.fullmatch(r"(?:in (.*), )?the left side is (.*), the right side (.*)", row):
        place: list[Run] = ["in ", inline(sides[1]), ", "] if sides[1] else []
        return [*place, "the left side is ", _value(sides[2]), ", the right side ", _value(sides[3])]
    runs: list[Run] = []
    for pair in re.split(r", (?=[\w']+(?:\([\w, ]*\))? = )", row):
        name, _, value = pair.partition(" = ")
        is_list = bool(re.fullmatch(r"\([^()]*, [^()]*\)", value))
        parts = [inline(name), *map(_value, value[1:-1].split(", ") if is_list else [value])]
        head, *values = [part.latex for part in parts if isinstance(part, Math)] or [""]
        if len(values) + 1 < len(parts):
            return [Code(row)]
        runs.append(Math(rf"{head} = \left({', '.join(values)}\right)" if is_list else f"{head} = {values[0]}"))
    return separated(runs)


def sentence(text: str) -> str:
    """Text that ends in a full stop and a space, unless it is empty."""
    text = text.strip()
    return text and text + "." * (text[-1] not in ".?!") + " "


def evidence(verdict: Verdict) -> Iterator[Block]:
    """The assumptions, and what the verdict rests on or is shown by."""
    words = [*_listed("Assuming ", verdict.assumptions), *_listed("Points are left out unless ", verdict.conditions)]
    words += _listed("The factor is ", [verdict.factor] if verdict.factor else [])
    words += [f"Relies on: {sentence(fact)}" for fact in verdict.relies_on]
    if verdict.witness:
        rows = [run for _, row in witness_rows(verdict.witness) for run in ("; ", *_witness(row))]
        words += ["Witness: ", *rows[1:], ". "]
    words += [f"Reason: {sentence(verdict.reason)}"] if verdict.reason else []
    words += ["This nearby statement is proved:"] if verdict.repair else []
    if words:
        yield Paragraph(words)
    if verdict.repair:
        yield display(verdict.repair)


class Reader:
    """What the reader of one page has been told, so that each definition is shown once, where it is first needed.

    A page that lists the textbook facts or the corrections itself leaves out each claim's `facts` or `repairs`.
    """

    def __init__(self, *, facts: bool = True, repairs: bool = True) -> None:
        self._left_out: dict[str, Any] = ({} if facts else {"relies_on": []}) | ({} if repairs else {"repair": None})
        self._told: dict[str, str] = {}

    def claim(self, result: Result, lead: str = "", fragment: str = "") -> Iterator[Block]:
        claim, verdict = result.claim, replace(result.verdict, **self._left_out)
        surprise = "" if result.standing == "as expected" else f", but expected to be {claim.expect}"
        model = f"Under the {claim.model} model. " if claim.model else ""
        head: list[Run] = [Strong(lead), " "] if lead else []
        head += [Code(claim.id or ""), f", {claim.source}" if claim.source else "", ": ", Strong(verdict.verdict)]
        yield paragraph(*head, f"{surprise}. ", model, sentence(claim.note))
        known, statement = definitions(claim), _tree(verdict.read_as)
        if statement is None:
            yield paragraph(Code(verdict.read_as))
        else:
            statement = _written_out(statement, known)
            yield Display(to_latex(statement), fragment, f"This statement is {verdict.verdict}.")
            texts = (*verdict.assumptions, *verdict.conditions, verdict.repair or "")
            others = filter(None, (_tree(text.partition(_FOR_EVERY)[0]) for text in texts))
            if new := list(self._untold([statement, *others], known)):
                yield paragraph("where")
                yield from map(Display, _packed(new))
        yield from evidence(verdict)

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
            binders = (node for node in walk(result) if node.op in ("lim", "subs") or node.value == "diff")
            bound = {*parameters, *(node.args[1].value for node in binders if len(node.args) > 1)}
            if name in bound or not _names(definition.body).isdisjoint(parameters):
                return formula
            result = substitute(result, {name: definition.body})
            if len(to_latex(result)) > _LONGEST_WRITTEN_OUT:
                return formula
    return result


def definitions(claim: Claim) -> Mapping[str, Definition]:
    return Setting(replace(claim, assume=(), model=None, tex=None)).scope.definitions


def _names(*roots: Node) -> set[str]:
    return {node.value.rstrip("'") for node in walk(*roots) if node.op in ("sym", "call")}


def notebook_markdown(found: Verdict | Identification) -> str:
    r"""A verdict or an identification, for Jupyter.

    >>> notebook_markdown(Verdict("proved", read_as="x^2 >= 0"))
    '**proved**\n\n$$x^{2} \\geq 0$$'
    """
    verdict = found.verdict if isinstance(found, Identification) else found
    head: list[Run] = [Strong(verdict.verdict)]
    if isinstance(found, Identification):
        answer = {True: "yes", False: "no", None: "undecided"}[found.m_estimable]
        head = ["Reduces to M-estimation: ", Strong(answer), ". "]
        head += _listed("A generator is ", [f"phi(z) == {found.generator}"] if found.generator else [])
    return blocks_text([Paragraph(head), display(verdict.read_as), *evidence(verdict)], notebook=True)
