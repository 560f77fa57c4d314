"""What the interpreter finds wrong with a verdict. Each check gives a fault in words, or None."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from math import prod
from random import Random

from interpreter.cases import Case, Definition
from interpreter.environments import Missing
from interpreter.evaluation import Effort, Interpreter
from interpreter.numerics import NoLimit, Undefined, Unsettled, close
from interpreter.points import BOUNDARIES, DENSE, Point, points
from interpreter.trees import ORDER, Tree, parse

# A fault must show at each of these in turn, since rounding can fake one. The last is for a power such as h^14.
EFFORTS = (Effort(), Effort(100, 4), Effort(45, 20))


def _confirmed(look, efforts=EFFORTS):
    """The fault that `look` finds, if it finds one at every effort."""
    fault = None
    for effort in efforts:
        if not (fault := look(effort)):
            break
    return fault


def _is_left_out(interpreter, condition, doubt):
    """Whether a condition fails at some place. One that cannot be evaluated gets the answer `doubt`."""
    places = [None] if interpreter.case.model else range(len(interpreter.point.weights))
    try:
        return not all(interpreter.holds(parse(condition), place) for place in places)
    except (ArithmeticError, SyntaxError):
        return doubt


def _exact(text):
    with suppress(ValueError):
        return Fraction(text)
    return Interpreter(Case.of(text), Point({}), Effort(1000)).value(parse(text))


def _point_of(witness):
    values = {key: _exact(text) for key, text in witness["parameters"].items()}
    columns = {key: tuple(map(Fraction, texts)) for key, texts in witness.items() if isinstance(texts, list)}
    heads = {parse(head): parse(text) for head, text in witness.get("functions", {}).items()}
    functions = {head.value: Definition(tuple(arg.value for arg in head.args), body) for head, body in heads.items()}
    return Point(values, columns.pop("weights", (1,)), columns, functions, tuple(values.values()))


def _completed(case, point):
    """A witness leaves out what makes no difference, so any value will do for that."""
    uniform = (1 / sum(point.weights, Fraction(0)),) * len(point.weights)
    columns = dict.fromkeys(case.on_the_space - case.scores.keys(), uniform) | point.columns
    values = dict.fromkeys(case.names - case.on_the_space, Fraction(3, 7)) | point.values
    return point._replace(values=values, columns=columns)


def _fault_of_sort(case, point):
    def mass(*columns):
        return sum(prod(row) for row in zip(point.weights, *columns, strict=True))

    columns = point.columns
    for key in columns.keys() & {*case.densities, *case.measures}:
        if min(columns[key] + point.weights) <= 0 or (key in case.densities and mass(columns[key]) != 1):
            return f"{key} is not of its sort"
    for key, density in case.scores.items():
        if {key, density} <= columns.keys():
            f, s, slope = columns[density], columns[key], columns.get(key + "'")
            if mass(f, s) or (slope and mass(f, slope) + mass(f, s, s)):
                return f"{key} is no score"
    return next((f"{key} is no integer" for key in case.whole if point.values.get(key, 0) % 1), None)


class Audit:
    """The checks of one case. `tally` counts those that came to an answer, and those that did not."""

    def __init__(self, case, seed=0, count=8, tally=None):
        self.case, self.seed, self.count, self.tally = case, seed, count, Counter() if tally is None else tally

    def _points(self):
        return points(self.case, Random(self.seed), self.count, DENSE if self.count > 40 else BOUNDARIES)

    def of_proof(self, conditions, kind="proofs"):
        conditions, held = [text for text in conditions if "< oo" not in text], []

        def look(point, effort):
            interpreter = Interpreter(self.case, point, effort)
            try:
                if interpreter.holds(self.case.claim):
                    held.append(point)
                    return None
                fault, doubt = "it is false", False
            except Undefined as why:
                fault, doubt = str(why), True
            except Unsettled:
                return None
            return None if any(_is_left_out(interpreter, text, doubt) for text in conditions) else fault

        for point in self._points():
            if fault := _confirmed(lambda effort, point=point: look(point, effort)):
                return f"{fault} at {_shown(self.case, point)}"
        self.tally[kind, "confirmed" if held else "unsettled"] += 1
        self.tally["points", "confirmed"] += len(held)
        return None

    def of_repair(self, text, conditions):
        repaired = Audit(replace(self.case, claim=parse(text)), self.seed, self.count, self.tally)
        return repaired.of_proof(conditions, "repairs")

    def of_witness(self, witness):
        try:
            point, outcome = _point_of(witness), ["confirmed"]
        except Unsettled:
            self.tally["witnesses", "unsettled"] += 1
            return None

        def look(effort):
            interpreter, whole = (Interpreter(self.case, at, effort) for at in (point, _completed(self.case, point)))
            try:
                if fault := self._fault_of_domain(interpreter):
                    return fault
                try:
                    return self._fault_of_values(interpreter, witness)
                except Missing:
                    if self._fault_of_domain(whole):
                        raise
                    return self._fault_of_values(whole, witness)
            except NoLimit:
                return None
            except Undefined as why:
                return f"{why} at the witness"
            except Unsettled:
                outcome.append("unsettled")
                return None

        is_extreme = any(not 1e-8 < abs(value) < 1e8 for value in point.values.values() if value)
        efforts = (*EFFORTS, Effort(1000)) if is_extreme else EFFORTS
        fault = _fault_of_sort(self.case, point) or _confirmed(look, efforts)
        self.tally["witnesses", outcome[-1]] += 1
        return fault

    def _fault_of_domain(self, interpreter):
        for key, text in ((key, text) for key in interpreter.point.functions for text in ("1/7", "1", "3")):
            args = (parse(text), *[parse("1")] * (len(self.case.functions[key]) - 1))
            try:
                interpreter.value(Tree("call", args, key + "'"))
            except Undefined:
                return f"{key} is not smooth at {text}"
        for fact in self.case.facts:
            with suppress(Missing):  # a symbol that the claim does not use needs no value
                if not interpreter.holds(fact):
                    return "the witness does not meet the assumptions"
        return None

    def _fault_of_values(self, interpreter, witness):
        claim = self.case.claim
        if interpreter.holds(claim):
            return "the claim holds at the witness"
        for side, key in zip(claim.args if claim.op in ORDER else (), ("left", "right"), strict=False):
            with suppress(ValueError, KeyError):
                if not close(value := interpreter.value(side), float(Fraction(witness[key])), 1e-7, 1e-3):
                    return f"the {key} side is {value}, not {witness[key]}"
        return None

    def of_refusal(self):
        """Bad input is right only if the claim is defined nowhere."""

        def look(point, effort):
            with suppress(ArithmeticError):
                interpreter = Interpreter(self.case, point, effort)
                interpreter.holds(self.case.claim)
                return all(map(interpreter.holds, self.case.facts))
            return False

        for point in self._points():
            if _confirmed(lambda effort, point=point: look(point, effort)):
                return f"it has a value at {_shown(self.case, point)}"
        return None


def _shown(case, point):
    values = {**point.values, **{key: column for key, column in point.columns.items() if key in case.names}}
    return ", ".join(
        f"{key} = {' '.join(map(str, value)) if isinstance(value, tuple) else value}" for key, value in values.items()
    )
