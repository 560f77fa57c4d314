"""`integral`, `sum`, `sup`, `inf`, `cases` and the members of a model, for the interpreter."""

from mpmath import mp
from scipy.optimize import minimize

from interpreter import ranges
from interpreter.environments import constant
from interpreter.models import MODELS
from interpreter.numerics import QUADRATURE_ERROR, Pole, Unsettled, close, real, total
from interpreter.trees import ORDER, links, parse

BRANCHING = {"abs", "sign", "min", "max", "cases"}


class Binders:
    branches = None  # while it is a list, it is told each choice that an evaluation makes

    def _chosen(self, choice):
        if self.branches is not None:
            self.branches.append(choice)
        return choice

    def _is_met(self, condition, env):
        """With no tolerance."""
        results = []
        for link in links(condition):
            before, self.inexact = self.inexact, False
            left, right = (self._value(side, env) for side in link.args)
            if self.inexact and close(left, right, QUADRATURE_ERROR, 1):
                raise Unsettled("a condition is too close to call")
            self.inexact |= before
            results.append(self._chosen(ORDER[link.op](total(left, -right), 0)))
        return all(results)

    def _cases(self, tree, env):
        pairs = zip(tree.args[::2], tree.args[1::2], strict=False)
        return self._value(next((value for value, when in pairs if self._is_met(when, env)), tree.args[-1]), env)

    def _member(self, tree, env):
        model = MODELS[tree.value]
        values = [constant(self._value(arg, env)) for arg in tree.args]
        there = env.setting(dict(zip(model.scores, values, strict=True)))._replace(scope={})
        if "x" in env.scope:
            raise Unsettled("a parameter may stand for the point")
        if not all(self._is_met(parse(text), there) for text in model.ranges):
            raise Unsettled("a member is outside its range")
        return self._value(parse(model.density), there)

    def _roughly(self, method, *args):
        before, self.branches = self.branches, None
        try:
            return self._deeper(method, *args)
        finally:
            self.rough, self.branches = True, before

    def _integrated(self, f, low, high, is_smooth, inner=()):
        def branch(x):
            self.branches = seen = []
            try:
                f(x)
            except Pole:
                return None
            finally:
                self.branches = None
            return seen

        if low > high:
            return -self._integrated(f, high, low, is_smooth)
        if low == high:
            return mp.zero
        found = () if is_smooth else self._roughly(ranges.cuts, branch, low, high)
        return self._roughly(ranges.integral, f, low, high, (*inner, *found))

    def _between(self, tree, env):
        symbol, inner = self._moving(tree, env)
        low, high = (self._value(end, env) for end in tree.args[2:])

        def f(x):
            return self._value(tree.args[0], self._bound(symbol, constant(x), inner))

        if tree.op == "integral":
            return self._integrated(f, low, high, is_smooth=False)
        return (self._roughly if mp.isinf(high) else self._deeper)(ranges.series, f, low, high)

    def _extremum(self, tree, env):
        sign = 1 if tree.op == "sup" else -1
        if tree.args[1].value in self.case.on_the_space:
            return sign * self._over_functions(tree, env, sign)
        symbol, inner = self._moving(tree, env)
        facts = [fact for fact in self.case.facts if symbol in self.case.mentions(fact)]
        if symbol in self.case.whole or any(fact.op not in ORDER for fact in facts):
            raise Unsettled("the variable does not range over an interval")

        def f(x):
            there = self._bound(symbol, constant(x), inner)
            is_allowed = all(self._is_met(fact, there._replace(scope={})) for fact in facts)
            return sign * self._value(tree.args[0], there) if is_allowed else -mp.inf

        ends = [side for fact in facts for side in fact.args if symbol not in self.case.mentions(side)]
        return sign * self._roughly(ranges.supremum, f, [self._value(end, env._replace(scope={})) for end in ends])

    def _over_functions(self, tree, env, sign):
        """On the point's own space, by BFGS from two starts."""
        word, weights = tree.args[1].value, [*map(real, self.point.weights)]
        if self.depth or self.case.model or env.scope:
            raise Unsettled("this extremum is too rough to be nested")

        def loss(free):
            column = [mp.mpf(x) if word in self.case.variables else mp.exp(x) for x in map(float, free)]
            mass = mp.fdot(column, weights) if word in self.case.densities else 1
            return float(-sign * self._value(tree.args[0], env.setting({word: lambda _, at: column[at] / mass})))

        def search(start):
            return minimize(loss, [start * k - 0.1 for k in range(len(weights))], jac="3-point", tol=1e-8)

        first, second = (self._roughly(search, start) for start in (0.3, -0.7))
        if max(*abs(first.x), *abs(second.x)) > 12 or not close(first.fun, second.fun, QUADRATURE_ERROR / 100, 1):
            raise Unsettled("no one peak was found")
        return mp.mpf(-first.fun)

    def _over_support(self, integrand, env, is_smooth):
        model = self.case.family
        low, high, *centre = (self._value(parse(text), env._replace(scope={})) for text in model.ends)

        def f(x):
            return integrand(lambda: x)

        if model.is_discrete:
            return self._roughly(ranges.series, f, low, high)
        return self._integrated(f, low, high, is_smooth, centre)
