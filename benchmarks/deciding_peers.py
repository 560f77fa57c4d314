"""Claims as SymPy and Maxima can state them, and a driver for each. `deciding.py` runs the comparison.

The peers get a head start: definitions, derivatives and fixed symbols are already expanded, each bracket is a symbol,
and they need not show that anything is real. Each takes the limits, refutes if the sides differ at one point of the
domain, and otherwise tries to reduce their difference to zero.
"""

import os
import select
import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from time import perf_counter

import sympy

from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.claims.setting import Setting
from symbolic_nbdpd.syntax.symbolic import to_sympy
from symbolic_nbdpd.terms import tree

CAP = 10  # seconds a claim


@dataclass
class Problem:
    """A claim as the peers get it: two sides, and for each symbol its bounds (relation, number) and one value."""

    claim: Claim
    sides: tuple[tree.Node, ...]
    bounds: dict[str, list[tuple[str, Fraction]]]
    point: dict[str, Fraction]


class CannotState(Exception):
    """The peers have no faithful form of the claim."""


def stated(claim: Claim) -> Problem:
    """An equation, expected proved or refuted, with no model, declaration or arbitrary function, whose assumptions
    each compare a symbol with a number, and whose brackets hold monomials in p, q and s that no limit moves."""
    if claim.expect == "unproved" or claim.model or claim.declared.keys:
        raise CannotState
    setting, names, bounds = Setting(claim), {}, {}
    statement = setting.read(setting.parse(claim.statement)).statement
    if statement.claim.value != "==":
        raise CannotState

    def named(key: object, positive: bool) -> tree.Node:
        name = names.setdefault(key, f"v{len(names)}")
        bounds.setdefault(name, [(">", Fraction(0))] if positive else [])
        return tree.symbol(name)

    def plain(node: tree.Node, again) -> tree.Node | None:
        if node.op == "sym":
            return named(node.value, node.value.positive)
        if node.op == "bracket":
            powers = exponents(node)
            return tree.number(powers[2] == 0) if powers in MASSES else named(powers, powers[2] == 0)
        if node.op == "lim":
            return limit(node.value, *map(again, node.args))
        if node.op in ("apply", "diff", "member", "at", "cases", *tree.RANGING) or node.value == "polygamma":
            raise CannotState
        return None

    def limit(side: str, body: tree.Node, variable: tree.Node, point: tree.Node, *confined: tree.Node) -> tree.Node:
        for _, kind, end in map(bound, confined):
            if point.op == "num" and end == point.value:
                side = side or {">": "+", "<": "-"}.get(kind[0], "")
            bounds[variable.value].append((kind, end))
        return tree.limit(body, variable, point, side)

    sides = tree.rewrite(tree.bare(statement.claim), plain).args
    for name, kind, end in (bound(fact) for fact in statement.hypotheses if fact.symbols):
        if name in names:
            bounds[names[name]].append((kind, end))
    return Problem(claim, sides, bounds, {name: inside(bounds[name], index) for index, name in enumerate(bounds)})


MASSES = {(1, 0, 0), (0, 1, 0), (1, 0, 1)}  # <p>, <q> and <p*s>


def exponents(bracket: tree.Node) -> tuple[sympy.Expr, ...]:
    """The powers of p, q and s in a bracket. Brackets with different powers are independent."""
    integrand = bracket.args[0]
    if integrand.ops & {"bracket", "lim", "apply", "diff", "member", "at"} or any(
        "#" in name for name in integrand.symbols
    ):
        raise CannotState
    densities = sympy.symbols("p q s", positive=True)
    monomial = to_sympy(integrand, lambda name: sympy.Symbol(name, positive=name in "pqs" or None))
    found = sympy.powsimp(sympy.expand_power_base(monomial)).as_powers_dict()
    if not found.keys() <= {*densities, 1} or any(sympy.S(power).has(*densities) for power in found.values()):
        raise CannotState
    return tuple(sympy.cancel(found.get(density, 0)) for density in densities)


def bound(fact: tree.Node) -> tuple[str, str, Fraction]:
    if fact.op == "rel" and fact.value != "==":
        turned = fact.value.translate(str.maketrans("<>", "><"))
        for name, kind, end in (fact.args[0], fact.value, fact.args[1]), (fact.args[1], turned, fact.args[0]):
            if name.op == "sym" and end.ops <= {"num", "neg", "div"}:
                return name.value, kind, Fraction(str(to_sympy(end)))
    raise CannotState


def ends(bounds: list[tuple[str, Fraction]]) -> tuple[Fraction | None, Fraction | None]:
    low, high = ([end for kind, end in bounds if kind[0] == sign] for sign in "><")
    return max(low, default=None), min(high, default=None)


def inside(bounds: list[tuple[str, Fraction]], index: int) -> Fraction:
    """A value of no special kind. It is negative if it may be, since that is where identities fail."""
    (low, high), share = ends(bounds), Fraction(17 + 29 * index % 67, 101)
    if low is None:
        return min(high or 0, 0) - 2 * share
    return low + share * (2 if high is None else high - low)


class OutOfTime(BaseException):
    """Not an Exception, which SymPy would catch."""


def by_sympy(problem: Problem) -> tuple[str, float]:
    def stop(*_: object) -> None:
        raise OutOfTime

    signal.signal(signal.SIGALRM, stop)
    verdict, start = "undecided", perf_counter()
    with suppress(Exception, OutOfTime):
        try:
            signal.setitimer(signal.ITIMER_REAL, CAP)
            verdict = sympy_verdict(problem)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    return verdict, perf_counter() - start


