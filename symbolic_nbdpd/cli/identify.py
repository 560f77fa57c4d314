"""nbdpd identify"""

import sys

import click

from symbolic_nbdpd.claims import worker
from symbolic_nbdpd.cli import options
from symbolic_nbdpd.cli.output import print_json


@click.command("identify", cls=options.TakesFormula, short_help="Recover the generator of a cross-entropy.")
@click.argument("formula")
@options.assume
@options.settings
@options.define
@options.functions
@options.declarations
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
    **sorts: object,
) -> None:
    """Say whether a cross-entropy reduces to M-estimation, and recover its generator.

    \b
    Example:
      nbdpd identify "-(1+gamma)/gamma*log(<q*p^gamma>) + log(<p^(1+gamma)>)"
    """
    worker.start()
    from symbolic_nbdpd.claims.checking import claim_of, identify, seconds
    from symbolic_nbdpd.claims.slips import refuse_slips
    from symbolic_nbdpd.defaults import GAMMA

    assume = options.with_settings(assume, settings)
    stated = claim_of(formula, (), define, functions, sorts=sorts)
    refuse_slips([stated], assume, seconds(timeout), others=[GAMMA.value])
    found = identify(stated, assume, timeout=timeout)
    if as_json:
        print_json(
            {"m_estimable": found.m_estimable, "generator": found.generator, "evidence": found.verdict.to_json()}
        )
    else:
        click.echo(found)
    sys.exit(options.UNDECIDED if found.m_estimable is None else options.AS_EXPECTED)
