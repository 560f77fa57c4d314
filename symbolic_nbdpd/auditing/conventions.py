"""What manuscripts write in their own ways, in the spelling that the reader takes."""

import re
from collections.abc import Callable, Collection, Sequence
from itertools import accumulate, pairwise

from symbolic_nbdpd.auditing.displays import Link
from symbolic_nbdpd.auditing.heads import Use, use_at
from symbolic_nbdpd.auditing.phrases import Phrase, keys, kind_at, level, mates, phrase, raw, symbol_of, written
from symbolic_nbdpd.defaults import X
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.syntax.latex.layout import RELATIONS
from symbolic_nbdpd.syntax.latex.lexer import GROUP, is_qualified
from symbolic_nbdpd.syntax.latex.spellings import GREEK_NAMES, SPACES, SPELLINGS

_EXPECTATIONS = ("E", "Ebb", "Ebm", "Ecal")
_SUPPORT = "support"  # of a density, which is the whole space
_EXTREMA = {"sup": "sup", "max": "sup", "inf": "inf", "min": "inf"}
_NAMED_SET = re.compile(r"[A-Z]\w*(?:\^\w)?|\[\w\]|[01]\.\.(?:oo|\|\w+\|)")
_POSITIVE = re.compile(r"Rbb[_^](?:\+\+?|>=?0)|Rbb\^\*_\+|Rbb_\+\^\*")


def function_for(name: str, functions: Collection[str]) -> str:
    """The declared function that a letter stands for where one is due: p, for P and for a bold p or P."""
    return next((other for other in plainer(name) if other in functions), "")


def plainer(name: str) -> tuple[str, str, str]:
    return name, (plain := re.sub(r"(?<=.)(?:bm|bb|cal|vec)", "", name)), plain.lower()


def with_functions(tokens: Phrase, functions: Collection[str], is_free: Callable[[str], bool]) -> Phrase:
    """A place where a function is due, with each free letter that stands for one as that function."""
    found = [
        function_for(token.text, functions) if token.kind == "name" and is_free(token.text) else "" for token in tokens
    ]
    return [
        token._replace(
            text=name,
            typed=rf"\{name} " if name in GREEK_NAMES else f"{name} " if len(name) == 1 else rf"\mathit{{{name}}}",
        )
        if name
        else token
        for token, name in zip(tokens, found, strict=True)
    ]


def with_measures(tokens: Phrase, functions: Collection[str], is_free: Callable[[str], bool]) -> Phrase:
    r"""E_P[...], dP/dQ, \int ... dP and P(\mathcal X), as formulas in the densities."""
    tokens, pairs = list(tokens), mates(tokens)

    def law(index: int, sign: str = "d") -> Phrase:
        """The function after a d, if a measure is written there."""
        is_measure = keys(tokens[index : index + 1]) == [sign] and kind_at(tokens, index + 1) == "name"
        found = with_functions(tokens[index + 1 : index + 2], functions, is_free) if is_measure else []
        return found if found and found[0].text in functions and tokens[index + 1].text not in "pqfg" else []

    for index, token in enumerate(tokens):
        if (
            token.kind == "name"
            and token.text in _EXPECTATIONS
            and kind_at(tokens, index + 1) == "_"
            and is_free(token.text)
        ):
            use = use_at(tokens, index, pairs)
            start = index + 2 + (kind_at(tokens, index + 2) == "{") + 2 * ("sim" in keys(use.scripts.get("_", [])))
            tokens[start : start + 1] = with_functions(tokens[start : start + 1], functions, is_free)
            if tokens[start:] and tokens[start].text in functions and use.args:
                tokens[index] = token._replace(text="Ebb", typed=r"\mathbb{E}")
        elif token.kind == "frac" and pairs.get(index + 1) == index + 4 and pairs.get(index + 5) == index + 8:
            if (top := law(index + 2)) and (bottom := law(index + 6)):
                point = tokens[index + 9 : index + 12]
                if keys(point) == ["(", X.value, ")"]:
                    tokens[index + 9 : index + 12] = [raw("")] * 3
                    top, bottom = ([one._replace(typed=f"{one.typed}({X.value})")] for one in (*top, *bottom))
                tokens[index + 2 : index + 4], tokens[index + 6 : index + 8] = [raw(""), *top], [raw(""), *bottom]
        elif token.text in functions and keys(tokens[index + 1 : index + 4]) == ["(", "Xcal", ")"]:
            tokens[index : index + 4] = [raw(r"\left\langle "), token, raw(r"\right\rangle "), raw("")]
        elif token.kind == "int":
            use = use_at(tokens, index, pairs)
            has_d = any(tokens[at].text == "d" for at in level(tokens, use.args_at))
            sign = "partial" if keys(use.scripts.get("_", [])) == [X.value] and not has_d else "d"
            end = next(
                (at for at in level(tokens, use.args_at) if keys([tokens[at]]) == [sign] or tokens[at].kind == "int"), 0
            )
            if (
                end
                and (weight := law(end, sign))
                and "^" not in use.scripts
                and " ".join(keys(use.scripts.get("_", []))) in ("", X.value, *SPACES)
            ):
                last = end + (5 if keys(tokens[end + 2 : end + 5 : 2]) == ["(", ")"] else 2)
                closing = rf"\right)\cdot {written([*weight, *tokens[end + 2 : last]])}\right\rangle "
                tokens[index : use.args_at] = [
                    raw(r"\left\langle\left(" + "1" * (end == use.args_at)),
                    *[raw("")] * (use.args_at - index - 1),
                ]
                tokens[end:last] = [weight[0]._replace(typed=closing), *[raw("")] * (last - end - 1)]
    return tokens


