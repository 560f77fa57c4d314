"""Which equations define a name, and the entries that they make."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

from symbolic_nbdpd.auditing.chains import Chain, as_assumption
from symbolic_nbdpd.auditing.glossary import Entry, Glossary, Names, Values
from symbolic_nbdpd.auditing.heads import Head, Use, head_of, use_at
from symbolic_nbdpd.auditing.phrases import Phrase, keys, letters, level, mates, phrase, symbol_of, typeset, written
from symbolic_nbdpd.auditing.prose import Surroundings
from symbolic_nbdpd.auditing.spaces import is_taken_at
from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.defaults import THETA
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.syntax.latex.spellings import ACCENTS, FOREIGN, GREEK_NAMES, OWN_NAMES, is_random
from symbolic_nbdpd.syntax.manuscript import Block
from symbolic_nbdpd.syntax.reading import read
from symbolic_nbdpd.syntax.vocabulary import Vocabulary
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import CONSTANTS

_PLAIN_HEAD = re.compile(r"\s*([A-Za-z]\w*)\s*(?:\(([\w\s,]*)\))?\s*:?=(?!=)", re.ASCII)
_ARBITRARY = ("f", "g", "F", "phi")  # in the text, a formula for one of these is an example
_RESERVED = {*OWN_NAMES, *CONSTANTS, *FOREIGN, "d", "Ebb"}


def glossary_for(setting: Claim, shared: Names) -> Glossary:
    """With the definitions and assumptions of a notation file, which may be in the manuscript's own notation."""
    glossary = Glossary(setting, shared)
    for text in setting.define:
        tokens, plain = phrase(text, glossary.own), _PLAIN_HEAD.match(text)
        place = next((index for index in level(tokens) if tokens[index].text == "=="), 0)
        left, right = tokens[:place], tokens[place + 1 :]
        if len(left) == len(right) == 1 and right[0].text in glossary.spatial:
            glossary.aliases[left[0].text] = right
            continue
        names = re.findall(r"\w+", plain[2] or "") if plain else []
        unused = {name for name in names if is_random(name)} - {*letters(glossary.resolved(right))}
        if plain and not unused:  # H(X) = <-p*log(p)> does not define H(Y)
            body = typeset(glossary.respelled(right, names)) if "\\" in text else text[plain.end() :].strip()
            entry = Entry(
                None, "the notation file", plain[1], f"{plain[0].strip()} {body}", dict(zip(names, names, strict=True))
            )
            _check(glossary, entry)
        elif not (use := head_of(glossary.resolved(left))):
            raise InputError("a definition is written name = formula, or name(x, y) = formula", text)
        elif (entry := entry_for(glossary, use, right, "the notation file")).flaw:
            raise InputError(entry.flaw, text)
        glossary.own[entry.name] = entry
    assume = (
        typeset(glossary.respelled(phrase(text, glossary.own))) if "\\" in text else text for text in setting.assume
    )
    glossary.setting = replace(glossary.setting, assume=tuple(assume))
    glossary.read("0 == 0")
    return glossary


def _check(glossary: Glossary, entry: Entry) -> None:
    """Read a definition, and note what it depends on."""
    signature, parameters = entry.text.partition("=")[0].rstrip(": "), {*entry.parameters.values()}
    _, setting, reading = glossary.read(signature, new=entry)
    term = reading.statement.claim
    entry.letters = frozenset(map(str, term.symbols)) - parameters
    entry.spatial = entry.letters & glossary.spatial
    entry.is_pointwise = term.pointwise and (
        not parameters or (bool(entry.spatial) and parameters.isdisjoint(glossary.spatial))
    )
    if not entry.head and "bracket" in term.ops:
        entry.functions = parameters or glossary.spatial
    if (entry.is_pointwise or not entry.spatial) and parameters.issuperset(reading.unsure):
        entry.plain = f"{signature} = {to_text(setting.scope.definitions[entry.name].body)}"


