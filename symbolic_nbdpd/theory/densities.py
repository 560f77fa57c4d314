"""The models that have names, and what such a name means in a claim."""

import re
from functools import cache
from typing import NamedTuple

from symbolic_nbdpd.defaults import P, X
from symbolic_nbdpd.errors import InputError, suggestion
from symbolic_nbdpd.kernel.domain import Domain
from symbolic_nbdpd.kernel.limits import in_field
from symbolic_nbdpd.syntax.formulas import assumptions, formula
from symbolic_nbdpd.syntax.reading import read
from symbolic_nbdpd.syntax.scope import Definition, Scope
from symbolic_nbdpd.terms.derivative import derivative
from symbolic_nbdpd.terms.statement import Support
from symbolic_nbdpd.terms.tree import INFINITY, Node, add, functions_in, is_spatial, relation, symbol, walk
from symbolic_nbdpd.terms.variables import Sort, Variable

# name: parameters, density at x, the support and the parameters' ranges
_MODELS = {
    "normal": ("mu sigma", "exp(-(x-mu)^2/(2*sigma^2))/(sqrt(2*pi)*sigma)", "sigma > 0"),
    "lognormal": ("mu sigma", "exp(-(log(x)-mu)^2/(2*sigma^2))/(sqrt(2*pi)*sigma*x)", "x > 0, sigma > 0"),
    "exponential": ("rate", "rate*exp(-rate*x)", "x >= 0, rate > 0"),
    "gamma": ("shape scale", "x^(shape-1)*exp(-x/scale)/(Gamma(shape)*scale^shape)", "x > 0, shape > 0, scale > 0"),
    "weibull": ("shape scale", "shape/scale*(x/scale)^(shape-1)*exp(-(x/scale)^shape)", "x > 0, shape > 0, scale > 0"),
    "rayleigh": ("sigma", "x/sigma^2*exp(-x^2/(2*sigma^2))", "x > 0, sigma > 0"),
    "poisson": ("mean", "mean^x*exp(-mean)/Gamma(x+1)", "x >= 0, mean > 0"),
    "bernoulli": ("prob", "prob^x*(1-prob)^(1-x)", "x >= 0, x <= 1, prob > 0, prob < 1"),
    "binomial": (
        "trials prob",
        "Gamma(trials+1)/(Gamma(x+1)*Gamma(trials-x+1))*prob^x*(1-prob)^(trials-x)",
        "x >= 0, x <= trials, trials >= 1, prob > 0, prob < 1",
    ),
    "geometric": ("prob", "prob*(1-prob)^x", "x >= 0, prob > 0, prob < 1"),
    "negative_binomial": (
        "mean size",
        "Gamma(x+size)/(Gamma(size)*Gamma(x+1))*(1+mean/size)^(-size)*(1+size/mean)^(-x)",
        "x >= 0, mean > 0, size > 0",
    ),
    "student_t": (
        "mu sigma nu",
        "Gamma((nu+1)/2)/(Gamma(nu/2)*sqrt(pi*nu)*sigma)*(1+(x-mu)^2/(nu*sigma^2))^(-(nu+1)/2)",
        "sigma > 0, nu > 0",
    ),
    "logistic": ("mu scale", "1/(4*scale*cosh((x-mu)/(2*scale))^2)", "scale > 0"),
    "beta": ("a b", "Gamma(a+b)/(Gamma(a)*Gamma(b))*x^(a-1)*(1-x)^(b-1)", "x > 0, x < 1, a > 0, b > 0"),
    "pareto": ("shape scale", "shape/scale*(x/scale)^(-shape-1)", "x >= scale, shape > 0, scale > 0"),
    "gumbel": ("mu scale", "exp(-(x-mu)/scale-exp(-(x-mu)/scale))/scale", "scale > 0"),
}
_DISCRETE = ("poisson", "bernoulli", "binomial", "geometric", "negative_binomial")  # x, and its ends, are whole
MODEL_NAMES = tuple(_MODELS)
_INTEGER = re.compile(r"\A\s*integers?\b[\s,]*")  # begins the support of a discrete density
_TURNED = str.maketrans("<>", "><")


class Named(NamedTuple):
    parameters: tuple[str, ...]
    density: Node
    ranges: tuple[Node, ...]
    discrete: bool

    @property
    def bounding(self) -> list[str]:
        """The parameters with which the support moves."""
        return [name for name in self.parameters if any({X.value, name} <= bound.symbols for bound in self.ranges)]

    @property
    def counts(self) -> list[str]:
        return self.bounding if self.discrete else []

    @property
    def ends(self) -> tuple[Node | None, Node | None]:
        """Of the support, where they are finite. Those of a discrete one belong to it."""
        steps = {">": 1, "<": -1} if self.discrete else {}
        bounds = (bound for bound in self.ranges if bound.args[0] is X)
        found = {bound.value[0]: bound.args[1] + steps.get(bound.value, 0) for bound in bounds}
        return found.get(">"), found.get("<")


