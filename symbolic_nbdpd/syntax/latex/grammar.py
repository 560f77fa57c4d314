"""The typeset spellings, LaTeX and Unicode, which may be mixed with the plain one and give the same trees.

The grammar depends on the names in scope and on the delimiter that is open, so it is parsed by recursive descent.
`named` reads what starts with a name; `operators` reads limits and derivatives, and `integrals` brackets.
"""

import re
from collections.abc import Collection, Mapping
from functools import cached_property

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.syntax.latex import integrals, named, operators
from symbolic_nbdpd.syntax.latex.cursor import PARENTHESES, Cursor
from symbolic_nbdpd.syntax.latex.layout import RELATIONS, joined
from symbolic_nbdpd.syntax.latex.spellings import OWN_NAMES
from symbolic_nbdpd.syntax.latex.tokens import CLOSERS, TIGHT, Lexer, Token
from symbolic_nbdpd.syntax.plain import chain, literal
from symbolic_nbdpd.syntax.vocabulary import Parsed, Vocabulary
from symbolic_nbdpd.terms.tree import INFINITY, ONE, Node

MAX_OPEN = 100  # groups and operators open at once
_STARTS = frozenset([*CLOSERS, "number", "name", "run", "label", "frac", "sqrt", "radical", "int", "partial", "nabla"])
_BEFORE_TERM = frozenset([*CLOSERS, *RELATIONS, "+", ",", "|", "‖", "end", "to"])


def product(factors: list[Node]) -> Node:
    return factors[0] if len(factors) == 1 else Node("mul", tuple(factors))


