"""The letters that a claim has unless it declares others. They are the paper's, and no other module spells them."""

from symbolic_nbdpd.terms.tree import symbol
from symbolic_nbdpd.terms.variables import Sort, Variable

P = symbol(Variable("p", Sort.DENSITY))  # the model
Q = symbol(Variable("q", Sort.DENSITY))  # the data
S = symbol(Variable("s", Sort.SCORE, P.value))
X = symbol("x")  # the point at which a model's density is written
Z = symbol("z")  # the variable of a generator
GAMMA = symbol("gamma")  # the power
THETA = symbol("theta")  # the parameter with which a density that has a score moves
