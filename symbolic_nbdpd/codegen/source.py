"""Python source: the templates as named definitions, and the module that some names need."""

import ast
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib.resources import files
from itertools import dropwhile, takewhile

WIDTH = 120


def template(name: str) -> str:
    return (files(__package__) / "templates" / f"{name}.in").read_text(encoding="utf-8")


def _is_preamble(statement: ast.stmt) -> bool:
    return not isinstance(statement, ast.FunctionDef | ast.ClassDef)


@cache
def definitions(name: str) -> dict[str, str]:
    """The text of each function and constant of a Python template."""
    text = template(f"{name}.py")
    lines, found = text.splitlines(), {}
    for statement in dropwhile(_is_preamble, ast.parse(text).body):
        if isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.Assign):
            own = ast.unparse(statement.targets[0]) if isinstance(statement, ast.Assign) else statement.name
            found[own] = "\n".join(lines[statement.lineno - 1 : statement.end_lineno])
    return found


def decided(text: str, switches: Mapping[str, bool]) -> str:
    """A function in which each `if` on a switch is replaced by the branch that it takes.

    >>> print(decided("def f(x):\\n    if _A:\\n        x = 1  # one\\n    return 2 if _B else x", {"_A": 1, "_B": 0}))
    def f(x):
        x = 1  # one
        return x
    """
    for node in ast.walk(ast.parse(text)) if any(name in text for name in switches) else ():
        if isinstance(node, ast.If | ast.IfExp) and isinstance(node.test, ast.Name) and node.test.id in switches:
            lines = text.splitlines()
            if isinstance(node, ast.If):
                taken = node.body if switches[node.test.id] else node.orelse
                kept = [line[4:] for line in lines[taken[0].lineno - 1 : taken[-1].end_lineno]] if taken else []
            else:
                line, side = lines[node.lineno - 1], node.body if switches[node.test.id] else node.orelse
                kept = [line[: node.col_offset] + ast.unparse(side) + line[node.end_col_offset :]]
            lines[node.lineno - 1 : node.end_lineno] = kept
            return decided("\n".join(lines), switches)
    return text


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
