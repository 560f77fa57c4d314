"""The formulation's Python, in base R. Only what the templates and the printer use has a rule; anything else raises."""

import ast
import re
import textwrap
from collections.abc import Iterable

from symbolic_nbdpd.codegen.source import WIDTH, template

KEYWORDS = {"if", "else", "repeat", "while", "function", "for", "in", "next", "break", "TRUE", "FALSE", "NULL", "Inf"}
KEYWORDS |= {"NaN", "NA", "NA_integer_", "NA_real_", "NA_complex_", "NA_character_"}
RENAMED = {"inf": "Inf", "nan": "NaN", "where": ".where", "erf": ".erf", "erfc": ".erfc", "len": "length"}
_OR, _AND, _COMPARE, _SUM, _PRODUCT, _SIGNED, _POWER, _ATOM = range(8)  # how tightly each form binds
_OPERATORS: dict[type, tuple[str, int]] = {
    ast.BitOr: (" | ", _OR),
    ast.BitAnd: (" & ", _AND),
    ast.Lt: (" < ", _COMPARE),
    ast.LtE: (" <= ", _COMPARE),
    ast.Gt: (" > ", _COMPARE),
    ast.GtE: (" >= ", _COMPARE),
    ast.Eq: (" == ", _COMPARE),
    ast.NotEq: (" != ", _COMPARE),
    ast.Add: (" + ", _SUM),
    ast.Sub: (" - ", _SUM),
    ast.Mult: (" * ", _PRODUCT),
    ast.Div: (" / ", _PRODUCT),
    ast.Pow: ("^", _POWER),
}


def own_definitions() -> dict[str, str]:
    """What R's template defines, under the names that the formulation uses."""
    blocks = re.split(r"\n\n(?=\S)", "\n".join([template("arguments.R"), template("r.R")]).strip())
    return {"_" + block[1 : block.index(" ")]: block for block in blocks}


def names_in(text: str) -> list[str]:
    """The helpers that a piece of R uses, under the formulation's names."""
    return ["_" + name for name in re.findall(r"(?<![\w.)])\.([A-Za-z]\w*)", text)]


def enclosed(definitions: Iterable[str], public: Iterable[str]) -> str:
    """Definitions that see only each other and base R. Sourcing them assigns the public names, and no other."""
    body = "\n\n".join([*definitions, f"mget(c({', '.join(map(repr, public))}))".replace("'", '"')])
    return (
        "base::invisible(base::list2env(envir = base::environment(), base::local({\n"
        f"{textwrap.indent(body, '  ')}\n"
        "}, base::new.env(parent = base::baseenv()))))"
    )


def to_r(text: str) -> str:
    """One Python definition in R, with its comments.

    >>> print(to_r("def _f(x):\\n    a, b = _g(x)\\n    return a ** -b"))
    .f <- function(x) {
      .parts <- .g(x); a <- .parts[[1]]; b <- .parts[[2]]
      a^(-b)
    }
    """
    return "\n".join(_block(ast.parse(text).body, text.splitlines(), ""))


def _block(statements: list[ast.stmt], source: list[str], indent: str) -> list[str]:
    lines: list[str] = []
    for statement in statements:
        start = statement.lineno - 1
        while start and (not source[start - 1].strip() or source[start - 1].lstrip().startswith("#")):
            start -= 1
        lines += [line.strip() and indent + line.strip() for line in source[start : statement.lineno - 1]]
        lines += _statement(statement, source, indent)
        _, marked, remark = source[statement.lineno - 1].partition("  # ")
        if marked and isinstance(statement, ast.Assign | ast.Return):
            lines[-1] += marked + remark
    return lines


def _statement(node: ast.stmt, source: list[str], indent: str) -> list[str]:
    match node:
        case ast.FunctionDef(name=name, args=args, body=body):
            defaults = [*[None] * (len(args.args) - len(args.defaults)), *args.defaults, *args.kw_defaults]
            pairs = zip([*args.args, *args.kwonlyargs], defaults, strict=True)
            head = ", ".join(_name(arg.arg) + (f" = {_text(default)}" if default else "") for arg, default in pairs)
            return [f"{_name(name)} <- function({head}) {{", *_block(body, source, indent + "  "), "}"]
        case ast.For(target=target, iter=over, body=body):
            head = f"{indent}for ({_text(target)} in {_text(over)}) {{"
            return [head, *_block(body, source, indent + "  "), indent + "}"]
        case ast.Expr(value=ast.Constant(value=str(doc))):
            return [f"{indent}# {line.strip()}".rstrip() for line in doc.strip().splitlines()]
        case ast.Return(value=ast.expr() as value):
            return _wrapped(_text(value), indent)
        case ast.Assign(targets=[ast.Tuple(elts=names)], value=value):
            return _wrapped(_unpacked(names, value), indent)
        case ast.Assign(targets=[name], value=value):
            return _wrapped(f"{_text(name)} <- {_text(value)}", indent)
    raise ValueError(f"no rule turns this into R: {ast.unparse(node)}")


