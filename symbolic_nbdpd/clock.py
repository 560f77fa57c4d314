"""Long work says what it is doing, and stops at its time limit. The prover's own limit is in `claims.worker`."""

import _thread
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from time import monotonic

from symbolic_nbdpd.errors import Undecided

PATIENCE = 3.0  # seconds before the first word
_LONGEST_SILENCE = 30.0
_GRACE = 10  # seconds that compiled code has to return to Python, once the time is up
_TIME_IS_UP = signal.Signals["SIGBREAK" if sys.platform == "win32" else "SIGUSR1"]

_task = ""


def doing(task: str) -> None:
    """Name the present task, as in "deriving psi"."""
    global _task
    _task = task


@contextmanager
def progress(say: Callable[[str], object]) -> Iterator[None]:
    """Say what the present task is, ever less often."""
    done, start = threading.Event(), monotonic()

    def watch() -> None:
        with suppress(OSError):
            while not done.wait(max(PATIENCE, min((monotonic() - start) / 2, _LONGEST_SILENCE))):
                say(f"[{monotonic() - start:.0f} s] {_task}")

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


class _OutOfTime(BaseException):
    """No `Exception`, or a search that tries one method after another would take it for one more failure."""


def _stop(*_: object) -> None:
    raise _OutOfTime


@contextmanager
def limited(seconds: float) -> Iterator[None]:
    """Raise `Undecided` after so long. FLINT cannot be interrupted; where there are alarms, one then ends the process.

    Only the main thread can be stopped.
    """
    try:
        with ExitStack() as undo:
            if threading.current_thread() is threading.main_thread():
                undo.callback(signal.signal, _TIME_IS_UP, signal.signal(_TIME_IS_UP, _stop))
                (timer := threading.Timer(seconds, _thread.interrupt_main, [_TIME_IS_UP])).start()
                undo.callback(timer.join)
                undo.callback(timer.cancel)
                if sys.platform != "win32" and signal.getsignal(signal.SIGALRM) == signal.SIG_DFL:
                    signal.alarm(int(seconds) + _GRACE)
                    undo.callback(signal.alarm, 0)
            yield
    except _OutOfTime:
        raise Undecided(f"the time limit of {seconds:g} s was reached while {_task}; raise it with --timeout") from None
