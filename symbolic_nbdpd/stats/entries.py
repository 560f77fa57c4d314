"""The formulas of an estimator, with their titles, as `nbdpd derive --model` prints them."""

from collections.abc import Sequence

from symbolic_nbdpd.defaults import P, X
from symbolic_nbdpd.stats.formulas import model_formulas
from symbolic_nbdpd.syntax.hypotheses import fixing
from symbolic_nbdpd.terms.tree import INFINITY, Node, limit, symbol
from symbolic_nbdpd.theory.generators import Generator
from symbolic_nbdpd.theory.models import Model
from symbolic_nbdpd.typeset.sheet import Entry


def model_entries(generator: Generator, model: Model, assumed: Sequence[Node] = ()) -> list[Entry]:
    """The density and the other letters, the loss, and then psi, the influence and its tail for each parameter.

    The key of a letter begins with `where_`.
    """
    found = model_formulas(generator, model, assumed)
    fixed = {pair[0] for bound in assumed if (pair := fixing(bound))}
    ranges = (bound for bound in (*model.ranges, *assumed) if fixing(bound) or bound.symbols - fixed)
    entries = [
        Entry(
            "where_p",
            "The model's density",
            (P,),
            found.brackets[P.value],
            tuple(dict.fromkeys((*ranges, *found.conditions))),
        ),
        *(
            Entry(f"where_{name}", "", (symbol(name),), value)
            for name, value in found.brackets.items()
            if name != P.value
        ),
        Entry("loss", "Loss at one observation", (symbol("L"),), found.loss),
    ]
    for name, own in found.parameters.items():
        influence = Node("call", (X, symbol(name)), "IF")
        findings = {"bounded": own.bounded, "redescending": own.redescending}
        note = " ".join(f"{kind.title()}: {finding.answer}; {finding.reason}." for kind, finding in findings.items())
        facts = {kind: finding.holds for kind, finding in findings.items()}
        entries += [
            Entry(f"psi_{name}", f"Estimating function for {name}", (symbol(f"psi_{name}"),), own.psi),
            Entry(f"influence_{name}", f"Influence on {name}", (influence,), own.influence, (), note, facts),
        ]
        if own.tail_limit:
            tail = limit(influence, X, model.ends()[1] or INFINITY)
            entries.append(Entry(f"tail_limit_{name}", "", (tail,), own.tail_limit))
    return entries
