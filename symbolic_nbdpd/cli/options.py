"""What the commands share: the exit statuses and the common options."""

import glob
import os
import re
from collections.abc import Callable, Sequence
from functools import wraps

import click

from symbolic_nbdpd import clock
from symbolic_nbdpd.claims import DEFAULT_TIMEOUT
from symbolic_nbdpd.errors import suggestion

AS_EXPECTED, UNEXPECTED, BAD_INPUT, UNDECIDED, INTERRUPTED, PIPE_CLOSED = 0, 1, 2, 3, 130, 141
Command = Callable[..., None]


class TakesFormula(click.Command):
    """A command whose argument may begin with a minus sign, which is why no command has a one-letter option."""

    ignore_unknown_options = allow_extra_args = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = [name for option in self.get_params(ctx) for name in option.opts if name.startswith("--")]
        for name in (re.split("=(?!=)", arg)[0] for arg in args[: args.index("--") if "--" in args else None]):
            if re.fullmatch(r"--[A-Za-z]{2,}(-[a-z]+)*", name) and name not in known:
                ctx.fail(f"there is no option {name}{self._as_choice(name[2:]) or suggestion(name, known)}")
        if extra := super().parse_args(ctx, args):
            advice = "to give a symbol a value, use --set" if extra[0].startswith("--") else "put a formula in quotes"
            ctx.fail(f"{' '.join(extra)!r} is left over; {advice}")
        return []

    def _as_choice(self, word: str) -> str:
        options = (option for option in self.params if word in getattr(option.type, "choices", ()))
        return next((f"; did you mean {option.opts[0]} {word}?" for option in options), "")


def taken(settings: dict[str, str], name: str, value: str | None) -> str | None:
    """The value of an option that `--set` may give too. It is taken out of the settings."""
    other = settings.pop(name, value)
    if value not in (None, other):
        raise click.UsageError(f"{name} is set twice")
    return other


def require_model(model: str | None, **others: str | None) -> None:
    for name in (name for name, value in others.items() if value is not None and not model):
        raise click.UsageError(f"--{name} goes with --model")


def with_settings(assume: Sequence[str], settings: dict[str, str]) -> tuple[str, ...]:
    """The assumptions, with one for each `--set`."""
    return (*assume, *(f"{name} == {value}" for name, value in settings.items()))


_COLOURS = {"proved": "green", "confirmed": "green", "refuted": "red", "fails": "red"}
_COLOURS |= dict.fromkeys(("undecided", "unproved"), "yellow")


def coloured(text: str) -> str:
    """Text with the verdict that begins it in colour. Click leaves colour out when output is piped."""
    word = text.split(maxsplit=1)[0].rstrip(":")
    colour = _COLOURS.get(word)
    return click.style(word, fg=colour, bold=True) + text.removeprefix(word) if colour else text


def pairs(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    values: dict[str, str] = {}
    for setting in given:
        name, _, value = (part.strip() for part in setting.partition("="))
        if not name or not value:
            raise click.BadParameter(f"write NAME=VALUE, not {setting!r}")
        if value.lower().lstrip("+-") in ("nan", "inf", "infinity"):
            raise click.BadParameter(f"{value} is no real number, and would be read as a symbol; infinity is oo")
        if values.setdefault(name, value) != value:
            raise click.BadParameter(f"{name} is set twice")
    return values


def _matching(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    """The files, with a pattern such as *.toml expanded, which the shells of Windows leave to the program."""
    found = ([name] if os.path.lexists(name) else sorted(glob.glob(name, recursive=True)) or [name] for name in given)
    return tuple(name for names in found for name in names)


claim_files = click.argument("files", nargs=-1, metavar="[FILE]...", callback=_matching)
assume = click.option("--assume", multiple=True, metavar="A", help="An assumption, such as 'kappa > 1'. Repeats.")
settings = click.option(
    "--set", "settings", multiple=True, metavar="NAME=VALUE", callback=pairs, help="Fix a symbol. Repeats."
)
define = click.option("--define", multiple=True, metavar="D", help="A definition, such as 'f(x) = x^2'. Repeats.")
functions = click.option(
    "--function", "functions", multiple=True, metavar="F", help="An arbitrary function, such as 'phi(z)'. Repeats."
)


def _names(_context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> object:
    """Names parted by commas, or None if the option is not given. An empty text declares that there are none."""
    names = tuple(filter(None, (name.strip() for text in given for name in text.split(","))))
    return None if not given else pairs(_context, option, names) if option.name == "scores" else names


def declarations(command: Command) -> Command:
    """The options that give names their sorts. They reach the command as keywords."""
    for key, example, meaning in reversed(_DECLARATIONS):
        command = click.option(f"--{key}", multiple=True, metavar=example, callback=_names, help=meaning)(command)
    return command


_DECLARATIONS = (
    ("densities", "f,g", "Positive functions of mass 1, in place of the usual two."),
    ("scores", "u=f", "The score of a density."),
    ("measures", "v,w", "Positive functions of any finite mass."),
    ("variables", "X,Y", "Real functions on the sample space."),
    ("reals", "a,b", "Real constants."),
    ("integers", "m,n", "Whole numbers."),
)


def _timeout(seconds: float, what: str) -> Callable[[Command], Command]:
    bounds, meaning = click.FloatRange(0, 1e6, min_open=True), f"The time allowed for {what}."
    return click.option("--timeout", type=bounds, default=seconds, show_default=True, metavar="SECONDS", help=meaning)


def time_limit(seconds: float) -> Callable[[Command], Command]:
    """`--timeout` for a command that works in its own process. It goes next to the function."""

    def decorated(command: Command) -> Command:
        @wraps(command)
        def within(timeout: float, **given: object) -> None:
            with clock.limited(timeout):
                command(**given)

        return _timeout(seconds, "the command")(within)

    return decorated


timeout = _timeout(DEFAULT_TIMEOUT, "one claim")
family = click.option(
    "--family",
    type=click.Choice(["nb", "fdpd", "holder", "bregman"]),
    default="nb",
    show_default=True,
    help="Read a formula in z as phi in (10), as v in (19), as H in (22), or as G in a separable Bregman divergence.",
)
support = click.option("--support", metavar="S", help="The support of a typed density: 'x > 0', 'integer x >= 0'.")
formula = click.option("--formula", metavar="F", help="A regression, such as 'y ~ x1 + log(x2) + group + a:b'.")
parameter = click.option("--parameter", metavar="NAME", help="What the formula predicts, if not the location or mean.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
