"""The names that a manuscript and its notation file define, and formulas in those names as the reader takes them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache

from symbolic_nbdpd.auditing import conventions
from symbolic_nbdpd.auditing.heads import Head, Use, use_at
from symbolic_nbdpd.auditing.phrases import (
    WORDS,
    Phrase,
    keys,
    kind_at,
    mates,
    phrase,
    raw,
    symbol_of,
    written,
)
from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.claims.setting import Reading, Setting
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.syntax.declarations import Declarations
from symbolic_nbdpd.syntax.manuscript import Block

_USED = re.compile(r"\\mathit\{(\w+)\}")
Read = tuple[Claim, Setting, Reading]
Values = dict[str, Phrase]


@dataclass(eq=False)
class Entry:
    """A definition. One of the notation file whose left side is in the plain spelling has no `head`."""

    head: Head | None
    place: str
    name: str = ""  # in the plain spelling; no other entry has it
    text: str = ""  # as a claim's `define` has it
    parameters: dict[str, str] = field(default_factory=dict)  # the plain name of each, in order
    functions: Collection[str] = ()  # those that are functions on the space
    plain: str = ""  # the text without the marks of its space, if that means the same
    letters: frozenset[str] = frozenset()  # on which it depends
    spatial: frozenset[str] = frozenset()  # those of them that are functions on the space
    is_pointwise: bool = False
    is_generic: bool = False  # a bare letter, for a number or a function of numbers, which may be used again
    flaw: str = ""  # why it could not be read
    section: int | None = None  # None for the notation file's
    block: Block | None = None  # with which it ends
    is_local: bool = False  # it ends with its section
    is_partial: bool = False  # it has conditions


@dataclass
class Names:
    """What holds under every setting: the manuscript's own definitions so far, its spaces and its logarithm."""

    spaces: set[str]
    log_base: int | None
    by_stem: dict[str, list[Entry]] = field(default_factory=dict)  # those in force
    by_name: dict[str, Entry] = field(default_factory=dict)