def with_operands(tokens: Phrase) -> Phrase:
    r"""A mean without brackets takes its term, up to the next mean. I(x > 0) and 1_{x > 0} are indicators."""
    for index in reversed([at for at, token in enumerate(tokens) if token.text in ("Ebb", "I", "1")]):
        use = use_at(tokens, index, mates(tokens))
        if tokens[index].text != "Ebb":
            inner = (
                tokens[index + 1 : use.args_at if use.scripts else use.end]
                if use.scripts or tokens[index].text == "I"
                else []
            )
            if (
                any(token.kind in RELATIONS for token in inner)
                and "^" not in use.scripts
                and kind_at(tokens, index - 1) not in ("^", "_")
            ):
                tokens = [*tokens[:index], raw(r"\mathbb{1}"), *tokens[index + 1 :]]
        elif use.args is None and (top := list(level(tokens, use.args_at))):
            bars = accumulate(tokens[at].kind == "|" for at in top)
            stops = (
                at
                for at, count in zip(top, bars, strict=True)
                if not count % 2 and (tokens[at].opens_bracket or tokens[at].kind in "+-,/")
            )
            end = next(stops, mates(tokens).get(top[-1], top[-1]) + 1)
            if end > use.args_at and (kind_at(tokens, end) != "/" or keys(tokens[end + 1 : end + 2]) == ["Ebb"]):
                tokens = [*tokens[: use.args_at], *phrase("["), *tokens[use.args_at : end], *phrase("]"), *tokens[end:]]
    return tokens


def index_set(sign: Use) -> tuple[str, str]:
    """The letter that a sum or an integral binds, and the set over which it runs, if they are written."""
    low, high = (" ".join(keys(sign.scripts.get(script, []))).removeprefix("substack ") for script in "_^")
    if found := re.fullmatch(
        r"(\w+) (?:in supp \( \w+ \)|(?:in \w+ )?(?:[:,|]|break) [pqPQ](?: _ \w)? \( \1 \) > 0)", low
    ):
        return found[1], _SUPPORT
    if found := re.fullmatch(r"(\w+) (in|==|>=) (.*)", low):
        return found[1], (found[3] if found[2] == "in" else f"{found[3]}..{high or 'oo'}").replace(" ", "")
    return ("", "") if high else ("", low.replace(" ", "")) if low[:1].isupper() else (low * low.isalpha(), "")


