"""Arb's working precision, which is one setting for the whole process. Threads therefore take turns at it."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import ctx

_turn = threading.RLock()
if sys.platform != "win32":  # a child would inherit another thread's turn and precision, without that thread
    os.register_at_fork(before=_turn.acquire, after_in_parent=_turn.release, after_in_child=_turn.release)


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Compute with balls of so many bits. This is the only way in which the package sets Arb's precision.

    >>> with working_precision(200):
    ...     ctx.prec
    200
    """
    with _turn, ctx.workprec(bits):
        yield
