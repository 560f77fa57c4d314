"""Derive, prove, print and compute robust divergences from one convex generator.

Each name is imported on first use, so that a command pays only for the libraries it needs.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "InputError": "errors",
    "Undecided": "errors",
    "Verdict": "verdicts",
    "derive": "api",
    "Derivation": "api",
    "check": "claims.checking",
    "verify": "claims.checking",
    "identify": "claims.checking",
    "load_claims": "claims.files",
    "efficiency": "estimation.efficiency",
    "asymptotics": "estimation.efficiency",
    "fit": "estimation.fitting",
    "bounds": "mixtures.bounds",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("symbolic-nbdpd")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(_HOMES)
