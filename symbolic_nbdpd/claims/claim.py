"""A claim, as its author wrote it."""

from dataclasses import dataclass

from symbolic_nbdpd.syntax.declarations import Declarations
from symbolic_nbdpd.verdicts import Verdict

EXPECTATIONS = {"proved": ("proved",), "refuted": ("refuted",), "unproved": ("refuted", "undecided")}


@dataclass(frozen=True)
class Claim:
    """Its file's assumptions, definitions and functions come before its own."""

    statement: str
    assume: tuple[str, ...] = ()
    define: tuple[str, ...] = ()
    functions: tuple[str, ...] = ()
    model: str | None = None
    tex: str | None = None
    id: str | None = None
    expect: str = "proved"
    source: str = ""
    note: str = ""
    file: str = ""
    declared: Declarations = Declarations()  # noqa: RUF009 (it is frozen)

    def accepts(self, verdict: Verdict) -> bool:
        """Whether the verdict is the one expected."""
        return verdict.verdict in EXPECTATIONS[self.expect]
