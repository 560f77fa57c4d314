"""Random claims. About half are true by construction; the rest are those slightly changed, or are guesses."""

import re
from dataclasses import replace
from fractions import Fraction
from functools import partial

from interpreter import further, templates
from interpreter.cases import Case, Definition
from interpreter.models import MODELS
from interpreter.trees import OPERATORS, RANGING, RELATIONS, Tree, links, name, number, parse, replaced, walk

_OPTIONS = {kind: [*map(parse, options.split(" | "))] for kind, options in templates.KINDS.items()}
_SIGNS = ("!=", "<", "<=", "<=", ">", ">=", ">=")


def _kinds(tree):
    return {node.value for node in walk(tree) if node.op == "name"} & _OPTIONS.keys()


_SHALLOW = {
    kind: [option for option in options if _kinds(option) <= {"N", "E"}]
    or [option for option in options if kind not in _kinds(option)]
    for kind, options in _OPTIONS.items()
}


def grown(rng, kind, depth):
    """A random formula of one kind."""

    def fill(tree):
        if tree.op == "name" and tree.value in _OPTIONS:
            return grown(rng, tree.value, depth - rng.choice([1, 1, 2]))
        return tree.mapped(fill)

    return fill(rng.choice(_OPTIONS[kind] if depth > 0 else _SHALLOW[kind]))


def _filled(rng, template, kinds=None, model=None, depths=(0, 1, 1, 2)):
    slots = {}

    def fill(tree):
        if tree.op != "name" or not re.fullmatch(r"[A-Z]+\d", tree.value):
            return tree.mapped(fill)
        if tree.value not in slots:
            slots[tree.value] = grown(rng, (kinds or {}).get(kind := tree.value[:-1], kind), rng.choice(depths))
        return slots[tree.value]

    statement, *rest = template.split("; ")
    case = Case.of(statement, [t for t in rest if " = " not in t], [t for t in rest if " = " in t], model=model)
    define = {key: Definition(parameters, fill(body)) for key, (parameters, body) in case.define.items()}
    return replace(case, claim=fill(case.claim), assume=tuple(map(fill, case.assume)), define=define)


def _declared(case, ranges=True):
    """The case with the sort and the range of each letter that the templates use."""
    names = case.names

    def used(*words):
        return tuple(word for word in words if word in names)

    has_score = "u" in names or {"r", "psi"} <= names or {"r", "redescending_limit"} <= names
    return replace(
        case,
        assume=(*(parse(templates.RANGES[key]) for key in used(*templates.RANGES) if ranges), *case.assume),
        functions={key: {"phi": ("z",), "chi": ("z", "v")}[key] for key in used("phi", "chi")},
        densities=("p", "q", "r") if names & {"r", "u"} else ("p", "q"),
        scores={"s": "p", "u": "r"} if has_score else {"s": "p"},
        measures=used("m"),
        variables=used("Y"),
        integers=used("n"),
    )


def places(tree, path=()):
    """Every part, except the variable of an operator, the order of a derivative and what is to be a name."""
    yield path, tree
    kept = {"diff": (0,), "lim": (0,), "subs": (0, 2), "forall": (1,)}.get(tree.op, range(len(tree.args)))
    kept = [place for place in kept if place != 1 or tree.op not in RANGING]
    for place in kept:
        yield from places(tree.args[place], (*path, place))


def _changes(node):
    swaps = {"+": "-", "-": "+", "*": "/", "<=": "<", ">=": ">", "<": ">=", ">": "<="}
    letters = {"p": "q", "q": "p", "r": "p", "x": "y", "y": "x", "a": "b", "b": "a", "mu": "sigma"}
    if node.op in swaps:
        yield node._replace(op=swaps[node.op])
    if node.op == "num":
        yield number(node.value + 1)
    if node.op == "name" and node.value in letters:
        yield name(letters[node.value])
    if node.op in ("-", "/") or node.op in RELATIONS[2:]:
        yield node._replace(args=node.args[::-1])
    if node.op == "==":
        yield node.having(1, Tree("+", (node.args[1], number(Fraction(1)))))
        yield node.having(1, Tree("*", (number(Fraction(2)), node.args[1])))
    if node.op in (*OPERATORS, "bracket"):
        yield node.args[0]


def _mutated(rng, case):
    claim = links(case.claim)[0]
    options = [(path, new) for path, node in places(claim) for new in _changes(node)]
    path, new = rng.choices(options, [1 / (1 + len(path)) for path, _ in options])[0]
    return replace(case, claim=replaced(claim, path, new))


def _from(choices, rng, model=None, depths=(0, 1, 1, 2)):
    case, is_true = _filled(rng, rng.choice(choices), model=model, depths=depths), rng.random() < 0.62
    return _declared(case if is_true else _mutated(rng, case)), is_true


def _modelled(rng):
    model = rng.choice(["normal", "normal", "exponential", "rayleigh", "gamma"])
    return _from(templates.MODELLED[None] + 2 * templates.MODELLED[model], rng, model, (0, 0, 1))


def _loose_ranges(rng):
    """Assumptions that may be closed, coupled, narrow or contradictory."""
    ends = ["0", "0", "0", "1", "-1", "1/2", "2", "x", "y", "a", "x*y", "a^2", "1 - a", "exp(x)", "abs(y)"]
    names = rng.sample(["x", "y", "a", "a", "b", "x*y", "x^2", "x + a"], rng.randint(0, 3))
    return "".join(f"; {word} {rng.choice([*_SIGNS, '==', '>', '>'])} {rng.choice(ends)}" for word in names)


