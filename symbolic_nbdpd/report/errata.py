"""Each erratum: what is printed, what it should read, one witness, and what is proved in its place."""

from collections import defaultdict
from collections.abc import Iterator

from symbolic_nbdpd.claims.claim import Claim, Theorem
from symbolic_nbdpd.claims.files import FACT, Erratum
from symbolic_nbdpd.claims.outcomes import ErratumResult, Result, TheoremResult
from symbolic_nbdpd.report.claims import evidence, fragment, in_full
from symbolic_nbdpd.report.index import Index
from symbolic_nbdpd.report.layout import comment, flow, series, where
from symbolic_nbdpd.report.notation import Notation
from symbolic_nbdpd.report.phrases import Phrases
from symbolic_nbdpd.typeset.document import Block, Code, Emphasis, Fragment, Heading, Page, Run, Strong, paragraph
from symbolic_nbdpd.typeset.evidence import sentence, witness_words


def headings(index: Index) -> list[str]:
    """Where files use the same heading, each gets its file's name too."""
    errata, files = [result.erratum for result in index.found.errata], defaultdict[str, set[str]](set)
    for erratum in errata:
        files[erratum.source or erratum.id].add(erratum.file)
    titles = [erratum.source or erratum.id for erratum in errata]
    return [
        f"{title} in {index.stems[erratum.file]}" if len(files[title]) > 1 else title
        for title, erratum in zip(titles, errata, strict=True)
    ]


def errata_pages(index: Index) -> Iterator[Page]:
    blocks: list[Block] = []
    for number, (title, result) in enumerate(zip(headings(index), index.found.errata, strict=True), 1):
        blocks += [Heading(f"Erratum {number}: {title}"), *_Erratum(result, index).blocks()]
    if blocks:
        lead = paragraph("The next section, on conventions, explains the signs that are not defined here.")
        yield Page("errata", "Errata", [lead, *blocks], list(_fragments(index)))


def _outcomes(index: Index, erratum: Erratum, names: tuple[str, ...]) -> list[Result | TheoremResult]:
    return [index.found.cited(name, erratum.file) for name in names if not name.startswith(FACT)]


def _entry(result: Result | TheoremResult) -> Claim | Theorem:
    return result.claim if isinstance(result, Result) else result.theorem


def _fragments(index: Index) -> Iterator[Fragment]:
    """Where files use the same id for their corrections, each fragment gets its file's name too."""
    corrections: dict[str | None, dict[str, Result]] = defaultdict(dict)
    for erratum in (result.erratum for result in index.found.errata):
        for result in _outcomes(index, erratum, erratum.corrected):
            if isinstance(result, Result):
                corrections[result.claim.id][result.claim.file] = result
    for name, by_file in corrections.items():
        for file, result in by_file.items():
            yield from fragment(result, index, f"corrected-{name}" + (f"-{index.stems[file]}" * (len(by_file) > 1)))


class _Erratum:
    """Without `reads`, the printed claims are taken to be the text. With it, they are only what follows from that."""

    def __init__(self, result: ErratumResult, index: Index) -> None:
        self._result, self._erratum, self._index = result, result.erratum, index
        self._notations: list[Notation] = []

    def blocks(self) -> Iterator[Block]:
        erratum, faults = self._erratum, self._result.faults
        printed, corrected = (_outcomes(self._index, erratum, names) for names in (erratum.printed, erratum.corrected))
        if faults:
            yield paragraph(Strong("This erratum is not confirmed:"), " ", sentence("; ".join(faults)))
        if erratum.reads:
            before, after = self._quoted(erratum.reads, printed), self._quoted(erratum.should_read, printed)
        else:
            yield paragraph(Emphasis(sentence(erratum.says).strip()))
            before = [*series([self._stated(result) for result in printed]), "."]
            after = [*series([self._stated(result) for result in corrected]), "."]
        yield from flow([Strong("Printed:"), " ", *before], in_item=True)
        yield from flow([Strong("→ Proposed:" if faults else "→ Should read:"), " ", *after], in_item=True)
        for result in [result for result in printed if result.verdict.witness][:1]:
            follows: list[Run] = (
                ["The printed form implies that ", *self._stated(result), ". "] if erratum.reads else []
            )
            notation = self._phrases(result).notation
            witness = witness_words(evidence(result.verdict, notation).witness, notation.latex)
            which = "This" if erratum.reads or not printed[1:] else self._index.title(_entry(result))
            yield from flow([Strong("Witness."), " ", *follows, f"{which} fails at ", *witness, "."])
        if erratum.reads and (proved := [result for result in corrected if result.status == "proved"]):
            yield from self._proved(proved)
        yield from where("Here", dict.fromkeys(own.latex for each in self._notations for own in each.untold()))
        yield from comment(erratum.note)
        for fact in (name for name in (*erratum.printed, *erratum.corrected) if name.startswith(FACT)):
            yield paragraph("Left to the reader: ", Code(fact.removeprefix(FACT)))

    def _proved(self, results: list[Result | TheoremResult]) -> Iterator[Block]:
        """The first is stated, if it is a claim, and the rest are named."""
        first = results[0] if isinstance(results[0], Result) else None
        rest = [[self._index.title(_entry(result))] for result in results if result is not first]
        words: list[Run] = [Strong("Proved:"), " ", *([*self._stated(first), ". "] if first else [])]
        yield from flow([*words, "Also proved: " if first and rest else "", *series(rest), "." if rest else ""])

    def _phrases(self, result: Result | TheoremResult) -> Phrases:
        self._notations.append(self._index.notation(_entry(result)))
        return Phrases(self._notations[-1])

    def _quoted(self, text: str, printed: list[Result | TheoremResult]) -> list[Run]:
        """Its formulas have the names of the first printed claim."""
        entry = _entry(printed[0]) if printed else Claim("", file=self._erratum.file)
        self._notations.append(self._index.notation(entry))
        return self._notations[-1].quoted(sentence(text), f"erratum {self._erratum.id}")

    def _stated(self, result: Result | TheoremResult) -> list[Run]:
        if isinstance(result, TheoremResult):
            return [self._index.title(result.theorem)]
        return in_full(result, self._phrases(result))
