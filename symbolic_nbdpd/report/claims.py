"""The pages that claim files give: their statements, their theorems and their errata."""

from collections import Counter
from collections.abc import Iterator

from symbolic_nbdpd.claims.files import FACT
from symbolic_nbdpd.claims.textbook import FACTS
from symbolic_nbdpd.claims.verification import TheoremResult, Verification
from symbolic_nbdpd.report.document import Block, Code, Heading, Page, Strong, Table, Words, paragraph
from symbolic_nbdpd.report.evidence import Reader, sentence
from symbolic_nbdpd.report.names import Names

_ERRATA = (
    "These statements do not hold exactly as they are printed. Each is given as printed, with a witness that can be "
    "checked by hand, and is followed by a correction that is proved. They are offered to help readers who work "
    "through the formulas, and we would be glad to hear where we have misread the text."
)
_THEOREMS = (
    "A theorem is a list of steps. Each step is a claim that the prover decides, an earlier theorem, or a textbook "
    "fact that is taken on trust. A theorem holds when every step comes out as expected. That the steps add up to the "
    "statement in words is an argument for the reader to check: it is not checked by machine."
)


def summary(found: Verification) -> Iterator[Block]:
    rows, verdicts = [], ("proved", "refuted", "undecided")
    for file in found.files:
        own = [result for result in found.results if result.claim.file == str(file.path)]
        counts = Counter[str](result.verdict.verdict for result in own)
        surprises = sum(result.standing != "as expected" for result in own)
        rows.append([[file.title], *([str(count)] for count in (*(counts[name] for name in verdicts), surprises))])
    yield Table(("Claims", *map(str.title, verdicts), "Unexpected"), rows, (14, 3, 3, 4, 4))


def statement_pages(found: Verification, names: Names, *, fragments: bool) -> Iterator[Page]:
    for file in found.files:
        reader, blocks = Reader(), list[Block]()
        for result in found.results:
            if result.claim.file == str(file.path):
                fragment = names.new(f"{file.path.stem}-{result.claim.id}") if fragments else ""
                blocks += reader.claim(result, fragment=fragment)
        if file.out_of_scope:
            rows: list[list[Words]] = [[[Code(row.id)], [row.source], [row.reason]] for row in file.out_of_scope]
            blocks += [Heading("Out of scope"), Table(("Statement", "Source", "Reason"), rows, (3, 3, 6))]
        yield Page(names.new(f"claims-{file.path.stem}"), f"Claims: {file.title}", blocks)


def theorem_pages(found: Verification, names: Names) -> Iterator[Page]:
    """The list of theorems, then the steps of those of each file."""
    rows: list[list[Words]] = [
        [[Code(t.theorem.id), f" {t.theorem.source}"], [t.theorem.says], [t.status]] for t in found.theorems
    ]
    if rows:
        yield Page(
            "theorems", "Theorems", [paragraph(_THEOREMS), Table(("Theorem", "Says", "Status"), rows, (4, 10, 2))]
        )
    for file in (file for file in found.files if file.theorems):
        reader, own = Reader(facts=False), (result for result in found.theorems if result.theorem in file.theorems)
        blocks = [block for result in own for block in _theorem(result, found, reader)]
        yield Page(names.new(f"proofs-{file.path.stem}"), f"Proofs: {file.title}", blocks)


def _theorem(result: TheoremResult, found: Verification, reader: Reader) -> Iterator[Block]:
    theorem = result.theorem
    yield Heading(f"{theorem.source}: {theorem.id}" if theorem.source else theorem.id)
    yield paragraph(sentence(theorem.says), "Status: ", Strong(result.status), ". ", sentence(theorem.note))
    for number, step in enumerate(theorem.steps, 1):
        yield from _cited(step, f"Step {number}.", found, reader)
    if result.relies_on:
        yield Table(("The theorem relies on",), [[[sentence(fact)]] for fact in result.relies_on], (1,))


def _cited(name: str, lead: str, found: Verification, reader: Reader, fragment: str = "") -> Iterator[Block]:
    if name.startswith(FACT):
        yield paragraph(Strong(lead), " A textbook fact. ", FACTS[name.removeprefix(FACT)])
    for earlier in found.theorems:
        if earlier.theorem.id == name:
            says = sentence(earlier.theorem.says)
            yield paragraph(Strong(lead), " The theorem ", Code(name), ", status: ", Strong(earlier.status), ". ", says)
    for result in found.results:
        if result.claim.id == name:
            yield from reader.claim(result, lead, fragment)
            fragment = ""


def errata_pages(found: Verification, names: Names) -> Iterator[Page]:
    blocks: list[Block] = []
    for erratum in (erratum for file in found.files for erratum in file.errata):
        reader = Reader(repairs=False)
        blocks += [Heading(erratum.source or erratum.id), paragraph(sentence(erratum.says), sentence(erratum.note))]
        for name in erratum.printed:
            blocks += _cited(name, "As printed.", found, reader)
        for name in erratum.corrected:
            blocks += _cited(name, "Corrected.", found, reader, names.new(f"corrected-{name}"))
    if blocks:
        yield Page("errata", "Errata", [paragraph(_ERRATA), *blocks])
