"""nbdpd verify"""

import sys
from time import monotonic

import click

from symbolic_nbdpd.cli import options
from symbolic_nbdpd.cli.output import print_json

_STATUS = {
    "as expected": options.AS_EXPECTED,
    "unexpected": options.UNEXPECTED,
    "bad input": options.BAD_INPUT,
    "undecided": options.UNDECIDED,
}
_PROGRESS_EVERY = 2.0  # seconds


@click.command("verify", short_help="Decide claim files, or the whole paper.")
@options.claim_files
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
    from symbolic_nbdpd.claims.checking import results_of
    from symbolic_nbdpd.claims.files import Citations, load_files
    from symbolic_nbdpd.claims.verification import Verification

    loaded = tuple(load_files(files))
    citations, count = Citations(loaded), sum(len(file.claims) for file in loaded)
    results, last = [], monotonic()
    for result in results_of(loaded, options.with_settings(assume, settings), timeout):
        claim = result.claim
        results.append(result)
        if result.error:
            click.echo(f"error: {result.error}", err=True)
        elif not as_json:
            surprise = "" if result.standing == "as expected" else f"  (expected {claim.expect}; {claim.file})"
            name = f"{claim.id}{surprise}" if surprise else citations.label(claim)
            click.echo(options.coloured(f"{result.verdict.verdict:<10}{name}"))
            if surprise or verbose:
                for heading, text in [("read as", result.verdict.read_as), *result.verdict.details()]:
                    click.echo(f"  {heading:<12}{text}")
        if monotonic() - last > _PROGRESS_EVERY and (as_json or not sys.stdout.isatty()):
            click.echo(f"{len(results)} of {count} claims done", err=True)
            last = monotonic()
    verification = Verification(loaded, tuple(results))
    if as_json:
        rows = [
            {**r.verdict.to_json(), "file": r.claim.file, "expect": r.claim.expect, "standing": r.standing}
            for r in results
        ]
        theorems = [
            {"id": t.theorem.id, "file": t.theorem.file, "status": t.status, "relies_on": t.relies_on}
            for t in verification.theorems
        ]
        print_json({"claims": rows, "theorems": theorems})
    else:
        click.echo(f"\n{verification.summary(verbose)}")
    sys.exit(_STATUS[verification.standing])
