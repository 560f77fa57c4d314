"""Python source: the templates as named definitions, trees as functions, and the module that some names need."""

import ast
import keyword
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from importlib.resources import files
from itertools import count, dropwhile, takewhile

from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.terms.tree import Node, function, rewrite, walk
from symbolic_nbdpd.terms.variables import plain_name

WIDTH = 120
_ROOM = 100  # for the parts of a formula on one line
_TEST, _SUM, _PRODUCT, _SIGNED, _POWER, _ATOM = range(6)  # how tightly each form binds
_OWN = {"exprel", "exp_tail", "polygamma", "mean_slope", "power_chord", "if_positive"}  # the formulation defines these
_CALLED = {"abs", "atan", "cosh", "exp", "expm1", "floor", "lgamma", "log", "log1p", "sign", "sinh", "sqrt", "tanh"}
_RESERVED = {*_CALLED, *keyword.kwlist, "where", "inf", "pi", "nan", "values", "point", "mpf"}
_Printed = tuple[str, int]


def template(name: str) -> str:
    return (files(__package__) / "templates" / f"{name}.in").read_text(encoding="utf-8")


def _is_preamble(statement: ast.stmt) -> bool:
    return not isinstance(statement, ast.FunctionDef)


@cache
def definitions(name: str) -> dict[str, str]:
    """The text of each function and constant of a Python template."""
    text = template(f"{name}.py")
    lines, found = text.splitlines(), {}
    for statement in dropwhile(_is_preamble, ast.parse(text).body):
        if isinstance(statement, ast.FunctionDef | ast.Assign):
            own = statement.name if isinstance(statement, ast.FunctionDef) else ast.unparse(statement.targets[0])
            found[own] = "\n".join(lines[statement.lineno - 1 : statement.end_lineno])
    return found


def names_in(text: str) -> list[str]:
    """The names that a piece of Python reads."""
    return [node.id for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)]


def needed(roots: Iterable[str], texts: Mapping[str, str], reads: Callable[[str], list[str]]) -> dict[str, str]:
    """The definitions that some pieces of code use, however indirectly, in the order of `texts`."""
    found, waiting = set(), [name for root in roots for name in reads(root)]
    while waiting:
        name = waiting.pop()
        if name in texts and name not in found:
            found.add(name)
            waiting += reads(texts[name])
    return {name: text for name, text in texts.items() if name in found}


def preamble(name: str, used: Iterable[str] | None = None) -> str:
    """What stands before a template's first function, without the names that it imports in vain."""
    text = template(f"{name}.py")
    written, lines, wanted = text.splitlines(), list[str](), None if used is None else set(used)
    for statement in takewhile(_is_preamble, ast.parse(text).body):
        own = written[statement.lineno - 1 : statement.end_lineno]
        if isinstance(statement, ast.ImportFrom):
            statement.names = [a for a in statement.names if wanted is None or (a.asname or a.name) in wanted]
            own = [ast.unparse(statement)] if statement.names else []
        if own and lines and not written[statement.lineno - 2]:
            lines.append("")
        lines += own
    return "\n".join(lines)


def identifiers(symbols: Iterable[str], reserved: Iterable[str] = ()) -> dict[str, str]:
    """A distinct identifier for each symbol: its own name, with underscores added while that is taken.

    >>> identifiers(["lambda", "lambda_", "t"])
    {'lambda': 'lambda__', 'lambda_': 'lambda_', 't': 't'}
    """
    symbols = list(symbols)
    barred, chosen = {*keyword.kwlist, *reserved}, dict[str, str]()
    for symbol in symbols:
        name = plain_name(symbol)
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
            raise InputError(f"{name!r} cannot name an argument: use letters, digits and underscores")
        while name in barred or name in chosen.values() or (name != symbol and name in symbols):
            name += "_"
        chosen[symbol] = name
    return chosen


def with_lgamma(root: Node, call: Callable[[str, Node], Node] = function) -> Node:
    """With log(Gamma(u)) as one function, since Gamma itself overflows."""

    def rule(node: Node, again: Callable[[Node], Node]) -> Node | None:
        if node.op == "fn" and node.value == "log" and node.args[0].op == "fn" and node.args[0].value == "Gamma":
            return call("lgamma", again(node.args[0].args[0]))
        return None

    return rewrite(root, rule)


