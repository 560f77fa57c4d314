"""Syntax trees, and a parser for the plain spelling."""

import operator
import re
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

RELATIONS = ("==", "!=", "<=", ">=", "<", ">")
CONSTANTS = ("pi", "e", "oo", "EulerGamma")
ORDER = {"==": operator.eq, "!=": operator.ne, ">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
RANGING = ("integral", "sum", "sup", "inf")
OPERATORS = ("lim", "subs", "diff", *RANGING)  # their arguments are a body, a variable, and a point, an order or ends
_TOKEN = re.compile(r"\d+\.?\d*(?:e[-+]?\d+)?|[A-Za-z]\w*'*|->|[=!<]=|>=(?!=)|\S")


class Tree(NamedTuple):
    """`op` is num, name, call, neg, bracket, and, forall, one of + - * / ^, a relation or an operator."""

    op: str
    args: tuple = ()
    value: Any = None  # a number, a name, or the side of a limit

    def having(self, place, arg):
        return self._replace(args=(*self.args[:place], arg, *self.args[place + 1 :]))

    def mapped(self, change):
        return self._replace(args=tuple(map(change, self.args)))


def name(text):
    return Tree("name", (), text)


def number(value):
    return Tree("num", (), value)


def walk(tree):
    yield tree
    for arg in tree.args:
        yield from walk(arg)


def replaced(tree, path, new):
    """The tree with `new` at the end of a path of argument places."""
    return tree.having(path[0], replaced(tree.args[path[0]], path[1:], new)) if path else new


def links(claim):
    return claim.args if claim.op == "and" else (claim,)


def quantified(forall):
    """The variable of a `forall`: the name itself, the middle of a chain, or the first side that is a name."""
    scope = forall.args[0]
    if scope.op == "and":
        return scope.args[0].args[1].value
    return next(side.value for side in (scope, *scope.args) if side.op == "name")


@lru_cache(maxsize=4096)
def parse(text):
    parser = _Parser(text)
    tree = parser.claim()
    parser.expect("")
    return tree


class _Parser:
    def __init__(self, text):
        self.text, self.waiting = text, ["", "", *reversed(_TOKEN.findall(text))]

    def take(self, *tokens):
        return self.waiting.pop() if self.waiting[-1] in tokens else None

    def expect(self, token):
        if self.waiting.pop() != token:
            raise SyntaxError(f"{token or 'the end'} is due in {self.text}")

    def claim(self):
        left, found = self.sum(), []
        while sign := self.take(*RELATIONS):
            found.append(Tree(sign, (left, left := self.sum())))
        return Tree("and", tuple(found)) if found[1:] else found[0] if found else left

    def sum(self):
        tree = self.product()
        while self.waiting[-2] != ")" and (sign := self.take("+", "-")):  # before a ")" it is the side of a limit
            tree = Tree(sign, (tree, self.product()))
        return tree

    def product(self):
        tree = self.power()
        while sign := self.take("*", "/"):
            tree = Tree(sign, (tree, self.power()))
        return tree

    def power(self):
        if self.take("-"):
            return Tree("neg", (self.power(),))
        base = self.atom()
        return Tree("^", (base, self.power())) if self.take("^") else base

    def atom(self):
        token = self.waiting.pop()
        if token in ("(", "<"):
            inner = self.sum()
            self.expect(")" if token == "(" else ">")
            return inner if token == "(" else Tree("bracket", (inner,))
        if token[:1].isdigit():
            return number(Fraction(token))
        if not token[:1].isalpha():
            raise SyntaxError(f"a formula is due in {self.text}")
        return self.call(token) if self.take("(") else name(token)

    def call(self, head):
        args = [self.claim()]
        while self.take(",", "->"):
            args.append(self.claim())
        side = self.take("+", "-")
        self.expect(")")
        if head == "diff" and len(args) == 2:
            args.append(number(Fraction(1)))
        return Tree(head, tuple(args), side) if head in (*OPERATORS, "forall") else Tree("call", tuple(args), head)
