"""Which of a function's arguments its subscripts are."""

from symbolic_nbdpd.syntax.latex.reader import Reader
from symbolic_nbdpd.syntax.latex.scripts import Scripted
from symbolic_nbdpd.syntax.latex.spellings import GREEK_NAMES
from symbolic_nbdpd.syntax.vocabulary import Signature
from symbolic_nbdpd.terms.tree import Node, symbol, walk


def as_in_head(reader: Reader, found: Scripted, subscripts: list[Node], args: list[Node]) -> list[Node]:
    """All the arguments, if the call is written as the left side of its definition was."""
    own = reader.vocabulary.signatures.get(found.name)
    if not (own and subscripts and args and len(subscripts) == len(own.subscripts)):
        return []
    if len(subscripts + args) != len(own.parameters):
        return []
    return subscripts + args if own.parameters[0] in own.subscripts else args + subscripts


def in_order(reader: Reader, found: Scripted, subscripts: list[Node], args: list[Node], *, first: bool) -> list[Node]:
    """The subscripts `first` or last, unless the function's own parameters speak for the other order."""
    usual, other = (subscripts + args, args + subscripts) if first else (args + subscripts, subscripts + args)
    own = reader.vocabulary.signatures.get(found.name)
    if not (own and subscripts and args) or len(usual) != len(own.parameters):
        return usual
    if placed := as_in_head(reader, found, subscripts, args):
        return placed
    if own.subscripts:
        raise reader.error(f"{found.name} is defined with {len(own.subscripts)} subscript(s)", found.token)
    if _fit(reader, own, other, subscripts) > _fit(reader, own, usual, subscripts):
        one, another = (Node("call", tuple(order), found.name) for order in (usual, other))
        raise reader.ambiguous(one, another, found.token)
    return usual


def _fit(reader: Reader, own: Signature, args: list[Node], subscripts: list[Node]) -> int:
    """What speaks for an order: a number's own name, a Greek subscript, functions for functions and not exponents."""
    powers = (node for node in (walk(own.body) if own.body else ()) if node.op == "pow" and node.args[0].op != "const")
    exponents = set[str]().union(*(node.args[1].symbols for node in powers))
    return sum(
        (any(map(reader.on_space, arg.symbols)) if reader.on_space(parameter) else arg is symbol(parameter))
        + (arg in subscripts and parameter in GREEK_NAMES)
        - (parameter in exponents and any(map(reader.on_space, arg.symbols)))
        for arg, parameter in zip(args, own.parameters, strict=True)
    )
