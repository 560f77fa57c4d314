"""Derive, prove, print and compute robust divergences from one convex generator.

Each name is imported on first use, so that a command pays only for the libraries it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symbolic_nbdpd.api import derive as derive
    from symbolic_nbdpd.api.derivation import Derivation as Derivation
    from symbolic_nbdpd.auditing.auditor import audit as audit
    from symbolic_nbdpd.claims.checking import check as check
    from symbolic_nbdpd.claims.checking import identify as identify
    from symbolic_nbdpd.claims.checking import verify as verify
    from symbolic_nbdpd.claims.files import load_claims as load_claims
    from symbolic_nbdpd.errors import InputError as InputError
    from symbolic_nbdpd.errors import Undecided as Undecided
    from symbolic_nbdpd.mixtures.bounds import bounds as bounds
    from symbolic_nbdpd.stats.efficiency import asymptotics as asymptotics
    from symbolic_nbdpd.stats.efficiency import efficiency as efficiency
    from symbolic_nbdpd.stats.fit_plots import fit_plot as fit_plot
    from symbolic_nbdpd.stats.fitting import fit as fit
    from symbolic_nbdpd.syntax.bracket import Bracket as Bracket
    from symbolic_nbdpd.verdicts import Verdict as Verdict

_HOMES = {
    "InputError": "errors",
    "Undecided": "errors",
    "Verdict": "verdicts",
    "Bracket": "syntax.bracket",
    "derive": "api",
    "Derivation": "api.derivation",
    "check": "claims.checking",
    "verify": "claims.checking",
    "identify": "claims.checking",
    "load_claims": "claims.files",
    "audit": "auditing.auditor",
    "efficiency": "stats.efficiency",
    "asymptotics": "stats.efficiency",
    "fit": "stats.fitting",
    "fit_plot": "stats.fit_plots",
    "bounds": "mixtures.bounds",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("symbolic-nbdpd")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__package__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(_HOMES)
