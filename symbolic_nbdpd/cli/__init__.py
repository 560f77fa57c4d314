"""The command line. It parses options and renders results; each command imports what it needs when it runs."""

import click

from symbolic_nbdpd.cli.commands import Commands

main = Commands(
    "nbdpd",
    ["derive", "check", "verify", "audit", "identify", "report", "emit", "efficiency", "fit", "bounds"],
    help="""Derive, prove, print and compute robust divergences from one convex generator.

    \b
    Example:
      nbdpd derive "z*exp(z)"
      nbdpd check "lim(divergence(dp), gamma -> 0) == <q*log(q/p)>"

    \b
    Exit status: 0 all as expected; 1 a proof or refutation other than the expected one;
    2 bad input; 3 only undecided claims stand in the way.
    """,
)
click.version_option(package_name="symbolic-nbdpd")(main)
