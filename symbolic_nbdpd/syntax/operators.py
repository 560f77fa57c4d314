"""`subs`, `diff` and `lim`: the operators that move a variable. Where it is unclear what moves, they decline."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symbolic_nbdpd.terms.derivative import model_moves, variation
from symbolic_nbdpd.terms.tree import CONSTANTS, ONE, Node, given, is_pointwise, limit, relation, symbol, walk
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.errors import InputError, Undecided

if TYPE_CHECKING:
    from symbolic_nbdpd.syntax.meaning import Bindings

CLAIMS = ("rel", "and", "predicate")
_PROBE = symbol("#")


def check_bindable(name: Node, role: str) -> str:
    if name.op != "sym":
        culprit = name.value if name.op == "const" else ""
        raise InputError(f"{role} must be a symbol, and none of {', '.join(CONSTANTS)}", culprit=culprit)
    return name.value


def as_formula(node: Node) -> Node:
    if node.op in CLAIMS:
        raise InputError("a formula is due here, not a claim")
    return node


def keeping(result: Node, *parts: Node) -> Node:
    """A formula that is defined only where these parts are, although they may have dropped out of it."""
    kept = [part for part in parts if part.op not in ("num", "sym")]
    return given(result, *kept) if kept and result.op not in CLAIMS else result


def substitution(outer: Bindings, body: Node, variable: Node, written: Node) -> Node:
    scope, name = outer.scope, check_bindable(variable, "the variable of subs")
    value = as_formula(outer.expand(written))
    if scope.integrate and name != "x":  # under a model, the value may be a function of x
        spatial = "x" in outer.bind({"x": symbol("x")}, into_arguments=True).trial(written).symbols
        if spatial or variable.pointwise:
            return outer.following(name, written).expand(body)
    inner = _under(outer, body, variable, value, "subs")
    if value.pointwise and not variable.pointwise:
        _check_moved(outer, name, _under(outer, body, variable, _PROBE, "subs").trial(body), _PROBE, value)
    return keeping(inner.expand(body), value, *moved(inner, name, body, written))


def moved(inner: Bindings, name: str, body: Node, written: Node) -> list[Node]:
    """What a model asks of a symbol's new value. Declines if the body depends on the symbol without showing it."""
    scope = inner.scope
    if written is symbol(name):
        return []
    if name == "theta" or name in scope.dependents:
        _check_moved(inner, name, inner.bind({name: _PROBE}).trial(body), _PROBE, _PROBE)
    return [inner.expand(fact) for fact in scope.model_ranges if name in fact.symbols]


def derivative(outer: Bindings, body: Node, variable: Node, order: int) -> Node:
    scope, along_model = outer.scope, variable.value == "theta"
    if along_model and scope.integrate:
        raise InputError("with a model, differentiate in one of its parameters, not in theta", culprit="theta")
    rebound = {name: symbol(name) for name in outer.values if along_model and is_pointwise(name)}
    known = len(scope.brought)
    result, copy, _ = _moving(outer.bind(rebound), body, variable, "diff")
    back = {name: outer.expand(node) for name, node in {copy.value: variable, **rebound}.items()}
    _check_moved(outer, variable.value, result, copy, back[copy.value], along_model=along_model)
    moving = {copy.value, *("ps" if along_model else "")}
    scope.under_integral |= any(node.op == "bracket" and node.symbols & moving for node in walk(result))
    for _ in range(order):
        scope.spend(sum(len(node.args) ** (1 + (node.op == "mul")) for node in walk(result)))
        result = given(variation(result, {copy: ONE, **(model_moves(result) if along_model else {})}), result)
    scope.brought[known:] = (substitute(fact, back) for fact in scope.brought[known:])
    return substitute(result, back)


