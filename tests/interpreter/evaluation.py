"""The value of a tree at a point. No tree is rewritten: an operator evaluates its body in a changed environment."""

import operator
from fractions import Fraction
from typing import NamedTuple

from mpmath import mp

from interpreter import numerics
from interpreter.binders import BRANCHING, Binders
from interpreter.derived import GENERATORS, QUANTITIES, Quantities
from interpreter.environments import Argument, Env, Missing, Store, constant, family, passing
from interpreter.models import MODELS, bound_names
from interpreter.numerics import NoLimit, Undefined, Unsettled, close, derivative, divide, power, real, total
from interpreter.trees import ORDER, Tree, links, name, number, parse, quantified

PROBES = tuple(map(Fraction, ("0", "1/100", "1/3", "1", "5/2", "12", "-1/100", "-1", "-12")))  # for a `forall`
_ARITHMETIC = {"+": total, "-": lambda a, b: total(a, -b), "*": operator.mul, "/": divide, "^": power}
_SUMS = (_ARITHMETIC["+"], _ARITHMETIC["-"])
_CONSTANTS = {"pi": mp.pi, "e": mp.e, "oo": mp.inf, "EulerGamma": mp.euler}


class Effort(NamedTuple):
    digits: int = 30
    cancellation: int = 3  # see numerics.limit


