"""Asking for an explanation. It is a request of its own, so that nothing in it can cost the caller the verdict."""

from symbolic_nbdpd.claims import worker
from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.typeset.wrapping import terminal_columns


def explanation(claim: Claim, timeout: float) -> str:
    """The worker decides the claim again, in the same counted steps, and words the kernel's record."""
    try:
        return str(worker.run("prose.explained", claim, terminal_columns(), timeout=float(timeout)))
    except Undecided as why:
        return f"No explanation was written: {why}."
