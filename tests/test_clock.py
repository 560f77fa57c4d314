"""Every command has a time limit, and long work says what it is doing."""

import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest
from click.testing import CliRunner

from symbolic_nbdpd import api, clock
from symbolic_nbdpd.cli import main
from symbolic_nbdpd.errors import Undecided


def endless(*_):
    clock.doing("deriving psi")
    while True:
        with suppress(Exception):
            time.sleep(0.01)


@pytest.mark.parametrize("name", main.names)
def test_every_command_has_a_time_limit(name):
    assert "--timeout SECONDS" in CliRunner().invoke(main, [name, "-h"]).stdout


def test_a_command_says_what_it_does_and_stops_at_its_limit(monkeypatch):
    monkeypatch.setattr(api, "requested", endless)
    monkeypatch.setattr(clock, "PATIENCE", 0.05)
    result = CliRunner().invoke(main, ["derive", "dp", "--timeout", "1"])
    *progress, last = result.stderr.splitlines()
    assert (result.exit_code, result.stdout) == (3, "")
    assert any(line.endswith(" s] deriving psi") for line in progress)
    assert last == "undecided: the time limit of 1 s was reached while deriving psi; raise it with --timeout"


@pytest.mark.skipif(sys.platform == "win32", reason="it has no alarms")
def test_a_limit_leaves_nothing_behind():
    threads = set(threading.enumerate())
    with pytest.raises(Undecided), clock.limited(0.01):
        endless()
    with clock.limited(1000):
        pass
    assert (signal.alarm(0), signal.getsignal(signal.SIGUSR1)) == (0, signal.SIG_DFL)
    assert set(threading.enumerate()) <= threads


@pytest.mark.skipif(sys.platform == "win32", reason="it has no alarms")
def test_compiled_code_that_does_not_return_is_ended():
    script = "from symbolic_nbdpd import clock\nclock._GRACE = 1\nwith clock.limited(0.5): sum(range(10**15))"
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == -signal.SIGALRM
