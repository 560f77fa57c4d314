"""Every proved identity, slightly changed. The interpreter says which mutants are false; none of those may be proved.

A seeded sample is run. `NBDPD_MUTANTS=all pytest -s tests/test_mutations.py` runs them all, and prints the counts.
"""

import os
from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from interpreter.cases import Case
from interpreter.printing import Plain
from interpreter.trees import OPERATORS, RELATIONS, Tree, links, name, parse
from paper_points import opinion

import symbolic_nbdpd as nb
from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.errors import InputError

FULL_SIZE = os.environ.get("NBDPD_MUTANTS") == "all"
KINDS = ("sign", "exponent", "factor", "density")
KINDS_PER_IDENTITY = 2  # in the sample
OTHER_DENSITY = {name("p"): name("q"), name("q"): name("p")}
to_text = Plain()


def changes(node, parent):
    """The kind of each change to one node, and the node that takes its place."""
    if parent in ("+", "-", *RELATIONS) and node.value != 0:
        yield "sign", node.args[0] if node.op == "neg" else Tree("neg", (node,))
        yield "factor", Tree("*", (parse("2"), node))
    if node.op == "^":
        yield "exponent", node.having(1, Tree("+", (node.args[1], parse("1"))))
    if node in OTHER_DENSITY:
        yield "density", OTHER_DENSITY[node]


def mutated(node, parent="=="):
    """The tree with one change, in every way. The variables of `lim`, `subs` and `diff` are left alone."""
    if node.op not in (*RELATIONS, "and"):
        yield from changes(node, parent)
    for place, arg in enumerate(node.args[:1] if node.op in OPERATORS else node.args):
        for kind, new in mutated(arg, node.op):
            if node.op != "and" or place == 0 or new.args[0] == arg.args[0]:  # a chain's middle is written once
                yield kind, node.having(place, new)


def mutants(claim):
    """The kind of each change, the place of the definition that it is in (None: the statement), and the new tree."""
    case = Case.of(claim.statement, define=claim.define)
    heads = [text.partition("=")[0].partition("(")[0].strip() for text in claim.define]
    trees = {None: case.claim} | {place: case.define[key].body for place, key in enumerate(heads) if key in case.names}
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
    return any(link.op == "==" for link in links(parse(claim.statement)))


def outcome(claim):
    """What the interpreter says of a claim and, if it objects, what the prover says."""
    said = opinion(claim)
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
        ("sign", replace(claim, statement="d - (-1) == <p^2>")),
        ("factor", replace(claim, statement="2*d - 1 == <p^2>")),
        ("exponent", replace(claim, statement="d - 1 == <p^(2 + 1)>")),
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
def test_the_interpreter_on_known_claims(statement, said):
    assert opinion(Claim(statement)) == said
