"""What the commands print."""

import errno
import io
import json
import math
import os
import sys
from typing import Any

import click


def prepare_stdout() -> None:
    """See to it that output is either written in full, or raises `OSError`."""
    if sys.stdout is None:
        raise OSError(errno.EBADF, "standard output is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):
        if isinstance(sys.stdout.buffer, io.FileIO):  # under PYTHONUNBUFFERED, the rest of a short write is lost
            sys.stdout = open(sys.stdout.fileno(), "w", encoding=sys.stdout.encoding, closefd=False)  # noqa: SIM115
        sys.stdout.reconfigure(errors="backslashreplace")  # not every console has Greek


def drop_unwritten() -> None:
    """Give up what cannot be written. Python would try again as it leaves, and change the exit status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_json(record: Any, *, indent: int | None = 2) -> None:
    r"""Print JSON that strict readers take. It has no infinity or NaN, so null stands for them.

    >>> print_json({"sensitivity": [1.5, math.inf], "file": "caf\udce9"}, indent=None)
    {"sensitivity": [1.5, null], "file": "caf\\udce9"}
    """
    click.echo(json.dumps(_strict(record), indent=indent, allow_nan=False))


def _strict(value: Any) -> Any:
    match value:
        case dict():
            return {_strict(key): _strict(item) for key, item in value.items()}
        case list() | tuple():
            return [_strict(item) for item in value]
        case str():  # a byte of an argument that is no character comes as half a surrogate pair
            return value.encode(errors="backslashreplace").decode()
        case float() if not math.isfinite(value):
            return None
    return value
