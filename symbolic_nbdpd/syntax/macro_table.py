"""What each macro means at each moment of a manuscript. A meaning that is not certain is a flaw, and is refused."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.syntax.inclusion import INCLUDERS
from symbolic_nbdpd.syntax.latex.spellings import ACCENTS, ANNOTATIONS, SPELLINGS, words
from symbolic_nbdpd.syntax.macros import DEFINERS, Macro, Piece, Source, expanded, text_of

_AHEAD = 100  # pieces in which a command names its macro
PREFIXES = (r"\global", r"\long", r"\outer", r"\protected")
_GLOBAL = re.compile(r"\\(?:cs|protected@)?[gx]|\\cs$")  # as \global, \xdef and \csgdef are
# Other commands that change the macro which they name first: those of LaTeX's kernel, etoolbox, pgf and their like.
_CHANGER = re.compile(
    r"""\\(?:cs[gex]?(?:def|undef|let)\w*|letcs|g?undef|@name\w*def|\w*(?:chardef|appto|preto|patch)\w*|g@addto@macro
    |\w*(?:robustcmd|Command\w*|Macro|macro)|futurelet|protected@[ex]def|read|cs)""",
    re.VERBOSE,
)
_PROGRAMMING = re.compile(r"\\(?:.*@|if(?!f$)|endinput$)")
_LAYOUT = {name for name, (kind, _) in SPELLINGS.items() if kind in ("layout", "space", "break")} | ANNOTATIONS
_LAYOUT |= {r"\it", r"\sf", r"\tt", r"\maketitle", *INCLUDERS}
_OTHERS = words(
    "left right big Big bigg Bigg text operatorname cal bf overset underset stackrel underbrace overbrace xrightarrow "
    "begin end ref eqref binom dots ldots section subsection"
)
_STANDARD = {*SPELLINGS, *_LAYOUT, *(f"\\{name}" for name in (*ACCENTS, *_OTHERS))}
_DELIMITERS = (r"\(", r"\)", r"\[", r"\]")  # which some redefine as parentheses


class _Group(NamedTuple):
    opener: str
    doubt: str  # why what it defines may outlast it, or not happen at all
    outer: dict[str, Macro | None]  # the meanings that come back when it ends


def changes_macros(command: str) -> bool:
    return command in DEFINERS or bool(_CHANGER.fullmatch(command))


class MacroTable:
    def __init__(self) -> None:
        self.moment = 0  # the number of changes so far
        self._history: dict[str, list[tuple[int, Macro | None]]] = {}
        self._groups = [_Group("", "", {})]
        self._reached: dict[Macro, set[str]] = {}

    def meaning(self, name: str) -> Macro | None:
        return self._history[name][-1][1] if name in self._history else None

    def throughout(self, name: str, first: int, last: int) -> Macro | None:
        """The meaning from one moment to another."""
        changes = self._history.get(name, [])
        known, later = (bisect_right(changes, moment, key=lambda change: change[0]) for moment in (first, last))
        if later > known:
            return Macro(flaw="it is redefined within this display")
        return changes[known - 1][1] if known else None

    def _set(self, name: str, macro: Macro | None) -> None:
        self.moment += 1
        self._history.setdefault(name, []).append((self.moment, macro))
        self._reached.clear()

    def assign(self, name: str, macro: Macro | None, *, everywhere: bool = False) -> None:
        if everywhere:
            for group in self._groups:
                group.outer.pop(name, None)
        else:
            self._groups[-1].outer.setdefault(name, self.meaning(name))
        self._set(name, macro)

    def restore_layout(self) -> None:
        r"""A class sets up \rm, \label, \input and the like in its own way, and they keep their usual sense."""
        for name in sorted(_LAYOUT):
            if (macro := self.meaning(name)) and (macro.flaw or name not in _DELIMITERS):
                self.assign(name, None, everywhere=True)

    @property
    def depth(self) -> int:
        return len(self._groups)

    def end_library(self, depth: int) -> None:
        r"""A package leaves no group open. If it reworks \frac or \sum in inner commands, they keep their sense."""
        del self._groups[depth:]
        for name in sorted(_STANDARD.intersection(self._history)):
            is_letter = SPELLINGS.get(name, ("",))[0] == "name"
            if (macro := self.meaning(name)) and ("@" in "".join(self.reach(macro)) or (macro.flaw and not is_letter)):
                self.assign(name, None, everywhere=True)

    def _has_meaning(self, name: str) -> bool:
        return bool(self.meaning(name)) or name in SPELLINGS

    @property
    def opener(self) -> str:
        """Of the innermost group."""
        return self._groups[-1].opener

    def open(self, opener: str, doubt: str = "") -> None:
        self._groups.append(_Group(opener, doubt, {}))

    @property
    def in_doubt(self) -> bool:
        return bool(self._groups[-1].doubt)

    def close(self, *, is_formula: bool = False) -> None:
        """End a group. Any but a formula's end also ends a formula that a stray `$` seemed to open within it."""
        while len(self._groups) > 1:
            group = self._groups.pop()
            for name, macro in group.outer.items():
                self._set(name, macro)
                if group.doubt and self._has_meaning(name):
                    self.assign(name, Macro(flaw=group.doubt))
            if is_formula or group.opener[0] != "$":
                return

    def define(self, source: Source, first: Piece, *, is_conditional: bool) -> None:
        """Carry out the definition that starts with this command or prefix, if one does."""
        commands = [first]
        while commands[-1].text in (*PREFIXES, r"\expandafter") and source.peek().startswith("\\"):
            commands.append(source.waiting.pop())
        owner, everywhere = commands[-1], any(_GLOBAL.match(command.text) for command in commands)
        if owner.text not in DEFINERS:
            if changes_macros(owner.text):
                return self._change(source, owner, everywhere=everywhere)
            return source.push(commands[1:][-1:])
        if source.peek() == "}":  # the command is only handed on
            return None
        is_built = source.peek() == r"\csname" or any(command.text == r"\expandafter" for command in commands)
        if is_built:
            source.push([Piece(self._target(source, owner), owner.place)])
        name, macro = DEFINERS[owner.text](source, owner, self.meaning)
        if owner.text == r"\providecommand" and name in SPELLINGS:
            return None
        old = self.meaning(name)
        is_same = old and macro and not old.flaw and text_of(old.body) == text_of(macro.body)
        doubts = (group.doubt for group in self._groups if everywhere and group.doubt)
        doubt = f"its meaning depends on a conditional ({owner.place})" if is_conditional else next(doubts, "")
        if is_built:
            self._spoil(name, rf"it is made with \expandafter ({owner.place})", everywhere=everywhere)
        elif doubt and self._has_meaning(name) and not is_same:
            self.assign(name, Macro(flaw=doubt), everywhere=everywhere)
        elif owner.text == r"\newcommand" and old and not is_same:
            self.assign(name, Macro(flaw=rf"\newcommand defines it twice ({owner.place})"))
        else:
            self.assign(name, macro, everywhere=everywhere)
        return None

    def _change(self, source: Source, owner: Piece, *, everywhere: bool) -> None:
        """A command whose effect is not followed leaves the macro that it names unknown."""
        name = self._target(Source(reversed(source.waiting[-_AHEAD:])), owner)
        self._spoil(name, f"{owner.text} may have changed its meaning ({owner.place})", everywhere=everywhere)

    def _spoil(self, name: str, flaw: str, *, everywhere: bool) -> None:
        r"""A name that is known only up to a `?`, as that of \csname k\thesection\endcsname is, spoils all like it."""
        stem, unknown, _ = name.partition("?")
        for other in [other for other in self._history if other.startswith(stem)] if unknown else [name]:
            self.assign(other, Macro(flaw=flaw), everywhere=everywhere)

    def _target(self, source: Source, owner: Piece) -> str:
        r"""Read the macro that a command names: \k, {\k}, {k} or \csname k\endcsname."""
        while source.accept("*") or source.accept(r"\expandafter") or source.accept(r"\noexpand"):
            pass
        if owner.text == r"\cs":  # expl3, as in \cs_set:Npn \k
            while source.peek()[:1] not in ("\\", "{", ""):
                source.waiting.pop()
        try:
            is_spelled = source.accept(r"\csname")
            parts = source.until(r"\endcsname", owner) if is_spelled else source.argument(owner)
        except InputError:
            return ""
        is_spelled |= text_of(parts).startswith(r"\csname") or bool(re.match(r"\\(?:cs.|@name)", owner.text))
        if not is_spelled:
            return text_of(parts)
        letters = [part for part in parts if part.text not in (r"\csname", r"\endcsname")]
        try:
            return "\\" + re.sub(r"[\\#].*", "?", text_of(expanded(letters, self.meaning)), flags=re.DOTALL)
        except InputError:
            return "\\?"

    def reach(self, macro: Macro) -> set[str]:
        """The commands that a macro may come to, through other macros too."""
        if macro not in self._reached:
            found, waiting = set[str](), [macro]
            while waiting:
                for name, is_final in {(piece.text, piece.final) for piece in waiting.pop().body}:
                    if name[0] == "\\" and name not in found:
                        found.add(name)
                        waiting += [inner] if not is_final and (inner := self.meaning(name)) else []
            self._reached[macro] = found
        return self._reached[macro]

    def carry_out(self, macro: Macro, use: Piece, source: Source) -> bool:
        """Expand a macro that defines others or reads a file, unless it holds programming. Gives whether it did."""
        reached = self.reach(macro)
        is_plain = not any(_PROGRAMMING.match(name) and not changes_macros(name) for name in reached)
        has_effect = any(map(changes_macros, reached)) or not INCLUDERS.isdisjoint(reached)
        if is_plain and not macro.flaw and use.text not in reached and has_effect:
            with suppress(InputError):  # its arguments are elsewhere, so it is itself an argument
                source.expand(use, macro)
                return True
        self.doubt(macro, use, source)
        return False

    def doubt(self, macro: Macro, use: Piece, source: Source) -> None:
        """Whatever code that is not carried out may redefine is unknown once that has been used."""
        reached = self.reach(macro)
        if not (changers := [name for name in reached if changes_macros(name) or name in PREFIXES]):
            return
        names = [name for body in (macro, *map(self.meaning, sorted(reached))) if body for name in self._targets(body)]
        if any(name.startswith("#") for name in names):  # an argument, which is taken to be on the same line
            names += [
                piece.text
                for piece in source.waiting[-_AHEAD:]
                if piece.place == use.place and self.meaning(piece.text)
            ]
        for name in (name for name in names if self._has_meaning(name) or name[2:].endswith("?")):
            flaw = f"{use.text} may have changed its meaning ({use.place})"
            self._spoil(name, flaw, everywhere=any(map(_GLOBAL.match, changers)))

    def _targets(self, macro: Macro) -> Iterator[str]:
        for index, piece in enumerate(macro.body):
            if changes_macros(piece.text):
                yield self._target(Source(macro.body[index + 1 : index + _AHEAD]), piece)
