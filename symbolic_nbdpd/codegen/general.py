"""The functions that templates/brackets.py.in asks of a divergence, printed from the forms of its derived terms."""

from collections.abc import Callable, Sequence

from symbolic_nbdpd import search
from symbolic_nbdpd.codegen.closed import closed_form
from symbolic_nbdpd.codegen.differences import LOG_P, LOG_Q, LOG_RATIO
from symbolic_nbdpd.codegen.exact_printer import ExactPrinter, Unpacked
from symbolic_nbdpd.codegen.model_code import only_if
from symbolic_nbdpd.codegen.poles import NEAR, factored_exponents
from symbolic_nbdpd.codegen.rewrites import Form, forms, guarded, size
from symbolic_nbdpd.defaults import S, X
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.tree import ONE, ZERO, Node, function, is_whole, multiply, relation, rewrite, symbol
from symbolic_nbdpd.terms.variables import Sort, Variable, plain_name
from symbolic_nbdpd.theory.divergences import Divergence
from symbolic_nbdpd.theory.estimators import FREQUENCY
from symbolic_nbdpd.theory.models import Model

_WEIGHTS, _NODES, _LOG_P_THERE = (symbol(f"{name}#0") for name in ("weights", "nodes", "log_p_there"))
_Again = Callable[[Node], Node]
_Bracket = Callable[[Node, _Again], Node]  # the code for the bracket of an integrand, given that for any term


def is_divergence(divergence: Divergence) -> bool:
    """Whether the formula is 0 at p = q, and so is its own divergence."""
    return search.holds(relation(divergence.entropy, "==", 0), divergence.ranges)


def _code(term: Node, of_bracket: _Bracket) -> Node:
    """A term in the functions that the templates define."""

    def nonzero(node: Node, again: _Again) -> Node:
        return function("_nonzero", again(node)) if node.pointwise and node is not FREQUENCY else again(node)

    def rule(node: Node, again: _Again) -> Node | None:
        if node.op == "bracket":
            return of_bracket(node.args[0], again)
        if node.op == "div":
            return again(node.args[0]) / nonzero(node.args[1], again)
        if node.op == "fn" and node.value == "log":
            return function("log", nonzero(node.args[0], again))
        if node.op == "fn" and node.value == "sqrt" and "bracket" in node.ops:
            return again(node.args[0]) ** (ONE / 2)  # R's sqrt warns where a form that is not taken falls below 0
        if node.op == "pow" and node.args[0].op == "sym" and is_whole(node.args[1]) and 2 < node.args[1].value < 9:
            return Node("mul", node.args[:1] * int(node.args[1].value))  # a power of a negative base is slow
        if node.op == "fn" and node.value == "exp_difference":
            nodes = tuple(map(again, node.args))
            return function("_exp_difference", function("", *nodes)) if nodes[2:] else function("_exp_chord", *nodes)
        return None

    return rewrite(term, rule)


def _summed(integrand: Node, again: _Again) -> Node:
    return function("_sum", function("_weighted", _at_each_point(again(integrand)), _WEIGHTS))


def _at_each_point(term: Node) -> Node:
    """In the shape of log p, and NaN where that is."""
    return term if LOG_P.value in term.symbols else Node("add", (term, Node("mul", (ZERO, LOG_P))))


