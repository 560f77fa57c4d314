"""The derived quantities, typed from the paper's closed forms. The package derives them from a functional instead."""

from functools import cached_property

from interpreter.numerics import derivative, divide, power, total

_COMBINED = "((lambda1 + lambda2*z^(1+gamma))^(kappa/(1+gamma)) - lambda1^(kappa/(1+gamma)))/lambda2"
GENERATORS = {  # the formula, then the assumptions that it adds
    "dp": ("z^(1+gamma)",),
    "ps": ("z",),
    "bh": ("z^kappa", "kappa >= 1"),
    "bridge": (_COMBINED.replace("kappa", "1"), "lambda1 >= 0", "lambda2 > 0"),
    "combined": (_COMBINED, "lambda1 >= 0", "lambda2 > 0", "kappa >= 1"),
    "mixture": ("t*z^(1+gamma) + (1-t)*z", "0 <= t <= 1"),
}


class Quantities:
    """`phi` is a function of a number. `q`, `p` and `s` are functions of a point, and `bracket` integrates one."""

    def __init__(self, phi, gamma, q, p, s, bracket):
        self.phi, self.gamma, self.q, self.p, self.s, self.bracket = phi, gamma, q, p, s, bracket

    def slope(self, z, order=1):
        return derivative(lambda step: self.phi(z + step), order)

    def tilted(self, first, second):
        return self.bracket(lambda at: first(at) * power(second(at), self.gamma))

    def norm(self, integral):
        return power(integral, divide(1, 1 + self.gamma))

    @cached_property
    def a(self):
        return self.tilted(self.p, self.p)

    def _below_tangent(self):
        n, b = self.norm(self.a), self.tilted(self.q, self.p)
        return -self.phi(n), -self.slope(n) * total(b, -self.a) * n / self.a

    def cross_entropy(self, _):
        return divide(total(self.phi(1), *self._below_tangent()), self.gamma)

    def entropy(self, _):
        return divide(total(self.phi(1), -self.phi(self.norm(self.tilted(self.q, self.q)))), self.gamma)

    def divergence(self, _):
        """(12), which does not need phi(1)."""
        at_data = self.phi(self.norm(self.tilted(self.q, self.q)))
        return divide(total(at_data, *self._below_tangent()), self.gamma)

    def fdpd(self, _):
        terms = -(1 + self.gamma) * self.phi(self.tilted(self.q, self.p)), self.phi(1), self.gamma * self.phi(self.a)
        return divide(total(*terms), self.gamma)

    def holder(self, _):
        return divide(total(self.phi(self.tilted(self.q, self.p) / self.a) * self.a, 1), self.gamma)

    @cached_property
    def _estimating(self):
        """The constant of psi, and the coefficients of p^gamma and of p^gamma*s."""
        n, mean = self.norm(self.a), self.tilted(lambda at: self.p(at) * self.s(at), self.p)
        bend, slope = n * self.slope(n, 2), self.gamma * self.slope(n)
        return self.a * mean * bend, mean * total(slope, -bend), -slope * self.a

    def redescending_limit(self, _):
        return self._estimating[0]

    def psi(self, at):
        (constant, first, second), weight = self._estimating, power(self.p(at), self.gamma)
        return total(constant, first * weight, second * weight * self.s(at))

    def bregman(self, _):
        """Here `phi(t)` is the functional at p + t*(q - p)."""
        return total(-self.phi(0), -self.slope(0))


QUANTITIES = {
    name: getattr(Quantities, name)
    for name in ("cross_entropy", "entropy", "divergence", "fdpd", "holder", "psi", "redescending_limit", "bregman")
}
