"""The methods of calculus that a step may name. Each picks a theorem of the kernel, and shows its hypotheses."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable

from symbolic_nbdpd.deduction.citing import Reader
from symbolic_nbdpd.deduction.routine import Facts, Routine, Stuck, added, bound_name
from symbolic_nbdpd.deduction.steps import Reason
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.kernel import calculus, sequents
from symbolic_nbdpd.kernel.domain import gap
from symbolic_nbdpd.kernel.sequents import Sequent, checked
from symbolic_nbdpd.terms.substitution import fresh
from symbolic_nbdpd.terms.tree import TRUE, Node, links, relation, rewrite, symbol, walk

_REVERSED = {"==": "==", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Methods:
    """Each gives the facts from which the step's claim is then routine."""

    def __init__(self, routine: Routine, read: Reader, names: Collection[str], claim: Node, facts: Facts) -> None:
        self._routine, self._read, self._names, self._claim, self._facts = routine, read, names, claim, facts

    def applied(self, reason: Reason, cited: Facts) -> Facts:
        if reason.kind in ("differentiating", "continuity"):
            return self._near_point(reason, cited)
        methods: dict[str, Callable[[Reason], Sequent]] = {
            "mean value": self._mean_value,
            "integrating": self._integrating,
            "comparison": self._comparison,
            "antiderivative": self._antiderivative,
            "limits of parts": self._limits_of_parts,
            "dominated convergence": self._dominated_convergence,
        }
        return (methods[reason.kind](reason),)

    def _shown(self, sequent: Sequent, *more: Sequent) -> Sequent:
        return self._routine.discharged(sequent, added(self._facts, *more))

    def _formula(self, text: str) -> Node:
        return self._read.formula(text, self._names)

    def _point(self, reason: Reason) -> tuple[str, Node]:
        if len(reason.values) != 1:
            raise InputError("give one variable and its value, as in t = 0")
        return reason.values[0][0], self._formula(reason.values[0][1])

    def _part(self, op: str, what: str) -> Node:
        """The first outermost bracket or limit of the step's claim."""
        parts = walk(self._claim, below=lambda node: () if node.op == op else node.args)
        if not (found := next((node for node in parts if node.op == op), None)):
            raise InputError(f"this method is for a claim about {what}")
        return found

    def _near_point(self, reason: Reason, cited: Facts) -> Facts:
        """An identity needs one side of the point. An inequality gives something on each side that it holds on."""
        name, point = self._point(reason)
        times = reason.formulas[0].split()[0] if reason.formulas else "0" if reason.kind == "continuity" else "1"
        facts = [fact for fact in cited if fact.conclusion.op == "forall" and bound_name(fact.conclusion) == name]
        if len(facts) != 1:
            raise InputError(f"{reason.name} must be one relation for every {name} in a range")
        found, failure = list[Sequent](), None
        for side in (1, -1):
            try:
                order = 2 if times == "twice" else int(times)
                finite, slope = calculus.differentiated_at(facts[0].conclusion, point, order, side)
                more = added(tuple(facts), self._shown(finite, *facts)) if finite.conclusion is not TRUE else facts
                found.append(self._shown(slope, *more))
            except Stuck as stuck:
                failure = failure or stuck
            if found and (found[0].conclusion.value == "==" or not order % 2):
                break
        if failure and not found:
            raise failure
        return tuple(found)

    def _mean_value(self, reason: Reason) -> Sequent:
        """On each side of the start, the difference of the claim's sides changes in the direction that it claims."""
        (name, start), claim, routine = self._point(reason), self._claim, self._routine
        if claim.op != "rel" or claim.value not in _REVERSED or name not in claim.symbols:
            raise InputError(f"the mean value theorem gives an equation or an inequality in {name}")
        end, kind = symbol(name), claim.value
        weak = kind if kind[-1] == "=" else f"{kind}="

        def along(facts: Facts, ends: tuple[Node, Node], kinds: Iterable[str]) -> Sequent:
            failure = None
            for slope in dict.fromkeys(kinds):
                try:
                    change = routine.discharged(calculus.mean_value(gap(claim), end, *ends, slope), facts)
                    return routine.show(claim, added(facts, change))
                except Stuck as stuck:
                    failure = failure or stuck
            raise failure or Stuck(claim, facts)

        options = self._shown(sequents.excluded_middle(relation(start, "<=", end)))
        rising = lambda facts: along(facts, (start, end), (weak, kind))  # noqa: E731
        falling = lambda facts: along(facts, (end, start), (_REVERSED[weak], _REVERSED[kind]))  # noqa: E731
        return routine.by_cases(options, self._facts, (rising, falling))

    def _integrating(self, reason: Reason) -> Sequent:
        """An equation is an inequality that holds with equality everywhere."""
        bound, *equality = (self._read.claim(text, self._names) for text in reason.formulas)
        if bound.op != "rel" or bound.value == "!=" or any(claim.value != "==" for claim in equality):
            raise InputError(
                "integrate an equation or an inequality; equality is said to hold only if an equation does"
            )
        integrand = gap(bound) if bound.value[0] != "<" else gap(relation(bound.args[1], ">", bound.args[0]))
        if bound.value == "==":
            both = [self._shown(calculus.integrated(side)) for side in (integrand, -integrand)]
            return sequents.immediate(Node("and", tuple(fact.conclusion for fact in both)), *both)
        return self._shown(calculus.integrated(integrand, *map(gap, equality)))

    def _comparison(self, reason: Reason) -> Sequent:
        return self._shown(
            calculus.compared(self._part("bracket", "a bracket").args[0], self._formula(*reason.formulas))
        )

    def _antiderivative(self, reason: Reason) -> Sequent:
        lines = [fact.conclusion.args[0] for fact in self._facts if fact.conclusion.op == "line"]
        if not lines:
            raise InputError("an antiderivative needs the line as the space: give line(x)")
        integrand = self._part("bracket", "a bracket").args[0]
        return self._shown(calculus.by_antiderivative(lines[0], integrand, self._formula(*reason.formulas)))

    def _limits_of_parts(self, reason: Reason) -> Sequent:
        """The parts are those of the formula whose limits, of the same kind, are among the facts."""
        whole = self._part("lim", "a limit")
        formula, is_far = self._with_variable(whole, self._read.formula, *reason.formulas), whole.args[0].op == "at"
        known = {}
        for fact in (fact.conclusion for fact in self._facts if fact.conclusion.value == "=="):
            limit, value = fact.args if fact.args[0].op == "lim" else fact.args[::-1]
            if limit.op == "lim" and limit.args[2] is whole.args[2] and is_far == (limit.args[0].op == "at"):
                body = limit.args[0].args[0] if is_far else limit.args[0]
                known[rewrite(body, lambda node, _: whole.args[1] if node is limit.args[1] else None)] = value  # noqa: B023
        parts: dict[Node, tuple[Node, Node]] = {}

        def rule(node: Node, _: object) -> Node | None:
            if node in known:
                parts[slot := fresh("part", formula, whole, *known.values(), *parts)] = node, known[node]
                return slot
            return node if node.op == "bracket" else None

        template = rewrite(formula, rule)
        if not parts:
            raise InputError("no part of the formula, as it is written, has its limit among the facts at hand")
        return self._shown(calculus.limit_of_parts(whole, template, parts))

    def _with_variable(self, whole: Node, read: Callable[..., Node], text: str) -> Node:
        """A text in which the variable of a limit may stand."""
        name = bound_name(whole) if whole.args[0].op != "at" else ""
        term = checked(read(text, {*self._names, name}))
        return rewrite(term, lambda node, _: whole.args[1] if node is symbol(name) else None)

    def _dominated_convergence(self, reason: Reason) -> Sequent:
        whole, (limit, bound, *ranges) = self._part("lim", "a limit"), reason.formulas
        near = [link for text in ranges for link in links(self._with_variable(whole, self._read.claim, text))]
        return self._shown(calculus.dominated_convergence(whole, self._formula(limit), self._formula(bound), near))
