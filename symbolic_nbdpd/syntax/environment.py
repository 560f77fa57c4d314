"""What each name stands for at one place in a claim.

A definition is an abbreviation. Its arguments are elaborated where they were written, and its other symbols mean what
they mean where it is used. Each binder makes a variable that stands nowhere else, so nothing is captured by accident.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Self

from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.syntax.scope import Scope
from symbolic_nbdpd.terms.tree import Node, symbol

UNCLEAR = Node("const", (), "the point or a parameter")


class Environment(ABC):
    """One frame for each definition in use: its `arguments`, and the names that operators within it have `bound`."""

    def __init__(
        self, scope: Scope, bound: Mapping[str, Node], arguments: Mapping[str, Node], caller: Self | None
    ) -> None:
        self.scope, self.bound, self.arguments, self.caller = scope, bound, arguments, caller

    @abstractmethod
    def term(self, written: Node) -> Node:
        """What a text means here. The ranges that it adds to the assumptions stand in `assuming` nodes."""

    def frames(self) -> Iterator[Self]:
        frame: Self | None = self
        while frame:
            yield frame
            frame = frame.caller

    def owner(self, name: str) -> Self | None:
        """The nearest frame that binds a name or has it as a parameter."""
        frame: Self | None = self
        while frame and name not in frame.bound and name not in frame.arguments:
            frame = frame.caller
        return frame

    def value(self, name: str) -> Node | None:
        frame = self.owner(name)
        if frame is None or name in frame.bound:
            return frame and frame.bound[name]
        assert frame.caller
        return frame.caller.term(frame.arguments[name])

    def passed(self, written: Node) -> tuple[Node, Self]:
        """What a parameter was given, however often it was handed on, and where that was written."""
        frame = self.owner(written.value) if written.op == "sym" else None
        if frame and frame.caller and written.value not in frame.bound:
            return frame.caller.passed(frame.arguments[written.value])
        return written, self

    def binding(self, values: Mapping[str, Node]) -> Self:
        return type(self)(self.scope, {**self.bound, **values}, self.arguments, self.caller)

    def calling(self, arguments: Mapping[str, Node]) -> Self:
        """A function on the space that is handed on under its own name is no argument: it stays what it is."""
        own = {
            name: arg for name, arg in arguments.items() if arg is not symbol(name) or not self.scope.is_function(name)
        }
        return type(self)(self.scope, {}, own, self) if own else self

    def reaching(self, name: str, value: Node) -> Self:
        """Bind a name here and in the arguments. If it is a parameter, it is what was passed for it that is bound there."""
        caller, passed = self.caller, self.arguments.get(name, symbol(name))
        if caller and passed.op == "sym":
            is_local = name in self.bound and caller.bound.get(passed.value) is not self.bound[name]
            if not is_local:
                caller = caller.reaching(passed.value, value)
            elif any(passed.value in caller.mentions(arg) for key, arg in self.arguments.items() if key != name):
                raise Undecided(f"a definition binds {name} twice, and its argument has {passed.value} too; rename one")
        return type(self)(self.scope, {**self.bound, name: value}, self.arguments, caller)

    def mentions(self, written: Node) -> frozenset[str]:
        """The names on which a text depends, those in the arguments that it uses included."""
        names = self.scope.uses(written, frozenset(self.arguments))
        for name in self.scope.uses(written).intersection(self.arguments) if self.caller else ():
            names |= self.caller.mentions(self.arguments[name]) if self.caller else frozenset()
        return names

    def reaches(self, name: str, body: Node, operator: str) -> bool:
        """Whether an operator's variable is that of the arguments too: so it is, if the definition does not use it."""
        others = frozenset(self.arguments) - {name}
        used = others & self.scope.uses(body) if self.caller else frozenset()
        if not self.caller or name not in self.scope.uses(body, others):
            if used and name in self.arguments and self.arguments[name].op != "sym":
                raise InputError(
                    f"{name} is the variable of {operator} in a definition, so its argument must be a symbol"
                )
            return True
        is_function = self.scope.is_function(name)
        if name not in self.arguments and (operator != "lim" or is_function):
            for other in sorted(used):  # a parameter that is named as a density stands for one that is held fixed
                if name in self.caller.mentions(self.arguments[other]) and (
                    is_function or not self.scope.is_function(other)
                ):
                    raise Undecided(
                        f"a definition takes {operator} in {name}, and its argument has {name} too; rename one"
                    )
        return False

    def under(self, name: str, value: Node, body: Node, operator: str) -> Self:
        """The environment in the body of an operator that gives a name this value."""
        inner = self.reaching(name, value) if self.reaches(name, body, operator) else self.binding({name: value})
        self.scope.moved.update(inner.names_of(value))
        return inner

    def outside_definitions(self) -> Self:
        """What operators have bound, without the definitions' parameters, of which assumptions know nothing."""
        bound: dict[str, Node] = {}
        for frame in reversed(list(self.frames())):
            own = frame.bound.items()
            bound |= {name: value for name, value in own if name not in frame.arguments or value not in bound.values()}
        return type(self)(self.scope, bound, {}, None)

    def names_of(self, value: Node) -> list[str]:
        return [name for name, other in self.outside_definitions().bound.items() if other is value]

    def point(self) -> Node | None:
        """Under a model, where its functions are taken."""
        own = self.scope.support and self.scope.support.point
        value = own and self.value(own.value)
        return own if value is None or value is UNCLEAR else value

    def in_bracket(self) -> Self:
        """A bracket has a point of its own. A parameter that has the point's name might there be either."""
        point = self.scope.support and self.scope.support.point
        if not point or not self.owner(point.value):
            return self
        bound, passed = (
            {name: value for name, value in self.bound.items() if name != point.value},
            self.arguments.get(point.value),
        )
        if passed and passed is not symbol(str(point.value)):
            bound[point.value] = UNCLEAR
        return type(self)(self.scope, bound, self.arguments, self.caller and self.caller.in_bracket())