class Glossary:
    """The names in force under one setting."""

    def __init__(self, setting: Claim, shared: Names) -> None:
        self.setting, self.shared = replace(setting, define=(), assume=()), shared
        scope = Setting(self.setting).scope
        self.declared, self.arbitrary = {*scope.variables, *scope.functions, *scope.definitions}, scope.functions
        self.spatial = {name for name in scope.variables if scope.is_function(name)}
        self.ranged = self.declared.union(*(keys(phrase(text)) + re.findall(r"\w+", text) for text in setting.assume))
        self.own: dict[str, Entry] = {}
        self.aliases: Values = {}  # other letters for declared functions
        self.unread: set[Entry] = set()  # letters that have been met lately, whose definitions are unread

    def entries(self, stem: str) -> list[Entry]:
        own = [entry for entry in self.own.values() if (entry.head.stem if entry.head else entry.name) == stem]
        shared = self.shared.by_stem.get(stem, [])  # of which some were made where the letters had other sorts
        return own + [entry for entry in shared if entry.name not in self.declared and entry.spatial <= self.spatial]

    def functions_in(self, tokens: Phrase) -> set[str]:
        """The functions on the space, with those of these letters that are defined as such."""
        stems = {stem for name in keys(tokens) for stem in conventions.plainer(name)}
        return self.spatial | {stem for stem in stems if any(own.is_pointwise for own in self.entries(stem))}

    def is_free(self, name: str) -> bool:
        letters = (
            own for own in self.entries(name) if not (own.flaw or own.parameters or (own.head and own.head.words))
        )
        return name not in self.declared and not any(letters)

    def lookup(self, use: Use) -> tuple[Entry, Values] | None:
        """The definition that a use fits best. Raises `InputError` if two fit alike."""
        ranked: dict[tuple[object, ...], list[tuple[Entry, Head, Values]]] = {}
        for entry in self.entries(use.stem):
            if (head := entry.head) and (values := head.fit(use, has_index=entry.is_pointwise)) is not None:
                named = sum(order in keys(values[order]) for order in head.orders)
                is_exact = bool(head.upper) == ("^" in use.scripts)
                rank = bool(head.args), is_exact, not entry.flaw, len(head.words), named, entry.section is None
                ranked.setdefault(rank, []).append((entry, head, values))
        best, plain = ranked[max(ranked)] if ranked else [], self._plain(use)
        if len({tuple(head.orders) for _, head, _ in best}) > 1:
            raise InputError(f"this {use.stem} can be read as the one of {best[0][0].place} or of {best[-1][0].place}")
        return plain if not best or (plain and not best[-1][1].words) else best[-1][::2]

    def _plain(self, use: Use) -> tuple[Entry, Values] | None:
        """A name in the plain spelling may hold the scripts, as dTV and chi2 do. The others are left to the reader."""
        lower, upper = ("".join(keys(use.scripts.get(script, []))) for script in "_^")
        splits = [(lower + upper, ""), (upper, "_")] * bool(use.args) + [(lower, "^"), ("", "_^")]
        for taken, left in splits[: None if lower.islower() or use.args else -1 if lower else None]:
            for name, entry in self.own.items():
                is_other = "_" in left and lower.isupper()
                if not entry.head and name.replace("_", "") == use.stem + taken and not is_other:
                    return entry, {script: use.scripts[script] for script in left if script in use.scripts}
        return None

    def resolved(self, tokens: Phrase) -> Phrase:
        """With each other letter for a function as that, and each declared name such as P_X as one token."""
        tokens = [part for token in tokens for part in self.aliases.get(token.text, [token])]
        for at in reversed([at for at, token in enumerate(tokens) if kind_at(tokens, at + 1) == "_"]):
            end = at + (5 if kind_at(tokens, at + 2) == "{" else 3)
            for name in self.spatial & {(own := symbol_of(tokens[at:end])), own.replace("_", "")}:
                tokens[at:end] = [tokens[at]._replace(text=name, typed=rf"\mathit{{{name}}}")]
        return tokens

    def respelled(self, tokens: Phrase, hidden: Collection[str] = ()) -> str:
        """A formula with each defined name as a plain call. The `hidden` letters are parameters."""
        tokens = conventions.with_operands(self.resolved(tokens))
        functions = self.functions_in(tokens)
        tokens = conventions.with_measures(tokens, functions, lambda name: name not in hidden and self.is_free(name))
        tokens = conventions.with_spaces(tokens, self.shared.spaces, {*functions, *hidden})
        text = self._calls(tokens, {*hidden, *conventions.bound_in(tokens, functions)})
        return conventions.with_base(text, self.shared.log_base)

    def _calls(self, tokens: Phrase, hidden: Collection[str]) -> str:
        pairs, done, index = mates(tokens), tokens[:0], 0
        while index < len(tokens):
            token, before = tokens[index], kind_at(tokens, index - 1)
            is_label = before == "_" or [kind_at(tokens, index + step) for step in (-2, -1, 1)] == [*"_{}"]
            is_name = (
                token.kind in WORDS
                and token.text not in hidden
                and (not is_label or token.text in self.functions_in([token]) - self.spatial)
            )
            use = use_at(tokens[: index + 1] if before in ("^", "_") else tokens, index, pairs)
            found = self.lookup(use) if is_name else None
            if found and not (found[0].flaw and found[0].head and not found[0].head.args):
                text, index = self._call(*found, use, hidden)
                done.append(raw(text))
            else:
                self.unread |= {found[0]} if found else set()
                done.append(token)
                index += 1
        return written(done)

    def _call(self, entry: Entry, values: Values, use: Use, hidden: Collection[str]) -> tuple[str, int]:
        """A use as a call, and the place after it."""
        if entry.flaw:
            raise InputError(f"the definition of {use.stem} is unread ({entry.place}); give one under define")
        text, head = rf"\mathit{{{entry.name}}}" + "'" * use.primes, entry.head
        if not head:
            text += "".join(f"{script}{{{self._calls(part, hidden)}}}" for script, part in values.items())
            if not use.args or (len(use.args) == 1 and not entry.parameters):
                return text, use.args_at
            args = [self._argument(arg, hidden, "" if entry.functions else None) for arg in use.args]
            return text + "({})".format((r" \| " if len(args) == 2 and "_" in values else ", ").join(args)), use.end
        if not head.args and len(use.args or []) > 1:
            raise InputError(f"{use.stem} is defined without arguments ({entry.place})")
        limits, args = "", []
        for key, parameter in entry.parameters.items():
            value, sign = values[key], keys(values[key])[1:2] if key in head.orders else []
            limits += rf"\lim_{{{written(value)}}} " if sign == ["to"] else ""
            value = value[:1] if sign == ["to"] else value[2:] if sign == ["=="] else value
            args.append(self._argument(value, hidden, use.stem if parameter in entry.functions else None))
        text += f"({', '.join(args)})" if args else ""
        for script, own in (("_", head.lower), ("^", head.upper)):
            text += (
                f"{script}{{{self._calls(use.scripts[script], hidden)}}}" if script in use.scripts and not own else ""
            )
        text = rf"\sqrt{{{text}}}" if head.upper and "^" not in use.scripts else text
        return rf"\left({limits}{text}\right)" if limits else text, use.end if head.args else use.args_at

    def _argument(self, tokens: Phrase, hidden: Collection[str], taker: str | None) -> str:
        """With a `taker`, a letter may stand for a function on the space; if that has a name, one must."""
        if taker is None:
            return self._calls(tokens, hidden)
        functions = self.functions_in(tokens)
        text = self._calls(
            conventions.with_functions(tokens, functions, lambda name: name not in hidden and self.is_free(name)),
            hidden,
        )
        names = {*keys(phrase(text))}
        names = names.union(*(own.letters for own in self.needed([text]) if own.is_pointwise))
        if taker and names.isdisjoint((*self.spatial, *hidden)):
            raise InputError(
                f"{taker} takes a function on the space; if {written(tokens)} is one, declare it in densities"
            )
        return text

    def needed(self, texts: Iterable[str], seen: dict[str, Entry] | None = None) -> list[Entry]:
        """The definitions that some texts use, each after those that it uses."""
        seen = {} if seen is None else seen
        for text in texts:
            for name in _USED.findall(text) if "\\" in text else filter(self.own.get, re.findall(r"\w+", text)):
                if name not in seen and (entry := self.own.get(name) or self.shared.by_name.get(name)):
                    seen[name] = entry
                    self.needed([entry.text.partition("=")[2]], seen)
                    seen[name] = seen.pop(name)
        return list(seen.values())

    def read(self, statement: str, assume: Collection[str] = (), new: Entry | None = None) -> Read:
        """A statement as a claim with the definitions that it needs, and what it means. A `new` one is read alone.

        A definition holds on any space, so where its own is named otherwise than the statement's, it is given plainly.
        """
        assumed = () if new else (*self.setting.assume, *assume)
        entries = self.needed([new.text.partition("=")[2]] if new else [statement, *assumed])
        claim, last = replace(self.setting, statement=statement, assume=assumed), (new.text,) if new else ()
        texts = tuple(entry.plain if entry.is_pointwise and entry.plain else entry.text for entry in entries)
        try:
            return _read(replace(claim, define=texts + last))
        except InputError:
            with suppress(InputError):
                if texts != (plain := tuple(entry.plain or entry.text for entry in entries)):
                    return _read(replace(claim, define=plain + last))
            raise


