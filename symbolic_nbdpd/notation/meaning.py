"""What a tree means: definitions, built-ins, `diff` and `subs` are expanded, and every bound variable is named apart.

A definition is an abbreviation: its symbols, other than its parameters, mean what they mean where it is used.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from symbolic_nbdpd.calculus import tree
from symbolic_nbdpd.calculus.derivative import model_moves, variation
from symbolic_nbdpd.calculus.tree import CONSTANTS, FUNCTIONS, ONE, Node, given, is_pointwise, substitute, symbol
from symbolic_nbdpd.errors import InputError, Undecided, pointing_into, suggestion
from symbolic_nbdpd.notation.reading import read

MAX_EXPANSION = 200_000  # nodes visited for one claim
MAX_ORDER = 50
_OPERATORS = {"norm": 2, "diff": 2, "lim": 2, "subs": 2, "eq": 1}
_SYNONYMS = {"ln": "log", "arctan": "atan", "gamma": "Gamma", "limit": "lim", "Abs": "abs", "sgn": "sign"}


@dataclass(frozen=True)
class Definition:
    parameters: tuple[str, ...]
    body: Node  # as it was read


@dataclass(frozen=True)
class Builtin:
    """A name whose arguments reach `expand` as they were read."""

    arity: int
    expand: Callable[..., Node]  # (bindings, *arguments)


@dataclass
class Scope:
    """The names that a claim may use, and the assumptions that confine its limits."""

    definitions: dict[str, Definition] = field(default_factory=dict)
    functions: dict[str, tuple[str, ...]] = field(default_factory=dict)  # arbitrary functions and their variables
    builtins: Mapping[str, Builtin] = field(default_factory=dict)
    assumptions: list[Node] = field(default_factory=list)  # as they were read
    brought: list[Node] = field(default_factory=list)  # the ranges that built-ins came with
    equation: Callable[[str], Node] | None = None  # reads the right side of a labelled equation
    integrate: Callable[[Node, Bindings], Node] | None = None  # takes over brackets, when p is a known density
    visits: int = 0
    copies: int = 0
    under_integral: bool = False  # whether a derivative has been taken under a bracket

    def arities(self) -> dict[str, int]:
        """The number of arguments of every name in scope."""
        return {
            **FUNCTIONS,
            **_OPERATORS,
            **{name: builtin.arity for name, builtin in self.builtins.items()},
            **{name: len(variables) for name, variables in self.functions.items()},
            **{name: len(definition.parameters) for name, definition in self.definitions.items()},
        }

    def meaning(self, node: Node) -> Node:
        return Bindings(self).expand(node)

    def copy_of(self, name: str) -> Node:
        """A symbol that stands nowhere else."""
        self.copies += 1
        return symbol(f"{tree.plain_name(name)}#c{self.copies}")


def formula(text: str) -> Node:
    """The meaning of a formula that uses only the notation's own names.

    >>> tree.bare(formula("diff(x^2, x)"))
    mul(num(2), sym(x))
    """
    with pointing_into(text):
        return as_formula(Scope().meaning(read(text)))


def assumptions(texts: Iterable[str]) -> tuple[Node, ...]:
    """Relations that use only the notation's own names, with chains taken apart."""
    found: list[Node] = []
    for text in [texts] if isinstance(texts, str) else texts:
        with pointing_into(text):
            found += links(Scope().meaning(read(text)))
    return tuple(found)


def links(chain: Node) -> tuple[Node, ...]:
    if chain.op not in ("rel", "and"):
        raise InputError("a relation is due: one of == != >= > <= <")
    return chain.args if chain.op == "and" else (chain,)


def fixing(assumption: Node) -> tuple[str, Node] | None:
    """The symbol that an assumption such as `kappa == 1 + gamma` fixes, and its value."""
    if assumption.value == "==":
        for name, value in (assumption.args, assumption.args[::-1]):
            if name.op == "sym" and name.value not in value.symbols and not name.pointwise:
                return name.value, value
    return None


