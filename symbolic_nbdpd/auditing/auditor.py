"""One pass through a manuscript: each relation is a definition, a claim to be weighed, or unread."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from os import PathLike
from os.path import realpath
from typing import Any

from symbolic_nbdpd.auditing import conventions, defining
from symbolic_nbdpd.auditing.displays import Chain, Link, chains_in, file_and_line
from symbolic_nbdpd.auditing.glossary import Entry, Glossary, Names
from symbolic_nbdpd.auditing.heads import head_of
from symbolic_nbdpd.auditing.notation import Notation, Part, Proposal, load_notation
from symbolic_nbdpd.auditing.phrases import keys, letters, typeset, written
from symbolic_nbdpd.auditing.prose import Prose, Surroundings
from symbolic_nbdpd.auditing.results import Audit, Statement
from symbolic_nbdpd.auditing.weighing import IN_BITS, Need, Weighing, needs_in
from symbolic_nbdpd.claims import DEFAULT_TIMEOUT
from symbolic_nbdpd.claims.checking import seconds
from symbolic_nbdpd.claims.files import path_of
from symbolic_nbdpd.errors import InputError, Undecided, internal_error, suggestion
from symbolic_nbdpd.syntax.arguments import Texts, texts
from symbolic_nbdpd.syntax.manuscript import Manuscript
from symbolic_nbdpd.verdicts import Verdict

_REMEMBERED = 30  # conditions from earlier in the manuscript that are tried
_ARROWS = {"implies", "iff"}
_BITS = r"the text speaks of bits or of a base; \log is natural unless the notation file has log_base = 2"


def audit(
    manuscript: str | PathLike[str],
    notation: str | PathLike[str] | None = None,
    *,
    assume: Texts = (),
    timeout: float = DEFAULT_TIMEOUT,
    progress: Callable[[int, int], None] = lambda done, count: None,
) -> Audit:
    r"""A status for each relation in the displays of a LaTeX or Markdown file. Bad input raises `InputError`.

    `assume` adds to the notation file. `progress` is told how many displays are done, and how many there are.

    >>> path = getfixture("tmp_path") / "note.tex"
    >>> _ = path.write_text(r"\[ (a + b)^2 = a^2 + 2ab + b^2 \geq 4ab \quad \log t \leq t - 1 \]")
    >>> [(statement.status, *statement.needs) for statement in audit(path)]
    [('proved',), ('proved',), ('conditional', 't > 0')]
    """
    paper = Manuscript(path_of(manuscript))
    given = None if notation is None else load_notation(path_of(notation), paper.path.parent)
    return _Auditor(paper, given, texts(assume), seconds(timeout)).run(progress)


class _Auditor:
    def __init__(self, paper: Manuscript, notation: Notation | None, assume: tuple[str, ...], timeout: float) -> None:
        self.paper, self.timeout, self.prose = paper, timeout, Prose(paper.formulas, "".join(paper.text))
        self.chains, self.flaws = chains_in(paper, self.prose.is_silent_before)
        self.displays = [index for index in self.chains if paper.formulas[index].is_display]
        shown = [chain for index in self.displays for chain in self.chains[index]]
        self.proposal, self.notation = (
            None if notation else Proposal(shown),
            (notation or Notation()).for_text(shown, assume),
        )
        spaces = conventions.spaces_of([chain.whole for chains in self.chains.values() for chain in chains])
        self.names = Names(spaces.union(self.notation.spaces), self.notation.log_base)
        self.may_count_bits = self.prose.may_count_bits and not self.names.log_base
        self.glossary, self.needs = cache(self._glossary), cache(self._needs)
        self.found: dict[int, list[Statement]] = {}
        self.section, self.used, self.ever, self.earlier = 0, set[str](), set[str](), list[Need]()
        labels = {*paper.labels}.union(
            *(chain.labels for chain in shown), *(block.labels for one in paper.formulas for block in one.blocks)
        )
        self.glossary(())
        for part in self.notation.parts:
            for label in (label for label in part.labels if label not in labels):
                raise InputError(
                    f"{part.place}: no display or theorem is labelled {label!r}{suggestion(label, labels)}"
                )
            if part.file and realpath(part.file) not in map(realpath, paper.files.contents):
                raise InputError(f"{part.place}: {part.file} is no file of the manuscript")
            self.glossary((part,))

    def _glossary(self, parts: tuple[Part, ...]) -> Glossary:
        place = parts[-1].place if parts else self.notation.place
        try:
            return defining.glossary_for(self.notation.within(parts), self.names)
        except InputError as error:
            raise InputError(f"{place}: {error.cause}", error.text, error.column) from None
        except Undecided as why:
            raise InputError(f"{place}: {why}") from None

    def _in_force(self, index: int, chain: Chain, link: Link) -> Glossary | None:
        """The names that hold at a relation, unless it is to be skipped."""
        labels = chain.labels.union(*(block.labels for block in self.paper.formulas[index].blocks))
        parts = tuple(
            part for part in self.notation.parts if part.holds(labels, *file_and_line(link.place), self.paper.path)
        )
        return None if any(part.skip for part in parts) else self.glossary(parts)

    def run(self, progress: Callable[[int, int], None]) -> Audit:
        done = 0
        for index in self.chains:
            if (formula := self.paper.formulas[index]).section != self.section:
                self._enter(formula.section)
            self._visit(index)
            progress(done := done + formula.is_display, len(self.displays))
        notes = [
            *self.paper.files.absent,
            *(fault.cause for fault in self.paper.faults),
            *[_BITS] * self.may_count_bits,
        ]
        statements = [statement for index in self.displays for statement in self.found[index]]
        return Audit(statements, notes, str(self.proposal) if self.proposal else None)

    def _enter(self, section: int) -> None:
        """What was only a passing value of a letter becomes a condition that may be tried."""
        self.section, self.used, self.earlier = section, set(), [need for need in self.earlier if need.is_range]
        for stem, entries in self.names.by_stem.items():
            self.names.by_stem[stem] = [entry for entry in entries if not entry.is_local]
            texts = (f"{stem} =={entry.plain.partition('=')[2]}" for entry in entries if entry.is_local and entry.plain)
            self.earlier += [Need(text, frozenset([stem]), text, is_range=False) for text in texts]

    def _visit(self, index: int, *, explains: bool = False) -> None:
        """What follows a "where" is taken first, since the rest may need it."""
        if index in self.found or index not in self.chains:
            return
        self.found[index], chains, formula = [], self.chains[index], self.paper.formulas[index]
        if not chains:
            self.found[index] = (
                [Statement(*file_and_line(formula.place), None, "", **_unread(self.flaws[index]))]
                if index in self.flaws
                else []
            )
            return
        around, defined = self.prose.around(index), dict[int, dict[int, Entry]]()
        wheres = {
            later: self.chains[later][0] for later in around.explaining if formula.is_display and self.chains.get(later)
        }
        names = {name for chain in wheres.values() for name in keys(chain.sides[0][:1])}
        for later in sorted(wheres, key=lambda later: len(names.intersection(keys(wheres[later].sides[1])))):
            self._visit(later, explains=True)
        occasion = defining.Occasion(
            self.section, self.used, self.ever, formula.is_display, around.is_defining, explains
        )
        for place, chain in reversed([*enumerate(chains)]):
            if chain.is_condition and chain.lead & {"where", "with", "and"}:
                defined[place] = self._definitions(
                    index, place, around, replace(occasion, explains=True, is_display=False)
                )
                for link in (
                    (link for other in chains for link in other.links)
                    if any(not own.flaw for own in defined[place].values())
                    else ()
                ):
                    link.conditions = [condition for condition in link.conditions if condition != chain.whole]
        for place, chain in enumerate(chains):
            defined[place] = (
                defined.get(place, {}) if chain.is_condition else self._definitions(index, place, around, occasion)
            )
            self.found[index] += (
                self._statements(index, place, defined[place], around, occasion) if formula.is_display else []
            )
        if formula.is_display:
            self.used.update(*(letters(chain.whole) for chain in chains))
            self.ever.update(*(keys(chain.whole) for chain in chains))
        elif not any(not own.flaw for entries in defined.values() for own in entries.values()):
            self.earlier = [*self.earlier, *filter(None, self.needs(index))][-_REMEMBERED:]

    def _definitions(
        self, index: int, place: int, around: Surroundings, occasion: defining.Occasion
    ) -> dict[int, Entry]:
        chain, is_inline = self.chains[index][place], not (occasion.is_display or occasion.explains)
        is_posed = any(other.lead & _ARROWS for other in self.chains[index][place : place + 2]) or (
            is_inline and around.is_supposed
        )
        glossary = self._in_force(index, chain, chain.links[0])
        if not glossary or self._flaw(index, chain) or (is_posed and not chain.links[0].is_defining):
            return {}
        return defining.definitions_in(glossary, chain, occasion)

    def _flaw(self, index: int, chain: Chain) -> str:
        return self.flaws.get(index) or (self.proposal.bars(chain.whole) if self.proposal else "")

    def _needs(self, index: int) -> list[Need | None]:
        """The conditions in a formula of the text. None stands for one that cannot be read."""
        chains = [(self._in_force(index, chain, chain.links[0]), chain) for chain in self.chains.get(index, [])]
        return [need for glossary, chain in chains if glossary for need in needs_in(glossary, chain)]

    def _statements(
        self, index: int, place: int, defined: dict[int, Entry], around: Surroundings, occasion: defining.Occasion
    ) -> Iterator[Statement]:
        chain = self.chains[index][place]
        for at, link in enumerate(chain.links):
            shown = partial(Statement, *file_and_line(link.place), link.label, written(chain.part(at)))
            if not (glossary := self._in_force(index, chain, link)) or (
                chain.is_condition and (at not in defined or defined[at].flaw)
            ):
                continue
            try:
                yield shown(
                    **_defined(defined[at])
                    if at in defined
                    else self._weighed(glossary, index, place, at, around, occasion)
                )
            except InputError as error:
                yield shown(**_unread(error.cause))
            except Exception as error:  # nothing stops the rest
                yield shown(**_unread(str(error if isinstance(error, Undecided) else internal_error(error))))

    def _weighed(
        self, glossary: Glossary, index: int, place: int, at: int, around: Surroundings, occasion: defining.Occasion
    ) -> dict[str, Any]:
        siblings = self.chains[index]
        chain, link = siblings[place], siblings[place].links[at]
        if why := self._flaw(index, chain) or ("" if all(chain.sides[at : at + 2]) else "a side of it is missing"):
            raise InputError(why)
        glossary.unread.clear()
        sides, ranges = conventions.with_extrema(chain.sides[at : at + 2], glossary.spatial)
        statement = typeset(conventions.stated(glossary.respelled(sides[0]), link, glossary.respelled(sides[1])))
        assume = [typeset(glossary.respelled(own)) for own in ranges]
        glossary.read(statement, assume)
        doubts, unread = list(link.doubts), {entry.head.stem: entry.place for entry in glossary.unread if entry.head}
        before, after = siblings[:place][-1:], siblings[place + 1 : place + 2]
        premises = [other.whole for other in before if chain.lead & _ARROWS] + [
            other.whole for other in after if "iff" in other.lead
        ]
        doubts += ["it may be a premise"] * any("implies" in other.lead for other in after)
        doubts += ["it follows from something before it"] * bool(chain.lead & _ARROWS and not before)
        for condition in filter(None, map(conventions.as_assumption, link.conditions + premises)):
            try:
                if not (conventions.is_approach(condition) and statement.startswith(r"\lim")):
                    glossary.read(statement, [*assume, text := typeset(glossary.respelled(condition))])
                    assume.append(text)
            except (InputError, Undecided):
                doubts.append(f"its condition {written(condition)} is unread")
        weighing = Weighing(lambda more: glossary.read(statement, [*assume, *more]), self.timeout)
        entries = glossary.needed([statement])
        uses = {"uses": tuple(f"{entry.name} ({entry.place})" for entry in entries)}
        if weighing.verdict:
            return {"status": "proved", "verdict": weighing.verdict, "claim": weighing.claim} | uses
        if not at and (use := defining.another_family(glossary, chain)):
            return _defined(
                defining.adopted(glossary, defining.entry_for(glossary, use, chain.sides[1], link.place), occasion)
            )
        near = [need for other in around.near for need in self.needs(other)]
        near += [IN_BITS] * (self.may_count_bits and r"\log" in " ".join((statement, *weighing.claim.define)))
        others = [
            need
            for other in siblings
            if other is not chain and not other.is_condition
            for need in needs_in(glossary, other)
        ]
        doubts += [
            f"the definition of {name} is unread ({unread[name]})"
            for name in sorted(unread)
            if any(own.startswith(name) for own in weighing.letters)
        ]
        capitals = sorted(
            name for name in weighing.letters - glossary.ranged if name[0].isupper() or name.endswith("bm")
        )
        doubts += [
            f"{name} may be a matrix; if not, declare it in reals" for name in capitals if self.prose.has_matrices
        ]
        doubts += ["a hypothesis in its sentence is unread"] * (around.has_hypothesis and None in near)
        doubts += [
            *filter(None, [around.doubt(is_alone=len(chain.links) == 1)]),
            *self._doubts(glossary, chain, link, entries),
        ]
        outcome = weighing.outcome(
            [*filter(None, near)], [*filter(None, others), *reversed(self.earlier)], doubts, is_range=chain.is_range
        )
        if outcome["status"] == "undecided" and outcome["verdict"].witness and len(chain.links) == 1:
            own = Need(weighing.verdict.read_as, frozenset(weighing.letters), statement, is_range=False)
            self.earlier += [*filter(None, needs_in(glossary, chain))] or [own]
        return outcome | uses

    def _doubts(self, glossary: Glossary, chain: Chain, link: Link, entries: list[Entry]) -> Iterator[str]:
        use = head_of(chain.sides[0]) if link is chain.links[0] and link.is_equation else None
        if use and use.stem in glossary.declared and not glossary.lookup(use):
            yield f"it may say what {use.stem} is in one case"
        if link.note.strip() == "!" or re.search(r"[=<>]|\\(?:[lg]eq?|in|to)\b", link.note):
            yield "the note on its sign may be a condition"
        for name in sorted(name for name in glossary.spatial if f" {name} [" in " ".join(["", *keys(chain.whole)])):
            yield f"{name}[...] may be an integral"
        for entry in entries:
            if entry.is_generic and entry.section not in (None, self.section):
                yield f"{entry.name} is defined in another section ({entry.place}), and may be something else here"
            if entry.is_partial and not entry.functions:
                yield f"{entry.name} is defined only under a condition ({entry.place})"


def _unread(reason: str) -> dict[str, Any]:
    return {"status": "unread", "verdict": Verdict("undecided", reason=reason)}


def _defined(entry: Entry) -> dict[str, Any]:
    read_as = entry.plain or entry.text
    return (
        _unread(entry.flaw)
        if entry.flaw
        else {"status": "definition", "verdict": Verdict("undecided", read_as=read_as)}
    )
