"""From a claim to its verdict: a quick proof, a quick look for a witness, and then each of them thoroughly."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from symbolic_nbdpd.calculus.tree import INFINITY, Node, P, Q, is_pointwise, substitute, symbol, walk
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.notation.text import to_text
from symbolic_nbdpd.prover import kernel
from symbolic_nbdpd.prover.cases import cases
from symbolic_nbdpd.prover.domain import MAX_STEPS, Domain, Ledger, NoValue, ZeroDenominator
from symbolic_nbdpd.prover.field import Field
from symbolic_nbdpd.prover.kernel import Obstacle
from symbolic_nbdpd.prover.points import Point
from symbolic_nbdpd.prover.sampling import AIMED_FROM, PLAIN_ATTEMPTS
from symbolic_nbdpd.prover.witnesses import counterexample, described
from symbolic_nbdpd.verdicts import Verdict

OnWitness = Callable[[Point, Node], None]  # is given the point, and the claim there without its limits
ALL_ATTEMPTS = 200
MAX_OBSTACLES = 12  # cases in which a witness is sought


def decide(claim: Node, assumptions: Sequence[Node] = (), on_witness: OnWitness | None = None) -> Verdict:
    """Prove or refute a relation or a chain of them. An empty domain raises `InputError`.

    >>> from symbolic_nbdpd.notation.meaning import assumptions
    >>> decide(*assumptions(["sqrt(x^2) == x"])).witness["parameters"]
    {'x': '-1'}
    """
    domain, found = domain_of(claim, assumptions), []
    for link in _links(claim):
        outcome = _attempted(link, domain, MAX_STEPS, on_witness)
        later = range(_first_look(link), ALL_ATTEMPTS)
        verdict = outcome if isinstance(outcome, Verdict) else _refuted(link, domain, outcome, later, on_witness)
        if verdict.witness:
            return replace(verdict, witness=verdict.witness | ({"of": to_text(link)} if claim.op == "and" else {}))
        found.append(verdict)
    return kernel.follows(found) if all(found) else next(verdict for verdict in found if not verdict)


def holds(claim: Node, assumptions: Sequence[Node] = (), steps: int = MAX_STEPS) -> bool:
    """Whether a claim is proved within so many steps."""
    domain = domain_of(claim, assumptions)
    try:
        outcomes = (_attempted(link, domain, steps, None) for link in _links(claim))
        return all(isinstance(outcome, Verdict) and outcome for outcome in outcomes)
    except InputError:
        return False


def refute(claim: Node, assumptions: Sequence[Node] = ()) -> Verdict:
    """Look for a witness against a relation, and not for a proof."""
    domain, link = domain_of(claim, assumptions), outside(claim)
    return _refuted(link, domain, [Obstacle(domain, link, "no proof was tried")], range(ALL_ATTEMPTS // 2), None)


def normal_form(formula: Node, assumptions: Sequence[Node] = ()) -> Node:
    """A formula as one factored fraction, with its limits taken and its brackets expanded.

    >>> from symbolic_nbdpd.notation.meaning import formula
    >>> to_text(normal_form(formula("lim(<q*(p^h - 1)>/h, h -> 0)")))
    '<q*log(p)>'
    """
    domain, inner = domain_of(formula, assumptions), outside(formula)

    def job(field: Field) -> Node:
        side = kernel.resolved_side(field, inner)
        return field.tree(field.convert(side)) if side is inner and side not in (INFINITY, -INFINITY) else side

    forms = [form for _, form in cases(domain, job) if not isinstance(form, ZeroDenominator)]
    for form in forms:
        if isinstance(form, Undecided):
            raise form
        if form is kernel.ABSENT:
            raise NoValue(formula, form, "a limit does not exist")
    if not forms:
        raise InputError("the assumptions contradict each other, or a denominator is zero everywhere")
    widest = next(form for form in forms if isinstance(form, Node))
    if len(set(forms)) > 1 and not isinstance(
        kernel.prove(Node("rel", (inner, widest), "=="), domain, thorough=False), Verdict
    ):
        raise Undecided("the value has different forms in different cases")
    return substitute(widest, {name: symbol(name[:-2]) for name in widest.symbols if name.endswith("#0")})


def outside(root: Node) -> Node:
    """Outside its brackets, a density is its value at one point: an ordinary symbol, which is named apart."""
    if not root.pointwise:
        return root
    return substitute(
        root, {name: symbol(f"{name}#0") for name in filter(is_pointwise, root.symbols)}, in_brackets=False
    )


def domain_of(claim: Node, assumptions: Sequence[Node]) -> Domain:
    facts = tuple(dict.fromkeys(map(outside, assumptions)))
    return Domain(facts, tuple(dict.fromkeys(denominators(outside(claim)))))


def denominators(claim: Node) -> Iterator[Node]:
    """The factors of the denominators that were written. Those that a derivative made have to be shown nonzero."""
    free = claim.symbols
    for node in walk(claim, below=lambda n: n.args[1:] if n.op == "given" else n.args[:3] if n.op == "lim" else n.args):
        negative_power = node.op == "pow" and (node.args[1].op == "neg" and node.args[1].args[0].op == "num")
        if node.op == "div" or (negative_power and node.args[1].args[0].value > 0):
            for factor in factors(node.args[node.op == "div"]):
                if factor.symbols <= free and "lim" not in factor.ops and not _never_zero(factor):
                    yield factor


def _never_zero(factor: Node) -> bool:
    return factor in (P, Q) or (factor.op == "num" and factor.value != 0)


def factors(node: Node) -> Iterator[Node]:
    if node.op in ("mul", "neg"):
        for arg in node.args:
            yield from factors(arg)
    elif node.op == "pow" and node.args[1].op == "num" and node.args[1].value > 0:
        yield from factors(node.args[0])
    else:
        yield node


def _links(claim: Node) -> list[Node]:
    return [outside(link) for link in (claim.args if claim.op == "and" else (claim,))]


def _first_look(claim: Node) -> int:
    """The attempts at a witness that come before the thorough proof, which for an inequality can be long."""
    return PLAIN_ATTEMPTS if claim.value == "==" else AIMED_FROM


def _attempted(claim: Node, domain: Domain, steps: int, on_witness: OnWitness | None) -> Verdict | list[Obstacle]:
    obstacles: list[Obstacle] = []
    for thorough in (False, True):
        try:
            outcome = kernel.prove(claim, replace(domain, ledger=Ledger(steps)), thorough=thorough)
        except Undecided as why:
            outcome = obstacles or [Obstacle(domain, claim, str(why))]
        if isinstance(outcome, Verdict):
            return outcome
        obstacles = outcome
        if (
            not thorough
            and (found := _refuted(claim, domain, obstacles, range(_first_look(claim)), on_witness)).witness
        ):
            return found
    return obstacles


def _refuted(
    claim: Node, domain: Domain, obstacles: list[Obstacle], attempts: range, on_witness: OnWitness | None
) -> Verdict:
    """A witness is sought on the whole domain, then in each case where the proof stopped."""
    places, ledger = [(claim, domain)] if "lim" not in claim.ops else [], Ledger(MAX_STEPS // 2)
    places += [(obstacle.claim, obstacle.domain) for obstacle in obstacles[:MAX_OBSTACLES]]
    for index, (relation, case) in enumerate(dict.fromkeys(places)):
        with suppress(Undecided):
            found = counterexample(relation, replace(case, ledger=ledger), attempts[: 40 if index else None], claim)
            if found:
                if on_witness:
                    on_witness(*found)
                linked = (fact.symbols for fact in domain.facts if len(fact.symbols) > 1)
                return Verdict(
                    "refuted", witness=described(*found, claim.symbols.union(*linked), "bracket" in claim.ops)
                )
    first = obstacles[0]
    where = ", ".join(map(to_text, first.domain.facts[len(domain.facts) :]))
    return Verdict("undecided", reason=first.reason + (f" (where {where})" if where else "") + "; no witness was found")