def is_taken_at(tokens: Phrase, letter: str, functions: Collection[str]) -> bool:
    """Whether one of these functions is written with this letter as its point or index."""
    pairs = mates(tokens)
    places = (
        at for at, token in enumerate(tokens) if token.text in functions and kind_at(tokens, at - 1) not in ("^", "_")
    )
    uses = (use_at(tokens, index, pairs) for index in places)
    return any([letter] in map(keys, [*use.parts("_"), *(use.args or [])[:1]]) for use in uses)


def with_spaces(tokens: Phrase, spaces: Collection[str], functions: Collection[str]) -> Phrase:
    """Sums and integrals over the manuscript's sample space, without bounds and with their reach; and its size."""
    for index in reversed(range(len(tokens))):
        if keys(tokens[index : index + 3]) in (["|", space, "|"] for space in spaces):
            tokens = [*tokens[:index], raw(r"\left(\sum 1\right)"), *tokens[index + 3 :]]
        elif tokens[index].kind in ("sum", "int"):
            use = use_at(tokens, index, mates(tokens))
            letter, space = index_set(use)
            if letter and not is_taken_at(tokens, letter, functions) and (".." in space or space not in spaces):
                continue
            tokens = (
                _with_reach(tokens, index, use.args_at, letter) if letter and tokens[index].kind == "sum" else tokens
            )
            if space in spaces or space == _SUPPORT:
                bound = [token for token in use.scripts["_"] if token.text == letter][:1]
                tokens = [
                    *tokens[: index + 1],
                    *([raw("_{"), *bound, raw("} ")] if letter else []),
                    *tokens[use.args_at :],
                ]
    return tokens


def _with_reach(tokens: Phrase, sign: int, start: int, letter: str) -> Phrase:
    """A sum takes all the terms that follow if its index is in the last of them, and nowhere else outside it."""
    top = list(level(tokens, start))
    end = mates(tokens).get(top[-1], top[-1]) + 1 if top else start
    signs = [
        index for index in top[1:] if tokens[index].kind in ("+", "-") and kind_at(tokens, index - 1) not in ("^", "_")
    ]
    has_others = any(tokens[index].kind in ("sum", "int", ",", "|", "‖") for index in top)
    is_bound = any(token.kind == "sum" for token in tokens[:sign])
    is_free = letter in keys(tokens[:sign] + tokens[end:]) and not is_bound
    is_first = kind_at(tokens, sign - 1) in ("", "{", "(", "[", "+")
    if not signs or has_others or is_free or not is_first or letter not in keys(tokens[signs[-1] : end]):
        return tokens
    return [*tokens[:start], *phrase("["), *tokens[start:end], *phrase("]"), *tokens[end:]]


def bound_in(tokens: Phrase, functions: Collection[str]) -> set[str]:
    """The letters that a sum, a limit or a differential binds, and those at which a function is taken."""
    text = " ".join(keys(tokens))
    found = re.findall(r"\b(?:sum|lim|sup|inf|max|min) _ (\w+)", text) + re.findall(
        r"\bd (\w+)", text.partition("int ")[2]
    )
    return {*found, *(point for name, point in re.findall(r"(\w+) \( (\w+) \)", text) if name in functions)} - {
        *functions
    }


def with_base(text: str, base: int | None) -> str:
    return re.sub(r"\\log(?![A-Za-z]|\s*_)", rf"\\log_{{{base}}}", text) if base else text


def stated(left: str, link: Link, right: str) -> str:
    """A link as a claim. An arrow is a limit, if its note or a condition says what tends to what."""
    sign, is_arrow = (
        link.bare_sign,
        link.sign.kind == "to" or "rightarrow" in link.sign.typed or r"\to" in link.sign.typed,
    )
    if SPELLINGS.get(sign, ("",))[0] in ("relation", "in", "<", ">") or (sign == r"\doteq" and link.is_defining):
        if is_qualified(link.note, has_random=True):
            raise InputError("the note on this relation may change its meaning")
        return f"{left} {'=' if link.is_equation else sign} {right}"
    notes = [
        note[1:-1]
        for note in re.findall(rf"{GROUP}|\[[^\]]*\]", link.sign.typed)[: 1 if link.note else 2]
        if note[1:-1].strip()
    ]
    approaches = [one for one in (*map(phrase, notes), *link.conditions) if is_approach(one)]
    if (
        not is_arrow
        or sign == r"\Rightarrow"
        or len(approaches) != 1
        or len(notes) > sum(map(is_approach, map(phrase, notes)))
    ):
        hint = "; no note says only what tends to what" if is_arrow else ""
        raise InputError(f"{sign} is no relation of the notation{hint}")
    return rf"\lim_{{{written(approaches[0])}}} \left({left}\right) = {right}"


