"""Where to start from, when a sign is sought by the mean value theorem."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel.domain import POSITIVE, Exhausted, Split
from symbolic_nbdpd.kernel.normal_form import NormalForm
from symbolic_nbdpd.kernel.ratios import Ratio
from symbolic_nbdpd.search.landmarks import zeros
from symbolic_nbdpd.terms.derivative import derivative
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.tree import INFINITY, ONE, ZERO, Node, bare, symbol


def converted(field: NormalForm, formula: Node) -> Ratio | None:
    """The value, if it is shown to be defined on the whole domain."""
    try:
        return field.convert(formula)
    except Exhausted:
        raise
    except (Split, Undecided):
        return None


def anchors(field: NormalForm, value: Ratio, formula: Node) -> Iterator[tuple[Node, Node]]:
    """Symbols and values to measure from: where the formula is zero; failing that, its turning points and the ends."""
    terms = [set(dict(powers)) for part in (value.num, value.den) for _, powers in field.terms(part)]
    uses = Counter(a for term in terms for a in term.union(*(atom.below for atom in term)) if a.kind == "symbol")
    exponents = {
        below
        for atom in value.atoms
        if atom.kind == "exp" and len(atom.args[0].atoms) > 1
        for below in atom.args[0].atoms
    }
    ordered = sorted(
        uses, key=lambda atom: (atom.label[:3] != "xi#", atom in exponents and len(uses) > 2, uses[atom], atom.slot)
    )
    ends, late, found = [], [], False
    for atom in ordered:
        x = symbol(atom.label)
        own = [field.tree(bound) for bound, _ in (*reversed(atom.lower), *reversed(atom.upper))]
        own += [ZERO] if atom.signs == POSITIVE else []
        for anchor in dict.fromkeys([*own, *(symbol(other.label) for other in ordered), ZERO, ONE]):
            if x.value not in anchor.symbols:
                there = converted(field, substitute(formula, {x.value: anchor}))
                if there is not None and not there:
                    found = True
                    if atom in exponents and len(uses) > 3:  # a derivative in an exponent brings in logarithms
                        late.append((x, anchor))
                    else:
                        yield x, anchor
                elif anchor in own:
                    ends.append((x, anchor))
        ends += [(x, end) for end, bounds in ((INFINITY, atom.upper), (-INFINITY, atom.lower)) if not bounds]
    for atom in ordered:
        x, turning = symbol(atom.label), []
        with suppress(Split, Undecided):
            turning = list(zeros(field, bare(derivative(formula, x)), atom))
        yield from ((x, point) for point in turning if converted(field, point) is not None)
    yield from late
    yield from ends if not found or len(ordered) == 1 else ()
