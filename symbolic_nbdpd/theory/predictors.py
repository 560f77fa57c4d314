"""A regression's formula, such as `y ~ x1 + log(x2) + a:b`, taken apart. Each term is parsed, and never run."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from symbolic_nbdpd.errors import InputError, suggestion
from symbolic_nbdpd.syntax.formulas import formula
from symbolic_nbdpd.syntax.plain import parse_plain
from symbolic_nbdpd.terms.tree import CONSTANTS, Node, bare, symbol

INTERCEPT = "Intercept"
_TOKEN = re.compile(
    r"""(?P<quoted>`[^`]*`|"[^"]*"|'[^']*')|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"""
    r"|(?P<name>[^\W\d][\w.]*+)(?P<call>(?=\s*\())?|\*\*|\S"
)
_ARITHMETIC = {"num", "sym", "const", "add", "mul", "neg", "div", "pow", "fn", "cases"}
_FACTOR, _OFFSET = ("factor", "C"), ("offset",)
_Tokens = Sequence[re.Match[str]]


class Covariate(NamedTuple):
    text: str
    value: Node  # in `slot(i)` for the i-th of the columns
    columns: tuple[str, ...]
    is_factor: bool = False  # declared to be one, whatever its column holds


class Term(NamedTuple):
    text: str
    covariates: tuple[Covariate, ...]  # several, in an interaction


class Formula(NamedTuple):
    text: str
    response: Covariate
    intercept: bool
    terms: tuple[Term, ...]
    offsets: tuple[Covariate, ...]

    @property
    def covariates(self) -> list[Covariate]:
        return [*dict.fromkeys(one for term in self.terms for one in term.covariates), *self.offsets]

    @property
    def columns(self) -> list[str]:
        return [*dict.fromkeys(name for one in (self.response, *self.covariates) for name in one.columns)]


def slot(index: int) -> Node:
    return symbol(f"column{index}")


def column(name: str) -> Covariate:
    return Covariate(name, slot(0), (name,))


@lru_cache(maxsize=64)
def read_formula(text: str, names: tuple[str, ...] | None = None, taken: tuple[str, ...] = ()) -> Formula:
    """`names` are those of the data's columns, if they are known. A dot is all that are neither used nor `taken`.

    >>> [term.text for term in read_formula("y ~ log(a) + `b c`:d + . - 1", ("y", "a", "b c", "d", "e")).terms]
    ['log(a)', 'b c:d', 'e']
    """
    sides = [*_parts([*_TOKEN.finditer(text)], "~")]
    if len(sides) != 2 or not all(tokens for _, tokens in sides):
        raise InputError("a formula is a response, ~ and terms, such as y ~ x1 + log(x2) + group", text)
    response, intercept, has_dot = _covariate(sides[0][1], names), True, False
    terms, offsets = list[Term](), list[Covariate]()
    for sign, tokens in _parts(sides[1][1], "+-"):
        written = "".join(token[0] for token in tokens)
        if not tokens and not sign and sides[1][1][0][0] == "-":
            continue
        if not tokens or (sign == "-" and written != "1"):
            cause = "only 1 can be subtracted; write a difference as (a - b)" if tokens else "a term is due after this"
            raise InputError(cause, text, tokens[0].start() + 1 if tokens else text.rindex(sign or "~") + 1)
        if written in ("0", "1"):
            intercept &= written == "1" and sign != "-"
        elif written == ".":
            has_dot = True
        elif inner := _argument(tokens, _OFFSET):
            offsets.append(_covariate(inner, names))
        else:
            if not all(parts := [part for _, part in _parts(tokens, ":")]):
                raise InputError("an interaction is written a:b", text, tokens[0].start() + 1)
            covariates = [_covariate(part, names) for part in parts]
            terms.append(Term(":".join(one.text for one in covariates), tuple(covariates)))
    found = Formula(text, response, intercept, tuple(dict.fromkeys(terms)), tuple(offsets))
    used = [*found.columns, *taken]
    others = tuple(Term(name, (column(name),)) for name in names or () if has_dot and name and name not in used)
    others += (Term("each other column", ()),) if has_dot and names is None else ()
    if not (intercept or terms or others):
        raise InputError("the formula has no term and no intercept", text)
    return found._replace(terms=found.terms + others)


def _parts(tokens: _Tokens, signs: str) -> Iterator[tuple[str, _Tokens]]:
    """What stands between the signs that are outside all parentheses, each with the sign before it."""
    depth, first, sign = 0, 0, ""
    for place, token in enumerate(tokens):
        depth += (token[0] == "(") - (token[0] == ")")
        if not depth and token[0] in signs and not (place and tokens[place - 1][0] in ("^", "**", "*", "/")):
            yield sign, tokens[first:place]
            first, sign = place + 1, token[0]
    yield sign, tokens[first:]


def _argument(tokens: _Tokens, functions: Sequence[str]) -> _Tokens:
    """If the tokens are one call of one of these, its argument."""
    is_call = tokens[0][0] in functions and tokens[0]["call"] is not None and tokens[-1][0] == ")"
    return tokens[2:-1] if is_call and len([*_parts(tokens[1:], "*/^:")]) == 1 else ()


def _folded(name: str) -> str:
    """A column is found in any case, as --column finds it."""
    return normalize("NFKC", name).casefold()


def _covariate(tokens: _Tokens, names: Sequence[str] | None) -> Covariate:
    whole, start = tokens[0].string, tokens[0].start()
    text = whole[start : tokens[-1].end()]
    if inner := _argument(tokens, _FACTOR):
        return _covariate(inner, names)._replace(text=text, is_factor=True)
    columns, pieces = list[str](), list[str]()
    for token in tokens:
        name = token[0][1:-1] if token["quoted"] else token["name"] if token["call"] is None else None
        if name is None or (name in CONSTANTS and name not in (names or ())):
            pieces.append("" if token[0] == "I" else token[0])  # R's I(a*b) is (a*b)
            continue
        alike = [other for other in names or () if _folded(other) == _folded(name)]
        name = alike[0] if len({*alike}) == 1 else name
        if names is not None and name not in names:
            listed = ", ".join(other if other.isidentifier() else f"`{other}`" for other in names[:20] if other)
            advice = suggestion(name, names) or f"; there are {listed or 'no names, since there is no header'}"
            raise InputError(f"there is no column {name!r}{advice}", whole, token.start() + 1)
        columns += [name] if name not in columns else []
        pieces.append(slot(columns.index(name)).value)
    if len(tokens) == len(columns) == 1:
        return column(columns[0])._replace(text=text.strip("`'\""))
    try:
        value = bare(formula(parse_plain(" ".join(pieces)).text))  # so that no slip is read as LaTeX
    except InputError as error:
        cause = re.sub(r"column(\d+)", lambda found: columns[int(found[1])], error.cause)
        raise InputError(f"in the term {text}: {cause}", whole, start + 1) from None
    if not columns or not value.ops <= _ARITHMETIC or len(value.symbols) != len(columns):
        raise InputError(f"a term is a function of the columns, unlike {text}", whole, start + 1)
    return Covariate(text, value, tuple(columns))
