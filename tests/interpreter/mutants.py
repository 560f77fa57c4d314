"""A claim with one constant, sign, exponent or relation changed."""

from dataclasses import replace
from fractions import Fraction

from interpreter.cases import Case
from interpreter.generating import places
from interpreter.trees import RELATIONS, Tree, links, number, replaced

_OPPOSITE = {"+": "-", "-": "+"}


def case_of(claim):
    """The case for a claim of a file, with only the definitions that it uses."""
    entries = claim.declared.entries
    sorts = {key: tuple(word for word, own, _ in entries if own == key) for key in claim.declared.keys - {"reals"}}
    if "scores" in sorts or "p" not in sorts.get("densities", "p"):
        sorts["scores"] = {word: density for word, own, density in entries if own == "scores"}
    texts = claim.statement, claim.assume, claim.define, claim.functions, claim.model
    case = Case.of(*texts, support=claim.support, **sorts)
    return replace(case, define={key: own for key, own in case.define.items() if key in case.names})


def _changes(node, is_side):
    if node.op in RELATIONS:
        yield from (("relation", node._replace(op=op)) for op in RELATIONS if op != node.op)
    if node.op == "num":
        yield from (("constant", number(value)) for value in (node.value + 1, abs(node.value - 1)))
    if node.op == "num" or is_side:
        yield from (("constant", Tree("*", (number(Fraction(k, 100)), node))) for k in (99, 101))
    if node.op in _OPPOSITE:
        yield "sign", node._replace(op=_OPPOSITE[node.op])
    if node.op == "neg" or is_side:
        yield "sign", node.args[0] if node.op == "neg" else Tree("neg", (node,))
    if node.op == "^":
        yield from (("exponent", node.having(1, Tree(op, (node.args[1], number(Fraction(1)))))) for op in "+-")


def mutants(case, rng, count):
    """Up to `count` of them, each of another kind while there is one."""
    claim, kinds = rng.choice(links(case.claim)), {}
    for path, node in places(claim):
        for kind, new in _changes(node, len(path) == 1 and node.value not in (0, "oo")):
            kinds.setdefault(kind, []).append(replaced(claim, path, new))
    shuffled = [rng.sample(own, len(own)) for own in rng.sample([*kinds.values()], len(kinds))]
    in_turn = [own[turn] for turn in range(count) for own in shuffled if own[turn:]]
    return [replace(case, claim=new) for new in in_turn[:count]]
