"""A claim about one model: p is its density at x, the scores are formulas, and brackets have closed forms."""

from symbolic_nbdpd.terms.tree import ONE, Node, add, function, given, symbol
from symbolic_nbdpd.defaults import Q
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.models import catalog, integrals
from symbolic_nbdpd.syntax.meaning import Bindings, Definition, Scope


def bind_model(scope: Scope, name: str) -> catalog.Model:
    """Put a model's names into a scope. With several parameters, s is the score in the direction (d_mu, d_sigma)."""
    model = catalog.model(name)
    scores = {f"s_{parameter}": score for parameter, score in catalog.scores(model).items()}
    for taken in sorted(scope.definitions.keys() & {"x", *model.parameters, *scores}):
        raise InputError(f"{taken} belongs to the model {name}; choose another name for the definition")
    directed = add(*(score * (symbol("d" + key[1:]) if len(scores) > 1 else 1) for key, score in scores.items()))
    scope.definitions |= {
        key: Definition((), body) for key, body in {**scores, "p": model.density, "s": directed}.items()
    }
    scope.model_ranges = model.ranges
    scope.dependents["x"] = {"q"}

    anywhere = function("exp", symbol("#x")) if model.ends()[0] else symbol("#x")  # the integrand must be real there

    def integrate(written: Node, bindings: Bindings) -> Node:
        integrand = bindings.bind({"x": catalog.X}, into_arguments=True).expand(written)
        if integrand.pointwise and integrand is not Q:
            raise Undecided("under a model, a bracket that holds q has no closed form; substitute q -> p")
        if integrand is Q:
            return ONE
        return given(integrals.integrate(model, integrand), substitute(integrand, {"x": anywhere}))

    scope.integrate = integrate
    return model