class Reader(Cursor):
    def __init__(self, text: str, tokens: list[Token], vocabulary: Vocabulary) -> None:
        names, symbols = vocabulary.arities, vocabulary.symbols
        super().__init__(text, tokens, {**OWN_NAMES, **names})
        self.tex = "\\" in text or "{" in text  # then a script without braces is one character, as in TeX
        self.symbols = symbols
        self.has_model = vocabulary.whole_line is not None
        self.stops: set[int] = set()  # the places of differentials, which end a product
        self.points: list[tuple[str, Token]] = []  # the x of each p(x) outside the brackets read so far
        self.labels: list[tuple[str, str, Token]] = []  # each name with a subscript that is no argument
        self.differentials: dict[int, int | None] = {}  # the place of the dx for each integral sign
        self.label_of: dict[str, str] = {}
        self.open_ended: dict[str, Token] = {}  # the variables of limits that may reach past this term; "" for ∫
        self._open = 0
        self._last_group: Node | None = None

    @cached_property
    def spelled(self) -> set[str]:
        """The names with a number in them that the text has in plain spelling, such as c1 and lambda_1."""
        return set(re.findall(r"(?<![\\\w])[A-Za-z]+_?\d+", self.text, re.ASCII))

    @cached_property
    def values(self) -> set[str]:
        """The names that stand somewhere without arguments, subscripts aside, and so are no functions."""
        found, index = set(), 0
        while (token := self.tokens[index]).kind != "end":
            index = self.after(index + 1) if token.kind == "_" else index + 1
            beyond = self.after(index + 1) if self.tokens[index].kind == "^" else index
            if token.kind == "name" and self.tokens[beyond].kind not in ("_", "'") and not self.arguments_at(beyond):
                found.add(token.text)
        return found

    def whole(self) -> Parsed:
        return Parsed(self.claim(), self.text, {}, typeset=True)

    def claim(self) -> Node:
        parts: list[Node | str] = [self.sum()]
        if self.accept("in"):
            parts = self._interval(parts[0])
        first = self.peek()
        while self.peek().kind in RELATIONS:
            parts += [(token := self.take()).text or token.kind, self.sum()]
        if "<" in parts and ">" in parts:
            raise self.error(r"'<' after a formula is 'less than'; open a bracket with \langle, or write *<", first)
        if self.peek().kind in (",", ";"):
            raise self.error("give one formula or claim at a time; conditions go in the assumptions", self.peek())
        self.expect("end", f"'{self.peek().typed}' is out of place")
        integrals.one_point(self, 0)
        return parts[0] if len(parts) == 1 and isinstance(parts[0], Node) else chain(*parts)

    def _interval(self, member: Node | str) -> list[Node | str]:
        if self.peek().kind not in ("(", "["):
            raise self.unexpected("an interval is due here, such as [0, 1); write other sets as inequalities")
        opener, low = self.take(), self.sum()
        self.expect(",")
        high, closer = self.sum(), self.peek()
        self.expect("]" if closer.kind == "]" else ")")
        below = [] if low is Node("neg", (INFINITY,)) else [low, "<=" if opener.kind == "[" else "<"]
        above = [] if high is INFINITY else ["<=" if closer.kind == "]" else "<", high]
        if not below and not above:
            raise self.error("every symbol is real already; leave this out", opener)
        return [*below, member, *above]

    def sum(self) -> Node:
        outer, self.open_ended = self.open_ended, {}
        terms = [self.term()]
        while (sign := self.tokens[self.index].kind) in ("+", "-") and not self.at_side():
            self.index += 1
            reaching = dict(self.open_ended)
            term = self.term(terms)
            terms.append(Node("neg", (term,)) if sign == "-" else term)
            for variable, token in reaching.items():
                if self.may_depend(term, variable):
                    name = "lim" if variable else "∫"
                    raise self.ambiguous(f"({name} a) {sign} b", f"{name} (a {sign} b)", token)
        self.open_ended = outer
        return terms[0] if len(terms) == 1 else Node("add", tuple(terms))

    def term(self, earlier: Collection[Node] = ()) -> Node:
        factors = [self.signed()]
        while True:
            token = self.tokens[self.index]
            if token.kind == "*":
                self.index += 1
                factors.append(self.signed())
            elif token.kind == "/" and self.index not in self.stops:
                self.index += 1
                top, bottom = product(factors), self.signed()
                factors = [Node("div", (top, bottom))]
                if self.at_factor():
                    rest = self.power()
                    whole = Node("div", (top, product([bottom, rest])))
                    raise self.ambiguous(whole, product([*factors, rest]), token)
            elif token.kind == "|" and self.peek(1).kind == "_" and self.closer[0] != "|":
                self.index += 1
                factors = [operators.evaluated(self, product(factors), [*earlier, *factors[:-1]])]
            elif self.at_factor():
                factors.append(self._juxtaposed(factors[-1]))
            else:
                return product(factors)

    def at_factor(self) -> bool:
        """Whether another factor follows, with no sign between."""
        token = self.tokens[self.index]
        if token.kind in ("|", "‖"):
            return token.text == "opens" or not (token.text or self.closer == token.kind or self.peek(1).kind == "_")
        return token.kind in _STARTS and self.index not in self.stops

    def _juxtaposed(self, last: Node) -> Node:
        before, token = self.peek(-1), self.peek()
        if token.kind == "number" and (before.kind == "number" or (before.kind != "}" and self.peek(1).kind != "^")):
            raise self.error(r"an operator is due before this number; write \cdot, ^ or _", token)
        factor = self.power()
        whole = last.args[0] if last.op == "neg" else last
        if token.kind == "frac" and factor.op == "div" and all(node.op == "num" for node in (whole, *factor.args)):
            raise self.ambiguous(product([whole, factor]), Node("add", (whole, factor)), token)
        return factor

    def signed(self) -> Node:
        minuses = 0
        while (sign := self.tokens[self.index].kind) in ("+", "-"):
            self.index += 1
            minuses += sign == "-"
        node = self.power()
        for _ in range(minuses):
            node = Node("neg", (node,))
        return node

    def power(self) -> Node:
        self._open += 1
        if self._open > MAX_OPEN:
            raise Undecided("too deep")
        node = self.primary()
        if self.tokens[self.index].kind == "!":
            if self.peek(1).kind == "!" or self.peek(-2).kind == "^":
                raise self.error("put parentheses round what the factorial applies to", self.peek())
            self.index += 1
            node = Node("call", (Node("add", (node, ONE)),), "Gamma")
        if self.tokens[self.index].kind == "^" and not self.at_side():
            self.index += 1
            node = Node("pow", (node, self.exponent()))
        self._open -= 1
        return node

    def exponent(self) -> Node:
        """What follows a `^`: a group in braces, one character as TeX takes it, or a plain exponent."""
        caret, token = self.peek(-1), self.peek()
        if token.kind == "{":
            if [self.peek(i).kind for i in (1, 3, 4)] == ["(", ")", "}"]:
                raise self.ambiguous("a power", "an index or a derivative", token)
            node = self.group()
            if self.peek().kind == "^" and not self.at_side():
                raise self.error("a second exponent needs parentheses or braces", self.peek())
            return node
        as_tex = self.tex and caret.typed == "^"
        if as_tex and token.kind == "number" and token.text.isdigit() and len(token.text) > 1:
            raise self.ambiguous(f"^{{{token.text}}}", f"^{{{token.text[0]}}}*{token.text[1:]}", token)
        if as_tex and token.kind == "name" and not self.names.get(token.text) and self.peek(1).typed.isascii():
            if self.peek(1).kind == "_" and (len(token.typed) == 1 or token.typed[0] == "\\"):
                raise self.ambiguous("a subscript of the exponent", "a subscript of the base", self.peek(1))
            if self.peek(1).kind not in ("_", "^", "number"):
                return named.atom(self.take().text)
        node = self.signed()
        following = self.peek()
        glued = following.gap == TIGHT and following.kind in ("name", "run") and self.at_factor()
        if glued and self.peek(-1).kind in ("name", "number") and not (as_tex and token.kind not in ("+", "-")):
            raise self.ambiguous("a factor of the exponent", "a factor after the power", following)
        return node

    def primary(self) -> Node:
        token = self.tokens[self.index]
        match token.kind:
            case "name":
                return operators.limit(self) if token.text == "lim" and self.peek(1).kind == "_" else named.named(self)
            case "number":
                return literal(self.take().text)
            case "(" | "[" | r"\{":
                self._last_group = self.group()
                return self._last_group
            case "{":
                return self._braces()
            case "⟨" | "<":
                since = len(self.points)
                return integrals.bracket(self, self.group(), since, token)
            case "|" if token.text != "closes":
                return Node("call", (self.group(),), "abs")
            case "‖" if token.text != "closes":
                return self._norm()
            case "left.":
                return operators.evaluated(self, self.group(), [], token)
            case "frac":
                self.index += 1
                return operators.leibniz(self) or Node("div", (self.argument(), self.argument()))
            case "sqrt":
                return self._root()
            case "radical":
                self.index += 1
                return Node("call", (named.operand(self, "sqrt"),), "sqrt")
            case "int":
                return integrals.integral(self)
            case "partial" | "nabla":
                return operators.partial(self)
            case "label":
                return Node("label", (), self.take().text)
        raise self.unexpected("a formula is due here")

    def group(self) -> Node:
        """The formula between the delimiter at hand and its mate."""
        opener, outer = self.take(), self.closer
        closer = CLOSERS.get(opener.kind, ">" if opener.kind == "<" else opener.kind)
        self.closer = closer + opener.text  # after \left|, a bar without a side opens another pair
        node = self.sum()
        if closer == "}" and self.accept("over"):
            node = self._last_group = Node("div", (node, self.sum()))
        if not self.accept(closer):
            if closer in ("⟩", ">") and self.peek().kind == ",":
                raise self.error("a bracket holds one integrand; write an inner product as ⟨f*g⟩", self.peek())
            shown = {"right.": r"\right|"}.get(closer, closer)
            raise self.unexpected(f"a '{shown}' is due here, to close the '{opener.typed}' at column {opener.at + 1}")
        self.closer = outer
        return node

    def argument(self) -> Node:
        """The argument of a command: a group in braces, or one character."""
        token = self.peek()
        if token.kind == "{":
            return self.group()
        if token.kind == "number":
            return literal(self.take_digit())
        if token.kind == "name":
            return named.atom(self.take().text)
        raise self.unexpected("an argument in braces is due here")

    def _braces(self) -> Node:
        """Braces do not show in print, so they may not change the order of operations."""
        before, opener, self._last_group = self.peek(-1), self.peek(), None
        is_fraction = self.peek(1).kind == "frac" and self.after(self.after(self.index + 2)) == self.mates.get(
            self.index
        )
        node = self.group()
        if node is self._last_group or is_fraction:
            return node
        raised = self.peek().kind in ("^", "!") and node.op in ("add", "neg", "mul", "div", "pow")
        scaled = before.kind not in _BEFORE_TERM or self.peek().kind in ("*", "/") or self.at_factor()
        if raised or (scaled and node.op == "add") or (before.kind in ("name", "number", ")") and node.op == "neg"):
            raise self.ambiguous("a group in parentheses", "it prints, without them", opener)
        return node

    def _root(self) -> Node:
        self.index += 1
        degree = self.group() if self.peek().kind == "[" else None
        token = self.peek()
        if token.kind == "number" and len(token.text) > 1:
            raise self.ambiguous(f"sqrt({token.text})", f"sqrt({token.text[0]})*{token.text[1:]}", token)
        inner = self.group() if token.kind in PARENTHESES else self.argument()
        return Node("pow", (inner, Node("div", (ONE, degree)))) if degree else Node("call", (inner,), "sqrt")

    def _norm(self) -> Node:
        opener, inner = self.peek(), self.group()
        exponent = self.argument() if self.peek(1).kind != "end" and self.accept("^") else None
        self.expect("_", r"a norm needs its order, as in \|p\|_{1+\gamma}")
        token = self.peek()
        order = self.group() if token.kind == "(" else self.argument()
        if order is INFINITY or any(name.split("_")[0] in ("L", "ell") for name in order.symbols):
            raise self.error(r"the order of a norm is a finite number or formula, as in \|p\|_{1+\gamma}", token)
        if token.kind not in ("{", "(") and self.peek().kind in ("+", "-") and not self.tex and not self.peek().gap:
            raise self.ambiguous("part of the norm's order", "a term after the norm", self.peek())
        if not any(self.may_depend(inner, variable) for variable in ("", "#")):
            raise self.error("a norm integrates over the sample space; write |x| for an absolute value", opener)
        node = Node("call", (inner, order), "norm")
        return Node("pow", (node, exponent)) if exponent else node


def parse_typeset(text: str, vocabulary: Vocabulary) -> Parsed:
    r"""The tree of a formula or a chain of relations.

    >>> read_typeset(r"\langle qp^{\gamma}\rangle", {})
    bracket(mul(sym(q), pow(sym(p), sym(gamma))))
    """
    return Reader(text, joined(Lexer(text, vocabulary.arities, vocabulary.symbols)), vocabulary).whole()
