"""What a later proof may use of a theorem."""

from collections.abc import Mapping
from dataclasses import dataclass

from symbolic_nbdpd.kernel.sequents import Sequent


@dataclass(frozen=True)
class Lemma:
    sequent: Sequent
    functions: Mapping[str, tuple[str, ...]]  # the variables that each arbitrary function was declared with
