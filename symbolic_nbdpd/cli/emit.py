"""`nbdpd emit`."""

import click

from symbolic_nbdpd.cli import options


@click.command("emit", context_settings=options.TAKES_FORMULA)
@click.argument("generator")
@click.option(
    "--lang",
    type=click.Choice(["numpy", "jax", "torch", "r"], case_sensitive=False),
    default="numpy",
    show_default=True,
    help="The array library or language.",
)
@click.option("--model", metavar="M", help="Add the loss and psi of a model: a name, or a density in x.")
@click.option("--support", metavar="S", help="The support of a density given as --model, such as 'x > 0'.")
@options.assume
@options.settings
def command(
    generator: str, lang: str, model: str | None, support: str | None, assume: tuple[str, ...], settings: dict[str, str]
) -> None:
    """Print a stand-alone numeric module.

    It defines divergence, cross_entropy and loss_from_logits; with a model, loss, gradient and psi too.

    \b
    Example:
      nbdpd emit bridge --lang torch > bridge.py
      nbdpd emit "z*exp(z)" --model normal --lang r > robust.R
    """
    from symbolic_nbdpd.emit.modules import emitted

    click.echo(emitted(generator, lang, model, support, options.with_settings(assume, settings)), nl=False)
