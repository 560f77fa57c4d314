"""The models' densities and scores, and maps of the whole line onto their supports, for quadrature."""

from typing import NamedTuple


class Model(NamedTuple):
    density: str
    scores: dict
    ranges: tuple
    x: str  # in t
    slope: str  # of x in t


def _half_line(density, scores, scale, support="x > 0"):
    x = f"{scale}*exp(t - exp(-t))"
    return Model(density, scores, (support, *(f"{name} > 0" for name in scores)), x, f"{x}*(1 + exp(-t))")


MODELS = {
    "normal": Model(
        "exp(-((x - mu)/sigma)^2/2)/(sigma*sqrt(2*pi))",
        {"mu": "(x - mu)/sigma^2", "sigma": "(((x - mu)/sigma)^2 - 1)/sigma"},
        ("sigma > 0",),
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
}


def bound_names(model):
    """The formula for each name that the model binds."""
    density, scores, *_ = MODELS[model]
    score = " + ".join(f"d_{name}*s_{name}" if len(scores) > 1 else f"s_{name}" for name in scores)
    return {"p": density, "s": score, **{f"s_{name}": text for name, text in scores.items()}}
