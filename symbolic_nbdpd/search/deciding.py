"""From a claim to its verdict: a quick proof, a quick look for a witness, and then each of them thoroughly."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from symbolic_nbdpd.terms.tree import Node, is_pointwise, relation, symbol, walk
from symbolic_nbdpd.defaults import P, Q
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.search import kernel
from symbolic_nbdpd.kernel.cases import cases
from symbolic_nbdpd.kernel.domain import ABSENT, MAX_STEPS, NOT_NUMBERS, Domain, Ledger, NoValue, ZeroDenominator
from symbolic_nbdpd.kernel.field import Field
from symbolic_nbdpd.search.kernel import Obstacle
from symbolic_nbdpd.kernel.points import Point
from symbolic_nbdpd.kernel.ratios import Ratio
from symbolic_nbdpd.search.sampling import AIMED_FROM, PLAIN_ATTEMPTS, is_outer
from symbolic_nbdpd.search.witnesses import counterexample, described
from symbolic_nbdpd.verdicts import Verdict

ALL_ATTEMPTS = 200
MAX_OBSTACLES = 12  # cases in which a witness is sought


def decide(claim: Node, assumptions: Sequence[Node] = ()) -> Verdict:
    """Prove or refute a relation or a chain of them. An empty domain raises `InputError`.

    >>> from symbolic_nbdpd.syntax.formulas import assumptions
    >>> decide(*assumptions(["sqrt(x^2) == x"])).witness["parameters"]
    {'x': '-1'}
    """
    return Problem(claim, assumptions).decide(claim)


def holds(claim: Node, assumptions: Sequence[Node] = (), steps: int = MAX_STEPS) -> bool:
    """Whether a claim is proved within so many steps."""
    return Problem(claim, assumptions).holds(claim, steps)


def refute(claim: Node, assumptions: Sequence[Node] = ()) -> Verdict:
    """Look for a witness against a relation, and not for a proof."""
    problem, link = Problem(claim, assumptions), outside(claim)
    return problem.refuted(link, [Obstacle(problem.domain, link, "no proof was tried")], range(ALL_ATTEMPTS // 2))


def normal_form(formula: Node, assumptions: Sequence[Node] = ()) -> Node:
    """A formula as one factored fraction, with its limits taken and its brackets expanded.

    >>> from symbolic_nbdpd.syntax.formulas import formula
    >>> to_text(normal_form(formula("lim(<q*(p^h - 1)>/h, h -> 0)")))
    '<q*log(p)>'
    """
    return Problem(formula, assumptions).normal_form(formula)


class Problem:
    """The domain of a claim: its assumptions, less the zeros of its denominators. Questions on it share their work."""

    def __init__(self, claim: Node, assumptions: Sequence[Node]) -> None:
        self.domain = Domain(tuple(dict.fromkeys(map(outside, assumptions))), denominators(outside(claim)))
        self.found: tuple[Point, Node] | None = None  # the latest witness, and the claim there without its limits

    def decide(self, claim: Node) -> Verdict:
        verdicts = []
        for link in _links(claim):
            outcome = self._attempted(link, MAX_STEPS)
            verdict = outcome if isinstance(outcome, Verdict) else self.refuted(link, outcome, range(ALL_ATTEMPTS))
            if verdict.witness:
                return replace(verdict, witness=verdict.witness | ({"of": to_text(link)} if claim.op == "and" else {}))
            verdicts.append(verdict)
        return kernel.follows(verdicts) if all(verdicts) else next(verdict for verdict in verdicts if not verdict)

    def holds(self, claim: Node, steps: int = MAX_STEPS) -> bool:
        try:
            outcomes = (self._attempted(link, steps) for link in _links(claim))
            return all(isinstance(outcome, Verdict) and outcome for outcome in outcomes)
        except InputError:
            return False

    def _attempted(self, claim: Node, steps: int) -> Verdict | list[Obstacle]:
        looks: list[Verdict] = []

        def look(found: list[Obstacle]) -> bool:
            """A quick look for a witness, in each case as soon as the quick proof has stopped there."""
            if len(found) <= MAX_OBSTACLES:
                looks.append(self.refuted(claim, found[-1:], range(_first_look(claim)), whole=not looks))
            return bool(looks[-1].witness)

        obstacles: list[Obstacle] = []
        for thorough, enough in ((False, look), (True, lambda _: False)):
            self.domain.ledger.allow(steps)
            try:
                outcome = kernel.prove(claim, self.domain, thorough=thorough, enough=enough)
            except Undecided as why:
                outcome = obstacles or [Obstacle(self.domain, claim, str(why))]
            if isinstance(outcome, Verdict):
                return outcome
            obstacles = outcome
            if looks and looks[-1].witness:
                return looks[-1]
        return obstacles

    def refuted(self, claim: Node, obstacles: list[Obstacle], attempts: range, whole: bool = True) -> Verdict:
        """A witness is sought on the whole domain, then in each case where the proof stopped."""
        places = [(claim, self.domain)] if whole and "lim" not in claim.ops else []
        places += [(obstacle.claim, obstacle.domain) for obstacle in obstacles[:MAX_OBSTACLES]]
        for index, (there, case) in enumerate(dict.fromkeys(places)):
            ledger = Ledger(MAX_STEPS // (10 if index else 2))  # so that an empty case leaves steps for the others
            with suppress(Undecided):
                self.found = counterexample(
                    there, replace(case, ledger=ledger), attempts[: 40 if index else None], claim
                )
                if self.found:
                    mentioned = claim.symbols.union(*(f.symbols for f in self.domain.facts if len(f.symbols) > 1))
                    return Verdict("refuted", witness=described(*self.found, mentioned, "bracket" in claim.ops))
        where = ", ".join(map(to_text, obstacles[0].domain.facts[len(self.domain.facts) :]))
        return Verdict(
            "undecided", reason=f"{obstacles[0].reason}{where and f' (where {where})'}; no witness was found"
        )

    def guess(self, a: Node, b: Node, combine: Callable[[Ratio, Ratio], Ratio]) -> Node | None:
        """A difference or quotient of two normal forms, if it is free of the densities in the first case. Unchecked."""

        def job(field: Field) -> Node | None:
            value = combine(field.convert(outside(a)), field.convert(outside(b)))
            parts = value.all_atoms
            spatial = any(part.kind == "bracket" or (part.kind == "symbol" and is_outer(part.label)) for part in parts)
            return None if spatial else field.tree(value)

        self.domain.ledger.allow(MAX_STEPS)
        return next((found for _, found in cases(self.domain, job) if not isinstance(found, Undecided)), None)

    def normal_form(self, formula: Node) -> Node:
        inner = outside(formula)

        def job(field: Field) -> Node:
            side = kernel.resolved_side(field, inner)
            return side if side in NOT_NUMBERS else field.tree(field.convert(side))

        self.domain.ledger.allow(MAX_STEPS)
        forms: list[Node] = []
        for _, form in cases(self.domain, job):
            if form is ABSENT:
                raise NoValue(formula, ABSENT, "a limit does not exist")
            if isinstance(form, Node):
                forms.append(form)
            elif not isinstance(form, ZeroDenominator):
                raise form
        if not forms:
            raise InputError("the assumptions contradict each other, or a denominator is zero everywhere")
        widest, agree = forms[0], relation(inner, "==", forms[0])
        if len(set(forms)) > 1 and not isinstance(kernel.prove(agree, self.domain, thorough=False), Verdict):
            raise Undecided("the value has different forms in different cases")
        return substitute(widest, {name: symbol(name[:-2]) for name in filter(is_outer, widest.symbols)})


def _links(claim: Node) -> list[Node]:
    return [outside(link) for link in (claim.args if claim.op == "and" else (claim,))]


def _first_look(claim: Node) -> int:
    """The attempts at a witness that come before the thorough proof, which for an inequality can be long."""
    return PLAIN_ATTEMPTS if claim.value == "==" else AIMED_FROM


def outside(root: Node) -> Node:
    """Outside its brackets, a density is its value at one point: an ordinary symbol, which is named apart."""
    if not root.pointwise:
        return root
    names = filter(is_pointwise, root.symbols)
    return substitute(root, {name: symbol(f"{name}#0") for name in names}, in_brackets=False)


def denominators(claim: Node) -> tuple[Node, ...]:
    """The factors of the denominators that were written. Those that a derivative made have to be shown nonzero."""

    def written(node: Node) -> tuple[Node, ...]:
        parts = node.args[1:] if node.op == "given" else node.args[:3] if node.op == "lim" else node.args
        return tuple([part for part in parts if "div" in part.ops or "neg" in part.ops])

    found: dict[Node, None] = {}
    for node in walk(claim, below=written):
        inverse = node.op == "pow" and (power := -node.args[1]).op == "num" and power.value > 0
        for factor in factors(node.args[node.op == "div"]) if node.op == "div" or inverse else ():
            never_zero = factor in (P, Q) or (factor.op == "num" and factor.value != 0)
            if factor.symbols <= claim.symbols and "lim" not in factor.ops and not never_zero:
                found[factor] = None
    return tuple(found)


def factors(node: Node) -> Iterator[Node]:
    """Formulas one of which is zero wherever the product is."""
    if node.op in ("mul", "neg"):
        for arg in node.args:
            yield from factors(arg)
    elif node.op == "pow" and node.args[1].op == "num" and node.args[1].value > 0:
        yield from factors(node.args[0])
    else:
        yield node