def as_formula(node: Node) -> Node:
    if node.op in ("rel", "and", "predicate"):
        raise InputError("a formula is due here, not a claim")
    return node


def _keeping(result: Node, *parts: Node) -> Node:
    """A formula that is defined only where these parts are, although they may have dropped out of it."""
    kept = [part for part in parts if part.op not in ("num", "sym")]
    return given(result, *kept) if kept and result.op not in ("rel", "and", "predicate") else result


def check_bindable(name: Node, role: str) -> str:
    if name.op != "sym":
        culprit = name.value if name.op == "const" else ""
        raise InputError(f"{role} must be a symbol, and none of {', '.join(CONSTANTS)}", culprit=culprit)
    return name.value


@dataclass(frozen=True)
class _Waiting:
    """An argument as it was read, with its caller's bindings. One that `follows` is a function on the sample space."""

    written: Node
    bindings: Bindings
    follows: bool = False


class Bindings:
    """The values of symbols at one place in a claim."""

    def __init__(self, scope: Scope, values: Mapping[str, Node | _Waiting] | None = None) -> None:
        self.scope, self.values = scope, values or {}
        self._done: dict[Node, Node] = {}

    def bind(self, values: Mapping[str, Node | _Waiting], *, into_arguments: bool = False) -> Bindings:
        """These bindings and more; `into_arguments` lets the new ones reach the arguments that are waiting."""
        kept, moves = dict(self.values), not any(map(is_pointwise, values))
        for name, old in kept.items():
            if isinstance(old, _Waiting) and (into_arguments or (old.follows and moves)):
                kept[name] = replace(old, bindings=old.bindings.bind(values, into_arguments=into_arguments))
        return Bindings(self.scope, {**kept, **values})

    def argument(self, name: str) -> _Waiting | None:
        """What a definition's parameter stands for."""
        value = self.values.get(name)
        return value if isinstance(value, _Waiting) and not value.follows else None

    def expand(self, node: Node) -> Node:
        if node not in self._done:
            self._spend(1)
            self._done[node] = self._expanded(node)
        return self._done[node]

    def _spend(self, visits: int) -> None:
        self.scope.visits += visits
        if self.scope.visits > MAX_EXPANSION:
            raise Undecided(f"the claim expands to more than {MAX_EXPANSION} terms")

    def _expanded(self, node: Node) -> Node:
        match node.op:
            case "sym":
                return self._symbol(node)
            case "call":
                return self._call(node.value, node.args)
            case "lim":
                return self._limit(node)
            case "subs":
                return self._substitution(*node.args)
            case "bracket" if self.scope.integrate:
                return self.scope.integrate(node.args[0], self)
            case "label":
                if self.scope.equation is None:
                    raise InputError("eq(\"label\") needs a manuscript: set tex = 'paper.tex'", culprit="eq")
                return self.expand(self.scope.equation(node.value))
            case "and" | "given" | "or":
                return node.with_args(*map(self.expand, node.args))
        return node.with_args(*[as_formula(self.expand(arg)) for arg in node.args])

    def _symbol(self, node: Node) -> Node:
        name, scope = node.value, self.scope
        if name in self.values:
            value = self.values[name]
            return value.bindings.expand(value.written) if isinstance(value, _Waiting) else value
        if name in scope.definitions and not scope.definitions[name].parameters:
            return self.expand(scope.definitions[name].body)
        if name in scope.definitions or name in scope.functions or name in FUNCTIONS:
            raise InputError(f"{name} is a function; give it arguments", culprit=name)
        if len(name) > 1 and set(name) <= set("pqs"):
            raise InputError(f"{name} is one name; did you mean {'*'.join(name)}?", culprit=name)
        if name.endswith("'") and not is_pointwise(name):
            raise InputError("only s and functions take primes", culprit=name.rstrip("'"))
        return node

    def _call(self, written: str, args: tuple[Node, ...]) -> Node:
        name, scope = written.rstrip("'"), self.scope
        primes, arities = len(written) - len(name), scope.arities()
        if not arities.get(name) or name in self.values:
            hint = (
                f"; did you mean {_SYNONYMS[name]}?" if name in _SYNONYMS else suggestion(name, arities.keys() - {name})
            )
            advice = hint or "; write a product with *, or declare the function"
            raise InputError(f"{name} is not a function{advice}", culprit=name)
        if name in ("lim", "subs", "eq"):
            raise InputError(f"write {name}" + ('("label")' if name == "eq" else "(f, x -> a)"), culprit=name)
        if len(args) != arities[name] and (name, len(args)) != ("diff", 3):
            raise InputError(f"{name} takes {arities[name]} argument(s), not {len(args)}", culprit=name)
        if name in scope.functions:
            return Node("apply", tuple(map(self.expand, args)), (name, (primes,) + (0,) * (len(args) - 1)))
        if primes:
            slot = scope.copy_of("z")
            derived = Node("call", (Node("call", (slot, *args[1:]), name), slot, tree.number(primes)), "diff")
            return substitute(self.expand(derived), {slot.value: self.expand(args[0])})
        if name in scope.definitions:
            return self._use(name, args)
        if name in scope.builtins:
            return scope.builtins[name].expand(self, *args)
        if name == "diff":
            return self._derivative(*args)
        if name == "norm":
            return self.expand(
                tree.norm(args[0] if args[0] in (tree.P, tree.Q) else tree.function("abs", args[0]), args[1])
            )
        if name == "polygamma":
            args = (tree.number(self._order(args[0], name)), args[1])
        return self.expand(tree.function(name, *args))

    def _use(self, name: str, args: tuple[Node, ...]) -> Node:
        definition = self.scope.definitions[name]
        for other in sorted(definition.body.symbols - set(definition.parameters)):
            if (waiting := self.argument(other)) and waiting.written is not symbol(other):
                raise Undecided(f"{other} is both a free symbol of {name} and a parameter of its caller; rename one")
        waiting_args = {key: _Waiting(arg, self) for key, arg in zip(definition.parameters, args, strict=True)}
        result = Bindings(self.scope, {**self.values, **waiting_args}).expand(definition.body)
        unused = [
            self.expand(w.written)
            for key, w in waiting_args.items()
            if w.written.args and key not in definition.body.symbols
        ]
        return _keeping(result, *unused)

    def _order(self, written: Node, owner: str) -> int:
        order = self.expand(written)
        if order.op != "num" or order.value.denominator != 1 or not 0 <= order.value <= MAX_ORDER:
            raise InputError(f"the order of {owner} must be a whole number up to {MAX_ORDER}", culprit=owner)
        return int(order.value)

    def _under(self, body: Node, variable: Node, value: Node, operator: str) -> Bindings:
        """The bindings under an operator that sets `variable` to `value` in `body`.

        The variable reaches into a definition's arguments only if the definition makes no other use of it,
        as in `slope(f) = diff(f, x)`.
        """
        name = check_bindable(variable, f"the variable of {operator}")
        inner, waiting = self.bind({name: value}), self.argument(name)
        if not any(map(self.argument, self.values)):
            return inner
        passed = waiting.written if waiting and waiting.written.op == "sym" else variable
        reaching = self.bind({name: value, passed.value: value}, into_arguments=True)
        if self._ignores(body, name):
            return reaching
        if operator != "lim" and not waiting and self._arguments_use(body, name):
            raise Undecided(f"a definition takes {operator} in {name}, and its argument has {name} too; rename one")
        return inner

    def _ignores(self, body: Node, name: str) -> bool:
        """Whether the definition itself, whatever its arguments, leaves the variable unused."""
        blanks = {other: symbol("##") for other in self.values if self.argument(other)}
        try:
            return "#" not in self.bind({**blanks, name: symbol("#")}).expand(body).symbols
        except InputError:  # an argument is a generator, or a variable
            return "#" not in self.bind({name: symbol("#")}).expand(body).symbols

    def _arguments_use(self, body: Node, name: str) -> bool:
        reaching = self.bind({name: symbol("#")}, into_arguments=True)
        waiting = filter(self.argument, body.symbols)
        return any("#" in reaching.expand(symbol(other)).symbols for other in waiting)

    def _substitution(self, body: Node, variable: Node, written: Node) -> Node:
        value = as_formula(self.expand(written))
        if self.scope.integrate and variable.value != "x":  # under a model, the value may be a function of x
            spatial = "x" in self.bind({"x": symbol("x")}, into_arguments=True).expand(written).symbols
            if spatial or variable.pointwise:
                name = check_bindable(variable, "the variable of subs")
                return self.bind({name: _Waiting(written, self, follows=True)}).expand(body)
        return _keeping(self._under(body, variable, value, "subs").expand(body), value)

    def _moving(self, body: Node, variable: Node, operator: str) -> tuple[Node, Node, Bindings]:
        """The body with a copy of its own for the variable, that copy, and the bindings there."""
        name = check_bindable(variable, f"the variable of {operator}")
        copy = self.scope.copy_of(name)
        if not is_pointwise(name) or name in self.values:
            inner = self._under(body, variable, copy, operator)
            return as_formula(inner.expand(body)), copy, inner
        whole = as_formula(self.expand(body))
        moved = substitute(whole, {name: copy}, in_brackets=False)
        if name in moved.symbols and copy.value not in moved.symbols:
            raise Undecided(f"{operator} moves the value of {name} at one point, not the {name} within brackets")
        return moved, copy, self

    def _derivative(self, body: Node, variable: Node, written_order: Node = ONE) -> Node:
        along_model = variable.value == "theta"
        if along_model and self.scope.integrate:
            raise InputError("with a model, differentiate in one of its parameters, not in theta", culprit="theta")
        rebound = {name: symbol(name) for name in self.values if along_model and is_pointwise(name)}
        result, copy, _ = self.bind(rebound)._moving(body, variable, "diff")
        moving = {copy.value, *("ps" if along_model else "")}
        self.scope.under_integral |= any(n.op == "bracket" and n.symbols & moving for n in tree.walk(result))
        for _ in range(self._order(written_order, "diff")):
            self._spend(sum(len(node.args) ** (1 + (node.op == "mul")) for node in tree.walk(result)))
            result = given(variation(result, {copy: ONE, **(model_moves(result) if along_model else {})}), result)
        back = {name: self.expand(node) for name, node in {copy.value: variable, **rebound}.items()}
        return substitute(result, back)

    def _limit(self, node: Node) -> Node:
        written, variable, point = node.args
        scope, name = self.scope, variable.value
        if name in scope.definitions and name not in self.values:
            raise InputError(f"{name} is fixed, so a limit cannot move it; fix another symbol instead", culprit="lim")
        known = len(scope.brought)
        body, copy, inner = self._moving(written, variable, "lim")
        target = as_formula(self.expand(point))
        if name in point.symbols and name not in self.values:
            raise InputError(f"the point that {name} tends to cannot depend on {name}", culprit="lim")
        ranges, scope.brought[known:] = (
            scope.brought[known:],
            (substitute(r, {copy.value: variable}) for r in scope.brought[known:]),
        )
        held, scope.assumptions = scope.assumptions, []  # a limit within an assumption is not confined by it
        ranges += [inner.expand(assumption) for assumption in held]
        scope.assumptions = held
        if inner is self:
            positive = [tree.relation(variable, ">", 0)] if name in ("p", "q") else []
            ranges = [substitute(r, {name: copy}, in_brackets=False) for r in ranges + positive]
        return tree.limit(body, copy, target, node.value, *dict.fromkeys(r for r in ranges if copy.value in r.symbols))
