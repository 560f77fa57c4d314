"""nbdpd identify"""

import json
import sys

import click

from symbolic_nbdpd.cli import options


@click.command("identify", cls=options.TakesFormula, short_help="Recover the generator of a cross-entropy.")
@click.argument("formula")
@options.assume
@options.settings
@options.define
@options.functions
@options.timeout
@options.as_json
def command(
    formula: str,
    assume: tuple[str, ...],
    settings: dict[str, str],
    define: tuple[str, ...],
    functions: tuple[str, ...],
    timeout: float,
    as_json: bool,
) -> None:
    """Say whether a cross-entropy reduces to M-estimation, and recover its generator.

    \b
    Example:
      nbdpd identify "-(1+gamma)/gamma*log(<q*p^gamma>) + log(<p^(1+gamma)>)"
    """
    from symbolic_nbdpd.claims.checking import identify

    found = identify(formula, options.with_settings(assume, settings), define, functions=functions, timeout=timeout)
    fields = {"m_estimable": found.m_estimable, "generator": found.generator, "evidence": found.verdict.to_json()}
    click.echo(json.dumps(fields, indent=2) if as_json else found)
    sys.exit(options.UNDECIDED if found.m_estimable is None else options.AS_EXPECTED)
