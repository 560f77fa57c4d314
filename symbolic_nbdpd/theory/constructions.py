"""Cross-entropies and what follows from them, derived once for an arbitrary function and then given a generator.

Equation numbers are the paper's. Only definitions are typed here: (2), (9), (19) and (22).
"""

from functools import cache

from symbolic_nbdpd.defaults import GAMMA, P, Q, S, Z
from symbolic_nbdpd.terms.derivative import arbitrary, derivative, gateaux_gradient, instantiate, model_moves, variation
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.tree import ZERO, Node, bare, bracket, forall, norm, relation, rewrite

FAMILIES = {"nb": "phi", "fdpd": "v", "holder": "H"}  # what each family calls its function
QUANTITIES = ("cross_entropy", "divergence", "entropy", "psi", "redescending_limit")

POWER_INTEGRAL = bracket(P ** (1 + GAMMA))  # A
CROSS_INTEGRAL = bracket(Q * P**GAMMA)  # B
DATA_INTEGRAL = bracket(Q ** (1 + GAMMA))  # Q
MODEL_NORM = norm(P, 1 + GAMMA)  # N
PSI_SCALE = GAMMA * MODEL_NORM ** (1 + 2 * GAMMA)  # of Appendix E


def bregman(functional: Node, data: Node = Q, model: Node = P, *, at_one_point: bool = False) -> Node:
    """The cross-entropy (2) of a functional of the data: minus its tangent at the model, evaluated at the data."""
    at_model = substitute(functional, {data.value: model})
    gradient = gateaux_gradient(at_model, model)
    return -at_model - ((gradient if at_one_point else bracket(data * gradient)) - bracket(model * gradient))


def admissibility_of(phi: Node, z: Node) -> Node:
    """For a smooth function, strictly increasing and convex is phi' > 0 and phi'' >= 0 for every z > 0."""
    slope = derivative(phi, z)
    return forall(
        Node("and", (relation(slope, ">", 0), relation(derivative(slope, z), ">=", 0))), z, relation(z, ">", 0)
    )


def norm_functional() -> Node:
    """The convex functional (9), with phi(1) as its constant."""
    return (arbitrary("phi", norm(Q, 1 + GAMMA)) - arbitrary("phi", 1)) / GAMMA


def point_loss() -> Node:
    """The cross-entropy against one observation. Its mean over a sample is the empirical loss."""
    return bregman(norm_functional(), at_one_point=True)


def _cross_entropy(family: str) -> Node:
    a, b = POWER_INTEGRAL, CROSS_INTEGRAL
    if family == "fdpd":
        return -(1 + GAMMA) / GAMMA * arbitrary("v", b) + arbitrary("v", 1) / GAMMA + arbitrary("v", a)
    if family == "holder":
        return arbitrary("H", b / a) * a / GAMMA + 1 / GAMMA
    return bregman(norm_functional())


def _far_out(psi: Node) -> Node:
    """The value where p^gamma and p^gamma*s have vanished: each term in them has a power of p as a factor."""

    def rule(node: Node, _: object) -> Node | None:
        if not node.pointwise:
            return node
        return ZERO if node.op == "pow" and node.args[0] is P else None

    return rewrite(psi, rule)


@cache
def general(quantity: str, family: str = "nb") -> Node:
    """A quantity for the family's arbitrary function, unsimplified. psi and its limit belong to the "nb" family."""
    match quantity:
        case "cross_entropy":
            return bare(_cross_entropy(family))
        case "entropy":
            return substitute(general("cross_entropy", family), {P.value: Q})
        case "divergence":
            return general("cross_entropy", family) - general("entropy", family)
        case "psi":
            loss = point_loss()
            return bare(PSI_SCALE * variation(loss, model_moves(S.value, loss)))
        case "redescending_limit":
            return _far_out(general("psi"))
    raise ValueError(f"no quantity is called {quantity!r}")


def derived(quantity: str, function: Node, family: str = "nb") -> Node:
    """A quantity for one generator, a formula in z."""
    return instantiate(general(quantity, family), FAMILIES[family], [Z], function)
