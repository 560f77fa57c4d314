"""Random claims, whose verdicts, witnesses and repairs are compared with the mpmath oracle.

NBDPD_SOUNDNESS=50 makes fifty times as many claims; NBDPD_SEED chooses other ones.
"""

import os
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from random import Random
from unittest.mock import patch

import oracle
import pytest
from mpmath import mp

import symbolic_nbdpd as nb
from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.claims.setting import Setting
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.syntax.formulas import formula

SCALE, SEED = int(os.environ.get("NBDPD_SOUNDNESS", 1)), os.environ.get("NBDPD_SEED", "0")
TIMEOUT, POINTS = 2, 24
SIZES = [Fraction(text) for text in ("0", "1", "1", "2", "1/2", "3", "1/3", "7/5", "1/50", "9/10", "11/10", "6")]
VALUES = [*SIZES, *(-size for size in SIZES[:9])]

# A grammar. Each capital is a kind of formula: Real, Unsafe (it may not be real), positive (V), a pointwise
# Integrand, a positive one (J), an Exponent, a formula in h that is Small, of any Order, or Large.
GRAMMAR = {
    "R": "x | y | a | N | -N | V | R + R | R - R | R*R | R/V | R^2 | abs(R) | sign(R) | atan(R) | log(V) | sinh(R)",
    "V": "a | b | N | 1/N | V + V | V*V | V/V | sqrt(V) | exp(R) | V^E | 1 + R^2 | cosh(R)",
    "U": "x | y | a | N | U - U | U + U | U*U | U/U | U^2 | U^3 | -U | abs(U) | sign(U) | sqrt(U) | log(U) | U^E",
    "E": "2 | 1/2 | -1 | 1/3 | 3/2 | a | 1 + a | x | a/(1 + a) | 1 - b",
    "J": "p | q | p^E | q^E | q/p | J*J | J + J | sqrt(J) | V*J | exp(-J) | J/<J>",
    "I": "s | q - p | log(p) | J | I*I | I - I | I + I | R*I | log(J) | abs(I) | I/J | I^2",
    "S": "h | h | h^2 | x*h | (a - 1)*h | S + S | S - S | S*S | abs(S) | exp(S) - 1 | log(1 + S) | atan(S) | sinh(S)"
    " | tanh(S) | (1 + S)^E - 1 | V^S - 1 | cosh(S) - 1 | abs(h)^E*h | Gamma(1 + S) - 1",
    "O": "S/S | S/S | S/h | (S - S)/h^2 | (x + S)/(y + S) | O + O | O*O | sign(S) | abs(x + S) | exp(O) | atan(O)"
    " | (1 + S)^(1/S) | sqrt(S^2)/S | S*log(abs(S)) | exp(-1/S^2)/S | tanh(O) | abs(S)^E",
    "L": "h | h^E | a*h | h + x | log(h) | V^h | exp(x*h) | L + L | L - L | L*L | L/L | sqrt(h^2 + R) | log(1 + L^2)",
    "N": "1 | 2 | 3 | 5",
    "G": "z | z^2 | z^(1 + a) | exp(z) | z^E | G + G | V*G | G*G | log(1 + G) | sqrt(1 + G^2) | G - G | G/(1 + z)",
}
IDENTITIES = [
    "log({V1}*{V2}^{R1}) == log({V1}) + {R1}*log({V2})",
    "({V1}^{R1})^{R2} == {V1}^({R1}*{R2})",
    "({V1}*{V2})^{E1}/{V2}^({E1} - 1) == {V2}*{V1}^{E1}",
    "sqrt({V1}^2 + 2*{V1}*{V2} + {V2}^2) == {V1} + {V2}",
    "({V1} - {V2})/(sqrt({V1}) + sqrt({V2})) == sqrt({V1}) - sqrt({V2})",
    "sqrt({R1}^2*{V1}) == {R1}*sign({R1})*sqrt({V1})",
    "abs({R1}*{V1}) == {V1}*abs({R1})",
    "exp(log({V1}) - {R1})*exp({R1}) == {V1}",
    "cosh({R1} + {R2}) == cosh({R1})*cosh({R2}) + sinh({R1})*sinh({R2})",
    "atan({V1}) + atan(1/{V1}) == pi/2",
    "Gamma({V1} + 2) == {V1}*({V1} + 1)*Gamma({V1})",
    "diff({V1}^{E1}*t^{E2}, t) == {E2}*{V1}^{E1}*t^({E2} - 1)",
    "diff({V1}*{R1}, a) == lim((subs({V1}*{R1}, a -> a + h) - {V1}*{R1})/h, h -> 0)",
    "<({I1} - {R1})^2*p> == <p*{I1}^2> - 2*{R1}*<p*{I1}> + {R1}^2",
    "<q*log({J1}/{J2})> == <q*log({J1})> - <q*log({J2})>",
    "<{J1}*({V1}*p)^{E1}> == {V1}^{E1}*<p^{E1}*{J1}>",
    "lim(<q*({J1}^h - 1)>/h, h -> 0) == <q*log({J1})>",
    "lim((({V1}^h + {V2}^h)/2)^(1/h), h -> 0) == sqrt({V1}*{V2})",
]
INEQUALITIES = [
    "log({V1}) <= {V1} - 1",
    "exp({R1}) >= 1 + {R1}",
    "{V1} + {V2} >= 2*sqrt({V1}*{V2})",
    "{V1}*log({V1}/{V2}) >= {V1} - {V2}",
    "{V1}^(1 + a) >= 1 + (1 + a)*({V1} - 1)",
    "abs({R1} + {R2}) <= abs({R1}) + abs({R2})",
    "atan({V1}) < {V1}",
    "{R1}^2 + {V1} > 0",
    "<{J1}*{J2}>^2 <= <{J1}^2>*<{J2}^2>",
    "<q*log({J1})> <= log(<q*{J1}>)",
    "<q*{J1}^(1 + a)> >= <q*{J1}>^(1 + a)",
    "<p*{I1}^2> >= <p*{I1}>^2",
]
POSITIVE = ("a > 0", "b > 0", "t > 0")
SIGNS = ["==", "!=", "<", "<=", "<=", ">", ">=", ">="]


