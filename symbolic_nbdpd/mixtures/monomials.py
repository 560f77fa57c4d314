"""A formula as a sum of monomials in chosen parts of it.

This reads weights off a mixture, natural parameters off a log-density, and powers of p and q off an integrand.
"""

from collections.abc import Collection
from functools import cache, reduce

from symbolic_nbdpd.terms.tree import ONE, ZERO, Node, number

Monomial = frozenset[tuple[Node, Node]]  # variables with their exponents
Sum = dict[Monomial, Node]  # with their coefficients
CONSTANT: Monomial = frozenset()
_MAX_TERMS = 10_000


class NotMonomials(ValueError):
    """The formula is no sum of monomials."""


def monomials(root: Node, variables: Collection[Node]) -> Sum:
    """The coefficient of each monomial. Any subtree can serve as a variable; one under a power must be positive.

    >>> from symbolic_nbdpd.defaults import Z
    >>> monomials((Z + 3) ** 2, {Z})[frozenset({(Z, ONE)})]
    num(6)
    """

    @cache
    def varies(node: Node) -> bool:
        return node in variables or any(map(varies, node.args))

    @cache
    def expanded(node: Node) -> Sum:
        if node in variables:
            return {frozenset({(node, ONE)}): ONE}
        if not varies(node):
            return {CONSTANT: node}
        match node.op:
            case "add":
                return _gathered([pair for arg in node.args for pair in expanded(arg).items()])
            case "neg":
                return {monomial: -factor for monomial, factor in expanded(node.args[0]).items()}
            case "mul":
                return reduce(_product, map(expanded, node.args))
            case "div":
                return _product(expanded(node.args[0]), _power(expanded(node.args[1]), number(-1)))
            case "pow" if not varies(node.args[1]):
                return _power(expanded(node.args[0]), node.args[1])
        raise NotMonomials

    return expanded(root)


def _gathered(terms: list[tuple[Monomial, Node]]) -> Sum:
    total: Sum = {}
    for monomial, factor in terms:
        total[monomial] = total.get(monomial, ZERO) + factor
    return total


def _times(left: Monomial, right: Monomial) -> Monomial:
    exponents = dict(left)
    for variable, exponent in right:
        exponents[variable] = exponents.get(variable, ZERO) + exponent
    return frozenset(pair for pair in exponents.items() if pair[1] is not ZERO)


def _product(left: Sum, right: Sum) -> Sum:
    if len(left) * len(right) > _MAX_TERMS:
        raise NotMonomials
    return _gathered([(_times(m, n), f * g) for m, f in left.items() for n, g in right.items()])


def _power(base: Sum, exponent: Node) -> Sum:
    if exponent is number(2):
        return _product(base, base)
    if len(base) > 1:
        raise NotMonomials
    return {frozenset((v, e * exponent) for v, e in monomial): f**exponent for monomial, f in base.items()}