def _domain_trap(rng):
    """A true rule, applied where its hypotheses may fail."""
    rules = [text for text in templates.IDENTITIES + templates.INEQUALITIES if "V" in text and not {*text} & {*"k;"}]
    rule = rng.choice([text for text in rules if "diff" not in text])
    return _declared(_filled(rng, rule + _loose_ranges(rng), {"V": rng.choice("VRU")}), ranges=False), False


def _sign(rng):
    guess = f"{rng.choice('RVU')}1 {rng.choice(_SIGNS)} {rng.choice('001xa')}{_loose_ranges(rng)}"
    return _declared(_filled(rng, guess, depths=[2]), ranges=False), False


def _limit(rng):
    """A guess. Its repair gives the prover's own value, which is checked in turn."""
    left = "lim(L1/L2, h -> oo)" if rng.random() < 0.3 else f"lim(O1, h -> 0{rng.choice(['', '+', '-'])})"
    ranges = rng.sample(["x > 0", "y > 0", "x != 0", "a > 1", "b < 1"], rng.randint(0, 3))
    guess = "; ".join([f"{left} == {rng.choice(['0', '0', '1', 'oo'])}", *ranges])
    return _declared(_filled(rng, guess, depths=(1, 1, 2))), False


def _value(rng):
    """A guess at a nest of operators, a derivative, or a generator that may not be admissible."""
    guesses = [
        "B1 == B2",
        "B1 == 0",
        "diff(X1, a) == 0",
        "diff(X1, a, 2) > 0",
        "diff(G1, z, 2) >= 0; z > 0",
        "divergence(G1) >= 0",
    ]
    guess = rng.choice([*guesses, *guesses[:3], "lim(divergence(G1), gamma -> 0) == <q*log(q/p)>"])
    return _declared(_filled(rng, guess, depths=(1, 2, 3) if "B" in guess else (0, 1))), False


def _closed_form(rng):
    return _declared(_filled(rng, rng.choice(further.CLOSED_FORMS), depths=(0, 1, 1))), False


def _moment(rng):
    """A guess at a bracket under any model, named or typed."""
    model, support = rng.choice([*((key, None) for key in (*MODELS, *further.MEMBERS)), *further.TYPED])
    guess = rng.choice(further.MOMENTS + 3 * further.MEMBERS.get(model, ())) + ("" if model in MODELS else "; b > 0")
    return _declared(replace(_filled(rng, guess, model=model, depths=[0]), support=support)), False


def _divergences(rng):
    """Its constant is often one that is sharp for some pair, or is just beside that."""
    constant = rng.choice(["1", "1", "2", "1/2", "1/2", "1/4", "1/8", "4", "log(2)", f"{rng.randint(1, 30)}/20"])
    guess = f"Z1 {rng.choice(['>=', '>=', '>'])} {constant}*{rng.choice(['1', '1', '1', '(99/100)', '(101/100)'])}*Z2"
    return _declared(_filled(rng, guess + rng.choice(["", "; p != q"]), depths=(0, 0, 1))), False


def _one_variable(rng):
    low = rng.choice([-3, -1, 0, 0, 0, 1])
    high = f"x {rng.choice(['<', '<='])} {low} + {rng.choice(['1/2', '1', '2', 'pi/2'])}"
    guess = f"H1 + {rng.randint(0, 10)}/10 {rng.choice(['>', '>='])} H2; x {rng.choice(['>', '>='])} {low}"
    return _declared(_filled(rng, guess + rng.choice([f"; {high}", f"; {high}", ""]))), False


def _polynomial(rng):
    left = rng.choice(["POLY1^2 + POLY2^2", "POLY1^2 + x^4 + y^4 + N1", "POLY1*POLY2"])
    right = rng.choice([f"{rng.randint(16, 22)}/10*POLY1*POLY2", "POLY3", "0"])
    ranges = rng.sample(["x > 0", "y >= 0", "x <= y", "x + y <= 1", "x*y >= 1", "c > x", "x^2 <= y"], rng.randint(0, 3))
    return _declared(_filled(rng, "; ".join([f"{left} {rng.choice(['>', '>=', '>='])} {right}", *ranges]))), False


_LOW = (0, 0, 1)
FAMILIES = {  # each with its weight. A family gives a case, and whether that is true by construction
    "identities": (14, partial(_from, templates.IDENTITIES)),
    "inequalities": (7, partial(_from, templates.INEQUALITIES, depths=(0, 1, 1))),
    "brackets": (10, partial(_from, templates.BRACKETS, depths=(0, 1, 1))),
    "scores": (7, partial(_from, templates.SCORES, depths=_LOW)),
    "binders": (15, partial(_from, templates.BINDERS, depths=(0, 1, 1))),
    "definitions": (14, partial(_from, templates.DEFINITIONS, depths=(0, 1, 1))),
    "functions": (6, partial(_from, templates.FUNCTIONS, depths=_LOW)),
    "quantified": (5, partial(_from, templates.QUANTIFIED, depths=_LOW)),
    "derived": (4, partial(_from, templates.DERIVED, depths=_LOW)),
    "models": (2, _modelled),
    "domain traps": (1, _domain_trap),
    "signs": (3, _sign),
    "limits": (4, _limit),
    "values": (4, _value),
    "circular": (5, partial(_from, further.CIRCULAR, depths=(0, 1, 1))),
    "ranging": (5, partial(_from, further.RANGING, depths=_LOW)),
    "closed forms": (4, _closed_form),
    "moments": (1, _moment),
    "divergences": (2, _divergences),
    "one variable": (2, _one_variable),
    "polynomials": (2, _polynomial),
}
CLOSE_CALLS = ("divergences", "one variable", "polynomials")  # these may fail in a narrow range, so need many points
