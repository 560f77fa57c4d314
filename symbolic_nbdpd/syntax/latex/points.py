"""Functions on the sample space, and the point at which they are taken."""

from symbolic_nbdpd.defaults import GAMMA, THETA, X
from symbolic_nbdpd.syntax.latex.cursor import once
from symbolic_nbdpd.syntax.latex.reader import Reader, Tag
from symbolic_nbdpd.syntax.latex.scripts import Scripted, indexed, raised, word_of
from symbolic_nbdpd.syntax.latex.spellings import INDEX_LETTERS, POINT_LETTERS
from symbolic_nbdpd.syntax.latex.tokens import SET_APART, Token
from symbolic_nbdpd.terms.tree import Node, symbol
from symbolic_nbdpd.terms.variables import Sort

_PARAMETER = (THETA.value, THETA.value + "bm")


def is_point(reader: Reader, name: str) -> bool:
    """Whether a bracket binds this letter, or it is usual for a point and stands for nothing else."""
    is_free = not reader.is_known(name) or name in reader.parameters or name == reader.model_point
    return name in reader.bound or (name in POINT_LETTERS and is_free and not reader.on_space(name))


def point_at(reader: Reader, opener: int) -> tuple[str, bool]:
    r"""The point in (x), (x_i) or (x; \theta), or "" if there is none; and whether the parameter follows it."""
    inside = reader.inside(opener)
    has_parameter = len(inside) > 2 and inside[-1].text in _PARAMETER and inside[-2].kind in (";", ",", "|")
    if has_parameter:
        del inside[-2:]
    if not inside or inside[0].kind != "name" or not is_point(reader, inside[0].text):
        return "", False
    if len(inside) == 3 and inside[1].kind == "_" and inside[2].kind in ("name", "number"):
        return f"{inside[0].text}_{inside[2].text}", has_parameter
    return (inside[0].text, has_parameter) if len(inside) == 1 else ("", False)


def at_moved_point(reader: Reader) -> bool:
    """Whether the parentheses at hand hold a formula in the point, and no function on the space, as (-x) does."""
    names = {token.text for token in reader.inside(reader.index)}
    is_placed = not names.isdisjoint({*reader.bound, *_points(reader), reader.model_point} - {""})
    return is_placed and not any(map(reader.on_space, names))


def at_bound_point(reader: Reader, found: Scripted) -> bool:
    """Whether a definition, or a parameter of one, is taken at a point, and so is a function on the space."""
    if reader.names.get(found.name) != 0 or reader.model_point:
        return False
    opener = reader.arguments_at(reader.index)
    point = "" if opener is None else point_at(reader, opener)[0]
    held = () if found.name in reader.vocabulary.numbers else reader.vocabulary.mentions.get(found.name, ())
    is_free = (point and point not in held) or word_of(reader, found.sub) in INDEX_LETTERS
    return (
        point in reader.bound
        or word_of(reader, found.sub) in reader.bound
        or bool(is_free and any(map(reader.on_space, held)))
    )


def function_on_space(reader: Reader, found: Scripted) -> Node:
    r"""The f of f, f(x), f_\theta(x), f(x; \theta) or f_i."""
    name, suffix = found.name, word_of(reader, found.sub)
    has_parameter = suffix in _PARAMETER
    is_free_index = suffix in INDEX_LETTERS and f"{name}_{suffix}" not in reader.vocabulary.symbols
    if suffix in reader.bound or is_free_index:
        reader.points.append(Tag(name, suffix, found.token, is_index=True))
    elif found.sub and not has_parameter:
        name = _other_name(reader, found, suffix)
    if (opener := reader.arguments_at(reader.index)) is not None:
        point, follows = point_at(reader, opener)
        if point and (name == found.name or reader.sort_of(found.name) is Sort.SCORE):
            reader.points.append(Tag(name, point, found.token))
            reader.index, has_parameter = reader.after(reader.index), has_parameter or follows
        else:
            _check_factor(reader, name, opener)
    if not reader.moves(found.name):
        reader.mark("parameter", THETA.value if has_parameter else "", found.token, name)
        if has_parameter:
            reader.labels.append(Tag(name, THETA.value, found.token))
    return raised(reader, symbol(name + "'" * found.primes), found)


def _other_name(reader: Reader, found: Scripted, suffix: str) -> str:
    """A subscript makes another name if that is in use, is plain and far from any bracket, or is a partial score."""
    name = indexed(reader, found) if suffix else ""
    as_plain = found.sub and not reader.tex and reader.tokens[found.sub.start - 1].typed == "_"
    as_plain = as_plain and not reader.has_bracket()
    is_score = reader.sort_of(found.name) is Sort.SCORE and suffix.isalpha()
    if name and (name in reader.vocabulary.symbols or as_plain or is_score):
        return name
    cause = f"with this subscript, {found.name} may be another function or a number"
    raise reader.error(f"{cause}; declare {name or 'a name for it'}", found.token)


def _check_factor(reader: Reader, name: str, opener: int) -> None:
    """The parentheses after a function hold no point. Refuse them unless they can only be a factor."""
    inside = reader.inside(opener)
    names = [token.text for token in inside if token.kind == "name"]
    has_terms = reader.has_terms(opener)
    points = {X.value, X.value.upper(), "y", THETA.value, *reader.bound, *_points(reader)}
    shifted = not points.isdisjoint(names) or (
        bool(inside) and inside[0].kind != "number" and any(is_point(reader, other) for other in names)
    )
    is_power = set(names) - {"log", "ln"} == {GAMMA.value} and (has_terms or not reader.model_point)
    shifted = shifted or not (is_power or (has_terms and not reader.model_point))
    may_be_point = shifted and not any(map(reader.on_space, names)) and reader.tokens[opener].gap != SET_APART
    if inside and (may_be_point or reader.lone_at(opener)):
        raise reader.ambiguous(f"the product {name}*(...)", f"{name} at another point, which has no name", inside[0])


@once
def _points(reader: Reader) -> set[str]:
    """The letters at which the text takes a function on the space."""
    places = (index for index, token in enumerate(reader.tokens) if reader.on_space(token.text))
    return {point_at(reader, index + 1)[0] for index in places if reader.tokens[index + 1].kind == "("}


def one_point(reader: Reader, since: Token, point: str = "") -> str:
    """The one point at which functions were taken `since` this token. It is bound from here on."""
    for mark in reader.points:
        if mark.token.at >= since.at and mark.letter != (point := point or mark.letter):
            cause = f"functions on the space are taken at one point, and here are both {point} and {mark.letter}"
            raise reader.error(cause, mark.token)
    reader.points = [mark for mark in reader.points if mark.token.at < since.at]
    return point


def mark_free_points(reader: Reader) -> None:
    """Outside brackets, a text has one point: the model's if there is one, and no parameter of a definition."""
    for name, letter, token, _ in reader.points:
        if letter in reader.parameters:
            raise reader.error(f"{name} does not move with the parameter {letter}; leave the point out of both", token)
        if reader.model_point not in ("", letter):
            raise reader.error(f"the model's point is called {reader.model_point}, not {letter}", token)
        reader.mark("point", letter, token)
        if not (letter == reader.model_point and reader.moves(name)):
            reader.mark("label", letter, token, name)
