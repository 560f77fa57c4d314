"""What is printed reads back in with the same value, and the paper's displays read as their plain formulas."""

import math
import random
import re
from fractions import Fraction
from pathlib import Path

import pytest
import sympy

import symbolic_nbdpd as nb
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.syntax.formulas import formula
from symbolic_nbdpd.syntax.manuscript import Manuscript
from symbolic_nbdpd.syntax.reading import read
from symbolic_nbdpd.syntax.symbolic import to_sympy
from symbolic_nbdpd.syntax.vocabulary import Vocabulary
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import Node, number, symbol
from symbolic_nbdpd.theory.constructions import QUANTITIES
from symbolic_nbdpd.theory.generators import NAMED
from symbolic_nbdpd.typeset.latex import to_latex

SYMBOLS = ["gamma", "kappa", "lambda1", "lambda2", "t", "x", "a", "d", "g", "N", "rate", "u_mu", "theta", "phi", "x_1"]
VALUES = {name: 0.3 + 0.11 * index for index, name in enumerate(SYMBOLS)} | {"pi": math.pi, "e": math.e}
POINTS = [{"p": 0.2, "q": 0.5, "s": 0.9}, {"p": 0.8, "q": 0.5, "s": 0.4}]
ELEMENTARY = {name: getattr(math, name) for name in ("exp", "log", "sqrt", "sinh", "cosh", "tanh", "atan")}
ELEMENTARY |= {"abs": abs, "sign": lambda u: (u > 0) - (u < 0), "Gamma": math.gamma}


def value(node, at):
    """The value of a tree as it was read, on a space of two points. A limit is any function of its parts."""
    if node.op == "bracket":
        return sum(value(node.args[0], at | point) for point in POINTS)
    if node.op == "call" and node.value == "norm":
        order = value(node.args[1], at)
        return math.pow(sum(abs(value(node.args[0], at | point)) ** order for point in POINTS), 1 / order)
    args = [value(arg, at) for arg in node.args]
    if node.op in ("lim", "subs") or node.value == "diff":
        return math.sin(sum(arg * (index + 1) for index, arg in enumerate(args)) + len(node.op + (node.value or "")))
    return {
        "num": lambda: float(node.value),
        "add": lambda: sum(args),
        "mul": lambda: math.prod(args),
        "neg": lambda: -args[0],
        "div": lambda: args[0] / args[1],
        "pow": lambda: math.pow(*args),
        "call": lambda: ELEMENTARY[node.value](*args),
    }.get(node.op, lambda: at[node.value])()


def random_tree(rng, depth, operators):
    def part():
        return random_tree(rng, depth - 1, operators)

    if depth <= 0 or rng.random() < 0.1:
        atoms = [symbol(rng.choice(SYMBOLS)), symbol(rng.choice("pqs")), Node("const", (), rng.choice(["pi", "e"]))]
        atoms += [number(rng.choice([1, 2, 3, 12, Fraction(1, 2), Fraction(7, 10000)]))]
        return rng.choices(atoms, [5, 2, 1, 3])[0]
    op = rng.choice(["add", "add", "mul", "mul", "mul", "div", "neg", "pow", "call", "bracket", "norm", *operators])
    if op in ("add", "mul", "div", "pow", "neg", "bracket"):
        count = rng.randint(2, 3) if op in ("add", "mul") else 2 if op in ("div", "pow") else 1
        return Node(op, tuple(part() for _ in range(count)))
    if op == "call":
        return Node("call", (part(),), rng.choice(["log", "log", *ELEMENTARY]))
    if op == "norm":
        return Node("call", (symbol(rng.choice("pq")), symbol(rng.choice(SYMBOLS)) + rng.randint(0, 1)), "norm")
    variable = symbol(rng.choice(["x", "gamma", "lambda2"]))
    body = Node(rng.choice(["add", "mul", "pow"]), (part(), variable))
    if op == "diff":
        return Node("call", (body, variable), "diff")
    return Node(op, (body, variable, part()), rng.choice(["", "+", "-"]) if op == "lim" else None)


def finite_trees(seed, count, operators=()):
    rng = random.Random(seed)
    while count:
        tree = random_tree(rng, rng.randint(1, 4), operators)
        try:
            expected = value(tree, VALUES | POINTS[0])
        except (ArithmeticError, ValueError, TypeError):
            continue
        if 1e-4 < abs(expected) < 1e4:
            count -= 1
            yield tree, expected


def in_unicode(text):
    for plain, typeset in {
        "gamma": "γ",
        "lambda1": "λ₁",
        "<": "⟨",
        "->": "→",
        ">": "⟩",
        "*": "·",
        " - ": " − ",
    }.items():
        text = text.replace(plain, typeset)
    return text + "\u00a0"


@pytest.mark.parametrize("printed", [to_text, lambda tree: f"${to_latex(tree)}$"], ids=["text", "latex"])
def test_printed_trees_read_back(printed):
    for tree, expected in finite_trees(1, 1500, ["lim", "subs", "diff"]):
        assert value(read(printed(tree)), VALUES | POINTS[0]) == pytest.approx(expected, rel=1e-6), printed(tree)


def test_plain_text_with_unicode_signs_is_the_same_tree():
    for tree, _ in finite_trees(2, 1500, ["lim", "subs", "diff"]):
        text = to_text(tree)
        typeset = re.sub(r"(?<=\d)·(?=\d\d)", "×", in_unicode(text))  # 2·12 may be a decimal
        assert read(typeset) is read(text), text


def test_sympy_latex_reads_back_or_is_refused():
    refused = 0
    for tree, expected in finite_trees(3, 400):
        text = sympy.latex(to_sympy(formula(to_text(tree))))
        try:
            assert value(read(text), VALUES | POINTS[0]) == pytest.approx(expected, rel=1e-6), text
        except InputError:
            refused += 1
    assert refused <= 20  # as in `g \left(a + 1\right)`, which may be a function