def limit_of(outer: Bindings, node: Node) -> Node:
    """A limit, with the assumptions and ranges that confine its variable."""
    written, variable, point = node.args
    scope, name = outer.scope, variable.value
    if name in scope.definitions and name not in outer.values:
        raise InputError(f"{name} is fixed, so a limit cannot move it; fix another symbol instead", culprit="lim")
    if name in point.symbols and name not in outer.values:
        raise InputError(f"the point that {name} tends to cannot depend on {name}", culprit="lim")
    known = len(scope.brought)
    body, copy, inner = _moving(outer, written, variable, "lim")
    target = as_formula(outer.expand(point))
    _check_moved(outer, name, body, copy, target)
    ranges = scope.brought[known:]
    scope.brought[known:] = (substitute(fact, {copy.value: variable}) for fact in ranges)
    held, scope.assumptions = scope.assumptions, []  # a limit within an assumption is not confined by it
    ranges += map(inner.outside_definitions().expand, held)
    scope.assumptions = held
    if inner is outer:
        ranges += [relation(variable, ">", 0)] if name in ("p", "q") else []
        ranges = [substitute(fact, {name: copy}, in_brackets=False) for fact in ranges]
    return limit(body, copy, target, node.value, *dict.fromkeys(fact for fact in ranges if copy.value in fact.symbols))


def _moving(outer: Bindings, body: Node, variable: Node, operator: str) -> tuple[Node, Node, Bindings]:
    """The body with a copy of its own for the variable, that copy, and the bindings there."""
    name = check_bindable(variable, f"the variable of {operator}")
    if not is_pointwise(name) or name in outer.values:
        copy = outer.scope.copy_of("u" if is_pointwise(name) else name)  # a parameter called p is no density
        inner = _under(outer, body, variable, copy, operator)
        return as_formula(inner.expand(body)), copy, inner
    copy = outer.scope.copy_of(name)
    moved = substitute(as_formula(outer.expand(body)), {name: copy}, in_brackets=False)
    if name in moved.symbols and copy.value not in moved.symbols:
        raise Undecided(f"{operator} moves the value of {name} at one point, not the {name} within brackets")
    return moved, copy, outer


def _check_moved(outer: Bindings, name: str, body: Node, copy: Node, to: Node, *, along_model: bool = False) -> None:
    """Decline if the body depends on the variable in a way that it does not show."""
    if name == "theta" and not along_model and copy.value not in body.symbols and not body.symbols.isdisjoint("ps"):
        raise Undecided("theta moves p and s only under diff; set a model to move its parameters")
    if to.pointwise and any(node.op == "bracket" and copy.value in node.symbols for node in walk(body)):
        raise Undecided(f"{name} stands within a bracket, so it cannot be given the value of a density at one point")
    for other in sorted(outer.scope.dependents.get(name, ())):
        if other in body.symbols or any(node.op == "apply" and node.value[0] == other for node in walk(body)):
            raise Undecided(f"{other} depends on {name} in a way that is not given; write {other} == its formula")


def _under(outer: Bindings, body: Node, variable: Node, value: Node, operator: str) -> Bindings:
    """The bindings under an operator that sets `variable` to `value` in `body`.

    The variable reaches into a definition's arguments only if the definition makes no other use of it,
    as in `slope(f) = diff(f, x)`.
    """
    name, arguments = variable.value, list(filter(outer.argument, outer.values))
    waiting = outer.argument(name)
    if arguments and _ignores(outer, body, name, arguments):
        passed = waiting.written if waiting and waiting.written.op == "sym" else variable
        return outer.bind({name: value, passed.value: value}, into_arguments=True)
    if operator != "lim" and not waiting:
        reaching = outer.bind({name: _PROBE}, into_arguments=True)
        if any("#" in reaching.trial(symbol(other)).symbols for other in body.symbols.intersection(arguments)):
            raise Undecided(f"a definition takes {operator} in {name}, and its argument has {name} too; rename one")
    return outer.bind({name: value})


def _ignores(outer: Bindings, body: Node, name: str, arguments: list[str]) -> bool:
    """Whether the definition itself, whatever its arguments, leaves the variable unused."""
    try:
        return "#" not in outer.bind({**dict.fromkeys(arguments, symbol("##")), name: _PROBE}).trial(body).symbols
    except InputError:  # an argument is a generator, or a variable
        return "#" not in outer.bind({name: _PROBE}).trial(body).symbols
