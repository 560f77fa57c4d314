"""What the commands share: the group that turns errors into exit statuses, and the common options."""

import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click

from symbolic_nbdpd.claims import DEFAULT_TIMEOUT
from symbolic_nbdpd.errors import InputError, Undecided

AS_EXPECTED, UNEXPECTED, BAD_INPUT, UNDECIDED, INTERRUPTED = 0, 1, 2, 3, 130

# No command has a one-letter option, so an argument that begins with a minus sign is a formula.
TAKES_FORMULA = {"ignore_unknown_options": True}


class Commands(click.Group):
    """The commands, each the function `command` of the module of its name."""

    def __init__(self, name: str, names: Sequence[str], help: str) -> None:
        super().__init__(name, help=help)
        self.names = list(names)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return self.names

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"symbolic_nbdpd.cli.{cmd_name}").command if cmd_name in self.names else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            message, status = f"error: {error}", BAD_INPUT
        except Undecided as error:
            message, status = f"undecided: {error}", UNDECIDED
        except KeyboardInterrupt:
            message, status = "interrupted", INTERRUPTED
        click.echo(message, err=True)
        sys.exit(status)


def with_settings(assume: Sequence[str], settings: dict[str, str]) -> tuple[str, ...]:
    """The assumptions, with one for each `--set`."""
    return (*assume, *(f"{name} == {value}" for name, value in settings.items()))


def coloured(text: str) -> str:
    """Text with the verdict that begins it in colour. Click leaves colour out when output is piped."""
    word = text.split(maxsplit=1)[0].rstrip(":")
    colour = {"proved": "green", "refuted": "red", "undecided": "yellow"}.get(word)
    return click.style(word, fg=colour, bold=True) + text.removeprefix(word) if colour else text


def pairs(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    values: dict[str, str] = {}
    for setting in given:
        name, _, value = (part.strip() for part in setting.partition("="))
        if not name or not value:
            raise click.BadParameter(f"write NAME=VALUE, not {setting!r}")
        if values.setdefault(name, value) != value:
            raise click.BadParameter(f"{name} is set twice")
    return values


assume = click.option("--assume", multiple=True, metavar="A", help="An assumption, such as 'kappa > 1'. Repeats.")
settings = click.option(
    "--set", "settings", multiple=True, metavar="NAME=VALUE", callback=pairs, help="Fix a symbol. Repeats."
)
define = click.option("--define", multiple=True, metavar="D", help="A definition, such as 'f(x) = x^2'. Repeats.")
functions = click.option(
    "--function", "functions", multiple=True, metavar="F", help="An arbitrary function, such as 'phi(z)'. Repeats."
)
timeout = click.option(
    "--timeout",
    type=click.FloatRange(0, 1e6, min_open=True),
    default=DEFAULT_TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="The time allowed for one claim.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