def _unpacked(names: list[ast.expr], value: ast.expr) -> str:
    if isinstance(value, ast.Tuple):
        read = [{part.id for part in ast.walk(each) if isinstance(part, ast.Name)} for each in value.elts]
        targets = [ast.unparse(name).partition("[")[0] for name in names]
        if not any(name in later for index, name in enumerate(targets) for later in read[index + 1 :]):
            return "; ".join(f"{_text(name)} <- {_text(each)}" for name, each in zip(names, value.elts, strict=True))
    source = _text(value) if isinstance(value, ast.Name) else ".parts"
    parts = [f"{_text(name)} <- {source}[[{index}]]" for index, name in enumerate(names, 1) if _text(name) != "."]
    return "; ".join([f".parts <- {_text(value)}", *parts] if source == ".parts" else parts)


def _wrapped(line: str, indent: str) -> list[str]:
    """A statement, broken after a semicolon or a comma if it is too long."""
    for mark, deeper in (("; ", ""), (", ", "  ")):
        cut = line.rfind(mark, 0, WIDTH - len(indent))
        if len(indent + line) > WIDTH and cut > 0:
            rest = _wrapped(line[cut + 2 :], indent + deeper * (len(indent) < 4))
            return [indent + line[: cut + bool(deeper)], *rest]
    return [indent + line]


def _range(bounds: list[ast.expr]) -> str:
    match bounds:
        case [end]:
            return f"seq_len({_text(end)}) - 1"
        case [start, end]:
            return f"seq({_text(start)}, length.out = {_at(_SUM, end)} - {_at(_PRODUCT, start)})"
        case [start, end, ast.UnaryOp(operand=ast.Constant(value=1))]:
            last = end.value + 1 if isinstance(end, ast.Constant) and isinstance(end.value, int) else None
            return f"{_at(_ATOM, start)}:{last or f'({_text(end)} + 1)'}"
    raise ValueError("no rule turns this range into R")


def _name(name: str) -> str:
    return "." + name[1:] if name.startswith("_") else RENAMED.get(name, name)


def _text(node: ast.expr) -> str:
    return _expression(node)[0]


def _at(least: int, node: ast.expr) -> str:
    text, rank = _expression(node)
    return text if rank >= least else f"({text})"


def _expression(node: ast.expr) -> tuple[str, int]:
    match node:
        case ast.Name(id=name):
            return _name(name), _ATOM
        case ast.Constant(value=value):
            return {"True": "TRUE", "False": "FALSE", "None": "NULL"}.get(repr(value), repr(value)), _ATOM
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return "-" + _at(_POWER, operand), _SIGNED
        case ast.BinOp(op=ast.Add() | ast.Sub()):  # in a loop, since a derived sum may have hundreds of terms
            terms = []
            while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
                terms.append(_OPERATORS[type(node.op)][0] + _at(_PRODUCT, node.right))
                node = node.left
            return _at(_SUM, node) + "".join(reversed(terms)), _SUM
        case ast.BinOp(left=left, op=op, right=right) | ast.Compare(left=left, ops=[op], comparators=[right]):
            sign, rank = _OPERATORS[type(op)]
            return _at(rank + (rank in (_POWER, _COMPARE)), left) + sign + _at(rank + 1, right), rank
        case ast.Call(func=ast.Name(id="range"), args=bounds):
            return _range(bounds), _SUM
        case ast.ListComp(elt=body, generators=[ast.comprehension(target=target, iter=over, ifs=[])]):
            names, lists = [target], [over]
            if isinstance(target, ast.Tuple) and isinstance(over, ast.Call):  # zip
                names, lists = target.elts, over.args
            return f"Map(function({', '.join(map(_text, names))}) {_text(body)}, {', '.join(map(_text, lists))})", _ATOM
        case ast.Call(func=function, args=args, keywords=[]):
            return f"{_text(function)}({', '.join(map(_text, args))})", _ATOM
        case ast.Tuple(elts=parts):
            return f"list({', '.join(map(_text, parts))})", _ATOM
        case ast.Subscript(value=sequence, slice=ast.Constant(value=int(index))):
            return f"{_text(sequence)}[[{index + 1}]]", _ATOM
        case ast.Subscript(value=sequence, slice=index):
            return f"{_text(sequence)}[[{_at(_SUM, index)} + 1]]", _ATOM
        case ast.Lambda(body=body):
            return f"function() {_text(body)}", _OR
        case ast.IfExp(test=test, body=body, orelse=other):
            return f"if ({_text(test)}) {_text(body)} else {_text(other)}", _OR
    raise ValueError(f"no rule turns this into R: {ast.unparse(node)}")
