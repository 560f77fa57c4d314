"""The built-in models, each defined once, by its density."""

from dataclasses import dataclass
from functools import cache

from symbolic_nbdpd.calculus.tree import Node
from symbolic_nbdpd.errors import InputError, suggestion
from symbolic_nbdpd.notation.meaning import assumptions, formula

# name: parameters, density at x, the support and the parameters' ranges
_MODELS = {
    "normal": ("mu sigma", "exp(-(x-mu)^2/(2*sigma^2))/(sqrt(2*pi)*sigma)", "sigma > 0"),
    "lognormal": ("mu sigma", "exp(-(log(x)-mu)^2/(2*sigma^2))/(sqrt(2*pi)*sigma*x)", "x > 0, sigma > 0"),
    "exponential": ("rate", "rate*exp(-rate*x)", "x >= 0, rate > 0"),
    "gamma": ("shape scale", "x^(shape-1)*exp(-x/scale)/(Gamma(shape)*scale^shape)", "x > 0, shape > 0, scale > 0"),
    "weibull": ("shape scale", "shape/scale*(x/scale)^(shape-1)*exp(-(x/scale)^shape)", "x > 0, shape > 0, scale > 0"),
    "rayleigh": ("sigma", "x/sigma^2*exp(-x^2/(2*sigma^2))", "x > 0, sigma > 0"),
    "poisson": ("mean", "mean^x*exp(-mean)/Gamma(x+1)", "x >= 0, mean > 0"),
}
MODEL_NAMES = tuple(_MODELS)


@dataclass(frozen=True)
class Model:
    """A density at x. `ranges` holds the support, as relations in x, and the ranges of the parameters."""

    name: str
    parameters: tuple[str, ...]
    density: Node
    ranges: tuple[Node, ...]
    discrete: bool = False


@cache
def model(name: str) -> Model:
    """A built-in model.

    >>> model("normal").parameters
    ('mu', 'sigma')
    """
    if name not in _MODELS:
        raise InputError(f"there is no model {name!r}" + (suggestion(name, _MODELS) or f"; use {', '.join(_MODELS)}"))
    parameters, density, ranges = _MODELS[name]
    return Model(name, tuple(parameters.split()), formula(density), assumptions(ranges.split(",")), name == "poisson")
