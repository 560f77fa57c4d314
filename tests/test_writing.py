"""A write that fails is bad input, with nothing half written."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.writing import write_file, write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full, and a limit on the size of files")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("c.toml").write_text("[[claim]]\nid = 'a'\nstatement = '1 == 2'\n")


def shell(line):
    """The status and the errors of a line in which NBDPD stands for the command."""
    line = line.replace("NBDPD", f"'{sys.executable}' -B -m symbolic_nbdpd")
    done = subprocess.run(["bash", "-c", line], capture_output=True, text=True)
    return done.returncode, done.stderr


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    "args",
    [
        "--help",
        "--version",
        "check --help",
        "verify c.toml",
        "verify c.toml --json",
        "derive ps",
        "bounds entropy --q 'normal(0, 1)'",
        "report c.toml --check",
    ],
)
def test_a_full_disk(args):
    assert shell(f"NBDPD {args} > /dev/full") == (2, "error: cannot write the output: No space left on device\n")


@pytest.mark.parametrize(
    "line",
    [
        "NBDPD check '1 == 1' > /dev/full 2>&1",
        "NBDPD check '1 ==' 2> /dev/full",
        "NBDPD --no-such-option 2> /dev/full",
        "NBDPD 2> /dev/full",
        "NBDPD check '1 == 1' >&-",
        "ulimit -f 1; PYTHONUNBUFFERED=1 NBDPD derive bridge > cut.txt",
    ],
)
def test_no_failure_reads_as_success_or_refutation(line):
    status, errors = shell(line)
    assert (status, "Traceback" in errors) == (2, False)


def test_a_check_needs_no_standard_input_or_error():
    assert shell("NBDPD check '1 == 1' <&- 2>&-") == (0, "")


def test_a_report_that_cannot_be_finished_changes_nothing():
    assert shell("NBDPD report --generator mine=z --out old")[0] == 0
    before = contents()
    for out in ("old", "new/deeper"):
        status, errors = shell(f"ulimit -f 1; NBDPD report --generator mine=z^2 --out {out}")
        assert (status, errors) == (2, f"error: cannot write {out}/generator-mine.md: File too large\n")
    assert contents() == before


def test_no_file_is_replaced_unless_all_can_be():
    Path("in the way").mkdir()
    before = contents()
    with pytest.raises(InputError, match="cannot write in the way: Is a directory"):
        write_files({Path("c.toml"): b"new", Path("in the way"): b"new"})
    assert contents() == before


def test_a_link_and_permissions_are_kept():
    Path("link").symlink_to("c.toml")
    Path("c.toml").chmod(0o640)
    write_file("link", b"new")
    assert (Path("link").is_symlink(), Path("c.toml").read_bytes()) == (True, b"new")
    assert Path("c.toml").stat().st_mode & 0o777 == 0o640


def test_a_pipe_is_written_to_and_stays_a_pipe():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_file("pipe", b"new")
        assert (reader.read(), Path("pipe").is_fifo()) == (b"new", True)
