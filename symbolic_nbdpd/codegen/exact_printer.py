"""Trees as Python functions, with every number exact."""

import keyword
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from symbolic_nbdpd.codegen.lowering import lowered
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.terms.tree import Node, symbol, walk
from symbolic_nbdpd.terms.variables import plain_name

_ROOM = 100  # for the parts of a formula on one line
TEST, SUM, PRODUCT, SIGNED, POWER, ATOM = range(6)  # how tightly each form binds
_OWN = {"exprel", "exp_tail", "polygamma", "mean_slope", "power_chord", "if_positive"}  # the formulation defines these
_CALLED = {"abs", "atan", "cosh", "exp", "expm1", "floor", "lgamma", "log", "log1p", "sign", "sinh", "sqrt", "tanh"}
_CALLED |= {"sin", "cos", "erf", "erfc"}
_RESERVED = {*_CALLED, *keyword.kwlist, "where", "inf", "pi", "nan", "values", "point", "mpf"}
Printed = tuple[str, int]


class Unpacked(NamedTuple):
    """A symbol, or a list of them, that a function gets from a line of Python if it needs one."""

    symbols: Node | Sequence[Node]
    source: str

    @property
    def names(self) -> list[str]:
        return [node.value for node in ([self.symbols] if isinstance(self.symbols, Node) else self.symbols)]


def identifiers(symbols: Iterable[str], reserved: Iterable[str] = ()) -> dict[str, str]:
    """A distinct identifier for each symbol: its own name, with underscores added while that is taken.

    >>> identifiers(["lambda", "lambda_", "t"])
    {'lambda': 'lambda__', 'lambda_': 'lambda_', 't': 't'}
    """
    symbols = list(symbols)
    barred, chosen = {*keyword.kwlist, *reserved}, dict[str, str]()
    for own in symbols:
        name = plain_name(own)
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
            raise InputError(f"{name!r} cannot name an argument: use letters, digits and underscores")
        while name in barred or name in chosen.values() or (name != own and name in symbols):
            name += "_"
        chosen[own] = name
    return chosen


class ExactPrinter:
    """Prints trees as Python functions, for mpmath."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self.reserved = {*_RESERVED, *reserved}

    def function(
        self,
        name: str,
        arguments: Sequence[str],
        values: Sequence[str] | None,
        result: Node | Sequence[Node],
        doc: str = "",
        packed: str = "values",
        given: Sequence[Unpacked] = (),
    ) -> str:
        """A function of `arguments` and of a tuple of `values`, in which what is used twice is computed once."""
        roots = [lowered(root) for root in ([result] if isinstance(result, Node) else result)]
        local = [*arguments, *(own for each in given for own in each.names)]
        self._names = {own: plain_name(own) for own in local if "#" in own}
        others = (own for own in [*local, *(values or ())] if own not in self._names)
        self._names |= identifiers(others, {*self.reserved, *self._names.values()})
        head = [self._names[argument] for argument in arguments]
        if values is not None:
            head.append(packed)
        lines, wanted = list[str](), {self._names[own] for root in roots for own in root.symbols}
        for each in reversed([Unpacked([*map(symbol, values or ())], packed), *given]):
            own = [self._names[part] for part in each.names]
            if wanted.isdisjoint(own):
                continue
            if isinstance(each.symbols, Node) or (own[1:] and (each.source != packed or wanted.issuperset(own))):
                lines[:0] = [f"{', '.join(own)} = {each.source}"]
            else:
                lines[:0] = [f"{part} = {each.source}[{index}]" for index, part in enumerate(own) if part in wanted]
            wanted.update(re.findall(r"\w+", each.source))
        lines[:0] = [f'"""{doc}"""'] if doc else []
        lines += self._statements(roots)
        if len(roots) == 1 and not isinstance(result, Node):
            lines[-1] = f"return ({lines[-1].removeprefix('return ')},)"
        return "\n    ".join([f"def {name}({', '.join(head)}):", *lines])

    def expression(self, root: Node) -> str:
        """A formula that has no symbols."""
        return self.function("_f", [], None, root).rpartition("return ")[2]

    def _statements(self, roots: Sequence[Node]) -> list[str]:
        nodes = list(walk(*roots, below=lambda node: () if self._is_folded(node) else node.args))
        uses = Counter([*roots, *(arg for node in nodes for arg in node.args)])
        free = (f"u{index}" for index in count(1) if f"u{index}" not in self._names.values())
        done: dict[Node, Printed] = {}
        lines = []

        def name(node: Node) -> None:
            own = next(free)
            lines.append(f"{own} = {done[node][0]}")
            done[node] = own, ATOM

        def shorten(parts: Sequence[Node]) -> None:
            """Give the longest parts lines of their own, until all of them fit on one."""
            parts = [part for part in parts if part in done and part.symbols]
            for part in sorted(parts, key=lambda part: -len(done[part][0])):
                if sum(len(done[other][0]) + 5 for other in parts) > _ROOM and done[part][0].count(" "):
                    name(part)

        for node in nodes:
            shorten(node.args)
            done[node] = self._printed(node, [done[arg] for arg in node.args if arg in done])
            trivial = not node.symbols or node.op == "sym" or (node.op == "neg" and done[node.args[0]][1] == ATOM)
            if uses[node] > 1 and not trivial:
                name(node)
        shorten(roots)
        return [*lines, "return " + ", ".join(done[root][0] for root in roots)]

    def _is_folded(self, node: Node) -> bool:
        """Whether a formula is printed as one number, without its parts."""
        return False

    def _printed(self, node: Node, parts: list[Printed]) -> Printed:
        match node.op:
            case "num":
                return self._number(node.value)
            case "sym":
                return self._names[node.value], ATOM
            case "const":
                return {"pi": "pi", "e": "exp(1)", "oo": "inf", "nan": "nan"}[node.value], ATOM
            case "add":
                rest = (
                    f" - {t[1:]}" if t[0] == "-" and r > SUM else f" + {_at(PRODUCT, (t, r))}" for t, r in parts[1:]
                )
                return parts[0][0] + "".join(rest), SUM
            case "neg":
                text = _at(PRODUCT, parts[0])
                return (f"-({text})" if text[0] == "-" else f"-{text}"), PRODUCT
            case "mul":
                return " * ".join([_at(PRODUCT, parts[0]), *(_at(POWER, part) for part in parts[1:])]), PRODUCT
            case "div":
                return f"{_at(PRODUCT, parts[0])} / {_at(POWER, parts[1])}", PRODUCT
            case "pow":
                base, exponent = (_at(ATOM, part) for part in parts)
                return f"{base}{'**' if '(' not in base + exponent else ' ** '}{exponent}", POWER
            case "rel":
                return f" {node.value} ".join(text for text, _ in parts), TEST
            case "and" | "or":
                return (" & " if node.op == "and" else " | ").join(f"({text})" for text, _ in parts), TEST
            case "fn":
                return self._call(node, [text for text, _ in parts]), ATOM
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
        name = f"_{node.value}" if node.value in _OWN else node.value
        return f"{name}({', '.join(args + extra)})"

    def _number(self, value: Fraction) -> Printed:
        top, bottom = value.as_integer_ratio()
        return (f"mpf({top})", ATOM) if bottom == 1 else (f"mpf({top}) / {bottom}", PRODUCT)


def _at(least: int, part: Printed) -> str:
    return part[0] if part[1] >= least else f"({part[0]})"