class Printer:
    """Prints trees as Python functions. `exact` keeps every number exact, for mpmath.

    >>> from symbolic_nbdpd.syntax.formulas import formula
    >>> print(Printer().function("_f", ["z"], ["gamma"], formula("(1 + z)^gamma/(1 + z)")))
    def _f(z, values):
        gamma = values[0]
        u1 = 1 + z
        return u1**gamma / u1
    """

    def __init__(self, *, exact: bool = False, reserved: Iterable[str] = ()) -> None:
        self.exact, self.reserved = exact, {*_RESERVED, *reserved}

    def function(
        self,
        name: str,
        arguments: Sequence[str],
        values: Sequence[str],
        result: Node | Sequence[Node],
        doc: str = "",
        packed: str = "values",
    ) -> str:
        """A function of `arguments` and of a tuple of `values`, in which what is used twice is computed once."""
        roots = [result] if isinstance(result, Node) else list(result)
        self._names = identifiers([*arguments, *values], self.reserved)
        head = [self._names[argument] for argument in arguments] + [packed] * bool(values)
        lines = [f'"""{doc}"""'] if doc else []
        used = [(i, self._names[v]) for i, v in enumerate(values) if any(v in root.symbols for root in roots)]
        if len(used) == len(values) > 1:
            lines.append(f"{', '.join(own for _, own in used)} = {packed}")
        else:
            lines += [f"{own} = {packed}[{index}]" for index, own in used]
        lines += self._statements(roots)
        if len(roots) == 1 and not isinstance(result, Node):
            lines[-1] = f"return ({lines[-1].removeprefix('return ')},)"
        return "\n    ".join([f"def {name}({', '.join(head)}):", *lines])

    def expression(self, root: Node) -> str:
        """A formula that has no symbols."""
        return self.function("_f", [], [], root).rpartition("return ")[2]

    def _statements(self, roots: Sequence[Node]) -> list[str]:
        nodes = list(walk(*roots, below=lambda node: () if self._is_folded(node) else node.args))
        uses = Counter([*roots, *(arg for node in nodes for arg in node.args)])
        free = (f"u{index}" for index in count(1) if f"u{index}" not in self._names.values())
        done: dict[Node, _Printed] = {}
        lines = []

        def name(node: Node) -> None:
            own = next(free)
            lines.append(f"{own} = {done[node][0]}")
            done[node] = own, _ATOM

        def shorten(parts: Sequence[Node]) -> None:
            """Give the longest parts lines of their own, until all of them fit on one."""
            parts = [part for part in parts if part in done and part.symbols]
            for part in sorted(parts, key=lambda part: -len(done[part][0])):
                if sum(len(done[other][0]) + 5 for other in parts) > _ROOM and done[part][0].count(" "):
                    name(part)

        for node in nodes:
            shorten(node.args)
            done[node] = self._printed(node, [done[arg] for arg in node.args if arg in done])
            trivial = not node.symbols or node.op == "sym" or (node.op == "neg" and done[node.args[0]][1] == _ATOM)
            if uses[node] > 1 and not trivial:
                name(node)
        shorten(roots)
        return [*lines, "return " + ", ".join(done[root][0] for root in roots)]

    def _is_folded(self, node: Node) -> bool:
        """Whether a constant is printed as a decimal: not every library's functions take a plain number."""
        return not self.exact and not node.symbols and (bool(node.ops & {"fn", "pow"}) or node.value == "e")

    def _printed(self, node: Node, parts: list[_Printed]) -> _Printed:
        if self._is_folded(node):
            from symbolic_nbdpd.codegen.precise import constant

            value = constant(node)
            return repr(value), _SIGNED if value < 0 else _ATOM
        match node.op:
            case "num":
                return self._number(node.value)
            case "sym":
                return self._names[node.value], _ATOM
            case "const":
                return {"pi": "pi", "e": "exp(1)", "oo": "inf", "nan": "nan"}[node.value], _ATOM
            case "add":
                rest = (
                    f" - {t[1:]}" if t[0] == "-" and r > _SUM else f" + {_at(_PRODUCT, (t, r))}" for t, r in parts[1:]
                )
                return parts[0][0] + "".join(rest), _SUM
            case "neg":
                text = _at(_PRODUCT, parts[0])
                return (f"-({text})" if text[0] == "-" else f"-{text}"), _PRODUCT
            case "mul":
                return " * ".join([_at(_PRODUCT, parts[0]), *(_at(_POWER, part) for part in parts[1:])]), _PRODUCT
            case "div":
                return f"{_at(_PRODUCT, parts[0])} / {_at(_POWER, parts[1])}", _PRODUCT
            case "pow":
                base, exponent = (_at(_ATOM, part) for part in parts)
                return f"{base}{'**' if '(' not in base + exponent else ' ** '}{exponent}", _POWER
            case "rel":
                return f" {node.value} ".join(text for text, _ in parts), _TEST
            case "and" | "or":
                return (" & " if node.op == "and" else " | ").join(f"({text})" for text, _ in parts), _TEST
            case "fn":
                return self._call(node, [text for text, _ in parts]), _ATOM
        raise InputError(f"numeric code cannot hold a '{node.op}': use only arithmetic and the notation's functions")

    def _call(self, node: Node, args: list[str]) -> str:
        if node.value == "Gamma":
            return f"exp(lgamma({args[0]}))"
        if node.value == "digamma":
            return f"_polygamma(0, {args[0]})"
        if node.value in ("polygamma", "exp_tail"):  # the order stays a plain integer
            place = int(node.value == "exp_tail")
            args[place] = str(node.args[place].value)
        extra = ["values"] if node.value == "mean_slope" else []
        return f"{'_' * (node.value in _OWN)}{node.value}({', '.join(args + extra)})"

    def _number(self, value: Fraction) -> _Printed:
        top, bottom = value.as_integer_ratio()
        if self.exact:
            return (f"mpf({top})", _ATOM) if bottom == 1 else (f"mpf({top}) / {bottom}", _PRODUCT)
        if not 1e-300 < abs(value) < 1e300 and value:
            raise InputError("a number in the formula is beyond the range of floating point")
        if bottom == 1 and abs(top) < 2**31:
            return str(top), _SIGNED if top < 0 else _ATOM
        if abs(top) < 1000 > bottom and 10**6 % bottom:
            return f"{top} / {bottom}", _PRODUCT
        return repr(float(value)), _SIGNED if top < 0 else _ATOM


def _at(least: int, part: _Printed) -> str:
    return part[0] if part[1] >= least else f"({part[0]})"
