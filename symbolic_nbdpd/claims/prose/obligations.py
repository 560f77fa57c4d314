"""A claim that is no relation, such as `equivalent`, by the obligations of its criterion."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from symbolic_nbdpd.claims.prose.outline import Step, headed, listed
from symbolic_nbdpd.claims.prose.spelling import Spelling, shortest
from symbolic_nbdpd.kernel.theorem import Theorem
from symbolic_nbdpd.terms.derivative import derivative
from symbolic_nbdpd.terms.tree import FALSE, Node, rewrite, symbol
from symbolic_nbdpd.typeset.sheet import plain


def obligations(
    say: Spelling,
    reasons: Callable[[Theorem], list[Step]],
    theorem: Theorem,
    premises: Sequence[Theorem],
    record: Mapping[Node, Any],
    uses: Sequence[str],
) -> list[Step]:
    """The new letters, the criterion, and then each obligation that is not obvious."""
    claims = [premise.conclusion for premise in premises]
    letters, formulas = _in_letters(claims)
    letters |= {name: value for name, value in record.items() if any(name.value in claim.symbols for claim in claims)}
    steps = [Step(f"{say.naming(letters)}.")] if letters else []
    named, slopes = [], dict[Node, Node]()
    for formula, name in zip(formulas, "d" if len(formulas) == 1 else "ab", strict=False):
        letter, case = say.letter(formula, [name]), next(p for p in premises if formula in p.conclusion.args).record[0]
        named.append(f"{letter} = {say(shortest(formula, case))}")
        slopes |= {derivative(formula, axis): symbol(f"{letter}_{say(axis)}") for axis in letters}
    steps += [Step(f"Put {listed(named)}. A subscript marks a partial derivative.")] if named else []
    steps += [Step(f"The criterion is that {use}.") for use in uses]
    for premise in premises:
        claim, case = premise.conclusion, premise.record[0]
        if claim is FALSE or plain(claim.args[0]) == plain(claim.args[1]):
            continue
        short = rewrite(claim, lambda node, _: slopes.get(node) if node.symbols else None)
        shown, meaning = say(short) if short is not claim else say.briefly(claim, case), record.get(claim)
        ranges = say.facts(fact for fact in case.facts if fact not in theorem.hypotheses)
        text = ": ".join(filter(None, (meaning[0].upper() + meaning[1:], shown))) if meaning else shown or say(claim)
        steps.append(headed(f"{text}{f', for {ranges}' if ranges else ''}.", reasons(premise)))
    return steps


def _in_letters(claims: Sequence[Node]) -> tuple[dict[Node, Node], list[Node]]:
    """Where one obligation has a formula in brackets and another has it in letters: those, and the formulas."""

    def match(pattern: Node, term: Node, found: dict[Node, Node]) -> bool:
        if pattern.op == "sym" and term.op == "bracket":
            return found.setdefault(pattern, term) is term
        same = (pattern.op, pattern.value, len(pattern.args)) == (term.op, term.value, len(term.args))
        return same and all(match(a, b, found) for a, b in zip(pattern.args, term.args, strict=True))

    sides = dict.fromkeys(side for claim in claims for side in claim.args)
    letters: dict[Node, Node] = {}
    formulas = []
    for pattern in (side for side in sides if "bracket" not in side.ops):
        for term in sides:
            if match(pattern, term, found := dict[Node, Node]()) and found:
                letters |= found
                formulas.append(pattern)
    return dict(sorted(letters.items(), key=lambda pair: pair[0].value)), list(dict.fromkeys(formulas))
