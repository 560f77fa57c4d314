"""The names that every claim may use: the derived quantities, and the claims that are no relations."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from symbolic_nbdpd import search
from symbolic_nbdpd.terms.derivative import arbitrary, instantiate
from symbolic_nbdpd.terms.tree import Node, bare, given, symbol
from symbolic_nbdpd.defaults import P, Q, Z
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.theory import constructions, generators
from symbolic_nbdpd.theory.admissibility import admissible
from symbolic_nbdpd.theory.comparisons import equivalent, m_estimable
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.syntax.meaning import Bindings, Builtin
from symbolic_nbdpd.syntax.operators import as_formula
from symbolic_nbdpd.search.proportion import proportional
from symbolic_nbdpd.verdicts import Verdict

PREDICATES: dict[str, Callable[..., Verdict]] = {
    "admissible": admissible,
    "proportional": proportional,
    "equivalent": equivalent,
    "m_estimable": m_estimable,
}


def _function(bindings: Bindings, written: Node) -> tuple[Node, Node]:
    """A generator's formula and its variable. It is written as a formula in z, a row's name or a function's name."""
    scope = bindings.scope
    name = written.value if written.op == "sym" else None
    if name and name != "z" and (waiting := bindings.argument(name)):
        return _function(waiting.bindings, waiting.written)
    if name in generators.NAMED and name not in scope.definitions:
        row = generators.named(name)
        scope.brought += map(bindings.expand, row.ranges)
        written = row.phi
    elif name != "z" and name in scope.definitions and not scope.definitions[name].parameters:
        return _function(bindings, scope.definitions[name].body)
    elif name and scope.arities.get(name) == 1:
        written = Node("call", (Z,), name)
    return _formula_in_z(bindings, written)


def _formula_in_z(bindings: Bindings, written: Node) -> tuple[Node, Node]:
    z = bindings.scope.copy_of("z")
    return generators.checked(as_formula(bindings.bind({"z": z}, into_arguments=True).expand(written)), z.value), z


@cache
def _general(quantity: str, family: str) -> Node:
    """The quantity for a function called `#`, which no claim can declare."""
    return search.normal_form(
        bare(constructions.derived(quantity, arbitrary("#", Z), family)), [generators.POSITIVE_POWER]
    )


def _quantity(quantity: str, family: str, bindings: Bindings, written: Node) -> Node:
    function, z = _function(bindings, written)
    bindings.scope.brought.append(bindings.expand(generators.POSITIVE_POWER))
    return instantiate(bindings.expand(_general(quantity, family)), "#", [z], function)


def _bregman(bindings: Bindings, written: Node) -> Node:
    functional = as_formula(bindings.bind({"p": P, "q": Q}).expand(written))
    if functional.pointwise or "q" not in functional.symbols or "p" in functional.symbols:
        raise InputError("bregman takes a formula in brackets of q alone, such as <q^2>", culprit="bregman")
    cross_entropy = given(constructions.bregman(functional), substitute(functional, {"q": P}))
    if bindings.scope.integrate:
        raise InputError("bregman is not evaluated under a model; use cross_entropy", culprit="bregman")
    return substitute(cross_entropy, {name: bindings.expand(symbol(name)) for name in "pq"})


def _predicate(name: str, bindings: Bindings, *written: Node) -> Node:
    if name == "admissible":
        args: Sequence[Node] = _function(bindings, *written)
    else:
        args = [as_formula(bindings.expand(arg)) for arg in written]
    if name != "proportional" and any("gamma" in arg.symbols for arg in args):
        bindings.scope.brought.append(bindings.expand(generators.POSITIVE_POWER))
    return Node("predicate", tuple(args), name)


BUILTINS = {
    **{name: Builtin(1, partial(_quantity, name, "nb")) for name in constructions.QUANTITIES},
    **{family: Builtin(1, partial(_quantity, "cross_entropy", family)) for family in ("fdpd", "holder")},
    "bregman": Builtin(1, _bregman),
    **{name: Builtin(1, partial(_predicate, name)) for name in ("admissible", "m_estimable")},
    **{name: Builtin(2, partial(_predicate, name)) for name in ("proportional", "equivalent")},
}