def grown(rng, kind, depth):
    """A random formula of one kind, in parentheses."""
    options = GRAMMAR[kind].split(" | ")
    leaves = [option for option in options if not re.search(r"\b[RVUJISOLG]\b", option)]
    plain = [option for option in options if not re.search(rf"\b{kind}\b", option)]
    chosen = rng.choice(options if depth > 0 else leaves or plain)
    return "(" + re.sub(r"\b[A-Z]\b", lambda part: grown(rng, part[0], depth - rng.choice([1, 1, 2])), chosen) + ")"


def filled(rng, template, kinds=None):
    """The template with one formula for each of its slots, such as {V1}."""
    slots = dict.fromkeys(re.findall(r"\{(\w+)\}", template))
    return template.format(**{s: grown(rng, (kinds or {}).get(s[0], s[0]), rng.choice([0, 1, 1, 2])) for s in slots})


def mutated(rng, template):
    swaps = {" + ": " - ", " - ": " + ", "2": "3", "1": "2", "*": "/", "p": "q", "<=": "<", ">=": ">", "1}": "3}"}
    place = rng.choice(list(re.finditer(r" [-+] |\b[12p]\b|[<>]=|\*|1}", template)))
    return template[: place.start()] + swaps[place[0]] + template[place.end() :]


def loose_ranges(rng):
    """Assumptions that may be closed, coupled, narrow or contradictory."""
    ends = ["0", "0", "0", "1", "-1", "1/2", "2", "x", "y", "a", "x*y", "a^2", "1 - a", "exp(x)", "abs(y)"]
    names = rng.sample(["x", "y", "a", "a", "b", "x*y", "x^2", "x + a"], rng.randint(0, 3))
    return tuple(f"{name} {rng.choice([*SIGNS, '>', '>'])} {rng.choice(ends)}" for name in names)


def identity(rng):
    return Claim(filled(rng, rng.choice(IDENTITIES)), POSITIVE)


def inequality(rng):
    return Claim(filled(rng, rng.choice(INEQUALITIES)), POSITIVE)


def mutant(rng):
    return Claim(filled(rng, mutated(rng, rng.choice(IDENTITIES + INEQUALITIES))), POSITIVE)


def domain_trap(rng):
    """A true rule, applied where its hypotheses may fail."""
    template = rng.choice([text for text in IDENTITIES + INEQUALITIES if "{V" in text and "diff" not in text])
    return Claim(filled(rng, template, {"V": rng.choice("VRU")}), loose_ranges(rng))


def sign_claim(rng):
    left = grown(rng, rng.choice("RVU"), 2)
    return Claim(f"{left} {rng.choice(SIGNS[1:])} {rng.choice(['0', '0', '1', 'x', 'a'])}", loose_ranges(rng))


def limit(rng):
    """A guess at a limit. Its repair gives the prover's own value, which is checked in turn."""
    if rng.random() < 0.3:
        left = f"lim({grown(rng, 'L', 2)}/{grown(rng, 'L', 1)}, h -> oo)"
    else:
        left = f"lim({grown(rng, 'O', rng.choice([1, 2, 2]))}, h -> 0{rng.choice(['', '+', '-'])})"
    ranges = (*POSITIVE, *rng.sample(["x > 0", "y > 0", "x != 0", "a > 1", "b < 1"], rng.randint(0, 3)))
    return Claim(f"{left} == {rng.choice(['0', '0', '1', 'oo'])}", ranges)