class Interpreter(Binders):
    """A case at one point. Its methods raise `Undefined` outside the domain, and `Unsettled` if they cannot tell."""

    def __init__(self, case, point, effort=Effort()):  # noqa: B008 (it is frozen)
        self.case, self.point, self.effort = case, point, effort
        self.depth, self.inexact, self.moved_by_limit = 0, False, False
        self.rough = False  # whether a quadrature, or the like, has been used
        entries = {key: constant(value) for key, value in point.values.items()}
        place, formulas = 0, case.fixed
        if case.model:
            formulas = {key: parse(text) for key, text in bound_names(case.family).items()} | formulas
            place = lambda: real(Store(point.values)["x"])  # noqa: E731
            entries["x"] = lambda store, place: place()
        else:
            entries |= {key: lambda _, place, c=column: real(c[place]) for key, column in point.columns.items()}
        for key, tree in formulas.items():
            entries[key] = lambda store, place, tree=tree: self._value(tree, Env(store, place, {}))
        self.top = Env(Store(entries), place, {})

    def value(self, tree):
        with mp.workdps(self.effort.digits):
            return self._value(tree, self.top)

    def holds(self, claim, place=None):
        with mp.workdps(self.effort.digits):
            return self._holds(claim, self.top if place is None else self.top.at(place))

    def _holds(self, claim, env):
        if claim.op == "and":
            return all([self._holds(link, env) for link in claim.args])  # noqa: C419 (each link must be defined)
        if claim.op == "forall":
            return all(self._holds(claim.args[1], there) for there in self._instances(claim, env))
        if claim.op not in ORDER:
            raise Unsettled("this claim is no relation")
        self.inexact = False
        left, was_inexact, self.inexact = self._value(claim.args[0], env), self.inexact, False
        right = self._value(claim.args[1], env)
        self.inexact |= was_inexact
        tolerance = 10.0 ** -(self.effort.digits // 3 if self.inexact else 2 * self.effort.digits // 3)
        if self.inexact and self.rough:
            tolerance = numerics.QUADRATURE_ERROR
        return ORDER[claim.op](left, left if close(left, right, tolerance, self.inexact) else right)

    def _instances(self, forall, env):
        """The variable takes fixed values, the point's own values, and values at and beside the ends of its range."""
        variable, bounds = quantified(forall), () if forall.args[0].op == "name" else links(forall.args[0])
        ends = [self._value(side, env) for bound in bounds for side in bound.args if side != name(variable)]
        beside = [end + gap for end in ends for gap in (0, 2**-14, -(2**-14), 1)]
        for value in dict.fromkeys((*self.point.hints, *PROBES, *beside)):
            there = env.setting({variable: constant(value)})
            if all(self._holds(bound, there) for bound in bounds):
                yield there

    def _value(self, tree, env):
        op, args, value = tree
        if op == "num":
            return real(value)
        if op == "name":
            return self._name(value, env)
        if op in _ARITHMETIC:
            return self._strict(_ARITHMETIC[op], args, env)
        if op == "neg":
            return -self._value(args[0], env)
        if op == "bracket":
            return self._once(
                tree, env, lambda: self._bracket(lambda at: self._value(args[0], env.at(at)), env, args[0])
            )
        if op in ("integral", "sum"):
            return self._between(tree, env)
        if op in ("sup", "inf"):
            return self._extremum(tree, env)
        return {"call": self._call, "subs": self._subs, "diff": self._diff, "lim": self._lim}[op](tree, env)

    def _strict(self, operation, args, env):
        values = [self._value(arg, env) for arg in args]
        if self.inexact and not all(map(mp.isfinite, values)):
            raise Unsettled("arithmetic on an infinite limit")
        result = operation(*values)
        is_rough = self.inexact and self.rough and operation in _SUMS
        if operation is divide:
            self._chosen(values[1] > 0)
        if is_rough and self.moved_by_limit and abs(result) < 1e-4 * abs(values[0]):
            raise Unsettled("a limit would magnify the error of a quadrature")
        if is_rough and not self.depth and abs(result) < numerics.QUADRATURE_ERROR * abs(values[0]):
            return mp.zero
        if not self.depth and result and abs(mp.mag(result)) > 120:
            raise Unsettled("a number is so large or small that a sum may lose a term")
        return result

    def _deeper(self, method, *args):
        self.depth += 1
        try:
            return method(*args)
        finally:
            self.depth, self.inexact = self.depth - 1, True

    def _once(self, tree, env, compute):
        """What does not vary with the place is computed once."""
        key, remembered = (id(tree), id(env.scope), self.case.model or mp.prec), env.store.remembered
        if key not in remembered:
            remembered[key] = compute(), self.inexact, tree, env.scope  # these are held, so that no id is used again
        self.inexact |= remembered[key][1]
        return remembered[key][0]

    def _name(self, word, env):
        if word in env.scope:
            return self._value(*env.passed(word))
        if word in self.case.define:
            return self._defined(word, (), 0, env)
        return +_CONSTANTS[word] if word in _CONSTANTS else env.store[word](env.store, env.place)

    def _bracket(self, integrand, env, written=None):
        if not self.case.model:
            return total(*(real(weight) * integrand(place) for place, weight in enumerate(self.point.weights)))
        if self.moved_by_limit:
            raise Unsettled("a limit would magnify the error of the quadrature")
        model, used = self.case.family, self.case.mentions(written) if written else set()
        if not model.x or used & {*BRANCHING, *MODELS} - {"gamma"}:
            return self._over_support(integrand, env, not used & BRANCHING and "abs" not in model.density)
        x, slope = parse(model.x), parse(model.slope)

        def mapped(t):
            there = Env(env.store, None, {"t": passing(t)})
            place = self._value(x, there)
            return integrand(lambda: place) * self._value(slope, there)

        return self._roughly(numerics.integral, mapped)

    def _call(self, tree, env):
        word = tree.value.rstrip("'")
        order = len(tree.value) - len(word)
        if word in self.case.define:
            return self._defined(word, tree.args, order, env)
        if word in self.case.functions:
            return self._strict(lambda *values: self._applied(word, order, *values), tree.args, env)
        if word in numerics.FUNCTIONS:
            return self._strict(lambda *values: self._function(word, *values), tree.args, env)
        if word == "cases":
            return self._cases(tree, env)
        if word in MODELS:
            return self._member(tree, env)
        if word == "norm":
            f, exponent = tree.args[0], self._value(tree.args[1], env)
            size = self._once(
                tree, env, lambda: self._bracket(lambda at: power(abs(self._value(f, env.at(at))), exponent), env)
            )
            return power(size, divide(1, exponent))
        if word in QUANTITIES:
            return self._deeper(QUANTITIES[word], self._once(tree, env, lambda: self._quantities(tree, env)), env.place)
        raise Unsettled(f"{word} is not interpreted")

    def _function(self, word, *values):
        result = numerics.function(word, *values)
        if word in BRANCHING:
            self._chosen(values.index(result) if values[1:] else values[0] > 0)
        return result

    def _defined(self, word, args, order, env):
        parameters, body = definition = self.case.define[word]
        if len(args) == len(parameters) + 2:
            parameters += ("q", "p")

        def called(args):
            passed = {key: Argument(arg, env.scope, env.within, {}) for key, arg in zip(parameters, args, strict=False)}
            return self._value(body, Env(env.store, env.place, env.scope | passed if args else env.scope, definition))

        if not order:
            return called(args)
        return self._deeper(derivative, lambda step: called((Tree("+", (args[0], number(step))), *args[1:])), order)

    def _applied(self, word, order, first, *rest):
        if word not in self.point.functions:
            raise Missing(word)
        parameters, body = self.point.functions[word]

        def moved(step):
            values = zip(parameters, (first + step, *rest, 0), strict=False)  # a spare parameter is 0
            return self._value(body, self.top._replace(scope={key: passing(value) for key, value in values}))

        return self._deeper(derivative, moved, order) if order else moved(0)

    def _quantities(self, tree, env):
        written, data, model = (*tree.args, *map(name, "qp"[len(tree.args) - 1 :]))
        q, p = (lambda at, f=f: self._value(f, env.at(at)) for f in (data, model))
        score = {density: key for key, density in self.case.scores.items()}.get(env.resolved(model)[0].value)
        generator, there = env.resolved(written)
        if generator.op == "name" and generator.value in GENERATORS.keys() - self.case.define.keys():
            generator = parse(GENERATORS[generator.value][0])
        elif (generator.op == "name" and generator.value in self.case.functions) or self._takes_one(generator):
            generator = Tree("call", (name("z"),), generator.value)

        if tree.value == "bregman" and self.case.mentions(generator) & self.case.on_the_space != {data.value}:
            raise Unsettled("the functional is not one of the data's density alone")
        if tree.value == "bregman" and data.value in _outside_brackets(generator):
            raise Unsettled("a functional holds its density only within brackets")

        def phi(z):
            if tree.value == "bregman":
                return self._value(generator, there.setting({data.value: lambda _, at: p(at) + z * (q(at) - p(at))}))
            return self._value(generator, there.setting({"z": constant(z)}))

        gamma = None if tree.value == "bregman" else self._name("gamma", env)
        return Quantities(phi, gamma, q, p, lambda at: env.store[score](env.store, at), lambda f: self._bracket(f, env))

    def _takes_one(self, tree):
        return tree.op == "name" and tree.value in self.case.define and self.case.define[tree.value].parameters

    def _moving(self, tree, env):
        """The symbol that an operator moves, and the environment for its body.

        Where a definition has its own use for the variable, the operator does not reach into the arguments.
        """
        written = tree.args[1].value
        symbol = env.resolved(tree.args[1])[0]
        is_own = env.scope and written in self.case.mentions(env.within.body, operators=False)
        if is_own and written in env.scope and symbol.value not in self.case.on_the_space:
            local = f"{written} at depth {len(env.store)}"
            inner = env.setting({local: lambda _, at: self._name(written, env.at(at))})
            return local, inner._replace(scope=env.scope | {written: Argument(name(local), {}, None, {})})
        if symbol.op != "name" or symbol.value in self.case.define:
            raise Unsettled("the variable of an operator is no symbol")
        if is_own and written not in env.scope:
            pin = {written: env.store.get(written, constant(0))}
            env = env._replace(scope={key: arg._replace(pins=pin | arg.pins) for key, arg in env.scope.items()})
        if symbol.value == "theta" and self.case.scores and tree.op != "diff":
            raise Unsettled("a point knows its family only near the present theta")
        if symbol.value in self.case.on_the_space and tree.op != "subs":
            raise Unsettled("a function on the space is moved at one point")
        return symbol.value, env

    def _bound(self, symbol, entry, env):
        if self.case.model and symbol == "x":
            return env.at(lambda: entry(env.store, env.place))
        return env.setting({symbol: entry})

    def _subs(self, tree, env):
        symbol, inner = self._moving(tree, env)
        varies = symbol in self.case.on_the_space
        self._value(tree.args[2], env)  # it must be defined, even if the body has no use for it
        inner = self._bound(symbol, lambda _, at: self._value(tree.args[2], env.at(at) if varies else env), inner)
        return self._value(tree.args[0], inner)

    def _diff(self, tree, env):
        symbol, env = self._moving(tree, env)
        present = env.store.get(symbol, constant(0)) if symbol == "theta" else env.store[symbol]

        def moved(step):
            there = self._bound(symbol, lambda store, place: present(store, place) + step, env)
            return self._value(
                tree.args[0], there.setting(family(self.case.scores, env, step)) if symbol == "theta" else there
            )

        return self._deeper(derivative, moved, int(tree.args[2].value))

    def _lim(self, tree, env):
        (symbol, inner), end = self._moving(tree, env), self._value(tree.args[2], env)
        if tree.args[1].value in self.case.mentions(tree.args[2]):
            raise Unsettled("the point of a limit is written with its variable")
        facts = [fact for fact in self.case.facts if fact.op != "forall" and symbol in self.case.mentions(fact)]

        def near(direction, distance):
            place = mp.sign(end) / distance if mp.isinf(end) else self._value(tree.args[2], env) + direction * distance
            return self._bound(symbol, constant(place), inner)

        def is_allowed(direction):
            with mp.workprec(2 * mp.prec):
                there = near(direction, mp.ldexp(1, -30))._replace(scope={})
                try:
                    return all(self._holds(fact, there) for fact in facts)
                except Undefined:
                    return False

        def from_side(direction):
            body = lambda distance: self._value(tree.args[0], near(direction, distance))  # noqa: E731
            return numerics.limit(body, self.effort.cancellation, strict=self.depth > 1)

        directions = [1] if mp.isinf(end) else {"+": [1], "-": [-1], None: [1, -1]}[tree.value]
        before, self.moved_by_limit = self.moved_by_limit, self.moved_by_limit or symbol != "x"
        try:
            ends = [self._deeper(from_side, direction) for direction in directions if is_allowed(direction)]
        finally:
            self.moved_by_limit = before
        if not ends:
            raise Unsettled("the assumptions do not let the variable reach its point")
        if not close(ends[0], ends[-1], mp.ldexp(1, -mp.prec // 4)):
            raise NoLimit("the limits from the two sides differ")
        return ends[0]


def _outside_brackets(tree):
    """The names of a tree that stand in no bracket, and in no call that may be one."""
    if tree.op == "name":
        return {tree.value}
    return set() if tree.op in ("bracket", "call") else set().union(*map(_outside_brackets, tree.args))
