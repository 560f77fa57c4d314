"""nbdpd verify"""

import json
import sys
from time import monotonic

import click

from symbolic_nbdpd.cli import options

_STATUS = {
    "as expected": options.AS_EXPECTED,
    "unexpected": options.UNEXPECTED,
    "bad input": options.BAD_INPUT,
    "undecided": options.UNDECIDED,
}
_PROGRESS_EVERY = 2.0  # seconds


@click.command("verify", short_help="Decide claim files, or the whole paper.")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@options.assume
@options.settings
@options.timeout
@click.option("--verbose", is_flag=True, help="Show every claim's evidence and every theorem, not only the unexpected.")
@options.as_json
def command(
    files: tuple[str, ...],
    assume: tuple[str, ...],
    settings: dict[str, str],
    timeout: float,
    verbose: bool,
    as_json: bool,
) -> None:
    """Decide the claims of these files; with no file, the whole paper.

    \b
    Example:
      nbdpd verify
      nbdpd verify my_paper.toml --timeout 5
    """
    from symbolic_nbdpd.claims.checking import result_of, seconds
    from symbolic_nbdpd.claims.files import load_files
    from symbolic_nbdpd.claims.verification import Verification

    loaded, more = tuple(load_files(files)), options.with_settings(assume, settings)
    claims, timeout = [claim for file in loaded for claim in file.claims], seconds(timeout)
    results, last = [], monotonic()
    for claim in claims:
        result = result_of(claim, timeout, more)
        results.append(result)
        if result.error:
            click.echo(f"error: {result.error}", err=True)
        elif not as_json:
            surprise = "" if result.standing == "as expected" else f"  (expected {claim.expect}; {claim.file})"
            click.echo(options.coloured(f"{result.verdict.verdict:<10}{claim.id}{surprise}"))
            if surprise or verbose:
                for heading, text in [("read as", result.verdict.read_as), *result.verdict.details()]:
                    click.echo(f"  {heading:<12}{text}")
        if monotonic() - last > _PROGRESS_EVERY and (as_json or not sys.stdout.isatty()):
            click.echo(f"{len(results)} of {len(claims)} claims done", err=True)
            last = monotonic()
    verification = Verification(loaded, tuple(results))
    if as_json:
        rows = [{**r.verdict.to_json(), "expect": r.claim.expect, "standing": r.standing} for r in results]
        theorems = [{"id": t.theorem.id, "status": t.status, "relies_on": t.relies_on} for t in verification.theorems]
        click.echo(json.dumps({"claims": rows, "theorems": theorems}, indent=2))
    else:
        click.echo(f"\n{verification.summary(verbose)}")
    sys.exit(_STATUS[verification.standing])
