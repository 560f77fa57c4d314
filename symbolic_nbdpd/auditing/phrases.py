"""Runs of tokens that can be cut, compared and written out again. Each token holds all of its source as `typed`."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise

from symbolic_nbdpd.syntax.latex.lexer import GROUP, Lexer
from symbolic_nbdpd.syntax.latex.spellings import FOREIGN, GREEK_NAMES, OWN_NAMES, words
from symbolic_nbdpd.syntax.latex.tokens import CLOSERS, SPACED, Token
from symbolic_nbdpd.syntax.vocabulary import Vocabulary

Phrase = list[Token]
WORDS = ("name", "run", "prose")
_SPELLED = frozenset([*WORDS, "number", "relation"])
_ENDS = frozenset(CLOSERS.values())
_TAKERS = words("^ _ frac binom sqrt substack / bad run ]")  # braces after these are an argument's
_ACRONYM = re.compile(r"(?<![\\A-Za-z])[A-Z]{2,}(?=\s*(?:_(?:\w|\\\w+|\{[^{}]*\}))?\s*(?:\\[a-z]*left|\\big\w*)?[(\[])")
_SCRIPTED = re.compile(rf"(\\(?:operatorname|mathrm|mathsf)\s*\{{\s*[A-Za-z]+)\s*(_\s*(?:{GROUP}|\w))\s*\}}")


def phrase(text: str, names: Collection[str] = ()) -> Phrase:
    """The tokens that print, without the braces that change nothing. An acronym before arguments is one name."""
    text = _SCRIPTED.sub(lambda found: f"{found[1]}}}{found[2]}".ljust(len(found[0])), text)
    lexer = Lexer(
        text + r" \relax", Vocabulary(dict.fromkeys([*filter(str.isalpha, names), *_ACRONYM.findall(text)], 0), {})
    )
    tokens = [*lexer, Token("layout", "", len(text), SPACED, "")]
    tokens = [one._replace(typed=lexer.text[one.at : other.at]) for one, other in pairwise(tokens)]
    tokens = [token for token in tokens if token.kind != "layout"]
    pairs = mates(tokens)
    openers = {end: start for start, end in pairs.items()}
    idle = {place for pair in pairs.items() if _is_idle(tokens, openers, *pair) for place in pair}
    kept: Phrase = []
    for index, token in enumerate(tokens):
        if index not in idle:
            kept.append(token._replace(width=token.width + tokens[index - 1].width) if index - 1 in idle else token)
        elif kept and token.typed.strip() not in "{}":  # spacing follows it
            kept[-1] = kept[-1]._replace(typed=kept[-1].typed + "".join(re.findall(r"\\[,;: ]", token.typed)))
    return kept


def _is_idle(tokens: Phrase, openers: dict[int, int], start: int, end: int) -> bool:
    """Whether braces are no argument, and hold nothing that they could be meant to keep together."""
    if tokens[start].kind != "{":
        return False
    before, after = kind_at(tokens, start - 1), kind_at(tokens, end + 1)
    first = openers.get(start - 1, start - 1)
    is_second = kind_at(tokens, first - 1) in ("frac", "binom", "bad") and (before == "}" or first == start - 1)
    if before in _TAKERS or is_second or (before == "name" and tokens[start - 1].text in OWN_NAMES):
        return False
    inner = tokens[start + 1 : end]
    if "over" in (kinds := [inner[index].kind for index in level(inner)]):
        return False
    if after in ("^", "_", "!"):
        return len(kinds) == 1 or (bool(inner) and kinds[0] in ("name", "‖") and kinds[-1] in (*CLOSERS, "‖", "{"))
    is_alone = before in ("", "break", "relation", *CLOSERS) and after in ("", "break", "relation", ",", ".", *_ENDS)
    return is_alone or "relation" in kinds or not {"+", "-"} & {*kinds}


def kind_at(tokens: Sequence[Token], index: int) -> str:
    return tokens[index].kind if 0 <= index < len(tokens) else ""


def mates(tokens: Sequence[Token]) -> dict[int, int]:
    """Where each delimiter or environment closes. Any parenthesis closes any other, as in (0, 1]."""
    found, opened = {}, list[int]()
    for index, token in enumerate(tokens):
        is_environment = token.kind == "bad" and token.typed.startswith((r"\begin", r"\end"))
        if token.kind in CLOSERS or (is_environment and token.typed[1] == "b"):
            opened.append(index)
        elif token.kind in _ENDS or is_environment:
            alike = (start for start in reversed(opened) if (tokens[start].kind == "{") == (token.kind == "}"))
            if (start := next(alike, None)) is not None:
                found[start] = index
                opened.remove(start)
    return found


def level(tokens: Sequence[Token], start: int = 0) -> Iterator[int]:
    """The places from `start` to the end of its group, passing over the groups within."""
    pairs = mates(tokens)
    ends = {*pairs.values()}
    while start < len(tokens) and start not in ends:
        yield start
        start = pairs.get(start, start) + 1


def split(tokens: Phrase, places: Iterable[int]) -> list[Phrase]:
    """The parts between the tokens at these places."""
    return [tokens[start + 1 : end] for start, end in pairwise([-1, *places, len(tokens)])]


def keys(tokens: Iterable[Token]) -> list[str]:
    """What prints, whatever its font and size."""
    return [
        token.text if (kind := token.kind) in _SPELLED else command(token) if kind == "bad" else kind
        for token in tokens
        if token.kind not in ("{", "}")
    ]


def replaced(tokens: Phrase, old: tuple[str, ...], new: Phrase) -> Phrase:
    """With `new` for each whole run that prints as `old`. One that a subscript follows is part of another name."""
    places = [at for at, token in enumerate(tokens) if token.kind not in ("{", "}")]
    found, pairs, free = keys(tokens), mates(tokens), len(tokens)
    for at in reversed([at for at, key in enumerate(found) if key == old[0] and (*found[at : at + len(old)],) == old]):
        start, end = places[at], places[at + len(old) - 1] + 1
        end = max([end, *(close + 1 for opener, close in pairs.items() if start <= opener < end)])
        is_whole = len(keys(tokens[start:end])) == len(old) and not any(a < start <= b < end for a, b in pairs.items())
        if end <= free and is_whole and (len(old) == 1 or kind_at(tokens, end) != "_"):
            first = new[0]._replace(gap=tokens[start].gap, width=tokens[start].width)
            tokens, free = [*tokens[:start], first, *new[1:], *tokens[end:]], start
    return tokens


def command(token: Token) -> str:
    """The command or the character that the reader does not know."""
    return re.split(r"(?<=.)[^A-Za-z]", token.typed)[0]


def letters(tokens: Phrase) -> list[str]:
    """Each name that is no function of the notation, with its subscript if that is one number or letter."""
    places = (
        at for at, token in enumerate(tokens) if token.kind in WORDS and token.text not in (*OWN_NAMES, *FOREIGN, "oo")
    )
    return [symbol_of(tokens[at : at + 3]) or symbol_of(tokens[at : at + 5]) or tokens[at].text for at in places]


def raw(text: str) -> Token:
    """TeX that is only written out."""
    return Token("raw", "", 0, SPACED, text)


def spelling(name: str) -> str:
    return rf"\{name} " if name in GREEK_NAMES else f"{name} " if len(name) == 1 else rf"\mathit{{{name}}}"


def written(tokens: Iterable[Token]) -> str:
    text = ""
    for token in tokens:
        text += " " * bool(token.typed[:1].isalpha() and re.search(r"\\[A-Za-z]+\Z", text[-30:])) + token.typed
    return re.sub(r"(?:\s|\\[,;:! ]|\\$|~)+$", "", " ".join(text.split()))


def typeset(text: str) -> str:
    """A text that the reader takes as TeX, where `ab` is a product."""
    return text if "\\" in text or "{" in text else rf"\displaystyle {text}"


def symbol_of(tokens: Phrase) -> str:
    """The letter that stands alone, with any subscript after an underscore; or else nothing."""
    found = keys(tokens)
    is_indexed = found[1:2] == ["_"] and all(word.isalnum() for word in found[2:]) and tokens[-1].kind != ")"
    is_whole = len(tokens) == 3 or (kind_at(tokens, 2) == "{" and mates(tokens).get(2) == len(tokens) - 1)
    is_symbol = kind_at(tokens, 0) == "name" and found[0] != "oo" and (len(found) == 1 or (is_indexed and is_whole))
    return "".join(found) if is_symbol else ""
