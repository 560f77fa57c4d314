"""What the interpreter says of a claim of the paper, at generic points that meet its assumptions."""

from fractions import Fraction
from random import Random

from interpreter.cases import Case
from interpreter.evaluation import Effort, Interpreter
from interpreter.numerics import Pole, Undefined, Unsettled
from interpreter.points import SMOOTH, points

POINTS = 4
POSITIVE = tuple(map(Fraction, ("1/11", "2/7", "3/7", "5/8", "9/11", "8/7", "7/5", "13/7", "12/5", "10/3")))
VALUES = (*POSITIVE, *POSITIVE, *POSITIVE, *(-value for value in POSITIVE))
STAND_INS = (  # the functions that particular assumptions ask for, by the names that they need
    ({"H", "gamma"}, "-1 - (1 + gamma)*(z - 1) + 3*(z - 1)^2 + (z - 1)^4"),
    ({"v", "c"}, "c*z + 2/7"),
    ({"v", "lambda1", "lambda2"}, "log(lambda1 + lambda2*z)/lambda2"),
)


def opinion(claim):
    """The claim is "false" at some point; or else "undefined" at one; or else "true" at one; or else "unknown"."""
    case, seen = Case.of(claim.statement, claim.assume, claim.define, claim.functions, claim.model), set()
    assumed = set().union(*map(case.mentions, case.assume))
    smooth = [SMOOTH[0], *(text for needs, text in STAND_INS if needs <= assumed | {"gamma"})]
    for point in points(case, Random(0), 1 if case.model else POINTS, VALUES, smooth, draws=500, generic=True):
        try:
            if not Interpreter(case, point, Effort(40)).holds(case.claim):
                return "false"
            seen.add("true")
        except (Pole, Unsettled):
            continue
        except Undefined:
            seen.add("undefined")
    return next((word for word in ("undefined", "true") if word in seen), "unknown")
