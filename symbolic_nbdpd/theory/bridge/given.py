"""The arguments that describe a generator and a model."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple


class Given(NamedTuple):
    generator: Any
    assume: tuple[Any, ...]
    model: Any
    support: Any
    functions: tuple[Any, ...]
    values: dict[Any, Any]
    symbols: Mapping[str, Any] = MappingProxyType({})  # the caller's SymPy symbol or function for each name

    @property
    def formulas(self) -> tuple[Any, ...]:
        return self.generator, self.model, self.support, *self.assume, *self.functions
