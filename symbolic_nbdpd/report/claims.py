"""The pages that claim files give: their statements, their theorems and their errata."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from symbolic_nbdpd.claims.files import FACT
from symbolic_nbdpd.claims.outcomes import Result, TheoremResult
from symbolic_nbdpd.claims.verification import Verification
from symbolic_nbdpd.report.names import Names, file_names
from symbolic_nbdpd.report.statements import Narrator
from symbolic_nbdpd.typeset.document import Block, Code, Heading, Page, Strong, Table, Words, paragraph
from symbolic_nbdpd.typeset.evidence import sentence

_ERRATA = (
    "Each entry gives a statement as it is printed and then its correction, with the verdict on each. A witness can be "
    "checked by hand. The entries are offered to help readers who work through the formulas, and we would be glad to "
    "hear where we have misread the text."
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


def _file_names(found: Verification) -> dict[str, str]:
    return file_names([file.path for file in found.files])


def statement_pages(found: Verification, names: Names, *, fragments: bool) -> Iterator[Page]:
    stems = _file_names(found)
    for file in found.files:
        reader, blocks = Narrator(), list[Block]()
        for result in found.results:
            if result.claim.file == str(file.path):
                fragment = names.new(f"{stems[result.claim.file]}-{result.claim.id}") if fragments else ""
                blocks += reader.claim(result, fragment=fragment)
        if file.out_of_scope:
            rows: list[list[Words]] = [[[Code(row.id)], [row.source], [row.reason]] for row in file.out_of_scope]
            blocks += [Heading("Out of scope"), Table(("Statement", "Source", "Reason"), rows, (3, 3, 6))]
        yield Page(names.new(f"claims-{stems[str(file.path)]}"), f"Claims: {file.title}", blocks)


def theorem_pages(found: Verification, names: Names) -> Iterator[Page]:
    """The list of theorems, then the steps of those of each file."""
    stems, uses = _file_names(found), Counter(result.theorem.id for result in found.theorems)
    rows: list[list[Words]] = []
    for result in found.theorems:
        theorem = result.theorem
        where = f" in {stems[theorem.file]}" if uses[theorem.id] > 1 else ""
        rows.append([[Code(theorem.id), f"{where} {theorem.source}"], [theorem.says], [result.status]])
    if rows:
        yield Page(
            "theorems", "Theorems", [paragraph(_THEOREMS), Table(("Theorem", "Says", "Status"), rows, (4, 10, 2))]
        )
    for file in (file for file in found.files if file.theorems):
        reader, own = Narrator(facts=False), (result for result in found.theorems if result.theorem in file.theorems)
        blocks = [block for result in own for block in _theorem(result, found, reader)]
        yield Page(names.new(f"proofs-{stems[str(file.path)]}"), f"Proofs: {file.title}", blocks)


def _theorem(result: TheoremResult, found: Verification, reader: Narrator) -> Iterator[Block]:
    theorem = result.theorem
    yield Heading(f"{theorem.source}: {theorem.id}" if theorem.source else theorem.id)
    yield paragraph(sentence(theorem.says), "Status: ", Strong(result.status), ". ", sentence(theorem.note))
    for number, step in enumerate(theorem.steps, 1):
        yield from _cited(step, theorem.file, f"Step {number}.", found, reader)
    if result.relies_on:
        yield Table(("The theorem relies on",), [[[sentence(fact)]] for fact in result.relies_on], (1,))


def _cited(
    name: str, file: str, lead: str, found: Verification, reader: Narrator, fragment: str = ""
) -> Iterator[Block]:
    if name.startswith(FACT):
        yield paragraph(Strong(lead), " A textbook fact. ", name)
    elif isinstance(cited := found.cited(name, file), Result):
        yield from reader.claim(cited, lead, fragment)
    else:
        says = sentence(cited.theorem.says)
        yield paragraph(Strong(lead), " The theorem ", Code(name), ", status: ", Strong(cited.status), ". ", says)


def errata_pages(found: Verification, names: Names) -> Iterator[Page]:
    """Where files use the same heading, or the same id for their corrections, each gets its file's name too."""
    errata, stems = [erratum for file in found.files for erratum in file.errata], _file_names(found)
    headed: dict[str, set[str]] = defaultdict(set)
    corrections: dict[str, set[str]] = defaultdict(set)
    for erratum in errata:
        headed[erratum.source or erratum.id].add(erratum.file)
        for name in (name for name in erratum.corrected if not name.startswith(FACT)):
            corrections[name].add(found.citations.resolve(name, erratum.file).file)
    blocks: list[Block] = []
    for erratum in errata:
        reader, title, stem = Narrator(repairs=False), erratum.source or erratum.id, stems[erratum.file]
        blocks.append(Heading(f"{title} in {stem}" if len(headed[title]) > 1 else title))
        blocks.append(paragraph(sentence(erratum.says), sentence(erratum.note)))
        for name in erratum.printed:
            blocks += _cited(name, erratum.file, "As printed.", found, reader)
        for name in erratum.corrected:
            fragment = names.new(f"corrected-{name}-{stem}" if len(corrections[name]) > 1 else f"corrected-{name}")
            blocks += _cited(name, erratum.file, "Corrected.", found, reader, fragment)
    if blocks:
        yield Page("errata", "Errata", [paragraph(_ERRATA), *blocks])
