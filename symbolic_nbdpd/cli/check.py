"""nbdpd check"""

import sys

import click

from symbolic_nbdpd.claims import worker
from symbolic_nbdpd.cli import options
from symbolic_nbdpd.cli.output import print_json


@click.command("check", cls=options.TakesFormula, short_help="Prove or refute one claim.")
@click.argument("claim")
@options.assume
@options.settings
@options.define
@options.functions
@options.declarations
@click.option(
    "--model", metavar="M", help="Bind p to the density at x of a model: a name such as normal, or a formula."
)
@options.support
@click.option("--tex", metavar="FILE", help='The manuscript that eq("label") reads.')
@click.option("--explain", is_flag=True, help="Print the proof, the witness, or where the proof stopped.")
@options.timeout
@options.as_json
def command(
    claim: str,
    assume: tuple[str, ...],
    settings: dict[str, str],
    define: tuple[str, ...],
    functions: tuple[str, ...],
    model: str | None,
    support: str | None,
    tex: str | None,
    explain: bool,
    timeout: float,
    as_json: bool,
    **sorts: object,
) -> None:
    """Prove or refute one claim. Exits with 0 if it is proved, 1 if refuted, 3 if undecided.

    \b
    Example:
      nbdpd check "lim(divergence(bh), gamma -> 0) == kappa*<q*log(q/p)>"
      nbdpd check "log(x) <= x - 1" --assume "x > 0" --explain
    """
    worker.start()
    from symbolic_nbdpd.claims.checking import check, claim_of, seconds
    from symbolic_nbdpd.claims.slips import refuse_slips

    stated = claim_of(claim, (), define, functions, model, tex, sorts, support)
    assume = options.with_settings(assume, settings)
    refuse_slips([stated], assume, seconds(timeout))
    verdict = check(stated, assume, timeout=timeout, explain=explain)
    if as_json:
        print_json(verdict.to_json())
    else:
        click.echo(options.coloured(str(verdict)))
    sys.exit({"proved": options.AS_EXPECTED, "refuted": options.UNEXPECTED}.get(verdict.verdict, options.UNDECIDED))
