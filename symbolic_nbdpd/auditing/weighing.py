"""From a claim's verdict to a statement's status: the ranges in which it holds, and why a failure may be no error."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

from symbolic_nbdpd.auditing.conventions import as_assumption, is_approach, with_base
from symbolic_nbdpd.auditing.displays import Chain
from symbolic_nbdpd.auditing.glossary import Glossary, Read
from symbolic_nbdpd.auditing.heads import head_of
from symbolic_nbdpd.auditing.phrases import keys, letters, symbol_of, typeset, written
from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.claims.running import verdict_on
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.search.deciding import Decision
from symbolic_nbdpd.syntax.latex.spellings import GREEK_NAMES, NUMBER_LETTERS
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import INFINITY, ZERO, Node, is_whole, walk
from symbolic_nbdpd.terms.variables import Sort, Variable
from symbolic_nbdpd.verdicts import Verdict

_POSITIVE, _BELOW_ONE, _ABOVE_ONE = "{} > 0", "0 < {} < 1", "{} > 1"
_PROVING = partial(Decision, refuting=False)
_LENGTH = re.compile(r"[a-z]\w* - [a-z]\w*")
_MIXED = 3  # the most symbols whose ranges are tried in every mixture
_PATIENCE = 3  # undecided tries after which no more are made


@dataclass(frozen=True)
class Need:
    """Something that a statement may be meant to rest on."""

    text: str  # for people
    letters: frozenset[str]
    assumption: str = ""
    change: Callable[[Claim], Claim] | None = None  # where it is no assumption
    is_range: bool = True
    is_of_function: bool = False  # a property of an arbitrary function


def _in_bits(claim: Claim) -> Claim:
    return replace(
        claim, statement=with_base(claim.statement, 2), define=tuple(with_base(text, 2) for text in claim.define)
    )


def _with_function(name: str, definition: str, claim: Claim) -> Claim:
    """The claim for one function, in place of an arbitrary one and of what is assumed of that."""
    functions, assume = (
        tuple(text for text in texts if not re.search(rf"(?<![A-Za-z]){name}(?![A-Za-z])", text))
        for texts in (claim.functions, claim.assume)
    )
    return replace(claim, functions=functions, define=(definition, *claim.define), assume=assume)


IN_BITS = Need("log_base = 2", frozenset(), change=_in_bits, is_range=False)


def needs_in(glossary: Glossary, chain: Chain) -> list[Need | None]:
    """A chain as a condition, if it is a range, a value or a constraint. None stands for any other."""
    use, tokens = head_of(chain.sides[0]), as_assumption(chain.whole)
    if not tokens or is_approach(tokens):
        return []
    try:
        if use and use.args and use.stem in glossary.arbitrary and chain.links[0].is_equation:
            change = partial(
                _with_function, use.stem, f"{written(chain.sides[0])} = {typeset(glossary.respelled(chain.sides[1]))}"
            )
            return [Need(written(chain.part(0)), frozenset([use.stem]), change=change, is_range=False)]
        reading = glossary.read(text := typeset(glossary.respelled(tokens)))[2]
    except (InputError, Undecided):
        return [None]
    names = {*map(str, reading.statement.claim.symbols), *(glossary.arbitrary.keys() & keys(tokens))}
    is_condition = names and (chain.is_range or symbol_of(chain.sides[0]) or not all(map(letters, chain.sides)))
    is_range = chain.is_range and not chain.links[0].is_equation
    lasts = names <= glossary.arbitrary.keys()
    need = Need(to_text(reading.written), frozenset(names), text, is_range=is_range, is_of_function=lasts)
    return [need if is_condition else None]


def _range(form: str, name: str) -> Need:
    return Need(form.format(name), frozenset([name]), form.format(name))


class Weighing:
    """A statement is refuted only if it fails in every natural range, and under all that is said near it."""

    def __init__(self, read: Callable[[Sequence[str]], Read], timeout: float) -> None:
        self._read, self._timeout = read, timeout
        self.claim, self._setting, self._reading = read(())
        term, facts = self._reading.statement.claim, self._reading.statement.hypotheses
        self.letters = _names(term)
        self._ranged = {
            name
            for fact in facts
            if fact.op == "rel" and fact.value != "!=" and "bracket" not in fact.ops
            for name in fact.symbols
        }
        numbers = {name for name in term.symbols if not name.pointwise or "bracket" not in term.ops}
        self._unsure = sorted(
            {*self._reading.unsure} - GREEK_NAMES - NUMBER_LETTERS
        )  # a range would make them constants
        self._free = sorted(name for name in numbers - self._ranged - {*self._unsure} if name.isidentifier())
        self.verdict = verdict_on(self.claim, timeout, 0, *[_PROVING] * bool(self._free))  # a witness is due in a range
        self._tried: dict[frozenset[Need], tuple[Claim, Verdict] | None] = {frozenset(): (self.claim, self.verdict)}

    def _under(self, needs: Sequence[Need], *options: object) -> Verdict | None:
        """None, if these cannot hold together with the assumptions."""
        if (key := frozenset(needs)) not in self._tried:
            self._tried[key] = None
            with suppress(InputError, Undecided):
                claim = self._read([need.assumption for need in needs if need.assumption])[0]
                for need in needs:
                    claim = need.change(claim) if need.change else claim
                self._tried[key] = claim, verdict_on(claim, self._timeout, 0, *options)
        return found[1] if (found := self._tried[key]) else None

    def _can_hold(self, needs: Sequence[Need]) -> bool:
        with suppress(InputError, Undecided):
            claim = self._read([need.assumption for need in needs])[0]
            return not needs or bool(verdict_on(replace(claim, statement="0 == 0"), self._timeout))
        return False

    def _outcome(self, status: str, needs: Sequence[Need] = (), **changes: Any) -> dict[str, Any]:
        claim, verdict = self._tried[frozenset(needs)] or (self.claim, self.verdict)
        shown = tuple(need.text for need in needs if status == "conditional")
        return {"status": status, "claim": claim, "verdict": replace(verdict, **changes), "needs": shown}

    def _domain(self) -> list[Need]:
        """That each logarithm and root is of a positive number, and a first divisor b - a is one, in the free reals."""
        nodes = [*walk(self._reading.statement.claim)]
        lengths = [node.args[1] for node in nodes if node.op == "div" and _LENGTH.fullmatch(to_text(node.args[1]))]
        bases = (
            node.args[0]
            for node in nodes
            if node.value in ("log", "sqrt") or (node.op == "pow" and not is_whole(node.args[1]))
        )
        own = (
            base
            for base in (*bases, *lengths[:1])
            if base.args and base.symbols & {*self._free} and base.symbols <= {*self._free, *self._ranged}
        )
        texts = (f"{to_text(base)} > 0" for base in own if base.ops.isdisjoint(("bracket", "apply", "lim")))
        return [Need(text, frozenset(), text) for text in dict.fromkeys(texts)][:6]

    def _sides(self) -> Iterator[Need]:
        """A limit may be meant from the one side on which its variable lies."""
        limits = (node for node in walk(self._reading.written) if node.op == "lim" and not node.value)
        for _, variable, point in (node.args for node in limits if node.args[2] not in (INFINITY, -INFINITY)):
            texts = (f"{to_text(variable)} {sign} {to_text(point)}" for sign in "><"[: 1 if point is ZERO else 2])
            yield from (Need(text, frozenset(), text) for text in texts)

    def _natural(self, stated: Sequence[Need]) -> list[list[Need]]:
        """The usual ranges of the symbols that have none, within those stated. The first is the widest."""
        signed = {
            name
            for need in stated
            if need.is_range and re.search(r"(?<![\w/.])0(?![\w.])|> |-", need.text)
            for name in need.letters
        }
        fixed = signed.union(*(need.text.partition(" ==")[:1] for need in stated))
        free = [name for name in self._free if name not in fixed]
        bounded = [name for name in free if any(need.is_range and {name} == need.letters for need in stated)]
        free = [name for name in free if name not in bounded]
        choices = [(form,) * len(free) for form in (_POSITIVE, _BELOW_ONE, _ABOVE_ONE)]
        choices += (
            product((_BELOW_ONE, _ABOVE_ONE), repeat=len(free))
            if len(free) <= _MIXED and self._reading.written.value != "=="
            else []
        )
        start = [*stated, *(_range(_POSITIVE, name) for name in bounded)]
        return [[*start, *map(_range, forms, free)] for forms in dict.fromkeys(choices)]

    def outcome(
        self, near: Sequence[Need], far: Sequence[Need], doubts: Sequence[str], *, is_range: bool
    ) -> dict[str, Any]:
        """Of a claim that is not proved. What is said `near` it needs a witness too; what is `far` is only tried."""
        if is_range:
            return self._doubted([], "it may be a condition") if self.verdict.witness else self._outcome("undecided")
        near, far = ([need for need in dict.fromkeys(needs) if self._bears(need)] for needs in (near, far))
        stated, cases = [need for need in near if need.is_range], [need for need in near if not need.is_range]
        stated, domain = stated if self._can_hold(stated) else [], self._domain()
        latest = {need.letters: need for need in reversed(far) if need.is_range and need.letters <= {*self._free}}
        earlier = [need for need in latest.values() if not any(need.letters & other.letters for other in stated)]
        cells = self._natural(stated)[: 1 if self._is_apart() else None]
        due = [self._natural([*stated, *own])[0] + domain for own in (cases, *([case] for case in cases))] + [
            cell + domain for cell in cells
        ]
        due += [[*cells[0], *domain, side] for side in self._sides()]
        others = (self._natural([*stated, *earlier, need])[0] + domain for need in far if not need.is_range)
        patience = 1 if "time limit" in (self.verdict.reason or "") else _PATIENCE
        for trial in {
            frozenset(trial): trial for trial in (self._natural(stated + earlier)[0], *due, *others)
        }.values():
            if verdict := self._under(trial):
                return self._least(trial)
            if not (
                patience := patience - (_is_open(verdict) and " needs " not in str(getattr(verdict, "reason", "")))
            ):
                break
        shown = next(
            (trial for trial in (*due, []) if (found := self._tried.get(frozenset(trial))) and found[1].witness), None
        )
        if shown is None:
            return self._outcome("undecided")
        if doubt := next(self._open(due), "") or next(iter(doubts), "") or self._of_form(shown, stated):
            return self._doubted(shown, doubt)
        return self._outcome("refuted", shown, repair=self._repair(shown))

    def _doubted(self, needs: Sequence[Need], doubt: str) -> dict[str, Any]:
        return self._outcome(
            "undecided", needs, verdict="undecided", repair=None, reason=f"it fails as it stands, but {doubt}"
        )

    def _least(self, needs: list[Need]) -> dict[str, Any]:
        for need in needs[::-1]:
            needs = fewer if self._under(fewer := [other for other in needs if other is not need], _PROVING) else needs
        return self._outcome("conditional", needs)

    def _bears(self, need: Need) -> bool:
        is_about = need.letters <= self.letters if need.is_range else not need.letters or need.letters & self.letters
        return bool(is_about) and need.text not in (*self._reading.shown, self.verdict.read_as)

    def _open(self, trials: Sequence[Sequence[Need]]) -> Iterator[str]:
        """The ranges and cases in which no witness is known."""
        for trial in trials:
            verdict, cases = self._under(trial), [need.text for need in trial if not need.is_range]
            if verdict is None and len(cases) == 1:
                yield f"the text has {cases[0]}, under which it cannot be read"
            elif _is_open(verdict):
                yield f"no witness was found where {', '.join(need.text for need in trial)}"

    def _with_sign(self, sign: str, needs: Sequence[Need]) -> Verdict | None:
        self._under(needs)
        claim = self._outcome("", needs)["claim"]
        with suppress(InputError):
            return verdict_on(
                replace(claim, statement=to_text(Node("rel", self._reading.written.args, sign))), self._timeout
            )
        return None

    def _is_apart(self) -> bool:
        sides = [*map(_names, self._reading.statement.claim.args)]
        return len(sides) == 2 and all(sides) and sides[0].isdisjoint(sides[1])

    def _of_form(self, needs: Sequence[Need], stated: Sequence[Need]) -> str:
        """What in its form shows that a relation may be a condition on its letters."""
        written, term, scope = self._reading.written, self._reading.statement.claim, self._setting.scope
        if written.op != "rel" or term.op != "rel":
            return ""
        left, right = map(_names, term.args)
        lone, is_equation = sorted(left ^ right), written.value == "=="
        given = {*scope.variables, *(name for need in stated for name in need.letters)}
        once = [name for name in lone if name in self._free and name not in given and _count(written, name) <= 1]
        settled = {name for need in needs if need.change for name in need.letters}
        unknown = [
            name
            for name in sorted(self.letters & scope.functions.keys() - settled)
            if (name in lone if is_equation else name not in " ".join(self._reading.shown))
        ]
        if written.value == "!=":
            return "it may only say that the sides are not always equal"
        if self._is_apart():
            return "its sides share no letter, so it may be a condition on them"
        if once and left and right:
            return f"{once[0]} is undeclared and stands on one side, so the relation may determine it"
        if unknown or self._unsure:
            return f"it may be meant for some {[*unknown, *self._unsure][0]} only; declare it, with its assumptions"
        if (
            is_equation
            and bool(left) != bool(right)
            and "lim" not in written.ops
            and not self._with_sign("!=", [*stated, *self._domain()])
        ):
            return "it may be an equation to be solved"
        bounded = [name for name in lone if scope.variables.get(name, Variable(name)).sort is Sort.VARIABLE]
        if bounded and not (left and right) and not is_equation and ZERO not in term.args:
            return f"it may be a constraint on {bounded[0]}"
        weaker = self._with_sign(written.value + "=", needs) if written.value in "<>" else None
        return "perhaps only where its sides are equal" if weaker is not None and not weaker.witness else ""

    def _repair(self, needs: Sequence[Need]) -> str | None:
        """The verdict's own, or else an inequality that is reversed."""
        sign = {"<": ">=", ">": "<="}.get((self._reading.written.value or "=")[0])
        reverse = self._with_sign(sign, needs) if sign else None
        return reverse.read_as if reverse else self._outcome("", needs)["verdict"].repair


def _is_open(verdict: Verdict | None) -> bool:
    """Whether there is no witness in a range that has points."""
    return verdict is not None and not verdict.witness and "no point was found" not in (verdict.reason or "")


def _names(term: Node) -> set[str]:
    return {*map(str, term.symbols), *(node.value.name for node in walk(term) if node.op == "apply")}


def _count(tree: Node, name: str) -> int:
    return int(tree.value == name) if tree.op == "sym" else sum(_count(arg, name) for arg in tree.args)
