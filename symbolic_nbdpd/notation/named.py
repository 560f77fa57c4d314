"""What starts with a name in typeset text: a symbol, a density at a point, a function, or a definition with scripts."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from symbolic_nbdpd.calculus.tree import CONSTANTS, FUNCTIONS, Node, P, Q, symbol
from symbolic_nbdpd.errors import InputError, suggestion
from symbolic_nbdpd.notation import analysis
from symbolic_nbdpd.notation.cursor import PARENTHESES
from symbolic_nbdpd.notation.spellings import FUNCTION_LETTERS, GREEK, SYNONYMS
from symbolic_nbdpd.notation.text import to_text
from symbolic_nbdpd.notation.tokens import SET_APART, TIGHT, Token

if TYPE_CHECKING:
    from symbolic_nbdpd.notation.typeset import Reader

_WORDLIKE = ("name", "number", "run", "prose")
_GREEK_NAMES = frozenset(GREEK.values())
_PARAMETERS = ("gamma", "kappa", "lambda", "alpha", "beta", "t", "pi", "e")  # hardly ever functions, in this field
_SCRIPTS = ("'", "_", "^")


@dataclass
class Scripted:
    """A name and its scripts. A script is held as the places of its tokens until the name says what it is."""

    token: Token
    name: str
    sub: range | None = None
    sup: range | None = None
    primes: int = 0
    tagged: bool = False  # the name took in a superscript, as d^{\rm DP} does


def atom(reader: Reader, name: str, token: Token) -> Node:
    return Node("const", (), name) if name in CONSTANTS else symbol(name)


def variable(reader: Reader) -> Node:
    """The symbol that an operator moves."""
    found = Scripted(token := reader.take(), token.text)
    if reader.peek().kind == "number" and reader.peek().gap == TIGHT and reader.peek().text.isdigit():
        found.name += reader.take().text
    if reader.peek().kind == "_":
        found.sub = _script(reader)
        _take_in_scripts(reader, found)
    return atom(reader, _indexed(reader, found), token)


def named(reader: Reader) -> Node:
    found = _scripted(reader)
    name = found.name
    if name == "Ebb" and found.sub:
        return analysis.expectation(reader, _parsed(reader, found.sub)[0], found.token)
    if name in ("lim", "subs") and not (found.sub or found.sup):
        return analysis.binder(reader, found.token)
    if not reader.is_defined(name) and SYNONYMS.get(name, name) in FUNCTIONS:
        return _elementary(reader, found)
    if name.partition("_")[0] in ("p", "q", "s") and not reader.names.get(name):
        return _density(reader, found)
    if reader.names.get(name) or found.tagged or _pair_at(reader, reader.index):
        return _applied(reader, found)
    return _symbol(reader, found)


def _scripted(reader: Reader) -> Scripted:
    found = Scripted(token := reader.take(), token.text)
    digits = reader.peek()
    if digits.kind == "number" and digits.gap == TIGHT and digits.text.isdigit() and token.text not in reader.names:
        found.name += reader.take().text
        if reader.tex and reader.peek().kind == "^" and len(token.typed.strip("\\")) in (1, len(token.typed) - 1):
            raise reader.ambiguous(f"{token.text}_{{{digits.text}}}^...", f"{token.text}*{digits.text}^...", digits)
    while (kind := reader.peek().kind) in _SCRIPTS:
        if kind == "'":
            found.primes += 1
            reader.index += 1
        elif kind == "_" and found.sub is None:
            found.sub = _script(reader)
        elif kind == "^" and found.sup is None and _is_script(reader, found):
            found.sup = _script(reader)
        else:
            break
    if found.sup or found.sub:
        _take_in_scripts(reader, found)
    return found


def _is_script(reader: Reader, found: Scripted) -> bool:
    """Whether the name must look past this exponent, to a subscript or to its arguments. Else it is a plain power."""
    first, beyond = reader.peek(1), reader.after(reader.index + 1)
    following = reader.tokens[beyond]
    if analysis.at_side(reader) or first.kind not in ("{", "name", "number"):
        return False
    if reader.names.get(found.name) or (first.kind == "name" and first.typed[-1] == "}"):
        return True
    if first.kind == "{":
        return following.kind != "^"
    if first.kind == "name" and reader.names.get(first.text):
        return False
    if following.kind == "_":
        return found.sub is None and (first.kind == "number" or (found.name in "pqs" and following.typed == "_"))
    return following.kind == "(" and (found.name in "pqs" or found.name in FUNCTION_LETTERS) and len(first.text) < 8


def _script(reader: Reader) -> range:
    mark, start, first = reader.take(), reader.index, reader.peek()
    if first.kind in ("{", "(") and start in reader.mates:
        reader.index = reader.after(start)
        if reader.index == start + 2:
            raise reader.error("this script is empty", first)
        return range(start + 1, reader.index - 1)
    if first.kind not in _WORDLIKE:
        raise reader.unexpected("a '}' is due, to close this" if first.kind == "{" else "a script is due here")
    reader.index += 1
    if mark.kind == "_" and not reader.tex and first.kind != "number":  # a plain name, such as x_ab or w_a1
        while reader.peek().gap == TIGHT and reader.peek().kind in _WORDLIKE and reader.peek().typed.isascii():
            if not first.typed.isascii():
                break
            reader.index += 1
    elif reader.tex and len(first.text) > 1 and first.kind in ("number", "run") and first.typed == first.text:
        text = first.text
        raise reader.ambiguous(f"{mark.kind}{{{text}}}", f"{mark.kind}{{{text[0]}}}*{text[1:]}", first)
    return range(start, reader.index)


def _word(reader: Reader, script: range | None) -> str:
    """A script as part of a name, or "" if it is a formula or a list."""
    tokens = [reader.tokens[index] for index in script or () if reader.tokens[index].kind not in ("{", "}")]
    word = "".join(token.text if token.kind in _WORDLIKE else "?" for token in tokens)
    is_product = len(tokens) > 1 and any(token.text in _GREEK_NAMES for token in tokens) and tokens[0].kind == "number"
    return word if re.fullmatch(r"\w+", word, re.ASCII) and not is_product else ""


def _take_in_scripts(reader: Reader, found: Scripted) -> None:
    """Make scripts part of the name, where that gives a name in scope."""
    tag, suffix = _word(reader, found.sup), _word(reader, found.sub)
    if found.sup and tag[:1].isalpha():
        upright = reader.tokens[found.sup[0]].typed[-1] == "}" or tag in FUNCTIONS
        if upright or (tag.isupper() and len(tag) > 1):
            known = [name for name in (found.name + tag, f"{found.name}_{tag}") if reader.is_defined(name)]
            looks_defined = found.name in ("d", "D") and (tag.isupper() or tag in FUNCTIONS)
            if known or looks_defined or _pair_at(reader, reader.index):
                found.name, found.sup, found.tagged = known[0] if known else found.name + tag, None, True
    if suffix:
        joins = ["_", ""] if suffix.isdigit() or (suffix.isupper() and len(suffix) > 1) else ["_"]
        for name in (found.name + join + suffix for join in joins):
            if reader.is_defined(name):
                found.name, found.sub = name, None
                return


def _parsed(reader: Reader, script: range) -> list[Node]:
    """The formulas of a script, which commas part."""
    place, outer, beyond = reader.index, reader.closer, reader.tokens[script.stop]
    reader.index, reader.closer, reader.tokens[script.stop] = script.start, "}", beyond._replace(kind="end")
    nodes = []
    while not nodes or reader.accept(","):
        alone = reader.peek().kind == "name" and reader.peek(1).kind in (",", "end")
        nodes.append(atom(reader, reader.peek().text, reader.take()) if alone else reader.sum())
    if reader.index != script.stop:
        raise reader.unexpected(f"'{reader.peek().typed}' is out of place")
    reader.index, reader.closer, reader.tokens[script.stop] = place, outer, beyond
    return nodes


def _raised(reader: Reader, node: Node, found: Scripted) -> Node:
    if not found.sup:
        return node
    first = reader.tokens[found.sup[0]]
    if first.kind == "(" and len(found.sup) == 3:
        raise reader.ambiguous("a power", "an index or a derivative", first)
    if first.kind == "*":
        raise reader.error("a star is no exponent; give the starred quantity a name of its own", first)
    exponent, *others = _parsed(reader, found.sup)
    if others or reader.peek().kind == "^":
        raise reader.error("a name takes one exponent", first)
    if node.op == "call" and exponent.op == "neg" and not found.tagged:
        raise reader.ambiguous("a reciprocal", "an inverse function", first)
    return Node("pow", (node, exponent))


def _indexed(reader: Reader, found: Scripted) -> str:
    r"""The name of a symbol with its subscript: \lambda_1 is lambda1 and x_1 is x_1, unless the other is in use."""
    if not found.sub:
        return found.name
    suffix, name = _word(reader, found.sub), found.name
    if not suffix:
        raise reader.error(f"{name} is not defined, so its subscript can only be a word or a number", found.token)
    if not suffix.isdigit():
        return f"{name}_{suffix}"
    is_greek = name in _GREEK_NAMES and found.token.typed != name
    usual, other = (name + suffix, f"{name}_{suffix}")[:: 1 if is_greek else -1]
    in_use = [spelling in reader.symbols or spelling in reader.spelled for spelling in (usual, other)]
    return other if in_use == [False, True] else usual


def _symbol(reader: Reader, found: Scripted) -> Node:
    opener = reader.arguments_at(reader.index)
    if opener is not None and not _is_factor(reader, found, opener):
        return _undefined(reader, found)
    return _raised(reader, atom(reader, _indexed(reader, found) + "'" * found.primes, found.token), found)


def _is_factor(reader: Reader, found: Scripted, opener: int) -> bool:
    """Whether a symbol before a parenthesis multiplies it, as in t(1-t). If not, it may be meant as a function."""
    inside = [reader.tokens[index] for index in reader.level(opener + 1)]
    name, close = found.name, reader.mates.get(opener, opener)
    if any(token.kind in (",", ";") for token in inside) or found.primes:
        return False
    if (found.sup and name not in FUNCTION_LETTERS) or opener not in reader.mates:
        return True
    if len(inside) == 1 and inside[0].kind in ("name", "number"):
        return name in ("pi", "e") or reader.tokens[opener].gap == SET_APART and name not in FUNCTION_LETTERS
    is_sum = any(token.kind in ("+", "-") for token in inside[1:])
    if name not in FUNCTION_LETTERS and (is_sum or reader.tokens[close + 1].kind == "^" or name in _PARAMETERS):
        return True
    is_value = name in reader.symbols or name in reader.names or name in reader.values
    return (is_value and not found.sub) or reader.tokens[opener].gap == SET_APART


def _undefined(reader: Reader, found: Scripted) -> Node:
    """A name that is not in scope may stand with arguments only on the left of a definition."""
    opener = reader.arguments_at(reader.index)
    end = reader.index if opener is None else reader.after(reader.index)
    if found.token is reader.tokens[0] and reader.tokens[end].text == "==" and not found.sup:
        is_pair = _pair_at(reader, reader.index)
        subscripts = [node for node in _subscripts(reader, found) if not _is_label(reader, node)]
        args = [] if opener is None else _arguments(reader)
        args = subscripts if is_pair and subscripts else args + subscripts
        if args:
            return Node("call", tuple(args), found.name + "'" * found.primes)
    raise _not_a_function(reader, found)


def _not_a_function(reader: Reader, found: Scripted) -> InputError:
    name = found.name
    hint = suggestion(name, reader.names.keys() - {name}) if len(name) > 2 and name not in _GREEK_NAMES else ""
    if found.tagged or _pair_at(reader, reader.index):
        return reader.error(f"{name} is not defined" + (hint or "; define it first"), found.token)
    readings = f"the product {name}*(...) or as a function, and none is declared"
    return reader.error(f"{name}(...) can be read as {readings}" + (hint or "; write *, or declare it"), found.token)


def _density(reader: Reader, found: Scripted) -> Node:
    r"""p, q or a score, without the \theta and the point of p_\theta(x)."""
    name, suffix = found.name, _word(reader, found.sub)
    if found.sub and not (suffix in ("theta", "thetabm") and name in ("p", "s")):
        name = _indexed(reader, found) if suffix else "?"
        as_plain = not reader.tex and reader.tokens[found.sub.start - 1].typed == "_"
        if not (name in reader.symbols or as_plain or (found.name == "s" and suffix.isalpha())):
            raise reader.error("the only densities are p, or p_θ, and q; give a number another letter", found.token)
    opener = reader.arguments_at(reader.index)
    if opener is not None and (point := analysis.point_at(reader, opener)):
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
    return _raised(reader, symbol(name + "'" * found.primes), found)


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
    base = _parsed(reader, found.sub) if found.sub else []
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
    return Node("div", (node, Node("call", (base[0],), "log"))) if base else _raised(reader, node, found)


def _arguments(reader: Reader) -> list[Node]:
    is_pair, braced = _pair_at(reader, reader.index), reader.accept("{")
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


def _pair_at(reader: Reader, index: int) -> str:
    r"""The sign between two densities in parentheses, as in (q, p) or (q \| p); or "" if there is no such pair."""
    opener = reader.arguments_at(index)
    if opener is None or opener not in reader.mates:
        return ""
    marks = [place for place in reader.level(opener + 1) if reader.tokens[place].kind in (",", "‖", ":")]
    if len(marks) != 1:
        return ""
    halves = reader.tokens[opener : marks[0]], reader.tokens[marks[0] : reader.mates[opener]]
    both = all(any(token.text in ("p", "q") for token in half) for half in halves)
    return reader.tokens[marks[0]].kind if both else ""


def _subscripts(reader: Reader, found: Scripted) -> list[Node]:
    return _parsed(reader, found.sub) if found.sub else []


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
    subscripts = written if len(written) == arity else [node for node in written if not _is_label(reader, node)]
    vectors = [node.value[:-2] for node in written if node.op == "sym" and node.value.endswith("bm")]
    is_pair, has_arguments = _pair_at(reader, reader.index), reader.arguments_at(reader.index) is not None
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
        return _raised(reader, _of_densities(node, *_arguments(reader)) if is_pair else node, found)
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
    return _raised(reader, Node("call", tuple(args), name + "'" * found.primes), found)


def _label(reader: Reader, found: Scripted, nodes: list[Node]) -> None:
    """Let subscripts pass as a label, if they are symbols and the name has no other label in this formula."""
    name = found.name
    if any(node.op != "sym" for node in nodes):
        suffix = _word(reader, found.sub)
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