@lru_cache(maxsize=256)
def _read(claim: Claim) -> Read:
    r"""Where the n of \sum_{i=1}^n stands elsewhere too, it is the number of points. The ends of a sum are whole."""
    try:
        setting = Setting(claim)
        return claim, setting, setting.read(setting.parse(claim.statement))
    except InputError as error:
        ends = re.match(r"(.*) is not known to be a whole number; declare", error.cause)
        if whole := ends and {*re.findall(r"[A-Za-z]\w*", ends[1])} - {entry[0] for entry in claim.declared.entries}:
            return _read(replace(claim, declared=claim.declared + Declarations.of({"integers": sorted(whole)})))
        size = re.match(r"(\w) is the size of the space", error.cause)
        if not size or (count := rf"{size[1]} = \sum 1") in claim.define:
            raise
    bounds = re.compile(
        rf"(\\sum\s*(?:\\limits\s*)?_\{{\s*\w)\s*=\s*1\s*\}}\s*\^\s*(?:\{{\s*{size[1]}\s*\}}|{size[1]})"
    )
    statement, *define = (bounds.sub(r"\1} ", text) for text in (claim.statement, *claim.define))
    declared = replace(claim.declared, entries=tuple(entry for entry in claim.declared.entries if entry[0] != size[1]))
    return _read(replace(claim, statement=statement, define=(count, *define), declared=declared))
