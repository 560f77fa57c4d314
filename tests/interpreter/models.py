"""The models' densities and scores, and for some a map of the whole line onto the support, for quick quadrature."""

from functools import cache
from typing import NamedTuple

from interpreter.trees import CONSTANTS, links, parse, walk


class Model(NamedTuple):
    density: str
    scores: dict
    ranges: tuple
    ends: tuple  # of the support, and then its middle if it has one
    x: str = ""  # in t
    slope: str = ""  # of x in t
    is_discrete: bool = False


def _model(density, parameters, ranges, ends, is_discrete=False):
    scores = {name: f"diff(log(p), {name})" for name in parameters.split()}
    return Model(density, scores, (*filter(None, ranges.split(", ")),), (*ends.split(),), is_discrete=is_discrete)


def _half_line(density, scores, scale, support="x > 0"):
    x = f"{scale}*exp(t - exp(-t))"
    return Model(density, scores, (support, *(f"{name} > 0" for name in scores)), ("0", "oo"), x, f"{x}*(1 + exp(-t))")


MODELS = {
    "normal": Model(
        "exp(-((x - mu)/sigma)^2/2)/(sigma*sqrt(2*pi))",
        {"mu": "(x - mu)/sigma^2", "sigma": "(((x - mu)/sigma)^2 - 1)/sigma"},
        ("sigma > 0",),
        ("-oo", "oo", "mu"),
        "mu + 4*sigma*sinh(t/2)",
        "2*sigma*cosh(t/2)",
    ),
    "exponential": _half_line("rate*exp(-rate*x)", {"rate": "1/rate - x"}, "1/rate", "x >= 0"),
    "rayleigh": _half_line("x*exp(-(x/sigma)^2/2)/sigma^2", {"sigma": "((x/sigma)^2 - 2)/sigma"}, "sigma"),
    "gamma": _half_line(
        "(x/scale)^shape*exp(-x/scale)/(x*Gamma(shape))",
        {"shape": "log(x/scale) - digamma(shape)", "scale": "(x/scale - shape)/scale"},
        "scale",
    ),
    "lognormal": _model(
        "exp(-((log(x) - mu)/sigma)^2/2)/(x*sigma*sqrt(2*pi))", "mu sigma", "x > 0, sigma > 0", "0 oo exp(mu)"
    ),
    "weibull": _model(
        "shape*(x/scale)^shape*exp(-(x/scale)^shape)/x", "shape scale", "x > 0, shape > 0, scale > 0", "0 oo scale"
    ),
    "logistic": _model("exp((mu - x)/scale)/(scale*(1 + exp((mu - x)/scale))^2)", "mu scale", "scale > 0", "-oo oo mu"),
    "gumbel": _model("exp((mu - x)/scale)*exp(-exp((mu - x)/scale))/scale", "mu scale", "scale > 0", "-oo oo mu"),
    "student_t": _model(
        "(nu/(nu + ((x - mu)/sigma)^2))^((nu + 1)/2)/(sigma*sqrt(nu)*Beta(nu/2, 1/2))",
        "mu sigma nu",
        "sigma > 0, nu > 0",
        "-oo oo mu",
    ),
    "beta": _model("x^(a - 1)*(1 - x)^(b - 1)/Beta(a, b)", "a b", "0 < x < 1, a > 0, b > 0", "0 1"),
    "pareto": _model("shape*scale^shape/x^(shape + 1)", "shape scale", "x >= scale, shape > 0, scale > 0", "scale oo"),
    "poisson": _model("exp(-mean)*mean^x/Gamma(x + 1)", "mean", "x >= 0, mean > 0", "0 oo", True),
    "geometric": _model("(1 - prob)^x*prob", "prob", "x >= 0, 0 < prob < 1", "0 oo", True),
    "bernoulli": _model("x*prob + (1 - x)*(1 - prob)", "prob", "0 <= x <= 1, 0 < prob < 1", "0 1", True),
    "binomial": _model(
        "prob^x*(1 - prob)^(trials - x)/((trials + 1)*Beta(x + 1, trials - x + 1))",
        "trials prob",
        "0 <= x <= trials, trials >= 1, 0 < prob < 1",
        "0 trials",
        True,
    ),
    "negative_binomial": _model(
        "(size/(size + mean))^size*(mean/(size + mean))^x/((x + size)*Beta(x + 1, size))",
        "mean size",
        "x >= 0, mean > 0, size > 0",
        "0 oo",
        True,
    ),
}


@cache
def model_of(text, support=None):
    """A named model, or a typed density whose support has numbers as its ends."""
    if text in MODELS:
        return MODELS[text]
    bounds, ends = (support or "").removeprefix("integer "), ["-oo", "oo"]
    for op, (left, right), _ in links(parse(bounds)) if bounds else ():
        ends[(op[0] == "<") == (left.value == "x")] = str((right if left.value == "x" else left).value)
    parameters = {node.value for node in walk(parse(text)) if node.op == "name"} - {"x", *CONSTANTS}
    return _model(text, " ".join(sorted(parameters)), bounds, " ".join(ends), bounds != (support or ""))


def bound_names(model):
    """The formula for each name that the model binds."""
    scores = {name: text for name, text in model.scores.items() if name not in model.ends[:2]}  # an end is held
    score = " + ".join(f"d_{name}*s_{name}" if len(scores) > 1 else f"s_{name}" for name in scores)
    return {"p": model.density, "s": score, **{f"s_{name}": text for name, text in scores.items()}}
