"""Generators that hold arbitrary functions, as `phi(z)` does."""

from collections.abc import Sequence

from symbolic_nbdpd.defaults import Z
from symbolic_nbdpd.errors import InputError, pointing_into
from symbolic_nbdpd.syntax.elaboration import elaborated
from symbolic_nbdpd.syntax.operators import as_formula
from symbolic_nbdpd.syntax.reading import parse
from symbolic_nbdpd.syntax.scope import Scope
from symbolic_nbdpd.terms.derivative import applications
from symbolic_nbdpd.terms.tree import Node, bare, walk
from symbolic_nbdpd.theory.constructions import FAMILIES
from symbolic_nbdpd.theory.generators import NAMED, Generator, checked


def with_functions(spec: object, functions: Sequence[str], assume: Sequence[str], family: str) -> object:
    """The generator that a formula in some declared functions is. Any other stays as it is.

    >>> with_functions("z + f(z)", ["f(z)"], [], "nb").is_arbitrary
    True
    """
    if not functions or not isinstance(spec, str) or spec.strip() in NAMED:
        return spec
    from symbolic_nbdpd.syntax.definitions import function_of

    scope = Scope()
    for own, variables in [function_of(text, scope) for text in functions]:
        scope.functions[own.name], scope.regularity[own.name] = variables, own
    for text in assume:
        calls = {node.value.rstrip("'") for node in walk(parse(text, scope.vocabulary()).tree) if node.op == "call"}
        for name in sorted(calls & scope.functions.keys()):
            raise InputError(f"the formulas hold for every {name}, so they take no assumption about it", text)
    with pointing_into(spec):
        scope.sources.append(source := parse(spec, scope.vocabulary()))
        is_named = source.tree.op == "sym" and source.tree.value in scope.functions
        phi = checked(
            as_formula(elaborated(scope, Node("call", (Z,), source.tree.value) if is_named else source.tree)[0])
        )
        for use in applications(phi):
            name = use.value.name
            if not use.value.smooth and family == "nb":
                raise InputError(f"a generator needs derivatives, and {name} may be any function", culprit=name)
            if name == FAMILIES[family] and (use is not bare(phi) or use.args[0] is not Z or any(use.value.orders)):
                raise InputError(f"{name} is the name of the whole generator; give this function another", culprit=name)
    return Generator(phi)