def entry_for(glossary: Glossary, use: Use, body: Phrase, place: str) -> Entry:
    """The definition that this left side and this formula make. One that cannot be read has a `flaw`."""
    body = glossary.resolved(body)
    if not use.args and not any(token.kind in "([" for last, token in pairwise(body) if last.text.isupper()):
        body = glossary.senses(body).with_functions(body) if use.stem.isupper() else body  # a mixture of laws
    parts = [*use.parts("_"), *use.parts("^"), *(use.args or [])]
    inner = [[token] for part in (parts if use.args else []) if "(" in keys(part) for token in part[1:]]
    named = {symbol_of(part): part for part in parts + inner if symbol_of(part) and not part[0].is_upright}
    called = {name for name in named if any(own.head and own.head.args for own in glossary.entries(name))}
    called = called - glossary.spatial | _RESERVED | glossary.arbitrary.keys()
    likely = {name for name in named if name in letters(body) or (use.args and named[name] in use.args)}
    entry = Entry(Head.of(use, likely - called), place, source=(use, body))
    try:
        _fill(glossary, entry, use, body, {name: part for name, part in named.items() if name not in called})
    except (InputError, Undecided) as why:
        return Entry(entry.head, place, flaw=why.cause if isinstance(why, InputError) else str(why))
    return entry


def _fill(glossary: Glossary, entry: Entry, use: Use, body: Phrase, named: dict[str, Phrase]) -> None:
    """A letter of the left side is a parameter if the formula depends on it, or on the function that it stands for."""
    senses, found = glossary.senses(body), keys(body)
    functions = senses.functions
    points = [name for name in named if name not in (*functions, THETA.value) and is_taken_at(body, name, functions)]
    twins = {
        name: twin
        for name in filter(glossary.is_free, named)
        if (twin := "".join(keys(glossary.aliases.get(name, []))) or senses.function_for(name))
        and not any(is_taken_at(body, key, [name]) for key in found)
    }
    text = glossary.respelled(body, named.keys() - twins.keys())
    held = {*letters(tokens := phrase(text)), *keys(tokens)}.union(*(own.letters for own in glossary.needed([text])))
    for key, part in named.items():
        name = to_text(read(typeset(written(part)), Vocabulary(variables={}, symbols=glossary.declared)))
        name = twins[key] if twins.get(key) in held else name
        if not held.isdisjoint((key, name)) and key not in points:
            entry.parameters[key] = name
    head = entry.head = Head.of(use, entry.parameters)
    has_bracket = any(token.opens_bracket for token in tokens) or any(own.functions for own in glossary.needed([text]))
    entry.functions = [
        name
        for key, name in entry.parameters.items()
        if has_bracket and (name in functions or any(is_taken_at(body, point, [key]) for point in {*found}))
    ]
    if not entry.functions:  # a prime is then a derivative in the first argument
        entry.parameters = dict(sorted(entry.parameters.items(), key=lambda item: item[0] in head.orders))
    suffix = "".join(word for word in head.words if word.isalnum() and word not in points)
    stem = f"{use.stem}_{suffix}" if suffix else use.stem
    names = (stem if count == 1 else f"{stem}_v{count}" for count in range(1, len(glossary.shared.by_name) + 99))
    taken = (glossary.ranged if head.args else glossary.declared, glossary.own, glossary.shared.by_name, _RESERVED)
    entry.name = next(name for name in names if not any(name in group for group in taken))
    signature = f"({', '.join(entry.parameters.values())})" if entry.parameters else ""
    entry.text = f"{entry.name}{signature} = {typeset(text)}"
    _check(glossary, entry)
    if entry.is_pointwise:
        entry.head = Head.of(use.without_point(), entry.parameters)
        entry.head = Head(use.stem, (), (), None) if head.words == points and not entry.parameters else entry.head
    entry.is_generic = _is_letter(use.stem) and not (entry.functions or head.words or entry.spatial)


@dataclass(frozen=True)
class Occasion:
    """Where an equation stands."""

    section: int
    block: Block | None  # the proof or example that it is in
    used: Collection[str]  # the letters in the displays of this section so far
    ever: Collection[str]  # and in all
    is_display: bool
    words: Surroundings
    explains: bool  # it follows a "where"