class BracketCode:
    """Collects the functions of one divergence."""

    def __init__(self, divergence: Divergence, printer: ExactPrinter) -> None:
        self.divergence, self.printer, self.functions = divergence, printer, dict[str, str]()
        self.switches = {"_IS_DIVERGENCE": is_divergence(divergence), "_CLOSE": False}

    def _define(
        self,
        name: str,
        arguments: Sequence[str],
        found: Sequence[Form],
        results: Callable[[Form, Node], list[Node]],
        given: Sequence[Unpacked] = (),
    ) -> None:
        """A function for each form, from its denominator, and one that takes each where it is wanted."""
        values = self.divergence.values
        call = ", ".join([*map(plain_name, arguments), "values"])
        lines = [f"def _{name}_terms({call}):", f"found = _{name}_0({call})"]
        for index, form in enumerate(found):
            below = multiply(*(guarded(pole, form.near, found) for pole in form.denominators))
            own = f"_{name}_{index}" if found[1:] else f"_{name}_terms"
            self.functions[own] = self.printer.function(own, arguments, values, results(form, below), "", given=given)
            if index:
                far = Node("or", tuple(relation(function("abs", pole), ">=", NEAR) for pole in form.near))
                test = f"{own}_is_unwanted"
                self.functions[test] = self.printer.function(test, [], values, far if far.args[1:] else far.args[0])
                lines.append(f"found = _either({test}(values), found, lambda: {own}({call}))")
        if found[1:]:
            self.functions[f"_{name}_terms"] = "\n    ".join([*lines, "return found"])

    def of_masses(self) -> None:
        """The cross-entropy and the divergence."""
        own, logs = self.divergence, [LOG_Q.value, LOG_P.value, _WEIGHTS.value]
        found = forms(own.formula if self.switches["_IS_DIVERGENCE"] else own.excess, own.ranges, closely=True)

        def with_size(form: Form, below: Node) -> list[Node]:
            return [_code(term, _summed) for term in (form.numerator / below, size(form.numerator / below))]

        self._define("divergence", logs, found, with_size)
        self._define("cross_entropy", logs, forms(own.formula, own.ranges), _value)
        if all(form.close for form in found):
            self.switches["_CLOSE"] = True
            arguments = [LOG_RATIO.value, *logs[1:]]
            self._define("close", arguments, found, lambda form, below: [_code((form.close or ZERO) / below, _summed)])

    def of_scores(self, term: Node) -> None:
        arguments = [LOG_Q.value, LOG_P.value, S.value, _WEIGHTS.value]
        self._define("estimator", arguments, forms(term, self.divergence.ranges), _value)

    def of_model(
        self, name: str, term: Node, model: Model, needs: Sequence[Node] = (), *, is_mean: bool = False
    ) -> None:
        """A term of the estimator at an observation or on a sample. One with the score is taken for each parameter."""
        here, there = (
            [symbol(Variable(f"{S.value}_{parameter}{place}#0", Sort.VARIABLE)) for parameter in model.parameters]
            for place in ("", "_there")
        )
        ranges, finite = (*self.divergence.ranges, *needs), dict[Node, None]()

        def of_bracket(integrand: Node, again: _Again) -> Node:
            if LOG_Q.value in integrand.symbols:  # q is a factor of the integrand
                at_point = again(factored_exponents(substitute(integrand, {LOG_Q.value: ZERO})))
                return function("_sample_mean", at_point, X) if is_mean else at_point
            if closed := closed_form(integrand, model, dict(zip(here, model.parameters, strict=True)), ranges):
                finite.update(dict.fromkeys(closed[1]))
                return closed[0]
            moved = {old.value: new for old, new in zip([LOG_P, *here], [_LOG_P_THERE, *there], strict=True)}
            return function("_sum", _WEIGHTS * substitute(again(integrand), moved))

        def results(form: Form, below: Node) -> list[Node]:
            finite.clear()
            scores = here if S.value in term.symbols else [ONE]
            found = [_code(substitute(form.numerator, {S.value: score}) / below, of_bracket) for score in scores]
            return [only_if([*needs, *finite], each if is_mean else _at_each_point(each)) for each in found]

        given = [
            Unpacked([X, *map(symbol, model.parameters)], "point"),
            Unpacked(FREQUENCY, "_frequencies(point[0])"),
            Unpacked(LOG_P, "_floored(_log_density(point))"),
            Unpacked(here, "[_bounded(score) for score in _scores(point)]"),
            Unpacked([_NODES, _LOG_P_THERE, _WEIGHTS], "_nodes(-1 / 2, point)"),
            Unpacked(there, "_scores(_at(nodes, point))"),
        ]
        self._define(name, ["point#0"], forms(term, ranges), results, given)


def _value(form: Form, below: Node) -> list[Node]:
    return [_code(form.numerator / below, _summed)]
