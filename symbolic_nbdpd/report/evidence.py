"""A claim, its verdict and the evidence, as blocks of a document."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from symbolic_nbdpd.calculus.tree import Node, symbol, walk
from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.claims.setting import Setting
from symbolic_nbdpd.claims.verification import Result
from symbolic_nbdpd.emit.latex import to_latex
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.notation.meaning import Definition
from symbolic_nbdpd.notation.plain import read_plain
from symbolic_nbdpd.report.document import Block, Code, Display, Math, Paragraph, Run, Strong, paragraph, separated
from symbolic_nbdpd.report.markdown import blocks_text
from symbolic_nbdpd.verdicts import Identification, Verdict, witness_rows


def _tree(text: str) -> Node | None:
    try:
        return read_plain(text)
    except (InputError, Undecided):
        return None


def inline(text: str) -> Run:
    """A formula in the plain spelling, typeset; anything else as it is."""
    return Math(to_latex(tree)) if (tree := _tree(text)) else Code(text)


def display(text: str, fragment: str = "", remark: str = "") -> Block:
    return Display(to_latex(tree), fragment, remark) if (tree := _tree(text)) else paragraph(Code(text))


def _listed(lead: str, texts: list[str]) -> list[Run]:
    return [lead, *separated(map(inline, texts)), ". "] if texts else []


def sentence(text: str) -> str:
    """Text that ends in a full stop and a space, unless it is empty."""
    text = text.strip()
    return text and text + "." * (text[-1] not in ".?!") + " "


def evidence(verdict: Verdict, *, with_facts: bool = True) -> Iterator[Block]:
    """The assumptions, and what the verdict rests on or is shown by."""
    words = [*_listed("Assuming ", verdict.assumptions), *_listed("Points are left out unless ", verdict.conditions)]
    words += _listed("The factor is ", [verdict.factor] if verdict.factor else [])
    words += [f"Relies on: {sentence(fact)}" for fact in verdict.relies_on if with_facts]
    if verdict.witness:
        words += ["Witness: ", *separated((Code(row) for _, row in witness_rows(verdict.witness)), "; "), ". "]
    words += [f"Reason: {sentence(verdict.reason)}"] if verdict.reason else []
    words += ["This nearby statement is proved:"] if verdict.repair else []
    if words:
        yield Paragraph(words)
    if verdict.repair:
        yield display(verdict.repair)


class Reader:
    """What the reader of one page has been told, so that each definition is shown once, where it is first needed."""

    def __init__(self) -> None:
        self._told: dict[str, Definition] = {}

    def claim(self, result: Result, lead: str = "", fragment: str = "", *, with_facts: bool = True) -> Iterator[Block]:
        claim, verdict = result.claim, result.verdict
        surprise = "" if result.standing == "as expected" else f", but expected to be {claim.expect}"
        source = f" ({claim.source})" if claim.source else ""
        model = f"Under the {claim.model} model. " if claim.model else ""
        outcome: list[Run] = [Code(claim.id or ""), f"{source}: ", Strong(verdict.verdict), f"{surprise}. "]
        yield paragraph(lead, *outcome, model, sentence(claim.note))
        yield display(verdict.read_as, fragment, f"This statement is {verdict.verdict}.")
        written = [tree for text in (verdict.read_as, *verdict.assumptions) if (tree := _tree(text))]
        if new := list(self._untold(written, definitions(claim))):
            yield paragraph("where")
            yield from (Display(latex) for latex in new)
        yield from evidence(verdict, with_facts=with_facts)

    def _untold(self, written: list[Node], known: Mapping[str, Definition]) -> Iterator[str]:
        needed = _names(*written)
        for name in reversed(list(known)):  # a definition uses only earlier ones
            if name in needed:
                needed |= _names(known[name].body) - set(known[name].parameters)
        for name, definition in known.items():
            if name in needed and self._told.get(name) != definition:
                self._told[name] = definition
                head = Node("call", tuple(map(symbol, definition.parameters)), name)
                yield f"{to_latex(head if definition.parameters else symbol(name))} = {to_latex(definition.body)}"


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
