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
from symbolic_nbdpd.prover.domain import Domain, Ledger, NoValue, ZeroDenominator
from symbolic_nbdpd.prover.field import Field
from symbolic_nbdpd.prover.kernel import Obstacle
from symbolic_nbdpd.prover.points import Point
from symbolic_nbdpd.prover.sampling import PLAIN_ATTEMPTS
from symbolic_nbdpd.prover.witnesses import counterexample, described
from symbolic_nbdpd.verdicts import Verdict

ALL_ATTEMPTS = 240
MAX_OBSTACLES = 12  # cases in which a witness is sought


def decide(
    claim: Node, assumptions: Sequence[Node] = (), on_witness: Callable[[Point, Node], None] | None = None
) -> Verdict:
    """Prove or refute a relation or a chain of them. An empty domain raises `InputError`.

    >>> from symbolic_nbdpd.notation.meaning import assumptions
    >>> decide(*assumptions(["sqrt(x^2) == x"])).witness["parameters"]
    {'x': '-1'}
    """
    domain = domain_of(claim, assumptions)
    found = []
    for link in claim.args if claim.op == "and" else (claim,):
        found.append(_decided(outside(link), domain, on_witness))
        if found[-1].witness:
            return replace(found[-1], witness=found[-1].witness | ({"of": to_text(link)} if link is not claim else {}))
    return kernel.follows(found) if all(found) else next(verdict for verdict in found if not verdict)


def holds(claim: Node, assumptions: Sequence[Node] = ()) -> bool:
    """Whether a claim is proved."""
    try:
        return bool(decide(claim, assumptions))
    except InputError:
        return False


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


def _decided(claim: Node, domain: Domain, on_witness: Callable[[Point, Node], None] | None) -> Verdict:
    obstacles: list[Obstacle] = []
    for thorough, attempts in ((False, range(PLAIN_ATTEMPTS)), (True, range(PLAIN_ATTEMPTS, ALL_ATTEMPTS))):
        try:
            outcome = kernel.prove(claim, replace(domain, ledger=Ledger()), thorough=thorough)
        except Undecided as why:
            outcome = obstacles or [Obstacle(domain, claim, str(why))]
        if isinstance(outcome, Verdict):
            return outcome
        obstacles, ledger = outcome, Ledger()
        places = [(claim, domain)] if "lim" not in claim.ops else []
        places += [(obstacle.claim, obstacle.domain) for obstacle in obstacles[:MAX_OBSTACLES]]
        for index, (relation, case) in enumerate(dict.fromkeys(places)):
            with suppress(Undecided):
                if found := counterexample(
                    relation, replace(case, ledger=ledger), attempts[: 240 if index == 0 else 40]
                ):
                    point, there = found
                    if on_witness:
                        on_witness(point, there)
                    linked = (fact.symbols for fact in domain.facts if len(fact.symbols) > 1)
                    mentioned = claim.symbols.union(*linked)
                    return Verdict("refuted", witness=described(point, there, mentioned, "bracket" in claim.ops))
    first = obstacles[0]
    where = ", ".join(map(to_text, first.domain.facts[len(domain.facts) :]))
    return Verdict("undecided", reason=first.reason + (f" (where {where})" if where else "") + "; no witness was found")
