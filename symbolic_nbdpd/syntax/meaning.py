"""What a tree means: definitions, built-ins, `diff` and `subs` are expanded, and every bound variable is named apart.

A definition is an abbreviation: its symbols, other than its parameters, mean what they mean where it is used.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from symbolic_nbdpd.terms import tree
from symbolic_nbdpd.terms.functions import FUNCTIONS
from symbolic_nbdpd.terms.tree import Node, is_pointwise, symbol
from symbolic_nbdpd.errors import InputError, Undecided, pointing_into, suggestion
from symbolic_nbdpd.syntax import operators
from symbolic_nbdpd.syntax.arguments import Texts, texts
from symbolic_nbdpd.syntax.operators import as_formula, keeping
from symbolic_nbdpd.syntax.reading import read

MAX_EXPANSION = 200_000  # nodes visited for one claim
MAX_ORDER = 50
_OPERATORS = {"norm": 2, "diff": 2, "lim": 2, "subs": 2, "eq": 1}
_SYNONYMS = {"ln": "log", "arctan": "atan", "gamma": "Gamma", "limit": "lim", "Abs": "abs", "sgn": "sign"}


@dataclass(frozen=True)
class Definition:
    parameters: tuple[str, ...]
    body: Node  # as it was read
    fixed: bool = False  # it comes from an assumption such as `kappa == 1 + gamma`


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
    model_ranges: tuple[Node, ...] = ()  # that density's support, and the ranges of its parameters
    dependents: dict[str, set[str]] = field(default_factory=dict)  # what silently depends on each variable
    visits: int = 0
    copies: int = 0
    under_integral: bool = False  # whether a derivative has been taken under a bracket

    @cached_property
    def arities(self) -> dict[str, int]:
        """The number of arguments of every name. Definitions that are added later have none."""
        return {
            **FUNCTIONS,
            **_OPERATORS,
            **{name: builtin.arity for name, builtin in self.builtins.items()},
            **{name: len(variables) for name, variables in self.functions.items()},
            **{name: len(definition.parameters) for name, definition in self.definitions.items()},
        }

    def meaning(self, node: Node) -> Node:
        return Bindings(self).expand(node)

    def spend(self, visits: int) -> None:
        self.visits += visits
        if self.visits > MAX_EXPANSION:
            raise Undecided(f"the claim expands to more than {MAX_EXPANSION} terms")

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


def assumptions(given: Texts | None) -> tuple[Node, ...]:
    """Relations that use only the notation's own names, with chains taken apart."""
    found: list[Node] = []
    for text in texts(given):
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


@dataclass(frozen=True)
class _Waiting:
    """An argument as it was read, with its caller's bindings. One that `follows` is a function of x."""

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
        kept = dict(self.values)
        for name, old in kept.items():
            if isinstance(old, _Waiting):
                reaching = (
                    {"x": values["x"]}
                    if old.follows and "x" in values
                    else values
                    if into_arguments and not old.follows
                    else {}
                )
                kept[name] = (
                    replace(old, bindings=old.bindings.bind(reaching, into_arguments=into_arguments))
                    if reaching
                    else old
                )
        return Bindings(self.scope, {**kept, **values})

    def following(self, name: str, written: Node) -> Bindings:
        """These bindings, with a name standing for a function on the sample space."""
        return self.bind({name: _Waiting(written, self, follows=True)})

    def outside_definitions(self) -> Bindings:
        """These bindings without the definitions' parameters, which assumptions know nothing of."""
        return Bindings(self.scope, {name: value for name, value in self.values.items() if not self.argument(name)})

    def argument(self, name: str) -> _Waiting | None:
        """What a definition's parameter stands for."""
        value = self.values.get(name)
        return value if isinstance(value, _Waiting) and not value.follows else None

    def expand(self, node: Node) -> Node:
        if node not in self._done:
            self.scope.spend(1)
            self._done[node] = self._expanded(node)
        return self._done[node]

    def trial(self, node: Node) -> Node:
        """An expansion that is only looked at, and so brings no ranges."""
        brought, self.scope.brought = self.scope.brought, []
        try:
            return self.expand(node)
        finally:
            self.scope.brought = brought

    def _expanded(self, node: Node) -> Node:
        match node.op:
            case "sym":
                return self._symbol(node)
            case "call":
                return self._call(node.value, node.args)
            case "lim":
                return operators.limit_of(self, node)
            case "subs":
                return operators.substitution(self, *node.args)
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
            return self._use(name, ()) if scope.definitions[name].fixed else self.expand(scope.definitions[name].body)
        if name in scope.definitions or name in scope.functions or name in FUNCTIONS:
            raise InputError(f"{name} is a function; give it arguments", culprit=name)
        if len(name) > 1 and set(name) <= set("pqs"):
            raise InputError(f"{name} is one name; did you mean {'*'.join(name)}?", culprit=name)
        if name.endswith("'") and not is_pointwise(name):
            raise InputError("only s and functions take primes", culprit=name.rstrip("'"))
        return node

    def _call(self, written: str, args: tuple[Node, ...]) -> Node:
        name, scope = written.rstrip("'"), self.scope
        primes, arities = len(written) - len(name), scope.arities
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
            return self.expand(Node("subs", (derived, slot, args[0])))
        if name in scope.definitions and scope.definitions[name].parameters:
            return self._use(name, args)
        if name in scope.builtins:
            return scope.builtins[name].expand(self, *args)
        if name == "diff":
            return operators.derivative(self, args[0], args[1], self._order(args[2], name) if args[2:] else 1)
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
        arguments = dict(zip(definition.parameters, args, strict=True))
        inner = Bindings(self.scope, {**self.values, **{key: _Waiting(arg, self) for key, arg in arguments.items()}})
        unused = (arg for key, arg in arguments.items() if arg.args and key not in definition.body.symbols)
        ranges = [fact for key, arg in arguments.items() for fact in operators.moved(inner, key, definition.body, arg)]
        return keeping(inner.expand(definition.body), *map(self.expand, unused), *ranges)

    def _order(self, written: Node, owner: str) -> int:
        order = self.expand(written)
        if order.op != "num" or order.value.denominator != 1 or not 0 <= order.value <= MAX_ORDER:
            raise InputError(f"the order of {owner} must be a whole number up to {MAX_ORDER}", culprit=owner)
        return int(order.value)
