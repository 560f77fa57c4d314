"""Why a relation that fails may still be no error: from its place in the manuscript, and from its own form."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from symbolic_nbdpd.auditing.chains import Chain, Link
from symbolic_nbdpd.auditing.conventions import EMPIRICAL
from symbolic_nbdpd.auditing.glossary import Entry, Glossary
from symbolic_nbdpd.auditing.heads import head_of
from symbolic_nbdpd.auditing.phrases import keys
from symbolic_nbdpd.claims.setting import Reading
from symbolic_nbdpd.defaults import THETA
from symbolic_nbdpd.syntax.latex.spellings import GREEK_NAMES, NUMBER_LETTERS
from symbolic_nbdpd.syntax.scope import Scope
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import ONE, ZERO, Node, walk
from symbolic_nbdpd.terms.variables import Sort, Variable
from symbolic_nbdpd.verdicts import Verdict


def of_notation(glossary: Glossary, chain: Chain, link: Link, entries: Sequence[Entry]) -> Iterator[str]:
    """What may be meant otherwise than it was read. The `entries` are the definitions that it uses."""
    use = head_of(chain.sides[0]) if link is chain.links[0] and link.is_equation else None
    if use and use.stem in glossary.declared and not glossary.lookup(use):
        yield f"it may say what {use.stem} is in one case"
    if link.note.strip() == "!" or re.search(r"[=<>]|\\(?:[lg]eq?|in|to)\b", link.note):
        yield "the note on its sign may be a condition"
    operators = re.findall(r"(?<!_ )(?<!sim )\b(\w+) \[", " ".join(keys(chain.whole)))
    yield from (f"{name}[...] may be an integral" for name in operators if name in glossary.spatial)
    for entry in entries:
        is_letter = entry.is_generic and len(entry.parameters) < 2
        if is_letter and entry.section not in (None, glossary.shared.section):
            yield f"{entry.name} is defined in another section ({entry.place}), and may be something else here"
        yield entry.doubt


def names_in(term: Node) -> set[str]:
    return {*map(str, term.symbols), *(node.value.name for node in walk(term) if node.op == "apply")}


def unsure_letters(reading: Reading) -> list[str]:
    """Those that may vary over the space. A range would make them constants."""
    return sorted(name for name in reading.unsure if name.split("_")[0] not in GREEK_NAMES | NUMBER_LETTERS)


def is_apart(term: Node) -> bool:
    sides = [*map(names_in, term.args)]
    return len(sides) == 2 and all(sides) and sides[0].isdisjoint(sides[1])


def _count(tree: Node, name: str) -> int:
    return int(tree.value == name) if tree.op == "sym" else sum(_count(arg, name) for arg in tree.args)


def _is_mean(side: Node, density: str) -> bool:
    """Whether a density only weighs something else, as in a constraint on a moment."""
    factors = (
        part for node in walk(side) if node.op == "bracket" and node.args[0].op == "mul" for part in node.args[0].args
    )
    return _count(side, density) == 1 and any(part.value == density for part in factors)


@dataclass
class Failure:
    """A relation that has a witness."""

    reading: Reading
    scope: Scope
    verdict: Verdict
    chain: Chain
    free: Collection[str]  # the numbers of which nothing is declared or said
    settled: Collection[str]  # the arbitrary functions for which the text gives a formula
    decide: Callable[[str], Verdict | None]  # another claim, under the same assumptions

    def with_sign(self, sign: str) -> Verdict | None:
        return self.decide(to_text(Node("rel", self.reading.written.args, sign)))

    def doubts(self) -> Iterator[str]:
        """What in its form shows that it may be a condition on its letters."""
        written, term = self.reading.written, self.reading.statement.claim
        if written.op != "rel" or term.op != "rel":
            return
        (left, right), is_equation = map(names_in, term.args), written.value == "=="
        lone = sorted(left ^ right)
        sorts = {name: self.scope.variables.get(name, Variable(name)).sort for name in lone}
        if written.value == "!=":
            yield "it may only say that the sides are not always equal"
        if self._is_rounded():
            yield "its decimals may be rounded"
        if any(node.op == "pow" and node.args[0].op == "sym" and node.args[1] in (ZERO, ONE) for node in walk(written)):
            yield "a raised 0 or 1 may be a label"
        if is_apart(term):
            yield "its sides share no letter, so it may be a condition on them"
        if any(
            one.pointwise and not other.pointwise and "bracket" in other.ops
            for one, other in (term.args, term.args[::-1])
        ):
            yield "one side is a value at a point, and the other is over the whole space"
        inner = {name for node in walk(term) if node.op == "bracket" for name in names_in(node)}
        for name in lone if left and right else () if is_equation else sorted({*lone} - inner):
            is_parameter = name == THETA.value and "bracket" in term.ops
            if name in self.free and not is_parameter and self._may_determine(name, written.args[name in right]):
                yield f"{name} is undeclared and stands on one side, so the relation may determine it"
            is_case = sorts[name] is Sort.DENSITY and (len(self.chain.links) == 1 or name == EMPIRICAL)
            is_mean = sorts[name] is Sort.DENSITY and _is_mean(term.args[name in right], name)
            if (is_mean or (is_equation and is_case)) and not self.verdict.repair:
                yield f"{name} stands on one side, and may be a particular density"
        for name in sorted((left | right) & self.scope.functions.keys() - {*self.settled}):
            if name in lone if is_equation else name not in " ".join(self.reading.shown):
                yield f"it may be meant for some {name} only; declare it, with its assumptions"
        for name in unsure_letters(self.reading):
            yield f"it may be meant for some {name} only; declare it, with its assumptions"
        is_open = not self.verdict.repair and {*lone} & {*self.free}  # its roots may lie outside the natural ranges
        is_valued = is_equation and bool(left) != bool(right) and "lim" not in written.ops
        if is_valued and (is_open or not self.with_sign("!=")):
            yield "it may be an equation to be solved"
        if not (is_equation or (self.verdict.repair if left and right else ZERO in term.args)):
            yield from (f"it may be a constraint on {name}" for name in lone if sorts[name] is Sort.VARIABLE)
        if written.value in "<>" and (weaker := self.with_sign(written.value + "=")) is not None and not weaker.witness:
            yield "perhaps only where its sides are equal"

    def _is_rounded(self) -> bool:
        """Whether the sides agree to the last decimal that is written, or as nearly as a few rounded factors do."""
        places = [len(digits) for digits in re.findall(r"\d\.(\d+)", " ".join(keys(self.chain.whole)))]
        with suppress(KeyError, ValueError):
            left, right = (Fraction((self.verdict.witness or {})[side]) for side in ("left", "right"))
            return bool(places) and abs(left - right) <= max(Fraction(1, 10 ** max(places)), abs(left) / 100)
        return False

    def _may_determine(self, name: str, side: Node) -> bool:
        """A letter that stands several times may be meant to cancel, and one in an integral may drop out."""
        is_likely = _count(side, name) <= 1 or (self.reading.written.value == "==" and not self.verdict.repair)
        return is_likely and not self.decide(f"diff({to_text(side)}, {name}) == 0")