def generated(rng):
    """A claim that holds for admissible generators, made of one that may not be."""
    statements = ["divergence({G1}) >= 0", "lim(divergence({G1}), gamma -> 0) == <q*log(q/p)>", "diff({G1}, z, 2) >= 0"]
    return Claim(filled(rng, rng.choice(statements)), (*POSITIVE, "gamma > 0", "z > 0"))


def sign_of(node, point):
    """The sign of the left side less the right, or None if they differ by no more than the oracle's error."""
    left, right = (oracle.value(side, point) for side in node.args)
    if left == right:
        return 0
    error = 1e-10 if "lim" in node.ops else mp.mpf(10) ** -200
    with mp.workdps(oracle.DIGITS):
        close = mp.isfinite(left - right) and abs(left - right) <= error * (abs(left) + abs(right) + 1)
    return None if close else 1 if left > right else -1


def is_true(node, point):
    sign = sign_of(node, point)
    if sign is None:
        raise oracle.Unsettled("the sides are too near each other")
    return node.value in {-1: ("<", "<=", "!="), 0: ("==", "<=", ">="), 1: (">", ">=", "!=")}[sign]


def in_domain(reading, point):
    try:
        return all(is_true(fact, point) for fact in reading.facts)
    except oracle.Undefined:
        return False


def points_of(reading, rng):
    """Points of the domain, many of them on its boundaries; at one in four, the densities agree."""
    names = sorted(reading.meaning.symbols.union(*(fact.symbols for fact in reading.facts)) - {"p", "q", "s"})
    found = 0
    for _ in range(20 * POINTS):
        point = oracle.Point({name: rng.choice(VALUES) for name in names})
        with suppress(oracle.Unsettled, OverflowError):
            if in_domain(reading, point) and (found := found + 1) <= POINTS:
                space = oracle.random_space(rng) if reading.meaning.symbols & {"p", "q", "s"} else ((1, {}),)
                same = found % 4 == 0 and "q" in reading.meaning.symbols
                yield replace(point, space=tuple((w, at | {"q": at["p"]} if same else at) for w, at in space))
        if found == POINTS:
            return


def fault_in_proof(claim, conditions, rng):
    reading = Setting(claim).read(claim.statement)
    for point in points_of(reading, rng):
        try:
            if not is_true(reading.meaning, point):
                return f"it fails at {point}"
        except oracle.Pole:
            if not conditions:
                return f"no condition leaves out the pole at {point}"
        except oracle.Undefined as why:
            if not any(is_left_out(claim, condition, point) for condition in conditions):
                return f"{why} at {point}"
        except (oracle.Unsettled, OverflowError):
            continue
    return None


def is_left_out(claim, condition, point):
    try:
        return not is_true(Setting(claim).read(condition).meaning, point)
    except (ArithmeticError, KeyError):  # the condition is itself undefined here, or names the variable of a limit
        return True


def fault_in_witness(claim, witness):
    reading = Setting(claim).read(claim.statement)
    values = {name: oracle.value(formula(text), oracle.Point({})) for name, text in witness["parameters"].items()}
    values |= {name: Fraction(text) for name, text in witness["parameters"].items() if re.fullmatch(r"[-\d/]+", text)}
    columns = {name: list(map(Fraction, column)) for name, column in witness.items() if isinstance(column, list)}
    weights = columns.pop("weights", [])
    space = tuple((w, {name: column[index] for name, column in columns.items()}) for index, w in enumerate(weights))
    for name in columns.keys() & {"p", "q"}:
        if min(columns[name] + weights) <= 0 or sum(w * at[name] for w, at in space) != 1:
            return f"{name} is no density"
    if "s" in columns and sum(w * at["p"] * at["s"] for w, at in space):
        return "s is no score"
    point = oracle.Point(values, space)
    if any(0 < abs(value) < 1e-8 or abs(value) > 1e8 for value in values.values()):
        return None  # beyond the oracle's precision
    try:
        if not in_domain(replace(reading, facts=[f for f in reading.facts if f.symbols <= values.keys()]), point):
            return "the witness does not meet the assumptions"
        return "the claim holds at the witness" if is_true(reading.meaning, point) else None
    except (oracle.NoLimit, oracle.Unsettled, OverflowError):
        return None
    except oracle.Undefined as why:
        return f"{why} at the witness"


