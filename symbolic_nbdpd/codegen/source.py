"""Python source: the templates as named definitions, and the module that some names need."""

import ast
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib.resources import files
from itertools import dropwhile, takewhile

from symbolic_nbdpd.terms.tree import Node, function, rewrite

WIDTH = 120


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


def with_lgamma(root: Node, call: Callable[[str, Node], Node] = function) -> Node:
    """With log(Gamma(u)) as one function, since Gamma itself overflows."""

    def rule(node: Node, again: Callable[[Node], Node]) -> Node | None:
        if node.op == "fn" and node.value == "log" and node.args[0].op == "fn" and node.args[0].value == "Gamma":
            return call("lgamma", again(node.args[0].args[0]))
        return None

    return rewrite(root, rule)