def with_extrema(sides: Sequence[Phrase], functions: Collection[str]) -> tuple[list[Phrase], list[Phrase]]:
    """With each greatest or least value over a letter alone, and the ranges of those letters, to be assumed."""
    ranges, found = dict[str, Phrase](), list[Phrase]()
    for tokens in sides:
        for index in reversed(
            [at for at, token in enumerate(tokens) if token.kind == "run" and token.text in _EXTREMA]
        ):
            use = use_at(tokens, index, mates(tokens))
            if (script := use.scripts.get("_")) and keys(tokens[:index])[-1:] != ["arg"]:
                letter = next((token for token in script if token.kind == "name"), script[0])
                is_whole = letter.text in functions and re.fullmatch(
                    r"\w+(?:in.cal(?:\(\w+\))?|:\w+toRbb)?", "".join(keys(script))
                )
                own = (
                    []
                    if is_whole or len(script) == 1 or keys(script)[1:] == ["in", "Rbb"]
                    else as_assumption(script) or script
                )
                if keys(ranges.setdefault(letter.text, own)) != keys(own):
                    raise InputError(f"{letter.text} has two ranges in this relation")
                sign = phrase(rf"\{_EXTREMA[tokens[index].text]}_{{{written([letter])}}} ")
                tokens = [*tokens[:index], *sign, *tokens[use.args_at :]]
        found.append(tokens)
    return found, [own for own in ranges.values() if own]


def is_approach(tokens: Phrase) -> bool:
    arrow = next((index for index, token in enumerate(tokens) if token.kind == "to"), 0)
    return bool(symbol_of(tokens[:arrow]))


def as_assumption(tokens: Phrase) -> Phrase:
    """A condition on a number. That a letter is real, or a point of a space, says nothing."""
    place = next((index for index in level(tokens) if tokens[index].kind == "in"), 0)
    if not symbol_of(tokens[:place]):
        return tokens
    whole = "".join(keys(tokens[place + 1 :]))
    if _POSITIVE.fullmatch(whole) or whole in ("Nbb", "Nbb^*", "Zbb_+", "Zbb^+"):
        return [*tokens[:place], *phrase(" > 0" if whole[0] == "R" else r"\geq 1")]
    return [] if whole in SPACES or whole == "(-oo,oo)" or re.fullmatch(r".cal|Theta|\[.\]", whole) else tokens


def spaces_of(formulas: Collection[Phrase]) -> set[str]:
    """The index sets that are the whole space: the first, and those in definitions; none that is shown as a part."""
    found, text = set[str](), " ".join("".join(keys(tokens)) for tokens in formulas)
    parts = {
        token.text
        for tokens in formulas
        for token, following in pairwise(tokens)
        if following.typed.startswith(r"\subset")
    }
    for tokens in formulas:
        pairs = mates(tokens)
        is_definition = (
            bool(tokens) and bool((use := use_at(tokens, 0, pairs)).args) and keys(tokens[use.end :][:1]) == ["=="]
        )
        sets = (
            index_set(use_at(tokens, index, pairs))[1]
            for index, token in enumerate(tokens)
            if token.kind in ("sum", "int")
        )
        sets = (
            space
            for space in sets
            if _NAMED_SET.fullmatch(space)
            and space not in parts
            and not re.search(rf"(?<!\w){re.escape(space)}(?:==\\{{|\^c)", text)
        )
        found |= {*list(sets)[: None if is_definition else not found]}
    return found | {"Xcal"}
