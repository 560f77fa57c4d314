"""The limits on time and memory. FLINT cannot be interrupted, so claims are decided in one process that can die.

The process is started on first use, and again after it dies. It reads pickled requests and writes pickled answers.
"""

from __future__ import annotations

import atexit
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from time import perf_counter
from typing import IO, Any

from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.errors import InputError, Undecided

MAX_MEMORY = 2 * 2**30  # bytes, where the system can cap it

_lock = threading.Lock()
_workers: dict[
    int, subprocess.Popen[bytes]
] = {}  # by the id of the process that owns it, so that a fork starts its own


def run(job: str, claim: Claim, timeout: float) -> Any:
    """The result of the function of this name in `judging`. A runaway raises `Undecided`."""
    if not 0 < timeout <= 1e6:
        raise InputError(f"the timeout is a number of seconds above 0 and at most 1e6, not {timeout}")
    with _lock:
        worker, start = _worker(), perf_counter()
        try:
            assert worker.stdin and worker.stdout
            pickle.dump((job, claim, timeout), worker.stdin)
            worker.stdin.flush()
            answer = pickle.load(worker.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            _stop()
            if perf_counter() - start >= timeout:
                raise Undecided(f"the time limit of {timeout:g} s was reached; raise it with --timeout") from None
            raise Undecided(f"the prover stopped; it may use {MAX_MEMORY // 2**30} GiB of memory") from None
        except BaseException:
            _stop()
            raise
    if isinstance(answer, Exception):
        raise answer
    return answer


def _worker() -> subprocess.Popen[bytes]:
    if os.getpid() not in _workers or _workers[os.getpid()].poll() is not None:
        _workers[os.getpid()] = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,  # Ctrl-C is for the parent, which then stops this one
        )
    return _workers[os.getpid()]


@atexit.register
def _stop() -> None:
    if worker := _workers.pop(os.getpid(), None):
        worker.kill()
        with suppress(OSError, ValueError):
            worker.communicate()


def _die_after(seconds: float, log: IO[str]) -> None:
    """End this process in so many seconds (0: not at all), even if it is inside FLINT."""
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, seconds)
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True, file=log)
    else:
        faulthandler.cancel_dump_traceback_later()


def _serve() -> None:
    import gc

    with suppress(ImportError, OSError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    from symbolic_nbdpd.claims import judging

    sys.setrecursionlimit(5000)
    gc.freeze()
    gc.set_threshold(200_000)
    with os.fdopen(os.dup(1), "wb") as answers, open(os.devnull, "w") as nowhere, suppress(EOFError, BrokenPipeError):
        os.dup2(nowhere.fileno(), 1)  # FLINT writes its last words to standard output
        while True:
            job, claim, timeout = pickle.load(sys.stdin.buffer)
            _die_after(timeout, nowhere)
            try:
                answer = getattr(judging, job)(claim)
            except (InputError, Undecided) as error:
                answer = error if isinstance(error, InputError) else Undecided(str(error))
            except MemoryError:
                answer = Undecided(f"the claim needs more than {MAX_MEMORY // 2**30} GiB of memory")
            except Exception as error:
                answer = Undecided(f"internal error, worth reporting: {error!r}")
            _die_after(0, nowhere)
            pickle.dump(answer, answers)
            answers.flush()
            young, collections, _ = gc.get_count()  # between claims their garbage is all dead, and nobody is waiting
            if young > 1000:
                gc.collect(0 if collections < 200 else 2)


if __name__ == "__main__":
    _serve()
