"""What the formulation asks of a model: its log density, its scores, and its brackets with their slopes in gamma."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from symbolic_nbdpd.codegen.factoring import factored
from symbolic_nbdpd.codegen.printer import Printer
from symbolic_nbdpd.codegen.source import definitions, with_lgamma
from symbolic_nbdpd.defaults import GAMMA, X
from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.terms.derivative import arbitrary, derivative
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import ONE, Node, bare, function, relation, rewrite, walk
from symbolic_nbdpd.theory.models import Model, log_density, scores
from symbolic_nbdpd.theory.moments import brackets

_NAN = Node("const", (), "nan")


@dataclass(frozen=True)
class ModelCode:
    functions: dict[str, str]
    note: str  # for the header of the module


def model_code(model: Model, printer: Printer) -> ModelCode:
    """The functions of a model, in Python. Raises Undecided if a continuous model's brackets have no closed form."""
    point = (X.value, *model.parameters)

    def define(name: str, arguments: Sequence[str], result: Node | list[Node], doc: str) -> dict[str, str]:
        shown = with_lgamma(result) if isinstance(result, Node) else [*map(with_lgamma, result)]
        return {name: printer.function(name, arguments, point, shown, doc, packed="point")}

    inside = [*model.ranges, *([relation(X, "==", function("floor", X))] if model.discrete else [])]
    functions = define("_log_density", [], _only_if(inside, log_density(model), _NAN), "log p(x).")
    functions |= define("_scores", [], [*scores(model).values()], "The derivatives of log p(x) in the parameters.")
    template, finite = definitions("model"), tuple[Node, ...]()
    if model.discrete:
        summed = {name: template[f"{name}_summed"].replace("_summed", "", 1) for name in ("_level", "_drifts")}
        template = template | summed
    else:
        found = brackets(model)
        finite, means = found.finite, [*found.score.values()]
        functions |= define("_log_mass", [GAMMA.value], [found.log_mass], "log A.")
        functions |= define("_log_mass_slope", [GAMMA.value], [_slope(found.log_mass)], "Its derivative in gamma.")
        functions |= define(
            "_mean_scores", [GAMMA.value], [*map(_shortest, means)], "<p^(1+gamma) s>/A, for each score."
        )
        functions |= define("_mean_score_slopes", [GAMMA.value], [*map(_slope, means)], "Their derivatives in gamma.")
        functions |= define("_margin", [GAMMA.value], _margin(finite), "Positive where A is finite.")
    for name, text in {} if model.typed else definitions("stirling").items():
        functions[name.removesuffix(f"_{model.name}")] = text.replace(f"_{model.name}(", "(", 1)
    ranges = ", ".join(map(to_text, [*model.ranges, *finite]))
    note = f"The model is p(x) = {to_text(model.density)}"
    if ranges:
        note += f"\nfor {ranges}{' and a whole x' if model.discrete else ''}; elsewhere the results are NaN."
    return ModelCode(functions | template, note)


def _only_if(relations: Sequence[Node], value: Node, otherwise: Node) -> Node:
    if not relations:
        return value
    return function("where", Node("and", tuple(relations)) if len(relations) > 1 else relations[0], value, otherwise)


def _margin(finite: tuple[Node, ...]) -> Node:
    """The conditions are each `u > 0`."""
    return finite[0].args[0] if len(finite) == 1 else _only_if(finite, ONE, -ONE) if finite else 1 + GAMMA


def _slope(root: Node) -> Node:
    """The derivative in gamma, in which that of log(Gamma(u)) is digamma(u): Gamma itself overflows."""

    def rule(node: Node, again: Callable[[Node], Node]) -> Node | None:
        return function(("lgamma", "digamma")[node.value[1][0]], again(node.args[0])) if node.op == "apply" else None

    return _shortest(rewrite(bare(derivative(with_lgamma(root, arbitrary), GAMMA)), rule))


def _shortest(root: Node) -> Node:
    try:
        return min(factored(root, [GAMMA.value]), root, key=lambda form: sum(1 for _ in walk(form)))
    except Undecided:
        return root