def definitions_in(glossary: Glossary, chain: Chain, occasion: Occasion) -> dict[int, Entry]:
    """The links that define a name, which is then in force. Links that are passed over for a later one have a flaw."""
    found, count, chain = dict[int, Entry](), len(chain.links), glossary.in_names(chain)
    for place, use in enumerate(map(head_of, chain.sides)):
        link = chain.links[at := min(place, count - 1)]
        if not use or not link.is_equation or at in found or use.stem == "Ebb":
            continue
        is_member = use.stem in glossary.spatial and "_" in use.scripts  # which could mean nothing else
        is_first = not place and (
            occasion.is_display or occasion.explains or is_member or not occasion.words.is_supposed
        )
        last = next((later for later in range(at, count) if not chain.links[later].is_equation), count)
        bodies = {later: chain.sides[later + 1] for later in range(place, last)} or {at: chain.sides[at]}
        is_due = link.is_defining or is_first or (0 < place < count and use.args)
        if not (is_due and _is_new(glossary, use, chain.sides[place], bodies[at], link.is_defining, occasion)):
            continue
        tried: dict[int, Entry] = {}
        for later, body in bodies.items():
            tried[later] = entry = entry_for(glossary, use, body, chain.links[later].place)
            if not entry.flaw:
                break
        if entry.flaw:
            if not place and use.stem not in glossary.declared and (occasion.is_display or not use.args):
                found[at] = adopted(glossary, tried[at], occasion)
        elif link.is_defining or _is_general(glossary, entry, use, body, occasion):
            is_passing = not (link.is_defining or entry.parameters or (entry.letters and occasion.is_display))
            is_example = use.stem in _ARBITRARY and not (link.is_defining or occasion.is_display)
            entry.is_local = (is_passing or is_example) and (entry.is_generic or not entry.letters)
            if not entry.functions and any(map(as_assumption, link.conditions)):
                entry.doubt = f"{entry.name} is defined only under a condition ({entry.place})"
            elif is_passing and not (occasion.is_display or occasion.explains or occasion.words.is_defining):
                is_reused = _is_letter(use.stem) and use.stem in glossary.shared.by_name
                entry.doubt = f"{use.stem} has had other values than that of {entry.place}" * is_reused
            found |= tried
            adopted(glossary, entry, occasion)
    return found


def adopted(glossary: Glossary, entry: Entry, occasion: Occasion) -> Entry:
    assert entry.head
    by_stem, shape = glossary.shared.by_stem, entry.head.shape
    entry.section, entry.block = occasion.section, None if entry.functions else occasion.block
    by_stem[shape.stem] = [*(own for own in by_stem.get(shape.stem, []) if own.head and own.head.shape != shape), entry]
    glossary.shared.by_name[entry.name] = entry
    return entry


def _is_general(glossary: Glossary, entry: Entry, use: Use, body: Phrase, occasion: Occasion) -> bool:
    """Not D(p, q) = 0, nor a value in one case, nor two letters that are said to be equal."""
    senses = glossary.senses(body)
    for name in (name for name in map(symbol_of, use.args or []) if name not in entry.parameters):
        is_law = (name in senses.functions or senses.function_for(name)) and not is_random(name)
        if is_law or not (name.isupper() or name == THETA.value or is_taken_at(body, name, senses.functions)):
            return False
    if use.args or entry.is_pointwise:
        return bool(letters(body)) and (bool(use.args) or not symbol_of(body))
    is_meant = occasion.words.is_defining or occasion.explains or not entry.is_generic
    return occasion.is_display or (bool(entry.letters) and not symbol_of(body) and is_meant)


def _is_new(glossary: Glossary, use: Use, side: Phrase, body: Phrase, is_defining: bool, occasion: Occasion) -> bool:
    known = None
    with suppress(InputError):
        known = glossary.lookup(use)
    name, is_function, is_in_body = [*letters(side), use.stem][0], use.stem in glossary.spatial, use.stem in keys(body)
    if use.stem in glossary.arbitrary and not ("^" in use.scripts or (use.scripts and is_in_body)):
        return False
    if (known and known[0].section is None) or (
        not use.args and (name in letters(body) or (name in CONSTANTS and not letters(body)))
    ):
        return False
    bare = use.without_point()
    if known and known[0].head and bool((bare if known[0].is_pointwise else use).args) == bool(known[0].head.args):
        is_again = occasion.explains or (not occasion.is_display and _may_be_reused(known[0], occasion))
        return _are_letters(known[1]) and (is_defining or (is_again and not known[0].functions) or bool(known[0].flaw))
    if is_function and {*keys(bare.scripts.get("_", [])), *map(symbol_of, bare.args or [])} <= {THETA.value}:
        is_unused = use.stem not in (*occasion.ever, *glossary.scores) and not is_in_body
        return is_unused and not glossary.functions_in(body).isdisjoint(keys(body))
    is_old = name in glossary.ranged or (name in occasion.ever and not occasion.explains)
    is_taken = name in occasion.used if occasion.is_display else is_old
    return bool(use.args) or is_defining or not is_taken


