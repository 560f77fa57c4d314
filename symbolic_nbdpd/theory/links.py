"""The model of one row of a regression: its location or mean is a function of the linear predictor, eta."""

from dataclasses import dataclass, replace
from functools import cache

from symbolic_nbdpd import search
from symbolic_nbdpd.defaults import X
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.syntax.formulas import assumptions
from symbolic_nbdpd.terms.derivative import derivative
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import ONE, ZERO, Node, bare, function, relation, rewrite, symbol
from symbolic_nbdpd.theory.divergences import Divergence
from symbolic_nbdpd.theory.estimators import minimum_divergence
from symbolic_nbdpd.theory.generators import Generator
from symbolic_nbdpd.theory.models import Model, expansion, log_density, with_values
from symbolic_nbdpd.theory.models import model as named

ETA = symbol("eta")
_PREDICTED = ("mean", "mu", "prob", "scale")  # of a built-in model, the first that it has
# Where the mean is no parameter: new parameters in the old, the old in the new, and the ranges of the new.
_BY_MEAN = {
    "exponential": ("mean == 1/rate", "rate == 1/mean", "mean > 0"),
    "gamma": ("mean == shape*scale", "scale == mean/shape", "mean > 0"),
    "geometric": ("mean == (1-prob)/prob", "prob == 1/(1+mean)", "mean > 0"),
    "beta": (
        "mean == a/(a+b), precision == a+b",
        "a == mean*precision, b == (1-mean)*precision",
        "0 < mean < 1, precision > 0",
    ),
}
# 1 - prob, in a form that keeps its digits where prob is near 1
_COMPLEMENTS = {1 - 1 / (1 + function("exp", u)): 1 / (1 + function("exp", -u)) for u in (ETA, -ETA)}


@dataclass(frozen=True)
class Link:
    model: Model  # its first parameter is eta
    quantity: str  # what eta gives, such as the mean
    inverse: Node  # that quantity in eta
    forward: tuple[tuple[str, Node], ...]  # eta and any other new parameter, each in the old and the earlier ones

    @property
    def name(self) -> str:
        """The link function of the quantity, such as log(mean)."""
        own, written = symbol(self.quantity), self.forward[-1][1]
        return f"logit({self.quantity})" if written is function("log", own / (1 - own)) else to_text(written)


@cache
def linked(model: Model, quantity: str | None = None) -> Link:
    """The link is the identity for a real quantity, the logarithm if its range has an end, and the logit if two.

    >>> from symbolic_nbdpd.theory.models import model
    >>> link = linked(model("gamma"))
    >>> link.name, link.model.parameters, to_text(dict(link.model.replaced)["scale"])
    ('log(mean)', ('eta', 'shape'), 'exp(eta)/shape')
    """
    forward: dict[str, Node] = {}
    if model.name in _BY_MEAN and quantity not in model.parameters:
        new, old, ranges = (assumptions(text.split(",")) for text in _BY_MEAN[model.name])
        forward, values = ({one.args[0].value: one.args[1] for one in equations} for equations in (new, old))
        for name in sorted(values.keys() & dict(model.replaced).keys()):
            raise InputError(f"{name} follows from the mean that the formula predicts, so it cannot be held fixed")
        values = {name: substitute(value, dict(model.replaced)) for name, value in values.items()}
        model = _in_other_parameters(model, values, tuple(forward), ranges)
    free = [name for name in model.parameters if name not in model.bounding]
    quantity = quantity or _usual(model, free)
    if quantity not in free:
        raise InputError(f"the formula cannot predict {quantity}: the parameters left free are {', '.join(free)}")
    if ETA.value in {*model.parameters} - {quantity}:
        raise InputError(f"{ETA.value} is the linear predictor of a regression; rename this parameter", model.name)
    for bound in (bound for bound in model.ranges if quantity in bound.symbols and len(bound.symbols) > 1):
        raise InputError(f"no link keeps {quantity} within {to_text(bound)}; its range must lie between numbers")
    inverse, forward[ETA.value] = _link(symbol(quantity), *model.ends(quantity))
    model = _in_other_parameters(model, {quantity: inverse}, (ETA.value,), ())
    density = rewrite(model.density, lambda node, _: _COMPLEMENTS.get(node))
    return Link(replace(model, density=density), quantity, inverse, tuple(forward.items()))


def require_row_loss(phi: Generator | Divergence) -> None:
    if isinstance(phi, Divergence) and not minimum_divergence(phi).is_affine:
        raise InputError("this formula is not linear in q, so its loss is no mean over the rows of a regression")


def _link(own: Node, lower: Node | None, upper: Node | None) -> tuple[Node, Node]:
    """A quantity in eta, and eta in that quantity."""
    if lower and upper:
        share = 1 / (1 + function("exp", -ETA))
        return lower + (upper - lower) * share, function("log", (own - lower) / (upper - own))
    if lower:
        return lower + function("exp", ETA), function("log", own - lower)
    return (upper - function("exp", -ETA), -function("log", upper - own)) if upper else (ETA, own)


def _in_other_parameters(model: Model, old: dict[str, Node], new: tuple[str, ...], ranges: tuple[Node, ...]) -> Model:
    parameters = (*new, *(name for name in model.parameters if name not in old))
    kept = (bound for bound in model.ranges if bound.symbols.isdisjoint(old))
    return replace(with_values(model, old), parameters=parameters, ranges=(*kept, *ranges))


def _usual(model: Model, free: list[str]) -> str:
    """Of a typed density, its only location; or if it has none, its only scale."""
    if not model.typed:
        whole = named(model.name)
        own = (name for name in (*model.parameters, *whole.parameters) if name not in whole.bounding)
        return min(own, key=lambda name: [*_PREDICTED, name].index(name))
    if len(free) == 1:
        return free[0]
    found = [name for name in free if is_location(model, name)] or [name for name in free if _is_scale(model, name)]
    if len(found) != 1:
        raise InputError(f"say which of {', '.join(free)} the formula predicts, with --parameter", model.name)
    return found[0]


def is_location(model: Model, name: str) -> bool:
    """Whether a parameter only shifts the density along the line."""
    slopes = (bare(derivative(log_density(model), own)) for own in (X, symbol(name)))
    return not model.discrete and expansion(model).tidy(sum(slopes, ZERO)) is ZERO


def _is_scale(model: Model, name: str) -> bool:
    """Whether it only stretches or shrinks the density, as a scale or a rate does."""
    own, at_one = symbol(name), substitute(model.density, {name: ONE})
    moved = (factor * substitute(at_one, {X.value: X * factor}) for factor in (own, 1 / own))
    return any(search.holds(relation(model.density, "==", density), model.ranges) for density in moved)
