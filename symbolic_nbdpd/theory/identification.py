"""From a cross-entropy back to its generator. Candidates are guessed; the prover confirms the one that is given."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from symbolic_nbdpd import search
from symbolic_nbdpd.defaults import Z
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.kernel.level_curves import A, B
from symbolic_nbdpd.kernel.problem import Problem
from symbolic_nbdpd.search.predicates import Predicate
from symbolic_nbdpd.terms.derivative import derivative
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.tree import ZERO, Node, add, bare, function, multiply, relation, walk
from symbolic_nbdpd.theory.admissibility import admissible


def generator_of(problem: Problem) -> Node | None:
    """An admissible generator whose cross-entropy has the level curves of one that has been shown M-estimable.

    With f(A) = phi(A^(1/(1+g))), those curves have the slope -g/(1+g) + (B - A)*f''/f'.
    """
    predicate, assumptions = Predicate(problem.goals[0]), problem.statement.hypotheses
    plane = predicate.plane()
    if plane is None:
        return None
    surface, curvature = plane.surfaces[0], predicate.curvature(plane)
    facts = [*assumptions, *plane.smooth, relation(Z, ">", 0)]
    for f in chain(_solutions(curvature, facts), _diagonals(surface, facts)):
        with suppress(InputError, Undecided):
            if search.holds(relation(derivative(f, A, 2), "==", curvature * derivative(f, A)), facts):
                phi = search.normal_form(substitute(f, {A.value: Z ** (1 + plane.power)}), facts)
                for candidate in (_stripped(phi), -_stripped(phi), phi, -phi):
                    if Z.value in candidate.symbols and admissible(candidate, Z, assumptions):
                        return candidate
    return None


def _solutions(curvature: Node, facts: list[Node]) -> Iterator[Node]:
    """f, when f''/f' is 0, a constant, or c/(A + a)."""
    if A.value not in curvature.symbols:
        yield A if curvature is ZERO else function("exp", curvature * A)
        return
    with suppress(InputError, Undecided):
        shift = search.normal_form(-curvature / derivative(curvature, A) - A, facts)
        power = search.normal_form(curvature * (A + shift) + 1, facts)
        if A.value not in shift.symbols | power.symbols:
            yield (shift.args[0] + shift.args[1] * A if shift.op == "div" else A + shift) ** power


def _diagonals(surface: Node, facts: list[Node]) -> Iterator[Node]:
    """A Bregman cross-entropy is affine in B, and -f(A)/g at B = A. It may be a part of the surface, or hide in one."""
    parts = [part for part in walk(bare(surface)) if {A.value, B.value} <= part.symbols]
    for disguise in range(3):
        for part in reversed(parts):
            with suppress(InputError, Undecided):
                rate, second = derivative(part, B), derivative(part, B, 2)
                if disguise == 1:
                    part = function("log", function("abs", part))
                elif disguise == 2:
                    part = function("exp", -part * search.normal_form(second / rate**2, facts))
                if B.value not in search.normal_form(derivative(part, B), facts).symbols:
                    yield search.normal_form(substitute(part, {B.value: A}), facts)


def _stripped(phi: Node) -> Node:
    """A generator without the constant factors and terms that change no estimate."""
    if phi.op == "neg" or (phi.op == "div" and Z.value not in phi.args[1].symbols):
        return _stripped(phi.args[0])
    kept = [arg for arg in phi.args if Z.value in arg.symbols]
    if phi.op not in ("add", "mul") or not kept:
        return phi
    return _stripped(kept[0]) if len(kept) == 1 else (add if phi.op == "add" else multiply)(*kept)