def _is_letter(stem: str) -> bool:
    plain = re.sub(f"(?<=.)(?:star|{'|'.join(ACCENTS.values())})", "", stem)
    return len(plain) == 1 or stem in GREEK_NAMES or plain in GREEK_NAMES


def _are_letters(values: Values) -> bool:
    return len({*map(symbol_of, values.values())} - {""}) == len(values)


def _is_reusable(entry: Entry) -> bool:
    return entry.head is not None and not entry.functions and _is_letter(entry.head.stem)


def _may_be_reused(entry: Entry, occasion: Occasion) -> bool:
    is_cued = not occasion.words.is_derived if occasion.is_display else occasion.words.is_defining
    return _is_reusable(entry) and (is_cued or entry.section != occasion.section)


def add_instances(glossary: Glossary, tokens: Phrase, place: str, occasion: Occasion) -> None:
    """D_f, for an arbitrary function f, defines D_g for each function g with which it is used."""
    for index, token in enumerate(tokens := glossary.resolved(tokens) if glossary.arbitrary else []):
        for own, body in filter(None, (entry.source for entry in glossary.entries(token.text))):
            use, old = use_at(tokens, index, mates(tokens)), symbol_of(own.scripts.get("_", []))
            name = (new := use.scripts.get("_", [token]))[0].text
            is_function = name in glossary.arbitrary or any(one.parameters for one in glossary.entries(name))
            if old in glossary.arbitrary and is_function and new != [token] and not glossary.lookup(use):
                body = [part for one in body for part in (new if one.text == old else [one])]
                entry = entry_for(glossary, replace(own, scripts=use.scripts), body, place)
                adopted(glossary, entry, occasion).is_local = True


def defined_apart(glossary: Glossary, chain: Chain, occasion: Occasion) -> Entry | None:
    """A member that its family's formula leaves undefined, as it may D_0."""
    use = head_of(glossary.resolved(chain.sides[0])) if chain.links[0].is_equation else None
    entry = entry_for(glossary, use, chain.sides[1], chain.links[0].place) if use and use.scripts else None
    return adopted(glossary, entry, occasion) if entry and entry.parameters and not entry.flaw else None


def put_in_doubt(glossary: Glossary, chain: Chain) -> None:
    """An equation that is unread may give a letter a new meaning."""
    with suppress(InputError):
        use = head_of(glossary.resolved(chain.sides[0])) if chain.links[0].is_equation else None
        entry, values = (use and glossary.lookup(use)) or (None, {})
        if entry and entry.section is not None and _is_reusable(entry) and _are_letters(values):
            entry.doubt = f"{entry.name} may be defined anew in what is unread ({chain.links[0].place})"


def redefined(glossary: Glossary, chain: Chain, occasion: Occasion) -> Entry | None:
    r"""An equation that is not proved may give a letter a new meaning, or define D_\beta beside D_\alpha."""
    chain = glossary.in_names(chain)
    use = head_of(chain.sides[0]) if chain.links[0].is_equation else None
    known = glossary.lookup(use) if use else None
    if not (use and known and (head := known[0].head) and _are_letters(known[1])):
        return None
    is_loose = [symbol_of(known[1][order]) for order in head.orders] != head.orders
    is_loose |= bool(head.upper) and "^" not in use.scripts
    is_again = known[0].section is not None and _may_be_reused(known[0], occasion)
    is_again &= use.stem not in keys(chain.sides[1])
    entry = entry_for(glossary, use, chain.sides[1], chain.links[0].place) if is_loose or is_again else None
    is_general = entry and (entry.flaw or _is_general(glossary, entry, use, chain.sides[1], occasion))
    return adopted(glossary, entry, occasion) if entry and is_general else None
