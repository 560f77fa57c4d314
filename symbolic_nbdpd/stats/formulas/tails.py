"""Whether an influence function is bounded, decided by the prover at the ends of the support.

The influence is a combination, with finite coefficients, of 1, p^gamma, and p^gamma times each score. It is bounded if
those are continuous and have finite limits at the ends. The coefficient of a parameter's own score is a diagonal entry
of a positive definite matrix, so it is unbounded if that term grows and outgrows the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from symbolic_nbdpd import search
from symbolic_nbdpd.arrangement.expansion import Expansion, parted, with_powers
from symbolic_nbdpd.defaults import X
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.syntax.hypotheses import fixing
from symbolic_nbdpd.terms.substitution import fresh, substitute
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import INFINITY, ONE, ZERO, Node, function, limit, relation, rewrite, symbol, walk
from symbolic_nbdpd.theory.models import Model, log_density, scores

_WITH_POLES = ("log", "Gamma", "digamma", "polygamma")


@dataclass(frozen=True)
class Finding:
    """`holds` is True or False only if that is proved for every value of the parameters. Print the whole finding."""

    holds: bool | None
    answer: str  # yes, no, undecided, or the condition that it depends on
    reason: str

    def __str__(self) -> str:
        return f"{self.answer}: {self.reason}"


@dataclass(frozen=True)
class End:
    point: Node
    side: str

    def __str__(self) -> str:
        return f"as x -> {to_text(self.point)}"


@dataclass(frozen=True)
class Tails:
    """A model with the power `gamma`, under some facts. `fixed` gives symbols their values."""

    model: Model
    gamma: Node
    facts: tuple[Node, ...]
    fixed: tuple[tuple[str, Node], ...] = ()

    @property
    def ends(self) -> list[End]:
        """The upper end, and the lower one unless that is the first of some counts."""
        lower, upper = self.model.ends()
        both = [End(upper or INFINITY, "-" if upper else ""), End(lower or -INFINITY, "+" if lower else "")]
        return both[: 1 if self.model.discrete and lower else 2]

    def _formula(self, formula: Node) -> Node:
        return substitute(formula, dict(self.fixed))

    @property
    def terms(self) -> list[Node]:
        """p^gamma, then p^gamma times each score."""
        power = self._formula(self.model.density) ** self.gamma
        return [power, *(power * self._formula(with_powers(score)) for score in scores(self.model).values())]

    def at(self, end: End) -> list[Node | None]:
        """The limit of each term; None where it was not found."""
        if self.model.discrete:
            return [ZERO if end.point is INFINITY and self._passes_ratio_test(end) else None] * len(self.terms)
        return [self._limit(term, end) for term in self.terms]

    def _passes_ratio_test(self, end: End) -> bool:
        density, *factors = (self._formula(f) for f in (self.model.density, *scores(self.model).values()))
        decay, *growth = (self._limit(substitute(f, {X.value: X + 1}) / f, end) for f in (density, *factors))
        return bool(decay and {*growth} == {ONE} and search.holds(relation(decay, "<", 1), self.facts))

    def _limit(self, formula: Node, end: End) -> Node | None:
        return _limit(formula, end, self.facts)

    def _is_continuous(self) -> bool:
        lower, upper = self.model.ends()
        inside = [relation(X, kind, end) for kind, end in ((">", lower), ("<", upper)) if end]
        needs = (need for node in walk(*self.terms) if (need := _no_pole(node)) and X.value in need.symbols)
        return self.model.discrete or all(search.holds(need, [*self.facts, *inside]) for need in needs)

    def _bounded(self, index: int) -> tuple[bool | None, str]:
        if self.model.discrete and all(self.model.ends()):
            return True, "the support is a finite set"
        for end in self.ends:
            limits = self.at(end)
            if all(value is not None and is_finite(value) for value in limits):
                continue
            own, value = self.terms[1 + index], limits[1 + index]
            others = (self._limit(term / own, end) for place, term in enumerate(self.terms) if place != 1 + index)
            if value is not None and not is_finite(value) and all(ratio is ZERO for ratio in others):
                return False, f"it is unbounded {end}"
            seen = "was not shown to be bounded" if None in limits else "is unbounded"
            return None, f"it is not decided, since p^gamma or p^gamma times a score {seen} {end}"
        if not self._is_continuous():
            return None, "p^gamma and the scores were not shown to be continuous within the support"
        return True, "p^gamma and p^gamma times each score have finite limits " + " and ".join(map(str, self.ends))

    def bounded(self, index: int) -> Finding:
        """For the parameter in that place. It may turn on the signs of the powers with which p leaves its ends."""
        if len(powers := self._open_powers()) > 1:
            return self._where_p_vanishes(index, powers)
        holds, reason = self._bounded(index)
        if holds is not None or not powers:
            return Finding(holds, {True: "yes", False: "no", None: "undecided"}[holds], reason)
        cases = {case: tails._bounded(index) for case, tails in self._cases(powers[0])}
        sure = [case for case, (holds, _) in cases.items() if holds]
        if not sure:
            return Finding(None, "undecided", reason)
        rest = "; ".join(dict.fromkeys(reason for holds, reason in cases.values() if not holds))
        exact = all(holds is not None for holds, _ in cases.values())
        return Finding(
            None,
            f"{'exactly' if exact else 'yes'} if {' or '.join(sure)}",
            f"otherwise {rest}" if rest else cases[sure[0]][1],
        )

    def _where_p_vanishes(self, index: int, powers: Sequence[Node]) -> Finding:
        case = [relation(left, ">", right) for left, right in map(_sides, powers)]
        holds, reason = replace(self, facts=(*self.facts, *case))._bounded(index)
        if not holds:
            return Finding(None, "undecided", reason)
        return Finding(None, f"yes if {' and '.join(map(to_text, case))}", "otherwise it is not decided")

    def _open_powers(self) -> list[Node]:
        """The coefficients in log p of log(x), and of the logarithm of the way to the upper end, of open sign."""
        expand, upper = Expansion((), self.model.positive), self.model.ends()[1]
        logs = parted(expand(self._formula(log_density(self.model))), X.value)
        distances = (expand.tidy(function("log", way)) for way in (X, *([upper - X] if upper else [])))
        powers = (expand.tree(logs.get(frozenset({(log, ONE.value)}), {})) for log in distances)
        return [power for power in powers if power.symbols and not search.holds(relation(power, ">", 0), self.facts)]

    def _cases(self, power: Node) -> list[tuple[str, "Tails"]]:
        sides, cases = _sides(power), []
        for kind in (">", "==", "<"):
            case = relation(sides[0], kind, sides[1])
            if not search.holds(relation(sides[0], {">": "<=", "==": "!=", "<": ">="}[kind], sides[1]), self.facts):
                values = dict([pair]) if (pair := fixing(case)) else {}
                facts = (substitute(fact, values) for fact in (*self.facts, *([] if values else [case])))
                kept = tuple(fact for fact in facts if fact.symbols)
                cases.append((to_text(case), Tails(self.model, self.gamma, kept, (*self.fixed, *values.items()))))
        return cases


def _sides(power: Node) -> tuple[Node, Node]:
    """Those of `shape > 1`, for the power shape - 1."""
    tidy = Expansion().tidy
    constant = tidy(substitute(power, dict.fromkeys(power.symbols, 0))) if "div" not in power.ops else ZERO
    return tidy(power - constant), tidy(-constant)


def is_finite(value: Node) -> bool:
    return INFINITY not in walk(value)


def _no_pole(node: Node) -> Node | None:
    """What keeps one operation finite, and its value bounded nearby."""
    if node.op == "div":
        return relation(node.args[1], "!=", 0)
    if node.op == "pow" and not (node.args[1].op == "num" and node.args[1].value > 0):
        return relation(node.args[0], "!=", 0)
    return relation(node.args[-1], ">", 0) if node.op == "fn" and node.value in _WITH_POLES else None


@cache
def _limit(formula: Node, end: End, facts: Sequence[Node]) -> Node | None:
    """A constant value of Gamma or digamma gets a letter meanwhile, or the prover would spend long on its bounds."""
    special = (node for node in walk(formula) if node.value in ("Gamma", "digamma") and X.value not in node.symbols)
    constants = [node for node in special if node.op == "fn" and search.holds(relation(node.args[0], ">", 0), facts)]
    letters = {node: symbol(f"constant#{index}") for index, node in enumerate(constants)}
    signs = [relation(letter, ">", 0) for node, letter in letters.items() if node.value == "Gamma"]
    copy = fresh(X.value, formula)
    lettered = substitute(rewrite(formula, lambda node, _: letters.get(node)), {X.value: copy})
    try:
        found = search.normal_form(limit(lettered, copy, end.point, end.side), [*facts, *signs])
        return substitute(found, {letter.value: node for node, letter in letters.items()})
    except (Undecided, InputError):
        return None
