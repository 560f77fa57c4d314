"""A place in a list of tokens, with the look-ahead and the complaints that every part of the typeset reader uses."""

from collections.abc import Iterator

from symbolic_nbdpd.errors import InputError, suggestion
from symbolic_nbdpd.syntax.latex import spellings
from symbolic_nbdpd.syntax.latex.tokens import CLOSERS, SPACED, TIGHT, Token
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import Node

_SHOWN = 70  # characters of a reading
_ENDS = frozenset(CLOSERS.values())
# The symbols free in a formula; and, if it uses definitions, the variables that are bound round every use.
_Dependence = tuple[set[str], set[str] | None]
PARENTHESES = ("(", "[", r"\{")


class Cursor:
    def __init__(self, text: str, tokens: list[Token], names: dict[str, int]) -> None:
        self.text, self.names, self.index = text, names, 0
        self.tokens = tokens + [Token("end", "", len(text.rstrip()), SPACED, "")] * 8
        self.closer = "end"  # of the innermost group
        self._dependence: dict[Node, _Dependence] = {}
        self.mates: dict[int, int] = {}  # where each delimiter closes
        opened: list[int] = []
        for index, token in enumerate(tokens):
            if token.kind in CLOSERS:
                opened.append(index)
            elif token.kind in _ENDS and opened:
                self.mates[opened.pop()] = index

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[self.index + ahead]

    def take(self) -> Token:
        token = self.tokens[self.index]
        self.index += token.kind != "end"
        return token

    def accept(self, kind: str) -> bool:
        found = self.tokens[self.index].kind == kind
        self.index += found
        return found

    def expect(self, kind: str, due: str = "") -> None:
        if not self.accept(kind):
            raise self.unexpected(due or f"a '{kind}' is due here")

    def take_digit(self) -> str:
        """The first digit of a number, which is all that TeX takes as an argument."""
        token = self.peek()
        if len(token.text) == 1:
            return self.take().text
        if not token.text[:2].isdigit():
            raise self.error("put braces round this number", token)
        self.tokens[self.index] = token._replace(text=token.text[1:], at=token.at + 1, gap=TIGHT)
        return token.text[0]

    def after(self, index: int) -> int:
        """The place after the token or group that starts at `index`."""
        return self.mates.get(index, index) + 1

    def level(self, start: int, stop: int | None = None) -> Iterator[int]:
        """The places from `start` on, passing over groups, up to `stop` or the end of the enclosing group."""
        while start != stop and self.tokens[start].kind != "end" and self.tokens[start].kind not in _ENDS:
            yield start
            start = self.after(start)

    def arguments_at(self, index: int) -> int | None:
        r"""The place of the parenthesis that stands at `index`, alone or in braces, as in f{\left(x\right)}."""
        if self.tokens[index].kind in PARENTHESES:
            return index
        in_braces = self.tokens[index].kind == "{" and self.tokens[index + 1].kind in PARENTHESES
        return index + 1 if in_braces and self.after(index + 1) == self.mates.get(index) else None

    def at_side(self) -> int:
        """The number of tokens in the side of a limit, such as the ^+ of 0^+, if one is at hand."""
        if self.closer != "to":
            return 0
        kinds = [self.peek(ahead).kind.replace("-", "+") for ahead in range(5)]
        for form in (["+"], ["^", "+"], ["^", "{", "+", "}"]):
            if kinds[: len(form)] == form and kinds[len(form)] in (")", "}"):
                return len(form)
        return 0

    def at_pair(self) -> str:
        r"""The sign between two densities in parentheses, as in (q, p) or (q \| p); or "" if there is no such pair."""
        opener = self.arguments_at(self.index)
        if opener is None or opener not in self.mates:
            return ""
        marks = [place for place in self.level(opener + 1) if self.tokens[place].kind in (",", "‖", ":")]
        if len(marks) != 1:
            return ""
        halves = self.tokens[opener : marks[0]], self.tokens[marks[0] : self.mates[opener]]
        both = all(any(token.text in ("p", "q") for token in half) for half in halves)
        return self.tokens[marks[0]].kind if both else ""

    def is_defined(self, name: str) -> bool:
        return name in self.names and name not in spellings.OWN_NAMES

    def may_depend(self, node: Node, variable: str) -> bool:
        """Whether a symbol may be free in a formula once its names are resolved; "" stands for the sample point."""
        free, bound = self._dependence.get(node) or self._depends_on(node)
        return variable in free or (bound is not None and variable not in bound)

    def _depends_on(self, node: Node) -> _Dependence:
        if node in self._dependence:
            return self._dependence[node]
        parts = [self._depends_on(arg) for arg in node.args]
        if node.op in ("lim", "subs"):
            (free, bound), variable = parts[0], {node.args[1].value}
            parts[:2] = [(free - variable, None if bound is None else bound | variable)]
        if node.op == "sym":
            parts.append(({node.value, "", "theta"} if node.value in ("p", "q", "s") else {node.value}, None))
        if node.op == "label" or (node.op in ("sym", "call") and self.is_defined(node.value.rstrip("'"))):
            parts.append((set(), {""}))
        free, bounds = set[str]().union(*(free for free, _ in parts)), [bound for _, bound in parts if bound]
        if node.op == "bracket" or node.value == "norm":
            free.discard("")
        return self._dependence.setdefault(node, (free, set.intersection(*bounds) if bounds else None))

    def error(self, cause: str, token: Token) -> InputError:
        return InputError(cause, self.text, token.at + 1)

    def ambiguous(self, one: Node | str, other: Node | str, token: Token) -> InputError:
        texts = [reading if isinstance(reading, str) else to_text(reading) for reading in (one, other)]
        one, other = (text if len(text) <= _SHOWN else f"{text[:30]} ... {text[-35:]}" for text in texts)
        return self.error(f"this can be read as {one} or as {other}; write the one that is meant", token)

    def unexpected(self, due: str) -> InputError:
        """The complaint about the token at hand, where something else was `due`."""
        token = self.peek()
        word = token.text[:_SHOWN]
        if token.kind == "bad":
            return self.error(token.text, token)
        if token.kind == "prose" or (token.kind == "run" and word in spellings.PROSE):
            advice = r"state conditions as assumptions, and write a long name as \mathrm{name}"
            return self.error(f"'{word}' is read as prose, which is no part of a formula; {advice}", token)
        if token.kind == "run" and word in spellings.FOREIGN:
            return self.error(f"{word} is not a function of the notation", token)
        if token.kind == "run":
            whole = word + self._rest_of_name()
            alike = (name for name in (*self.names, *spellings.WORDS) if name[0].islower() == whole[0].islower())
            hint = suggestion(whole, alike) if len(whole) > 3 else ""
            readings = rf"one name, written \mathrm{{{whole}}}, or as the product {'*'.join(word)}"
            return self.error(f"{whole} can be read as {readings}{hint}", token)
        return self.error(due, token)

    def _rest_of_name(self) -> str:
        rest = self.text[self.peek().at + len(self.peek().text) :][:_SHOWN]
        return rest[: next((i for i, c in enumerate(rest) if not (c.isascii() and (c.isalnum() or c == "_"))), _SHOWN)]
