"""nbdpd fit"""

import click

from symbolic_nbdpd.cli import options
from symbolic_nbdpd.cli.output import print_json


@click.command("fit", short_help="Fit a model to a CSV column, robustly.")
@click.argument("file")
@click.option("--model", required=True, metavar="M", help="A model's name, or a density in x.")
@options.support
@click.option(
    "--generator",
    default="dp",
    show_default=True,
    metavar="G",
    help="A generator's name, a formula in z, or a divergence in brackets.",
)
@click.option(
    "--gamma", metavar="G|auto", help="The power; 0 is maximum likelihood, and auto is robust.  [default: auto]"
)
@click.option("--column", metavar="C", help="The column's name, or its number from 1.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where the file leaves it open.")
@click.option(
    "--separator",
    type=click.Choice(["comma", "semicolon", "tab", "bar", "space", "none"]),
    help="What separates the fields, where the file leaves it open.",
)
@click.option("--lines", metavar="A-B,C-", help="The lines that hold data, where the file leaves it open.")
@click.option(
    "--start",
    metavar="NAME=VALUE",
    multiple=True,
    callback=options.pairs,
    help="Where the descent starts. Repeats.",
)
@click.option("--weights", is_flag=True, help="Also print each observation's weight.")
@click.option("--plot", metavar="FILE", help="Draw the fit against maximum likelihood (.png, .svg or .pdf).")
@options.family
@options.assume
@options.settings
@options.as_json
def command(
    file: str,
    model: str,
    support: str | None,
    generator: str,
    gamma: str | None,
    column: str | None,
    decimal: str | None,
    separator: str | None,
    lines: str | None,
    start: dict[str, str],
    weights: bool,
    plot: str | None,
    family: str,
    assume: tuple[str, ...],
    settings: dict[str, str],
    as_json: bool,
) -> None:
    """Fit a model to one column of a CSV file, robustly, with sandwich standard errors.

    \b
    Example:
      nbdpd fit times.csv --model normal
      nbdpd fit lives.csv --column hours --model weibull --generator bh --set kappa=2 --gamma 0.3
    """
    from symbolic_nbdpd.defaults import GAMMA, X
    from symbolic_nbdpd.stats.tables import Format, read_column

    if plot:
        from symbolic_nbdpd.stats.plots import fit_plot, require_plottable

        require_plottable(plot)
    gamma = options.taken(settings, GAMMA.value, gamma)
    data = read_column(file, column, Format(decimal, separator, lines))
    from symbolic_nbdpd.stats.fitting import typed_fit  # slow, so a bad file is reported first

    click.echo(data.note, err=True)
    found = typed_fit(
        data, model, generator, "auto" if gamma is None else gamma, support, assume, settings, start, family
    )
    if plot:
        fit_plot(found, plot, data.name or X.value)
    if as_json:
        record = {key: getattr(found, key) for key in ("params", "stderr", "gamma", "n", "rejected", "notes")}
        record |= {"conf_int": found.conf_int(), "covariance": found.covariance.tolist()}
        print_json(record | ({"weights": found.weights.tolist()} if weights else {}), indent=None)
        return
    click.echo(found)
    if weights:
        rows = zip(data.lines, found.data.tolist(), found.weights.tolist(), strict=True)
        click.echo("\n".join(["", "line,value,weight", *(f"{line},{x:.15g},{w:.4g}" for line, x, w in rows)]))
