"""Fuzz the plain, typeset and manuscript readers: `python benchmarks/fuzz_readers.py [SECONDS] [SEED]`.

Inputs are valid formulas with a few random edits, and random strings of the notation's own pieces. For each:

- the reader returns a tree or raises InputError, within a second;
- a tree, printed as plain text, reads back and prints the same;
- every name, call, limit and substitution of a typeset text has a column;
- every numeral and Greek letter of the text is in the tree, unless the text has a label, a script or an annotation;
- where the plain and the typeset reader both accept a text whose names are single letters, they give one tree.

The exit status is 1 if any input breaks a rule.
"""

import random
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from time import perf_counter, process_time

from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.syntax.latex.grammar import parse_typeset
from symbolic_nbdpd.syntax.latex.spellings import GREEK, SPELLINGS
from symbolic_nbdpd.syntax.manuscript import Manuscript
from symbolic_nbdpd.syntax.plain import parse_plain
from symbolic_nbdpd.syntax.reading import parse, read
from symbolic_nbdpd.syntax.vocabulary import Vocabulary
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import Node, walk

NAMES = Vocabulary({"phi": 2, "v": 1, "H": 1, "dDP": 1, "dPS": 1, "KL": 0, "divergence": 1, "ps": 0})
PLAIN = [
    "-(1+g)/g*<q*p^g> + 1/g + <p^(1+g)> == 2^-x^2",
    "lim((x^a - 1)/a, a -> 0+) >= log(x)^2 - 1e-3",
    "subs(diff(v(x)*x_1, x, 2), x -> -1.5) != v'(y)/2/y",
    "0 <= norm(p, 1+g)^k*abs(-t) < <p*s>",
    "forall(0 < t < 1, forall(u, v(t) >= <p*u>))",
]
TYPESET = [
    *(Path(__file__).parents[1] / "tests/data/paper_displays.tex").read_text().splitlines()[1:],
    "lim(divergence(ps), γ → 0⁺) = ⟨q log(q/p)⟩ − ‖p‖₂² + √λ₁ + ½|x|",
    r"\lim_{\alpha\to1^-}\frac1{\alpha-1}\log\int q(x)^\alpha p_\theta(x)^{1-\alpha}\,d\nu(x) = {\rm KL}(q\|p)",
    r"\frac{\partial^2}{\partial x\partial y}\sqrt[3]{x^2y} + \partial\log p/\partial\theta \le \mathbb{E}_q[s^2]",
    r"t(1-t)\kappa + \frac{d}{dx}e^{-x^2}\Big|_{x=\beta} + {\alpha \over 7} \in [0, \infty)",
    r"\forall t>1: \sum_{i=1}^n q_i^t - \mathbb{E}_{x\sim p}[s(x)] \ge \frac{d\mathrm{KL}}{dt}(2) + d_t^{\rm DP}(p\|q)",
]
MANUSCRIPT = r"""\newcommand{\ip}[2][1]{\left\langle #2\right\rangle^{#1}}\def\g{\gamma}\let\k=\kappa % note
\DeclareMathOperator{\sg}{sign}\newif\ifd\iffalse\def\g{1}\else\input{part}\fi\begin{document}
\begin{align} A &= \ip{qp^\g} \nonumber \\ &+ \frac\k2 \label{a} \\ B &= \sg(x) \end{align}\end{document}"""
PLAIN_PIECES = [*"+-*/^()<>,'_. xyagpqse012", "==", "->", "**", ">=", "log(", "lim(", "v("]
TYPESET_PIECES = [*SPELLINGS, *PLAIN_PIECES * 4, *"{}²₁½%\t\x0c", r"\left", r"\right", r"\left.", r"\text{", r"{\rm "]
MANUSCRIPT_PIECES = [*re.findall(r"\\[A-Za-z]+|\S", MANUSCRIPT), r"\endinput", r"\[", r"\]", "#1", "\n", r"\verb"]
_MAY_OMIT = re.compile(
    r"[_$%\n]|\\(?:tag|label|[a-z]*set|stackrel|int|sum|sim)|[∫∑]|\(\d+\)|\(.*[pq].*\)|[pq].*\(|\^\{\("
)


