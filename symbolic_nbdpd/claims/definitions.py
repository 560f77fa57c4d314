"""A claim's declared functions and definitions, from their texts."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import lru_cache

from symbolic_nbdpd.terms.tree import CONSTANTS, is_pointwise, symbol, walk
from symbolic_nbdpd.terms.functions import FUNCTIONS
from symbolic_nbdpd.claims.builtins import BUILTINS
from symbolic_nbdpd.theory.generators import NAMED
from symbolic_nbdpd.errors import InputError, pointing_into
from symbolic_nbdpd.syntax.meaning import Definition, Scope
from symbolic_nbdpd.syntax.operators import check_bindable
from symbolic_nbdpd.syntax.reading import read

MAX_DEFINITIONS = 1000
_HEAD = re.compile(r"\s*(\w+)\s*(?:\(([\w\s,]+)\))?\s*:?=")
_RESERVED = {*FUNCTIONS, *CONSTANTS, "lim", "diff", "subs", "norm", "eq"}


def _definition(text: str, names: dict[str, int]) -> tuple[str, Definition]:
    """The name and the meaning in `f(x, y) = formula`."""
    head = _HEAD.match(text)
    with pointing_into(text):
        if head:  # the name is its own, even if it is a built-in's, or looks like a product
            words = [read(word) for word in (head[1], *(head[2].split(",") if head[2] else ()))]
            own = {word.value: 0 for word in words[1:]}
            body = read(" " * head.end() + text[head.end() :], {**names, **own}, own)
        elif (whole := read(text, names)).value == "==" and whole.args[0].op in ("sym", "call"):
            words, body = [symbol(whole.args[0].value), *whole.args[0].args], whole.args[1]
        else:
            raise InputError("a definition is written name = formula, or name(x, y) = formula")
        name, *parameters = (check_bindable(word, "a name") for word in words)
        if name in _RESERVED or is_pointwise(name):
            raise InputError(f"{name} belongs to the notation; choose another name", culprit=name)
        if len(set(parameters)) < len(parameters):
            raise InputError(f"two parameters of {name} have the same name", culprit=name)
    return name, Definition(tuple(parameters), body)


def _function(text: str) -> tuple[str, tuple[str, ...]]:
    with suppress(InputError):
        name, definition = _definition(f"{text} = 0", {})
        if definition.parameters:
            return name, definition.parameters
    raise InputError("declare a function by a name of its own, with its variables, as in phi(z)", text)


def names_in(scope: Scope) -> dict[str, int]:
    return {**dict.fromkeys(NAMED, 0), **scope.arities}


@lru_cache(maxsize=MAX_DEFINITIONS + 100)
def declared_scope(functions: tuple[str, ...], define: tuple[str, ...]) -> tuple[Scope, frozenset[str]]:
    """The functions and definitions, and the names that those use. Claims that share a first few share the work."""
    if not define:
        return Scope(functions=dict(map(_function, functions)), builtins=BUILTINS), frozenset()
    (earlier, used), text = declared_scope(functions, define[:-1]), define[-1]
    try:
        name, definition = _definition(text, names_in(earlier))
    except InputError as error:
        raise InputError(error.cause, text, error.column if len(error.text) == len(text) else 0) from None
    if earlier.definitions.get(name) == definition:
        return earlier, used
    used |= {node.value.rstrip("'") for node in walk(definition.body) if node.op in ("sym", "call")} - {
        *definition.parameters
    }
    if name in earlier.definitions or name in earlier.functions:
        raise InputError(f"{name} is defined twice", text, 1)
    if name in used:
        raise InputError(f"{name} is used before it is defined", text, 1)
    return Scope({**earlier.definitions, name: definition}, earlier.functions, BUILTINS), used
