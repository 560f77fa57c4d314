"""What the report calls each theorem, lemma and claim, and where each stands."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from symbolic_nbdpd.claims.claim import Claim, Theorem
from symbolic_nbdpd.claims.files import ClaimFile
from symbolic_nbdpd.claims.outcomes import TheoremResult
from symbolic_nbdpd.claims.verification import Verification
from symbolic_nbdpd.report.names import Names, file_names
from symbolic_nbdpd.report.notation import Notation

_NAMED = re.compile(r"(Theorem|Corollary|Proposition|Lemma) \S")


class Index:
    """A theorem keeps the name in its `source`, if that is one. A lemma stands before the first theorem to need it."""

    def __init__(self, found: Verification) -> None:
        self.found, self.names = found, Names()
        self.stems = file_names([file.path for file in found.files])
        self._files = {str(file.path): file for file in found.files}
        self._notations: list[Notation] = []
        self._placed: set[Theorem] = set()
        self.sections: list[tuple[ClaimFile, list[TheoremResult]]] = []
        for file in found.files:
            own = [each for theorem in file.theorems if not theorem.is_lemma for each in self._with_lemmas(theorem)]
            self.sections += [(file, own)] if own else []
        self.spare = [result for result in found.lemmas if result.theorem not in self._placed]
        self.claim_files = [file for file in found.files if file.claims or file.out_of_scope]
        self._titles: dict[Claim | Theorem, str] = dict(self._theorem_titles())
        for section, file in enumerate(self.claim_files, 1):
            self._titles |= {claim: f"Claim A{section}.{place}" for place, claim in enumerate(file.claims, 1)}

    def _with_lemmas(self, theorem: Theorem) -> Iterator[TheoremResult]:
        self._placed.add(theorem)
        for cited in self.found.citations.cited_by(theorem).values():
            if isinstance(cited, Theorem) and cited.is_lemma and cited not in self._placed:
                yield from self._with_lemmas(cited)
        result = self.found.cited(theorem.id, theorem.file)
        assert isinstance(result, TheoremResult)
        yield result

    @property
    def results(self) -> list[TheoremResult]:
        return [*(result for _, own in self.sections for result in own), *self.spare]

    def _theorem_titles(self) -> Iterator[tuple[Theorem, str]]:
        """The others are numbered, past the numbers that the sources use."""
        theorems = [result.theorem for result in self.results]
        sources, counts = Counter(theorem.source for theorem in theorems), Counter[str]()
        taken = {source.partition(",")[0] for source in sources}
        for theorem in theorems:
            if _NAMED.match(theorem.source) and sources[theorem.source] == 1:
                yield theorem, theorem.source
                continue
            kind = "Lemma" if theorem.is_lemma else "Proposition" if theorem.then else "Outline"
            counts[kind] += 1
            while f"{kind} {counts[kind]}" in taken:
                counts[kind] += 1
            yield theorem, f"{kind} {counts[kind]}"

    def title(self, entry: Claim | Theorem) -> str:
        """As in "Lemma 3", or "Theorem 2 (converse)" for the source "Theorem 2, converse"."""
        name, _, rest = self._titles[entry].partition(", ")
        return f"{name} ({rest})" if rest else name

    def is_named(self, theorem: Theorem) -> bool:
        return self._titles[theorem] == theorem.source

    def reference(self, name: str, file: str) -> str:
        """The title of what a file cites, with its status unless it is proved."""
        status = self.found.cited(name, file).status
        title = self.title(self.found.citations.resolve(name, file))
        return title if status == "proved" else f"{title} ({'not a proof' if status == 'outline' else status})"

    def notation(self, entry: Claim | Theorem) -> Notation:
        """A new one, which has told the reader nothing."""
        claim = entry if isinstance(entry, Claim) else replace(entry.setting, assume=entry.setting.assume + entry.given)
        notation = Notation(claim, self._files[entry.file].typeset, entry.file, logic=isinstance(entry, Theorem))
        self._notations.append(notation)
        return notation

    @property
    def builtins(self) -> set[str]:
        """The names of the notation that the pages so far have used."""
        return set[str]().union(*(notation.builtins for notation in self._notations))