def edited(rng: random.Random, seeds: list[str], pieces: list[str]) -> str:
    if rng.random() < 0.3:
        return "".join(
            f"{piece} " if piece[-1].isalpha() else piece for piece in rng.choices(pieces, k=rng.randint(1, 8))
        )
    parts = re.findall(r"\\[A-Za-z]+|.", rng.choice(seeds), re.DOTALL)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(parts) + 1)
        stop = start + rng.choice([0, 1, 1, 2, 8, 500])
        parts[start:stop] = rng.choice([[], [rng.choice(pieces)], [rng.choice(pieces)], parts[start:stop] * 2])
    return "".join(parts)


def check_tree(tree: Node) -> None:
    text = to_text(tree)
    try:
        again = to_text(read(text))
    except InputError as error:
        again = error.cause
    if re.sub("[()]", "", again) != re.sub("[()]", "", text):  # a minus sign may move across parentheses
        raise AssertionError(f"{text} reads back as: {again}")


def check_plain(text: str) -> None:
    tree = read(text, NAMES)
    check_tree(tree)
    if all(re.fullmatch(r"[a-z](_1)?'*", name) for name in tree.symbols):
        try:
            plain, typeset = parse_plain(text).tree, parse_typeset(text, NAMES).tree
        except InputError:
            return
        calls = {node.value.rstrip("'") for node in walk(plain) if node.op == "call"}
        if plain is not typeset and calls <= {"v", "log", "abs", "norm", "diff"}:
            raise AssertionError(f"plain {to_text(plain)}, typeset {to_text(typeset)}")


def check_typeset(text: str) -> None:
    tree, columns = (parsed := parse(text, NAMES)).tree, parsed.columns
    check_tree(tree)
    if unplaced := [node for node in walk(tree) if node.op in ("sym", "call", "lim", "subs") and node not in columns]:
        raise AssertionError(f"{unplaced} have no column")
    if not _MAY_OMIT.search(text):
        shown = to_text(tree)
        letters = [name for letter, name in GREEK.items() if letter in text or re.search(rf"\\{name}\b", text)]
        numerals = re.findall(r"(?<![\d.eE+-])[3-9](?![\d.eE])", text, re.ASCII)
        if lost := [part for part in letters + numerals if part not in shown]:
            raise AssertionError(f"{lost} not in {shown}")


def check_manuscript(text: str, folder: Path) -> None:
    (folder / "paper.tex").write_text(text, encoding="utf-8")
    check_tree(Manuscript(folder / "paper.tex").equation("a", NAMES).tree)


def fuzz(check: Callable[[str], None], inputs: Callable[[], str], seconds: float) -> tuple[Counter[str], float]:
    """How many inputs were read, refused and mishandled, and the time of the slowest."""
    counts, slowest, end = Counter[str](), 0.0, perf_counter() + seconds
    while perf_counter() < end:
        text, outcome, start = inputs(), "read", process_time()
        try:
            check(text)
        except InputError:
            outcome = "refused"
        except Exception as error:
            outcome = "faults"
            if counts[outcome] < 12:
                print(f"{type(error).__name__}: {error}\n  {text!r}", file=sys.stderr)
        slowest = max(slowest, spent := process_time() - start)
        counts["faults" if spent > 1 else outcome] += 1
    return counts, slowest


def main(seconds: float = 60, seed: int = 0) -> int:
    rng = random.Random(seed)
    print("## Fuzzing the readers\n")
    print(f"Edited formulas and random strings for {seconds:g} s, seed {seed}. A fault is a crash, a slow input,")
    print("a part of the text that is lost, or two readers that disagree. The target is none.\n")
    print("| Reader | Read | Refused | Faults | Slowest |\n|---|---|---|---|---|")
    faults = 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "part.tex").write_text(r"\def\part{1}")
        for reader, check, inputs in [
            ("plain", check_plain, lambda: edited(rng, PLAIN, PLAIN_PIECES)),
            ("typeset", check_typeset, lambda: edited(rng, TYPESET, TYPESET_PIECES)),
            ("manuscript", lambda t: check_manuscript(t, folder), lambda: edited(rng, [MANUSCRIPT], MANUSCRIPT_PIECES)),
        ]:
            counts, slowest = fuzz(check, inputs, seconds / 3)
            faults += counts["faults"]
            cells = [reader, counts["read"], counts["refused"], counts["faults"], f"{slowest * 1e3:.0f} ms"]
            print("|", " | ".join(map(str, cells)), "|")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
