"""The search for proofs and witnesses. It calls the kernel's rules, and is not trusted."""

from symbolic_nbdpd.search.deciding import decide, holds, normal_form, refute

__all__ = ["decide", "holds", "normal_form", "refute"]
