"""What the commands print."""

import json
import math
from typing import Any

import click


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