def fault_in(claim, verdict, rng):
    """What the oracle finds wrong with a verdict."""
    if verdict.verdict == "proved":
        return fault_in_proof(claim, verdict.conditions, rng)
    if verdict.verdict == "undecided":
        return verdict.reason if "internal error" in verdict.reason else None
    if verdict.repair:
        repaired = replace(claim, statement=verdict.repair)
        again = nb.check(repaired)
        if fault := fault_in_proof(repaired, again.conditions, rng) if again else f"it is {again.verdict}":
            return f"the repair {verdict.repair}: {fault}"
    return fault_in_witness(claim, verdict.witness)


def fault_in_refusal(claim, error, rng):
    """Bad input is right only if the claim is defined nowhere."""
    reading = Setting(claim).read(claim.statement)
    for point in points_of(reading, rng):
        with suppress(ArithmeticError):
            is_true(reading.meaning, point)
            return f"{error.cause}, but it has a value at {point}"
    return None


@pytest.fixture(autouse=True)
def many_digits(monkeypatch):
    monkeypatch.setattr(oracle, "DIGITS", 300)
    monkeypatch.setattr(oracle, "LIMIT_DIGITS", 700)


@pytest.mark.parametrize(
    ("family", "count", "least"),  # the least share of each verdict, so that "undecided" cannot pass
    [
        (identity, 45, {"proved": 0.85}),
        (inequality, 25, {"proved": 0.6}),
        (mutant, 50, {"refuted": 0.6}),
        (domain_trap, 25, {"proved": 0.05}),
        (sign_claim, 50, {"proved": 0.05, "refuted": 0.4}),
        (limit, 35, {"proved": 0.05, "refuted": 0.5}),
        (generated, 12, {"proved": 0.2, "refuted": 0.2}),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_the_oracle_agrees(family, count, least):
    seen, faults = Counter(), []
    for index in range(count * SCALE):
        rng = Random(f"{SEED} {family.__name__} {index}")
        claim = family(rng)
        try:
            verdict = nb.check(claim, timeout=TIMEOUT)
            outcome, fault = verdict.verdict, fault_in(claim, verdict, Random(index))
            with patch.object(oracle, "LIMIT_DIGITS", 8000):  # a power such as h^14 underflows the first look
                fault = fault and fault_in(claim, verdict, Random(index))
        except InputError as error:
            outcome, fault = "bad input", fault_in_refusal(claim, error, rng)
        if family in (identity, inequality) and outcome not in ("proved", "undecided"):
            fault = "it is true by construction"
        seen[outcome] += 1
        faults += [f"{outcome}: {claim.statement} assuming {claim.assume}: {fault}"] * bool(fault)
    print(family.__name__, dict(seen))
    assert not faults, "\n".join(faults)
    assert all(seen[outcome] >= share * count * SCALE for outcome, share in least.items()), seen


@pytest.mark.parametrize(
    ("statement", "forged"),
    [
        ("sqrt(x^2) == x", {"verdict": "proved", "witness": None}),
        ("sqrt(x)^2 == x", {"verdict": "proved"}),
        ("x/x == 1", {"conditions": []}),
        ("<q*log(q/p)> > 0", {"verdict": "proved", "witness": None}),
        ("lim(h/(x + h), h -> 0) == 0", {"verdict": "proved", "witness": None}),
        ("sqrt(x^2) == x", {"witness": {"parameters": {"x": "2"}}}),
        ("<p^2> <= 1", {"witness": {"parameters": {}, "p": ["2"], "weights": ["1"]}}),
        ("x + 1 == x", {"repair": "x + 1 == x + 2"}),
    ],
)
def test_a_forged_verdict_is_caught(statement, forged):
    claim = Claim(statement)
    verdict = nb.check(claim)
    assert not fault_in(claim, verdict, Random(0))
    assert fault_in(claim, replace(verdict, **forged), Random(0))


@pytest.mark.parametrize(
    "text",  # the statement, then its assumptions
    [
        "x == x; x > 1; x < 1",
        "a == a; a < b; b < c; c < a",
        "a == 1; a == 1; a == 2",
        "x == x; <p> == 2",
        "divergence(bh) >= 0; kappa == 1/2",
        "x/x == 1; 0 <= x <= 0",
        "0/(abs(x) - x) == 0; x > 0",
        "0/(log(6) - log(2) - log(3)) == 0",
        "1/<p*s> == 1",
        "lim(x, x -> 0-) == 0; x > 0",
        "lim(1/x, x -> oo) == 0; 0 < x < 1",
    ],
)
def test_an_empty_domain_is_bad_input(text):
    statement, *assume = text.split("; ")
    with pytest.raises(InputError, match=r"contradict|zero everywhere|cannot tend"):
        nb.check(statement, assume)
