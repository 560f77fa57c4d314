"""The generator, model, assumptions and values that a public function is given, as texts."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol, runtime_checkable

from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.syntax.arguments import Formulas, is_symbolic, listed, texts
from symbolic_nbdpd.theory.bridge.given import Given


@runtime_checkable
class Derived(Protocol):
    """A derivation, which stands for its generator or divergence, with the ranges and values that it was given."""

    def numeric(self, purpose: str) -> object: ...


def given_as_text(
    generator: object,
    assume: Formulas = (),
    *,
    model: object = None,
    support: object = None,
    functions: Formulas = None,
    values: Mapping[Any, Any] | None = None,
    beside: Iterable[object] = (),
) -> Given:
    """What is no SymPy expression stays as it is. `beside` are further formulas and symbols of the same call.

    Undefined functions are refused, unless the caller takes a list of `functions`.
    """
    if isinstance(generator, Derived):
        generator = generator.numeric("this")
    given = Given(generator, listed(assume), model, support, listed(functions), dict(values or {}))
    beside = tuple(beside)
    if any(map(is_symbolic, (*given.formulas, *given.values, *given.values.values(), *beside))):
        from symbolic_nbdpd.theory.bridge.generators import translated

        given = translated(given, beside)
        if given.functions and functions is None:
            raise InputError("numbers need a formula for the generator, not an arbitrary function")
        return given
    return given._replace(assume=texts(given.assume), functions=texts(given.functions))