@pytest.mark.parametrize("name", NAMED)
def test_sympy_latex_of_derived_formulas_reads_back(name):
    derived, at = nb.derive(name), VALUES | POINTS[0]
    for quantity in QUANTITIES:
        expression = getattr(derived, quantity)
        plain = read(str(expression))
        assert value(read(sympy.latex(expression)), at) == pytest.approx(value(plain, at), rel=1e-9)


LINES = (Path(__file__).parent / "data" / "paper_displays.tex").read_text().splitlines()[1:]
DISPLAYS = {int(line.rpartition("(")[2][:-1]): line for line in LINES}
SHORT = {"A": "<p^(1+gamma)>", "B": "<q*p^gamma>", "Q": "<q^(1+gamma)>", "N": "norm(p, 1+gamma)"}
SHORT |= {"M": "norm(q, 1+gamma)", "g": "gamma", "k": "kappa", "a": "lambda1", "b": "lambda2"}
COMBINED = "k/(b*g)*(a+b*A)^(k/(1+g))*(1 - 1/k - (a+b*B)/(a+b*A)) + 1/(b*g)*(a+b)^(k/(1+g))"
RIGHT_SIDES = {
    4: "-((1+g)/g)*B + 1/g + A",
    5: "1/g*Q - (1+g)/g*B + A",
    6: "-(1/g)*(B/N^g) + 1/g",
    7: "1/g*M - 1/g*(B/N^g)",
    8: "-((1+g)/g)*log(B) + log(A)",
    10: "-((phi(N, g) - phi(1, 0))/g) - phi'(N, g)*(B - A)/(g*N^g)",
    11: "-phi'(1, 0)*<q*log(p)> - subs(diff(phi(1, g), g), g -> 0)",
    12: "(phi(M, g) - phi(N, g))/g - phi'(N, g)*(B - A)/(g*N^g)",
    13: "phi'(1, 0)*<q*log(q/p)>",
    14: "k/g*N^k*(1 - 1/k - B/A) + 1/g",
    15: "-1/(b*g)*((a+b*B)/(a+b*A)^(g/(1+g)) - (a+b)^(1/(1+g)))",
    16: "-((1+g)/(b*g))*log(a+b*B) + 1/b*log(a+b*A) - 1/(b*g)*log(a+b)",
    17: COMBINED,
    18: "t*dDP(g, q, p) + (1-t)*dPS(g, q, p)",
    19: "-((1+g)/g)*v(B) + 1/g*v(1) + v(A)",
    20: "1/g*v(Q) - (1+g)/g*v(B) + v(A)",
    21: "1/g*log(Q) - (1+g)/g*log(B) + log(A)",
    22: "1/g*H(B/A)*A + 1/g",
    23: COMBINED,
}
NAMES = Vocabulary({"phi": 2, "v": 1, "H": 1, "dDP": 1, "dPS": 1})


@pytest.mark.parametrize("equation", RIGHT_SIDES)
def test_the_papers_displays(equation, tmp_path):
    """Pasted whole, as a right side alone, and from a manuscript."""
    expected = read(re.sub(r"\b[A-Za-z]\b", lambda letter: SHORT.get(letter[0], letter[0]), RIGHT_SIDES[equation]))
    display = DISPLAYS[equation]
    path = tmp_path / "paper.tex"
    path.write_text(r"\begin{equation}\label{it}" + display.split("$$")[1] + r"\end{equation}")
    assert read(display, NAMES).args[1] is expected
    assert read(display.partition("=")[2], NAMES) is expected
    assert Manuscript(path).equation("it", NAMES).tree is expected


DERIVED = {4: "cross_entropy(dp)", 5: "divergence(dp)", 6: "cross_entropy(ps)", 7: "divergence(ps)", 8: "fdpd(log(z))"}
DERIVED |= {10: "cross_entropy(phi(z, gamma)) - (phi(1, gamma) - phi(1, 0))/gamma", 12: r"divergence(\phi_\gamma)"}
DERIVED |= {11: "lim(cross_entropy(phi(z, gamma)) - (phi(1, gamma) - phi(1, 0))/gamma, gamma -> 0)"}
DERIVED |= {13: r"\lim_{\gamma\to0} divergence(\phi_\gamma)", 14: "cross_entropy(bh)", 15: "cross_entropy(bridge)"}
DERIVED |= {16: "fdpd(log(λ₁ + λ₂z)/λ₂) - 2log(λ₁ + λ₂)/(λ₂γ)", 17: "cross_entropy(combined)"}
DERIVED |= {18: "cross_entropy(mixture)", 19: "fdpd(v)", 20: "fdpd(v) - subs(fdpd(v), p -> q)", 22: "holder(H)"}
DERIVED |= {21: "fdpd(log(z)) - subs(fdpd(log(z)), p -> q)", 23: "cross_entropy(combined)"}


@pytest.mark.parametrize("equation", RIGHT_SIDES)
def test_the_papers_displays_are_the_derived_formulas(equation):
    verdict = nb.check(
        DERIVED[equation] + " = " + DISPLAYS[equation].partition("=")[2],
        assume=[r"\gamma > 0", "λ₁ ≥ 0", "λ₂ > 0"],
        define=["dDP = cross_entropy(dp)", "dPS = cross_entropy(ps)"],
        functions=["phi(z, gamma)", "v(z)", "H(z)"],
    )
    assert verdict.verdict == "proved"


def test_a_display_with_cases_is_read():
    assert read(DISPLAYS[9].partition("=")[2], NAMES).args[1::2] == (read("gamma > 0"), read("gamma == 0"))
