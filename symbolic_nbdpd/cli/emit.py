"""nbdpd emit"""

import click

from symbolic_nbdpd.cli import options


@click.command("emit", cls=options.TakesFormula, short_help="Print a module for NumPy, JAX, PyTorch or R.")
@click.argument("generator")
@click.option(
    "--lang",
    type=click.Choice(["numpy", "jax", "torch", "r"], case_sensitive=False),
    default="numpy",
    show_default=True,
    help="The array library or language.",
)
@click.option("--model", metavar="M", help="Add the loss and psi of a model: a name, or a density in x.")
@click.option("--only", multiple=True, metavar="NAME", help="Print just this function and what it needs. Repeats.")
@options.support
@options.formula
@options.parameter
@options.family
@options.assume
@options.settings
@options.time_limit(120)
def command(
    generator: str,
    lang: str,
    model: str | None,
    only: tuple[str, ...],
    support: str | None,
    formula: str | None,
    parameter: str | None,
    family: str,
    assume: tuple[str, ...],
    settings: dict[str, str],
) -> None:
    """Print a stand-alone numeric module.

    GENERATOR is a formula in z or a name, or any divergence in brackets of q and p.
    The module defines divergence, cross_entropy, loss_from_logits and binary_loss_from_logits; with a model, loss,
    gradient and psi too. With a formula it defines regression_loss and estimating_equation.

    \b
    Example:
      nbdpd emit bridge --lang torch > bridge.py
      nbdpd emit ps --lang jax --only loss_from_logits > loss.py
      nbdpd emit "z*exp(z)" --model normal --lang r > robust.R
      nbdpd emit "<(sqrt(q) - sqrt(p))^2>" --model poisson > hellinger.py
    """
    from symbolic_nbdpd.codegen.modules import emitted

    options.require_model(model, formula=formula)
    assume = options.with_settings(assume, settings)
    click.echo(emitted(generator, lang, model, support, assume, only, family, formula, parameter), nl=False)
