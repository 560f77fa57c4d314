"""The one kind of integral behind every measure: of prod(m^power), times sum(log * log(m)) if there are logs."""

from collections.abc import Sequence
from dataclasses import dataclass

from flint import fmpq

from symbolic_nbdpd.mixtures.exact import Real, ball, exact
from symbolic_nbdpd.mixtures.mixture import Mixture
from symbolic_nbdpd.mixtures.ranges import log2
from symbolic_nbdpd.mixtures.terms import LEFT, RIGHT, Exponent
from symbolic_nbdpd.precision import working_precision


@dataclass(frozen=True)
class Integral:
    """A power for each mixture, and perhaps a multiple of its logarithm; then the powers are 1, 0, 0 and so on."""

    mixtures: tuple[Mixture, ...]
    powers: tuple[Real, ...]
    logs: tuple[int, ...] = ()

    @property
    def lost_bits(self) -> int:
        return max(m.lost_bits for m in self.mixtures) + max(log2(abs(ball(power)) + 1) for power in self.powers)

    def diverges(self) -> bool:
        """Decided exactly: far out, each mixture lies between its largest term and k times that.

        A logarithm grows too slowly to undo the decay of a density.
        """
        if self.logs:
            return False
        with working_precision(64):
            integrand = Integrand(self)
            return not all(
                integrand.exponent([factor.last(side) for factor in integrand.factors]).falls(side)
                for side in (LEFT, RIGHT)
            )


class MixtureFactor:
    """One mixture of an integrand."""

    def __init__(self, mixture: Mixture, power: Real, log: int) -> None:
        self.terms, self.power, self.log = mixture.terms(), power, log
        self._ratios: dict[Exponent, list[Exponent]] = {}

    def ratios(self, chosen: Exponent) -> list[Exponent]:
        """The logarithms of the other terms' ratios to one."""
        if chosen not in self._ratios:
            self._ratios[chosen] = [term - chosen for term in self.terms if term is not chosen]
        return self._ratios[chosen]

    def last(self, side: int) -> Exponent:
        """A term that no other outgrows at that end of the line."""
        best = self.terms[0]
        for term in self.terms[1:]:
            if (best - term).falls(side):
                best = term
        return best


class Integrand:
    """An integral's terms at the working precision."""

    def __init__(self, integral: Integral) -> None:
        logs = integral.logs or (0,) * len(integral.powers)
        self.factors = [MixtureFactor(*parts) for parts in zip(integral.mixtures, integral.powers, logs, strict=True)]
        self.has_logs = bool(integral.logs)
        found = integral.mixtures[0].family
        c, a, b = map(exact, found.jacobian)
        self.jacobian = found.kind(ball(c), a, b)

    def exponent(self, terms: Sequence[Exponent]) -> Exponent:
        """The logarithm of the product and of dx/du, with one term standing for each mixture."""
        return self.jacobian.plus((factor.power, term) for factor, term in zip(self.factors, terms, strict=True))

    def logarithm(self, terms: Sequence[Exponent]) -> Exponent:
        """The sum of logarithms, likewise."""
        zero = self.jacobian - self.jacobian
        return zero.plus((fmpq(factor.log), term) for factor, term in zip(self.factors, terms, strict=True))
