"""Decides claims about real formulas and brackets. It knows nothing of divergences, and does not use SymPy."""

from symbolic_nbdpd.search.deciding import decide, holds, normal_form, refute

__all__ = ["decide", "holds", "normal_form", "refute"]