@cache
def named_density(name: str) -> Named:
    if name not in _MODELS:
        raise InputError(f"there is no model {name!r}" + (suggestion(name, _MODELS) or f"; use {', '.join(_MODELS)}"))
    parameters, density, ranges = _MODELS[name]
    return Named(tuple(parameters.split()), formula(density), assumptions(ranges.split(",")), name in _DISCRETE)


def parameter_count(name: str) -> int:
    return len(_MODELS[name][0].split())


def support_of(text: str | None) -> tuple[tuple[Node, ...], bool]:
    """The finite ends of a typed support, as relations with x on the left, and whether it is discrete."""
    ends, discrete = _INTEGER.subn("", text or "")
    bounds = []
    for bound in assumptions(ends.split(",") if ends else ()):
        if X not in bound.args or bound.value[0] not in "<>" or all(side.symbols for side in bound.args):
            cause = "a support is an interval such as x > 0 or 0 < x < 1, whose ends cannot move with a parameter"
            raise InputError(cause, text or "")
        turned = bound if bound.args[0] is X else relation(X, bound.value.translate(_TURNED), bound.args[0])
        if turned.args[1] is (INFINITY if turned.value[0] == ">" else -INFINITY):
            raise InputError("the support is empty", text or "")
        if turned.args[1] not in (INFINITY, -INFINITY):
            if INFINITY in walk(bound):
                raise InputError("an end of a support is a number, oo or -oo, with no arithmetic on oo", text or "")
            bounds.append(turned)
    if len({bound.value[0] for bound in bounds}) < len(bounds):
        raise InputError("a support has at most one end on each side", text or "")
    return tuple(bounds), bool(discrete)


def model_of(text: str, support: str | None) -> Named:
    """A model by its name, or by its density as it was read. The parameters of that are its other symbols."""
    if text.strip().isidentifier():
        if support:
            raise InputError(f"the {text.strip()} model has its own support; give one only with a density")
        return named_density(text.strip())
    meaning = formula(text)
    if X.value not in meaning.symbols or is_spatial(meaning) or functions_in(meaning):
        raise InputError(f"a model is a name, or a density at {X.value} that holds no other", text)
    return Named(tuple(sorted(meaning.symbols - X.symbols)), read(text), *support_of(support))


@cache
def _score(model: Named, parameter: str, is_typed: bool) -> Node:
    if is_typed:
        return Node("call", (model.density, symbol(parameter)), "diff") / model.density
    slope = derivative(model.density, symbol(parameter)) / model.density
    return in_field(Domain(model.ranges), lambda field: field.tree(field.convert(slope)))


def bind_model(scope: Scope, name: str, support: str | None = None) -> None:
    """Put a model's names into a scope. With several parameters, the score is that in the direction (d_mu, d_sigma).

    A parameter with which the support moves has no score.
    """
    model, own = (
        model_of(name, support),
        [variable for variable in scope.variables.values() if variable.sort is Sort.SCORE],
    )
    density, is_typed = own[0].origin if len(own) == 1 else scope.variables.get(P.value), name.strip() not in _MODELS
    if not density or density.sort is not Sort.DENSITY or len(own) > 1:
        raise InputError("a model binds one density: say which by giving it, and no other, a score")
    free = [parameter for parameter in model.parameters if parameter not in model.bounding]
    parts = {f"{score}_{parameter}": _score(model, parameter, is_typed) for score in own for parameter in free}
    weights = [symbol(f"d_{parameter}") if len(parts) > 1 else 1 for parameter in free]
    formulas = parts | {str(score): add(*map(Node.__mul__, parts.values(), weights)) for score in own}
    point = Variable(X.value, Sort.POINT)
    variables = {
        point: point,
        **{key: Variable(key, Sort.INTEGER if key in model.counts else Sort.REAL) for key in model.parameters},
        **{part: Variable(part, Sort.SCORE, density) for part in parts},
    }
    for taken in (key for key, variable in variables.items() if scope.variables.get(key, variable).key != variable.key):
        raise InputError(f"{taken} belongs to the model {name}; declare another name")
    scope.variables, scope.model_ranges = {**scope.variables, **variables}, model.ranges
    for key, body in (formulas | {str(density): model.density}).items():
        scope.define(key, Definition((), body, "model"))
    typed = symbol(str(density)) if is_typed else None
    scope.support = Support(symbol(point), *model.ends, model.discrete, model.parameters, typed)
