"""A claim and a theorem, as their author wrote them."""

from dataclasses import dataclass

from symbolic_nbdpd.deduction.steps import Step, Values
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
    support: str | None = None  # of a model that is typed

    def accepts(self, verdict: Verdict) -> bool:
        """Whether the verdict is the one expected."""
        return verdict.verdict in EXPECTATIONS[self.expect]


@dataclass(frozen=True)
class Theorem:
    """For all values of its free names that meet what is `given`, some values of those in `exists` meet `then`.

    One with no `then` is an outline: words, and the ids of some `steps`. A lemma needs no example.
    """

    id: str
    setting: Claim = Claim("")
    given: tuple[str, ...] = ()
    exists: tuple[str, ...] = ()
    then: tuple[str, ...] = ()
    proof: tuple[Step, ...] = ()
    example: Values = ()  # at which the hypotheses hold
    example_proof: tuple[Step, ...] = ()
    is_lemma: bool = False
    expect: str = "proved"
    says: str = ""
    steps: tuple[str, ...] = ()
    source: str = ""
    note: str = ""
    file: str = ""
