"""From a cross-entropy back to its generator."""

from contextlib import suppress

from symbolic_nbdpd import search
from symbolic_nbdpd.defaults import Z
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.kernel.problem import Problem
from symbolic_nbdpd.search import surfaces
from symbolic_nbdpd.search.predicates import Predicate
from symbolic_nbdpd.terms.derivative import derivative
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.tree import Node, add, multiply, relation
from symbolic_nbdpd.theory.admissibility import admissible


def generator_of(problem: Problem) -> Node | None:
    """An admissible generator whose cross-entropy has the level curves of one that has been shown M-estimable."""
    assumptions = problem.statement.hypotheses
    for _, found, _ in Predicate(problem.goals[0], None).generators():
        phi = substitute(found, {surfaces.Z.value: Z})
        for candidate in (_stripped(phi), -_stripped(phi), phi):
            with suppress(InputError, Undecided):
                ratio = search.normal_form(
                    derivative(candidate, Z) / derivative(phi, Z), (*assumptions, relation(Z, ">", 0))
                )
                if Z.value not in ratio.symbols and admissible(candidate, Z, assumptions):
                    return candidate
    return None


def _stripped(phi: Node) -> Node:
    """A generator without the constant factors and terms that change no estimate."""
    if phi.op == "neg" or (phi.op == "div" and Z.value not in phi.args[1].symbols):
        return _stripped(phi.args[0])
    kept = [arg for arg in phi.args if Z.value in arg.symbols]
    if phi.op not in ("add", "mul") or not kept:
        return phi
    return _stripped(kept[0]) if len(kept) == 1 else (add if phi.op == "add" else multiply)(*kept)
