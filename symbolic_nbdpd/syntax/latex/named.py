"""What starts with a name in typeset text: a symbol, a density at a point, a function, or a definition with scripts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symbolic_nbdpd.defaults import P, Q, Z
from symbolic_nbdpd.errors import InputError, suggestion
from symbolic_nbdpd.syntax.latex import integrals, operators
from symbolic_nbdpd.syntax.latex.cursor import PARENTHESES
from symbolic_nbdpd.syntax.latex.scripts import (
    GREEK_NAMES,
    Scripted,
    atom,
    indexed,
    parsed,
    raised,
    scripted,
    word_of,
)
from symbolic_nbdpd.syntax.latex.spellings import FUNCTION_LETTERS, SYNONYMS, WORDS, words
from symbolic_nbdpd.syntax.latex.tokens import SET_APART, SPACED
from symbolic_nbdpd.terms.functions import FUNCTIONS
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import Node, symbol

if TYPE_CHECKING:
    from symbolic_nbdpd.syntax.latex.grammar import Reader

# Hardly ever functions, in this field.
_PARAMETERS = words("gamma kappa lambda alpha beta zeta theta mu nu tau epsilon pi e a b c k m n t x y z")


def named(reader: Reader) -> Node:
    found = scripted(reader)
    name = found.name
    if name == "Ebb" and found.sub:
        return integrals.expectation(reader, parsed(reader, found.sub)[0], found.token)
    if name in ("lim", "subs") and not (found.sub or found.sup):
        return operators.binder(reader, found.token)
    if not reader.is_defined(name) and SYNONYMS.get(name, name) in FUNCTIONS:
        return _elementary(reader, found)
    if name.partition("_")[0] in ("p", "q", "s") and not reader.names.get(name):
        return _density(reader, found)
    if reader.names.get(name) or found.tagged or reader.at_pair():
        return _applied(reader, found)
    return _symbol(reader, found)


def _symbol(reader: Reader, found: Scripted) -> Node:
    opener = reader.arguments_at(reader.index)
    if opener is not None and not _is_factor(reader, found, opener):
        return _undefined(reader, found)
    return raised(reader, atom(indexed(reader, found) + "'" * found.primes), found)


def _is_factor(reader: Reader, found: Scripted, opener: int) -> bool:
    """Whether a symbol before a parenthesis multiplies it, as in t(1-t). If not, it may be meant as a function."""
    inside = [reader.tokens[index] for index in reader.level(opener + 1)]
    name, gap = found.name, reader.tokens[opener].gap
    if any(token.kind in (",", ";") for token in inside) or found.primes or "operatorname" in found.token.typed:
        return False
    is_word = len(name.rstrip("0123456789")) > 1 and name.rstrip("0123456789") not in WORDS
    like_function = name in FUNCTION_LETTERS or is_word
    if (found.sup and not like_function) or opener not in reader.mates:
        return True
    if len(inside) == 1 and inside[0].kind in ("name", "number"):
        return gap == SET_APART and not like_function
    if gap == SET_APART or (not like_function and (gap == SPACED or name.rstrip("0123456789") in _PARAMETERS)):
        return True
    if is_word and name in reader.names and any(token.text in ("p", "q") for token in inside):
        return False  # a functional of another density, as in Entropy(tq + (1-t)p)
    return not found.sub and (name in reader.symbols or name in reader.names or name in reader.values)


def _undefined(reader: Reader, found: Scripted) -> Node:
    """A name that is not in scope may stand with arguments only on the left of a definition."""
    opener = reader.arguments_at(reader.index)
    end = reader.index if opener is None else reader.after(reader.index)
    if found.place == 0 and reader.tokens[end].text == "==" and not found.sup:
        is_pair = reader.at_pair()
        subscripts = [node for node in _subscripts(reader, found) if not _is_label(reader, node)]
        args = [] if opener is None else _arguments(reader)
        args = subscripts if is_pair and subscripts else args + subscripts
        if args:
            return Node("call", tuple(args), found.name + "'" * found.primes)
    raise _not_a_function(reader, found)


def _not_a_function(reader: Reader, found: Scripted) -> InputError:
    name = found.name
    hint = suggestion(name, reader.names.keys() - {name}) if len(name) > 2 and name not in GREEK_NAMES else ""
    if found.tagged or reader.at_pair():
        return reader.error(f"{name} is not defined" + (hint or "; define it first"), found.token)
    readings = f"the product {name}*(...) or as a function, and none is declared"
    return reader.error(f"{name}(...) can be read as {readings}" + (hint or "; write *, or declare it"), found.token)


def _density(reader: Reader, found: Scripted) -> Node:
    r"""p, q or a score, without the \theta and the point of p_\theta(x)."""
    name, suffix = found.name, word_of(reader, found.sub)
    if found.sub and not (suffix in ("theta", "thetabm") and name in ("p", "s")):
        name = indexed(reader, found) if suffix else "?"
        as_plain = not reader.tex and reader.tokens[found.sub.start - 1].typed == "_"
        if not (name in reader.symbols or as_plain or (found.name == "s" and suffix.isalpha())):
            raise reader.error("the only densities are p, or p_θ, and q; give a number another letter", found.token)
    opener = reader.arguments_at(reader.index)
    if opener is not None and (point := integrals.point_at(reader, opener)):
        reader.points.append((point, found.token))
        reader.index = reader.after(reader.index)
    elif opener is not None:
        inside = reader.tokens[opener + 1 : reader.mates.get(opener, opener)]
        moves = any(token.text in ("x", "y") and token.kind == "name" for token in inside)
        has_density = any(token.text in ("p", "q", "s") for token in inside)
        if len(inside) == 1 or (moves and not has_density and reader.tokens[opener].gap != SET_APART):
            raise reader.ambiguous(
                f"the product {name}*(...)", f"{name} at another point, which has no name", inside[0]
            )
    return raised(reader, symbol(name + "'" * found.primes), found)


def operand(reader: Reader, name: str) -> Node:
    r"""The argument of a function that may go without parentheses, as in \log p."""
    if reader.peek().kind in PARENTHESES or (
        reader.peek().kind == "{" and reader.tokens[reader.after(reader.index)].kind != "^"
    ):
        return reader.group()
    inner = reader.power()
    token = reader.peek()
    another = token.kind == "int" or (token.kind == "name" and SYNONYMS.get(token.text, token.text) in FUNCTIONS)
    if (token.kind == "/" and reader.index not in reader.stops) or (reader.at_factor() and not another):
        op = "div" if reader.accept("/") else "mul"
        rest = reader.signed()
        whole = Node("call", (Node(op, (inner, rest)),), name)
        raise reader.ambiguous(whole, Node(op, (Node("call", (inner,), name), rest)), token)
    return inner


def _elementary(reader: Reader, found: Scripted) -> Node:
    name, opener = SYNONYMS.get(found.name, found.name), reader.arguments_at(reader.index)
    base = parsed(reader, found.sub) if found.sub else []
    if base and (found.name != "log" or len(base) > 1 or base[0].op not in ("num", "const")):
        raise reader.error(f"{found.name} takes no such subscript; define a function of two arguments", found.token)
    if opener is None and name in ("Gamma", "digamma", "polygamma"):
        raise reader.error(f"{name} is a function; give it arguments in parentheses", found.token)
    bare = opener == reader.index
    args = [operand(reader, name)] if opener is None else _arguments(reader)
    node = Node("call", tuple(args), name + "'" * found.primes)
    if bare and name == "log" and found.token.typed[0] == "\\" and reader.peek().kind == "^" and args[0].args:
        caret, power = reader.take(), reader.exponent()
        raise reader.ambiguous(Node("pow", (node, power)), node.with_args(Node("pow", (args[0], power))), caret)
    if found.sup and base:
        raise reader.error("put the power outside parentheses round the logarithm", found.token)
    return Node("div", (node, Node("call", (base[0],), "log"))) if base else raised(reader, node, found)


def _arguments(reader: Reader) -> list[Node]:
    is_pair, braced = reader.at_pair(), reader.accept("{")
    opener, outer = reader.take(), reader.closer
    closer = {"(": ")", "[": "]"}.get(opener.kind, r"\}")
    reader.closer = "‖" if is_pair == "‖" else closer
    args = [reader.sum()]
    while reader.accept(",") or reader.accept(";") or (is_pair and reader.accept(is_pair)):
        args.append(reader.sum())
    reader.expect(closer, f"a '{closer}' is due here, to close the '{opener.typed}' at column {opener.at + 1}")
    reader.index += braced
    reader.closer = outer
    return args


def _subscripts(reader: Reader, found: Scripted) -> list[Node]:
    return parsed(reader, found.sub) if found.sub else []


def _is_label(reader: Reader, node: Node) -> bool:
    """A function or a bold letter in a subscript is no number, and so no argument."""
    return node.op == "sym" and (node.value.endswith("bm") or bool(reader.names.get(node.value)) or node.value == "phi")


def _applied(reader: Reader, found: Scripted) -> Node:
    """A function or definition. Subscripts are its last arguments or, if it has no room for them, a label."""
    name = found.name
    if name not in reader.names:
        return _undefined(reader, found)
    if found.sup and [reader.tokens[index].kind for index in found.sup] == ["(", "number", ")"]:
        order = reader.tokens[found.sup[1]]
        if not order.text.isdigit() or len(order.text) > 2:
            raise reader.error("the order of a derivative is a whole number below 100", order)
        found.primes, found.sup = found.primes + int(order.text), None
    arity, written = reader.names[name], _subscripts(reader, found)
    if _is_passed_whole(reader, found) and arity and (not written or name in FUNCTION_LETTERS):
        if arity > 1 and len(written) == arity - 1:
            return Node("call", (Z, *written), name)
        _label(reader, found, written)
        return symbol(name)
    subscripts = written if len(written) == arity else [node for node in written if not _is_label(reader, node)]
    vectors = [node.value[:-2] for node in written if node.op == "sym" and node.value.endswith("bm")]
    is_pair, has_arguments = reader.at_pair(), reader.arguments_at(reader.index) is not None
    if len(vectors) == 1 and (is_pair or not has_arguments) and arity > len(written):
        parts = [symbol(f"{vectors[0]}{index + 1}") for index in range(arity - len(written) + 1)]
        subscripts = [part for node in written for part in (parts if node.value == f"{vectors[0]}bm" else [node])]
    if arity == 0 or (len(subscripts) == arity and (is_pair or not has_arguments)):
        if not is_pair and not found.tagged and name in FUNCTION_LETTERS and name.islower():
            raise reader.error(f"{name} is a function; give it arguments in parentheses", found.token)
        _label(
            reader, found, [node for node in written if node not in subscripts and not vectors] if arity else written
        )
        node = (
            Node("call", tuple(subscripts), name + "'" * found.primes) if arity else symbol(name + "'" * found.primes)
        )
        return raised(reader, _of_densities(node, *_arguments(reader)) if is_pair else node, found)
    if not has_arguments:
        raise reader.error(f"{name} takes {arity} argument(s), not {len(subscripts)}", found.token)
    args = _arguments(reader)
    if written and (is_pair or (len(args) == arity and (name not in FUNCTION_LETTERS or args in ([P], [Q])))):
        inner = ", ".join(map(to_text, args))
        cause = f"{name} takes {arity} argument(s), and it is not clear if they are its subscripts or ({inner})"
        raise reader.error(f"{cause}; write them all in parentheses", found.token)
    if len(args) == arity:
        _label(reader, found, written)
    else:
        args += written
    return raised(reader, Node("call", tuple(args), name + "'" * found.primes), found)


def _is_passed_whole(reader: Reader, found: Scripted) -> bool:
    r"""Whether a function is itself the argument of a built-in, as in divergence(\phi_\gamma)."""
    owner, opener = reader.tokens[found.place - 2], reader.tokens[found.place - 1]
    alone = opener.kind == "(" and reader.peek().kind == ")" and not (found.sup or found.primes)
    return alone and len(owner.text) > 2 and reader.is_defined(owner.text)


def _label(reader: Reader, found: Scripted, nodes: list[Node]) -> None:
    """Let subscripts pass as a label, if they are symbols and the name has no other label in this formula."""
    name = found.name
    if any(node.op != "sym" for node in nodes):
        suffix = word_of(reader, found.sub)
        own = f", or declare {name}{suffix}" if suffix else ""
        raise reader.error(f"{name} has no argument for this subscript; give it one more{own}", found.token)
    label = ",".join(sorted(node.value for node in nodes))
    if label:
        if reader.label_of.setdefault(name, label) != label:
            raise reader.error(
                f"{name} has two different subscripts but no argument for them; give it one", found.token
            )
        if reader.names[name]:
            reader.labels += [(name, node.value, found.token) for node in nodes]


def _of_densities(node: Node, data: Node, model: Node) -> Node:
    """A formula in q and p, with `data` for q and `model` for p at once."""
    if model is P or "p" not in data.symbols:
        node = node if data is Q else Node("subs", (node, Q, data))
        return node if model is P else Node("subs", (node, P, model))
    held = symbol("q__")
    return Node("subs", (Node("subs", (Node("subs", (node, Q, held)), P, model)), held, data))
