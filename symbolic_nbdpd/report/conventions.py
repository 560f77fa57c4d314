"""What the words and signs of a report mean. Each is told once, and only if the report uses it."""

from collections.abc import Iterator

from symbolic_nbdpd.arrangement.arrange import arranged
from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.report.index import Index
from symbolic_nbdpd.report.layout import flow
from symbolic_nbdpd.report.notation import Notation
from symbolic_nbdpd.terms.tree import Node, symbol
from symbolic_nbdpd.theory.constructions import FAMILIES, general
from symbolic_nbdpd.theory.generators import POSITIVE_POWER
from symbolic_nbdpd.typeset.document import Block, Display, Page, Strong

_LETTERS = (
    "`<f>` is the integral of `f` over the sample space, and `norm(f, r) == <f^r>^(1/r)`. Unless a statement says "
    "otherwise, `q` is the density of the data, `p` that of the model, and `s == diff(log(p), theta)` the score in any "
    "one direction of the parameter, so that `<p*s> == 0`. A prime on it is its derivative in `theta`. "
    "Densities are positive and have mass 1. A letter that is "
    "not introduced is a real number, and a statement holds for all its values that meet the hypotheses. An "
    "abbreviation moves with the letters in its definition, in a limit, a derivative or a substitution. A smooth "
    "function has derivatives of every order. An integral that is taken to be finite is so near the limit point, "
    "if it stands in a limit."
)
_PROOFS = (
    "Each statement is typeset from the formal statement that the machine checked, and each proof from the steps that "
    "it followed. The line in italics before a statement is only a caption. A step with no reason is routine: the "
    "prover supplies the algebra and the signs, as it does for whatever remains at the end of a proof. An indented "
    "passage proves the sentence before it. When a result is applied, a letter that is given no value keeps its name. "
    "On a space of finitely many points, a function is the list of its values, and a subscript picks one of them."
)
_WORDS = {
    "admissible": (
        "Admissible.",
        "A generator `phi` is admissible if `phi'(z) > 0` and `phi''(z) >= 0` for all `z > 0`.",
    ),
    "proportional": (
        "Positive multiple.",
        "`d` is a positive multiple of `e` if there is one `c > 0` such that `d == c*e` for all densities on any "
        "sample space for which the integrals are finite.",
    ),
    "equivalent": (
        "Equivalent.",
        "`d` and `e` are equivalent if `sign(d1 - d2) == sign(e1 - e2)` whenever they take the values `d1` and `e1` at "
        "one pair of densities, and `d2` and `e2` at another, on any sample spaces. That is, `e` is a strictly "
        "increasing function of `d` on the range of `d`.",
    ),
    "has_psi": (
        "Estimating function.",
        "`d` has an estimating function if, at each `p` and `s` on any sample space, there is a function `psi`, free "
        "of `q`, such that `diff(d, theta) == 0` if and only if `<q*psi> == 0`. This is asked of every `q` with finite "
        "integrals, except one at which `d` has no gradient, or is stationary among the densities.",
    ),
    "m_estimable": (
        "M-estimation.",
        "`d` reduces to M-estimation if it has an estimating function and `d >= subs(d, p -> q)` for all densities.",
    ),
    "on_every_space": (
        "For all densities.",
        "These words cover the densities, and their scores, for which the integrals in the claim are finite.",
    ),
    "at_infinity": (
        "Far out.",
        "`at_infinity(f)` is the limit of a function `f` on the sample space as the point `x` goes to infinity.",
    ),
    "bregman": (
        "Bregman cross-entropy.",
        "For a functional `Phi` of the density, `bregman(Phi) == -Phi(p) - <G*(q - p)>`, where `G` is the Gateaux "
        "derivative of `Phi` at `p`.",
    ),
}
_BRACKETS = (
    "Below, square brackets hold a function of `z`, and equation numbers are those of the paper on the norm-based "
    "divergences. For `gamma > 0`, "
)
_FORMULAS = {
    "cross_entropy": "the norm-based cross-entropy, with `phi(1)` as the constant of (10),",
    "divergence": "the divergence (12)",
    "entropy": "the entropy",
    "psi": "the estimating function",
    "redescending_limit": "the value of the estimating function where `p^gamma` and `p^gamma*s` vanish",
    "fdpd": "the functional density power cross-entropy (19)",
    "holder": "the Hölder cross-entropy (22)",
}


def _words(text: str) -> list[Block]:
    """Our own words, with each formula between backticks."""
    return flow(_notation().quoted(text, "conventions"))


def _notation() -> Notation:
    return Notation(Claim("", functions=("phi(z)",)), {}, "", logic=True)


def conventions_page(index: Index) -> Page:
    used = index.builtins | ({"has_psi"} if "m_estimable" in index.builtins else set())
    blocks = [*_words(_LETTERS), *(_words(_PROOFS) if index.results else [])]
    for name, (title, text) in _WORDS.items():
        blocks += flow([Strong(title), " ", *_notation().quoted(text, name)]) if name in used else []
    return Page("conventions", "Conventions", [*blocks, *_formulas(used)])


def _formulas(used: set[str]) -> Iterator[Block]:
    notation, lead = _notation(), _BRACKETS
    for name, title in _FORMULAS.items():
        if name in used:
            quantity, family = ("cross_entropy", name) if name in FAMILIES else (name, "nb")
            head = notation.latex(Node("call", (symbol(FAMILIES[family]),), name))
            yield from _words(f"{lead}{title} is" if lead else f"{title[0].upper()}{title[1:]} is")
            yield Display(f"{head} = {notation.latex(arranged(general(quantity, family), (POSITIVE_POWER,)))}.")
            lead = ""
