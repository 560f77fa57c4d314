"""A bracket that stands where it may never be evaluated is not taken to be finite, whatever is wrapped round it.

Each statement tries to bring in `<1> < oo` that way, and with it to prove 0 a limit that is 1 for p = exp(-x).
"""

import json
from itertools import permutations

import pytest

import symbolic_nbdpd as nb

LIMIT = "lim(h*<p^h>, h -> 0+)"
FALSE = f"{LIMIT} == 0"
SETTING = {"define": ["twice(f) = 2*f"]}
PLACES = {  # none is evaluated for a > 0
    "a case": "cases(0, a > 0, {})",
    "a later condition": "cases(0, a > 0, 1, {} > 0, 2)",
    "an empty sum": "sum({}, k, 1, 0)",
    "an empty integral": "integral({}, t, 0, 0)",
}
EMPTY_RANGE = "forall(0 < t < -a, 0*{} == 0)"
WRAPPERS = {
    "nothing": "{}",
    "a limit": "lim(g + {}, g -> 0)",
    "a derivative": "diff(a*{}, a)",
    "a definition": "twice({})",
    "an extremum": "sup({} - y^2, y)",
}
# A theorem's bracket that is free of the quantified variable is finite by convention, so each of these depends on it.
QUANTIFIED = [
    *(wrapper.format("<exp(t)>") for wrapper in WRAPPERS.values()),
    "lim(<exp(g)>, g -> t)",
    "diff(<exp(t)>, t)",
    "subs(diff(<exp(g)>, g), g -> t)",
]
POSITIONS = ["claim", "assumption", "hypothesis", "conclusion", "step"]


@pytest.fixture
def is_proved(tmp_path):
    def theorem(given=(), then=(), proof=()):
        keys = {"id": "T", "given": ["a > 0", *given], "then": then or [FALSE], **SETTING}
        rows = (f"{key} = {json.dumps(value)}" for key, value in (keys | ({"proof": proof} if proof else {})).items())
        (path := tmp_path / "theorem.toml").write_text("\n".join(["[[theorem]]", *rows]), encoding="utf-8")
        return nb.verify(path).theorems[0].status == "proved"

    def decide(position, term, *, is_quantified=False):
        fact = EMPTY_RANGE.format(term) if is_quantified else f"0*{term} == 0"
        match position:
            case "claim" if is_quantified:  # a theorem with no steps is the one way to join two claims
                return theorem(then=[fact, FALSE]) or theorem(then=[FALSE, fact])
            case "claim":
                return nb.check(f"0*{term} + {FALSE}", assume=["a > 0"], **SETTING).verdict == "proved"
            case "assumption":
                bound = f"forall(0 < t < -a, {term} < oo)" if is_quantified else f"{term} < oo"
                return nb.check(FALSE, assume=["a > 0", bound], **SETTING).verdict == "proved"
            case "hypothesis":
                return theorem(given=[fact], proof=["1 > 0"])
            case "conclusion":
                return theorem(then=[fact, FALSE], proof=["1 > 0"])
        return theorem(proof=[fact])

    return decide


@pytest.mark.parametrize("position", POSITIONS)
@pytest.mark.parametrize("place", [*PLACES, "an empty quantifier"])
def test_a_bracket_that_is_not_evaluated_is_not_finite(is_proved, place, position):
    pairs = (pair for wrapper in WRAPPERS.values() for pair in permutations((PLACES[place], wrapper)))
    terms = {outer.format(inner.format("<1>")) for outer, inner in pairs} if place in PLACES else QUANTIFIED
    assert [term for term in sorted(terms) if is_proved(position, term, is_quantified=place not in PLACES)] == []


@pytest.mark.parametrize(
    ("position", "wrappers"),
    [
        ("claim", list(WRAPPERS)),
        ("assumption", ["nothing"]),
        *((each, ["nothing", "a limit", "a derivative", "a definition"]) for each in ("hypothesis", "conclusion")),
    ],
)
def test_one_that_is_evaluated_proves_the_limit(is_proved, position, wrappers):
    assert [name for name in wrappers if not is_proved(position, WRAPPERS[name].format("<1>"))] == []


@pytest.mark.parametrize("wrapper", WRAPPERS.values())
def test_infinite_brackets_do_not_cancel_in_a_case_that_arises(wrapper):
    claim = " == ".join(wrapper.format(term) for term in ("cases(<1 + p> - <1>, b > 0, 1)", "1"))
    assert nb.check(claim, **SETTING).verdict == "undecided"
    assert nb.check(claim, assume=["<1> < oo"], **SETTING).verdict == "proved"


def test_the_brackets_of_a_case_that_arises_are_conditions():
    assert nb.check("cases(<p^2>, a > 0, 1) > 0").conditions == ["<p^2> < oo"]
    assert nb.check("cases(<p^2>, a > 0, 1) > 0", assume=["a < 0"]).conditions == []
    assert nb.check("lim(cases(<p^(1 + h)>, h > 0, 1), h -> 0) == 1").conditions == ["<p^(1 + h)> < oo for h near 0"]