def sympy_verdict(problem: Problem) -> str:
    """SymPy's symbols can be told only their signs, so its own "no" counts only if the bounds say no more."""
    known, flags = {}, {">": "positive", ">=": "nonnegative", "<": "negative", "<=": "nonpositive", "!=": "nonzero"}
    for name, bounds in problem.bounds.items():
        signs = [kind[0] if end else kind for kind, end in bounds if end == 0 or kind[0] == "<>"[end > 0]]
        known[name] = sympy.Symbol(name, real=True, **{flags[kind]: True for kind in signs})
    point = {known[name]: value for name, value in problem.point.items()}
    limits = dict.fromkeys(node for node in tree.walk(*problem.sides) if node.op == "lim")
    for name in known.keys() - {node.args[1].value for node in limits} if limits else ():
        if (low := ends(problem.bounds[name])[0]) and low > 0:  # which order of growth wins may hang on this bound
            point[known[name]] -= low
            known[name] += sympy.Rational(low)

    def converted(root: tree.Node) -> sympy.Expr:
        named = tree.rewrite(root, lambda node, _: tree.symbol(limits[node]) if node.op == "lim" else None)
        return to_sympy(named, known.__getitem__)

    for index, node in enumerate(list(limits)):
        body, variable, end = map(converted, node.args)
        values = [sympy.limit(body, variable, end, side) for side in ("+" if end.is_infinite else node.value or "+-")]
        if values[0] != values[-1] and sympy.simplify(values[0] - values[-1]) != 0:
            return "refuted"
        limits[node] = f"limit{index}"
        known[limits[node]] = values[0]
    left, right = map(converted, problem.sides)
    if left.has(sympy.Limit) or right.has(sympy.Limit):
        return "undecided"
    if left == right:
        return "proved"
    numbers = {symbol: sympy.Float(sympy.Rational(value), 60) for symbol, value in point.items()}
    gap = abs((left - right).xreplace(numbers).evalf(60))
    if gap.is_comparable and gap > 1e-30:
        return "refuted"
    only_signs = not any(end for bounds in problem.bounds.values() for _, end in bounds)
    return {True: "proved", False: "refuted" if only_signs else "undecided", None: "undecided"}[left.equals(right)]


MAXIMA_DRIVER = """
:lisp (progn (defun retrieve (&rest question) (merror "a question")) (values))
(display2d: false, nolabels: true, errormsg: false, ratprint: false, fpprec: 60, taylor_simplifier: 'radcan,
  gamma_expand: true, apply(declare, [makelist(concat(v, k), k, 0, 40), noninteger]))$
lim(f, x, a, side) := block([t: []],
  if freeof(abs, signum, inf, minf, [f, a]) then t: errcatch(ratdisrep(taylor(f, x, a, 0))),
  if t # [] and freeof(x, t) then t[1] else apply(limit, append([f, x, a], side)))$
decide(l, r, point) := block([d, gap],
  if not freeof(inf, r) then r: limit(r),
  if not freeof(nounify(limit), [l, r]) then return(undecided),
  if not freeof(und, ind, infinity, [l, r]) then return(refuted),
  if l = r then return(proved),
  if not freeof(inf, minf, [l, r]) then return(refuted),
  d: l - r, gap: errcatch(abs(bfloat(subst(bfloat(point), d)))),
  if gap # [] and numberp(gap[1]) and gap[1] > 1b-30 then return(refuted),
  thru 3 while d # 0 do d: radcan(d),
  if d # 0 then d: radcan(exponentialize(makegamma(d))),
  if d = 0 then proved else undecided)$
"""
MAXIMA_NAMES = {"sign": "signum", "Gamma": "gamma", "digamma": "psi[0]", "pi": "%pi", "e": "%e", "oo": "inf"}


def maxima_text(node: tree.Node) -> str:
    args = [maxima_text(arg) for arg in node.args]
    if node.op == "lim":
        point = "minf" if args[2] == "(-inf)" else args[2]
        return f"lim({args[0]}, {args[1]}, {point}, [{ {'+': 'plus', '-': 'minus', '': ''}[node.value] }])"
    if node.op in ("sym", "const", "fn"):
        return MAXIMA_NAMES.get(node.value, node.value) + "".join(f"({arg})" for arg in args)
    if node.op in ("num", "neg"):
        return f"(-{args[0]})" if args else f"({node.value})"
    return "(" + {"add": "+", "mul": "*", "div": "/", "pow": "^"}[node.op].join(args) + ")"


class Maxima:
    """One process, started again only after a claim has run out of time."""

    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None

    def ask(self, program: str) -> str | None:
        os.write(
            self.process.stdin.fileno(), f'{program} (print("answer", answer, "end"), ?finish\\-output())$\n'.encode()
        )
        deadline, received = perf_counter() + CAP, b""
        while b" end" not in received.partition(b"answer")[2]:
            if not select.select([self.process.stdout], [], [], max(deadline - perf_counter(), 0))[0]:
                return self.close()
            received += os.read(self.process.stdout.fileno(), 2**16)
        return received.partition(b"answer")[2].decode()

    def close(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
        self.process = None

    def __call__(self, problem: Problem) -> tuple[str, float]:
        if not self.process:
            self.process = subprocess.Popen(["maxima", "--very-quiet"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            self.ask(MAXIMA_DRIVER)
        facts = ", ".join(
            f"notequal({name}, {end})" if kind == "!=" else f"{name} {kind} {end}"
            for name, bounds in problem.bounds.items()
            for kind, end in bounds
        )
        point = ", ".join(f"{name} = {value}" for name, value in problem.point.items())
        question = f"decide({', '.join(map(maxima_text, problem.sides))}, [{point}])"
        start = perf_counter()
        answer = self.ask(f"(assume({facts}), answer: errcatch({question}), forget({facts}))$") or ""
        return next((word for word in ("proved", "refuted") if word in answer), "undecided"), perf_counter() - start
