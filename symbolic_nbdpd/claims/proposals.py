"""SymPy's proposals, as a job of the worker, which can be stopped when its time is up."""

from symbolic_nbdpd.theory.bridge.primitives import proposed as proposed
