"""Brackets in the normal form: linearity, and the integrals that every density fixes."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from symbolic_nbdpd.terms.derivative import model_moves, variation
from symbolic_nbdpd.terms.tree import Node
from symbolic_nbdpd.defaults import P
from symbolic_nbdpd.kernel.domain import ANY, NONNEGATIVE, NONPOSITIVE, NONZERO, within
from symbolic_nbdpd.kernel.ratios import Ratio

if TYPE_CHECKING:
    from symbolic_nbdpd.kernel.field import Field


def integral(field: Field, integrand: Ratio) -> Ratio:
    """A sum of constants times brackets of monomials."""
    varying = {atom for atom in integrand.atoms if atom.pointwise}
    below = field.unit
    if not varying.isdisjoint(field.atoms_of(integrand.den)):
        for factor, power in field.factors(field.whole(integrand.den))[1]:
            if not varying.isdisjoint(field.atoms_of(factor)):
                below *= factor**power
    total = field.zero
    for powers, coefficient in field.collected(integrand.num, varying).items():
        total += field.whole(coefficient) * _single(field, field.ratio(field.monomial(powers), below))
    return total / field.whole(integrand.den / below)


def _single(field: Field, integrand: Ratio) -> Ratio:
    if known := field.find("bracket", (integrand,)):
        return field.facts.value_of(known)
    atoms = integrand.atoms
    if integrand.den.is_one() and integrand.num.total_degree() == len(atoms) and len(integrand.num) == 1:
        names = sorted(atom.label if atom.kind == "density" else "" for atom in atoms)
        scale = integrand.num.leading_coefficient()
        if names in (["p"], ["q"]):
            return field.number(scale)
        if len(names) == 2 and names[0] == "p" and names[1].startswith("s"):
            return integral(field, integrand - field.convert(mass_derivative(len(names[1]))) * scale)
    signs = field.sign(integrand)
    one_sided = within(signs, NONNEGATIVE) or within(signs, NONPOSITIVE)
    return field.atom("bracket", (integrand,), None, signs if one_sided and signs != NONZERO else ANY)


@cache
def mass_derivative(order: int) -> Node:
    """A derivative of p in the model's parameter. It integrates to 0, and ends in p times that of the score."""
    lower = mass_derivative(order - 1) if order > 1 else P
    return variation(lower, model_moves(lower))
