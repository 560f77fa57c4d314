"""What elaboration gives and the kernel judges: a claim with its hypotheses."""

from dataclasses import dataclass

from symbolic_nbdpd.terms.tree import Node


@dataclass(frozen=True)
class Support:
    """The sample space of a model: the line, a half line, an interval, or the counts. An absent end is infinite."""

    point: Node
    lower: Node | None
    upper: Node | None
    discrete: bool
    parameters: tuple[str, ...]
    typed: Node | None = None  # a density that the claim's author gave, which has to be shown to be one


@dataclass(frozen=True)
class Statement:
    """For every value of the free variables that meets the hypotheses, the claim holds.

    With no `support`, that is said of every sample space.
    """

    claim: Node
    hypotheses: tuple[Node, ...] = ()
    stricter: tuple[Node, ...] = ()  # what an assumption may also mean: no proof uses it, and every witness meets it
    support: Support | None = None
    counting: bool = False  # a sum over the space was written, so a witness gives each point the weight 1
