"""Every proved identity, slightly changed. The oracle says which mutants are false; none of those may be proved.

A seeded sample is run. `NBDPD_MUTANTS=all pytest -s tests/test_mutations.py` runs them all, and prints the counts.
"""

import os
from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from paper_points import opinion

import symbolic_nbdpd as nb
from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.claims.setting import Setting
from symbolic_nbdpd.defaults import P, Q
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.syntax.reading import read
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import Node, number, walk

FULL_SIZE = os.environ.get("NBDPD_MUTANTS") == "all"
KINDS = ("sign", "exponent", "factor", "density")
KINDS_PER_IDENTITY = 2  # in the sample


def changes(node, parent):
    """The kind of each change to one node, and the node that takes its place."""
    if parent in ("add", "rel") and node.value != 0:
        yield "sign", -node
        yield "factor", Node("mul", (number(2), node))
    if node.op == "pow":
        yield "exponent", node.with_args(node.args[0], node.args[1] + 1)
    if node in (P, Q):
        yield "density", Q if node is P else P


def mutated(node, parent="rel"):
    """The tree with one change, in every way. The variables of `lim`, `subs` and `diff` are left alone."""
    if node.op not in ("rel", "and"):
        yield from changes(node, parent)
    for place, arg in enumerate(node.args):
        if place == 0 or not (node.op in ("lim", "subs") or node.value == "diff"):
            for kind, new in mutated(arg, node.op):
                yield kind, node.with_args(*node.args[:place], new, *node.args[place + 1 :])


def used_definitions(tree, definitions):
    waiting, found = [tree], {}
    while waiting:
        names = (node.value.rstrip("'") for node in walk(waiting.pop()) if node.op in ("sym", "call"))
        fresh = {name: definitions[name].body for name in names if name in definitions and name not in found}
        found |= fresh
        waiting += fresh.values()
    return found


def mutants(claim):
    """The kind of each change, the place of the definition that it is in (None: the statement), and the new tree."""
    setting = Setting(claim)
    written = read(claim.statement, setting.names)
    used = used_definitions(written, setting.scope.definitions)
    heads = [text.partition("=")[0].partition("(")[0].strip() for text in claim.define]
    trees = {None: written} | {place: used[name] for place, name in enumerate(heads) if name in used}
    return [(kind, place, new) for place, tree in trees.items() for kind, new in dict.fromkeys(mutated(tree))]


def as_claim(claim, place, tree):
    if place is None:
        return replace(claim, statement=to_text(tree))
    text = f"{claim.define[place].partition('=')[0]}= {to_text(tree)}"
    return replace(claim, define=(*claim.define[:place], text, *claim.define[place + 1 :]))


def sampled(claim):
    rng, every = Random(claim.id), mutants(claim)
    kinds = [kind for kind in KINDS if any(mutant[0] == kind for mutant in every)]
    chosen = rng.sample(kinds, min(KINDS_PER_IDENTITY, len(kinds)))
    return [rng.choice([mutant for mutant in every if mutant[0] == kind]) for kind in chosen]


def is_identity(claim):
    written = read(claim.statement, Setting(claim).names)
    return any(link.op == "rel" and link.value == "==" for link in (written, *written.args))


def outcome(claim):
    """What the oracle says of a claim and, if it objects, what the prover says."""
    try:
        said = opinion(Setting(claim).read(claim.statement))
    except (InputError, Undecided):
        return "unreadable", None
    try:
        return said, nb.check(claim).verdict if said in ("false", "undefined") else None
    except InputError:
        return said, "bad input"


def test_false_mutants_are_refuted_and_never_proved():
    identities = [claim for claim in nb.load_claims() if claim.expect == "proved" and is_identity(claim)]
    counts, false_kinds, proved, missed = Counter(), Counter(), [], []
    for claim in identities:
        for kind, place, tree in mutants(claim) if FULL_SIZE else sampled(claim):
            mutant = as_claim(claim, place, tree)
            said, verdict = outcome(mutant)
            counts[said, verdict] += 1
            false_kinds[kind, "statement" if place is None else "definition"] += said == "false"
            text = f"{claim.id}: {mutant.statement if place is None else mutant.define[place]}"
            proved += [text] * (verdict == "proved")
            missed += [text] * (said == "false" and verdict != "refuted")
    print(f"{len(identities)} identities", counts, *missed, sep="\n")
    assert not proved
    assert len(missed) <= 0.01 * false_kinds.total(), missed
    assert false_kinds.total() > len(identities)
    assert len(+false_kinds) == 2 * len(KINDS)


def test_each_kind_of_change_is_made_in_statements_and_definitions():
    claim = Claim("d - 1 == <p^2>", define=("unused = <q>", "d = <q*p>"))
    made = {(kind, as_claim(claim, place, tree)) for kind, place, tree in mutants(claim)}
    assert made >= {
        ("sign", replace(claim, statement="d + 1 == <p^2>")),
        ("factor", replace(claim, statement="2*d - 1 == <p^2>")),
        ("exponent", replace(claim, statement="d - 1 == <p^3>")),
        ("density", replace(claim, define=("unused = <q>", "d = <p*p>"))),
    }
    assert all(mutant.define[0] == "unused = <q>" for _, mutant in made)


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("<p*s> == <p*(s' + s^2)> == <q> - 1", "true"),
        ("<q*p> == <p^2>", "false"),
        ("lim(<q*(p^h - 1)>/h, h -> 0) == <q*log(p)>", "true"),
        ("lim((exp(h) - 1 - h)/h^2, h -> 0) == 1/2 + 1e-9", "false"),
        ("lim(log(h), h -> 0+) == -oo", "true"),
        ("lim(h^3*exp(-h), h -> oo) == 0", "true"),
        ("lim(abs(h)/h, h -> 0) == 1", "undefined"),
        ("log(-<p^2>) == 0", "undefined"),
        ("lim(1/log(h), h -> oo) == 0", "unknown"),
    ],
)
def test_the_oracle_on_known_claims(statement, said):
    assert opinion(Setting(Claim(statement)).read(statement)) == said
