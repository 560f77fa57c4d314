"""nbdpd bounds"""

import click

from symbolic_nbdpd.cli import options


@click.command("bounds", cls=options.TakesFormula, short_help="Bound a divergence between mixtures.")
@click.argument("measure")
@click.option("--q", required=True, metavar="MIX", help="The mixture that stands for the data.")
@click.option("--p", metavar="MIX", help="The mixture that stands for the model. entropy does not use it.")
@click.option("--method", type=click.Choice(["basic", "adaptive"]), help="Closed-form bounds, with a fixed gap.")
@click.option("--tol", metavar="T", help="The greatest width allowed. Without --method, the default is 1e-9.")
@click.option("--alpha", metavar="A", help="Short for --set alpha=A.")
@click.option("--gamma", metavar="G", help="Short for --set gamma=G.")
@options.settings
@options.assume
@options.as_json
@options.time_limit(120)
def command(
    measure: str,
    q: str,
    p: str | None,
    method: str | None,
    tol: str | None,
    settings: dict[str, str],
    assume: tuple[str, ...],
    as_json: bool,
    **shortcuts: str | None,
) -> None:
    """Guaranteed bounds on a divergence between mixtures.

    MEASURE is kl, alpha, entropy, or a generator. A mixture is a weighted sum of normal, lognormal, exponential,
    rayleigh or gamma components, all of one family.

    \b
    Example:
      nbdpd bounds kl --q "0.9*normal(0, 1) + 0.1*normal(8, 2)" --p "normal(0, 1)"
      nbdpd bounds bh --gamma 0.5 --set kappa=2 --q "(gamma(2, 1) + gamma(5, 1))/2" --p "gamma(3, 1)"
    """
    from symbolic_nbdpd.mixtures.bounds import bounds

    for name, given in shortcuts.items():
        if (value := options.taken(settings, name, given)) is not None:
            settings[name] = value
    found = bounds(measure, q, p, method=method, tol=tol, assume=assume, values=settings)
    click.echo(found.to_json() if as_json else found)
