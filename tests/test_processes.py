"""Threads, forks and pickles, and the life and death of the process that decides claims."""

import os
import pickle
import signal
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from flint import ctx

import symbolic_nbdpd as nb
from symbolic_nbdpd.claims import worker
from symbolic_nbdpd.precision import working_precision

PACKAGE = Path(nb.__file__).parent
posix = pytest.mark.skipif(sys.platform == "win32", reason="forks or sends signals")
linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, or needs a cap on memory")

# A request is a pickle, so one that evaluates as it loads stands in for a claim that takes long or crashes.
PRELUDE = """
import os, sys, threading, time
import symbolic_nbdpd as nb
from symbolic_nbdpd.claims import worker

class Evaluated:
    def __init__(self, text):
        self.text = text
    def __reduce__(self):
        return eval, (self.text,)

def in_worker(text):
    return worker.run("checking.seconds", Evaluated(text), timeout=100)

def started():
    assert nb.check("1 == 1")
    return worker._lanes[0].worker.process.pid
"""


def python(script, **keywords):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **keywords)


def output_of(script, **keywords):
    with python(script, **keywords) as process:
        try:
            return process.communicate(timeout=90)[0].strip()
        finally:
            process.kill()


def soon(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def test_results_pickle():
    derivation = nb.derive("bridge", assume=["lambda2 == 0"])
    for _ in ("before its formulas are derived", "and after"):
        copy = pickle.loads(pickle.dumps(derivation))
        assert (copy.text("divergence"), copy.psi) == (derivation.text("divergence"), derivation.psi)
    results = [
        nb.check("(a + b)^2 == a^2 + b^2"),
        nb.identify("-<q*p^gamma>/norm(p, 1+gamma)^gamma"),
        nb.bounds("kl", "normal(0, 1)", "normal(1, 2)", tol=1e-30),
        derivation.cross_entropy,
    ]
    assert pickle.loads(pickle.dumps(results)) == results
    error = pickle.loads(pickle.dumps(nb.InputError("cause", "a + b", 3, culprit="b")))
    assert (error.cause, error.text, error.column, error.culprit) == ("cause", "a + b", 3, "b")


def test_threads_leave_the_precision_and_get_the_same_bounds():
    def bounds(digits):
        return nb.bounds("kl", "(normal(0, 1) + normal(3, 2))/2", "normal(1, 2)", tol=f"1e-{digits}")

    before, asked, interval = ctx.prec, [5, 40, 12, 25] * 3, sys.getswitchinterval()
    alone = {digits: bounds(digits) for digits in set(asked)}
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            together = list(pool.map(bounds, asked))
    finally:
        sys.setswitchinterval(interval)
    assert (ctx.prec, together) == (before, [alone[digits] for digits in asked])


def test_the_precision_is_set_in_one_place():
    setters = [path for path in PACKAGE.rglob("*.py") if "ctx.workprec" in path.read_text("utf-8")]
    assert [path.name for path in setters if "flint" in path.read_text("utf-8")] == ["precision.py"]


@posix
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_does_not_inherit_the_precision_of_another_thread():
    before, inside = ctx.prec, threading.Event()

    def hold():
        with working_precision(999):
            inside.set()
            time.sleep(0.2)

    threading.Thread(target=hold).start()
    inside.wait()
    if not (child := os.fork()):
        os._exit(ctx.prec != before)
    assert os.waitpid(child, 0)[1] == 0


@posix
def test_a_fork_during_a_check_decides_its_own_claims():
    script = """
        import signal
        started()
        thread = threading.Thread(target=lambda: print(in_worker("__import__('time').sleep(1) or 7")))
        thread.start()
        while not worker._lanes[0].asking.locked():
            time.sleep(0.01)
        if not os.fork():
            signal.alarm(30)
            sys.exit(0 if nb.check("x^2 >= 0") else 1)
        status = os.wait()[1]
        thread.join()
        print(status, nb.check("x^2 < 0").verdict)
    """
    assert output_of(script).split() == ["7.0", "0", "refuted"]


def test_odd_entries_of_the_path_and_a_package_in_the_current_folder(tmp_path):
    (tmp_path / "lark.py").write_text("raise SystemExit('a file of the user was run')")
    script = f"""
        import pathlib
        sys.path[:0] = ["", pathlib.Path("somewhere"), None, b"bytes", "a{os.pathsep}b"]
        nb.check
        os.chdir({str(tmp_path)!r})
        print(nb.check("x^2 >= 0").verdict)
    """
    assert output_of(script, cwd=PACKAGE.parent) == "proved"


def test_the_worker_runs_the_copy_that_its_caller_does(tmp_path):
    (tmp_path / "symbolic_nbdpd").mkdir()
    (tmp_path / "symbolic_nbdpd" / "__init__.py").touch()
    assert output_of(f"sys.path.insert(0, {str(tmp_path)!r}); print(nb.check('x^2 >= 0').verdict)") == "proved"


def test_a_worker_that_cannot_start_says_why(tmp_path):
    (tmp_path / "flint.py").write_text("raise ImportError('this FLINT is broken')")
    script = f"""
        check = nb.check
        sys.path.insert(0, {str(tmp_path)!r})
        print(check("1 == 1").reason)
        sys.executable = "absent"
        print(check("1 == 1").reason)
    """
    broken, absent = output_of(script).splitlines()
    assert broken == "the prover's process stopped with status 1: ImportError: this FLINT is broken"
    assert absent.startswith("the prover's process could not be started")


@linux
@pytest.mark.parametrize(
    ("death", "reason"),
    [
        ("__import__('signal').raise_signal(11)", "the prover's process was ended by SIGSEGV"),
        ("__import__('signal').raise_signal(9)", "the prover's process was ended by SIGKILL"),
        ("__import__('flint').fmpz_poly([1, 1]).left_shift(2**31)", "the claim needs more than 2 GiB of memory"),
        ("bytes(2**32)", "the claim needs more than 2 GiB of memory"),
    ],
)
def test_the_cause_of_death_is_the_true_one(death, reason):
    script = f"""
        try:
            in_worker({death!r})
        except nb.Undecided as why:
            print(why)
        print(nb.check("1 == 1").verdict)
    """
    assert output_of(script).splitlines() == [reason, "proved"]


@linux
@pytest.mark.parametrize("stop", [signal.SIGTERM, getattr(signal, "SIGKILL", None)])
def test_a_busy_worker_dies_with_its_parent(stop, tmp_path):
    busy = tmp_path / "busy"
    inside_flint = f"open({str(busy)!r}, 'w') and __import__('flint').fmpz(2**1277 - 1).factor()"
    with python(f"print(started(), flush=True); in_worker({inside_flint!r})", cwd=tmp_path) as parent:
        pid = int(parent.stdout.readline())
        try:
            assert soon(busy.exists)
            parent.send_signal(stop)
            assert soon(lambda: not is_running(pid))
        finally:
            parent.kill()
            if is_running(pid):
                os.kill(pid, signal.SIGKILL)


def test_the_worker_outlives_the_thread_that_started_it():
    script = """
        thread = threading.Thread(target=started)
        thread.start(), thread.join()
        first = worker._lanes[0].worker.process.pid
        print(started() == first)
    """
    assert output_of(script) == "True"


def test_a_worker_is_replaced_after_its_working_life(monkeypatch):
    assert nb.check("1 == 1")
    old = worker._lanes[0].worker.process
    monkeypatch.setattr(worker, "WORKING_LIFE", 0)
    assert nb.check("2 == 2")
    assert old.poll() is not None and worker._lanes[0].worker.process.poll() is None
