"""An audit of a long manuscript as a whole process, against importing SymPy."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import compile_package

SLOW = 0.1  # seconds for a claim
START = r"""\documentclass{article}\usepackage{amsmath}
\newcommand{\dv}[3]{D_{#1}\left(#2\,\middle\|\,#3\right)}\newcommand{\KL}{\operatorname{KL}}
\begin{document}
\[ \KL(P\|Q) = \sum_i p_i\log\frac{p_i}{q_i}, \qquad
   \dv{\beta}{P}{Q} = \sum_i \left(\frac{p_i^{1+\beta} - p_i q_i^\beta}{\beta} - p_i q_i^\beta + q_i^{1+\beta}\right) \]
"""
PROSE = r"The weights $w_i$ of the model $P$ change little when $\beta \in (0, 1)$, and more as $n$ grows. " * 2
PROSE += "Nothing else in this sentence needs to be checked, and it only fills the page as a real one would. " * 14
# K is another number on each page, so that no two claims are the same.
PAGE = r"""\section{Page K}
PROSE Let $c = K + t$. Then
\begin{align} c^2 - K^2 &= (K + t)^2 - K^2 \\ &= t^2 + 2\cdot Kt \label{square:K} \\ &\geq 2\cdot Kt. \end{align}
PROSE
\begin{equation} \lim_{\beta\to0} K\dv{\beta}{P}{Q} = K\KL(P\|Q) \geq 0. \end{equation}
Each term has
\[ \log(Kx) \leq Kx - 1, \qquad \dv{1}{P}{Q} + K = K + \sum_i (p_i SIGN q_i)^2, \]
and in the end
\[ \sqrt{n}\,(\hat\theta - \theta) \Rightarrow \mathcal{N}(0, K). \]
"""


def manuscript(pages: int) -> str:
    """About 3,500 characters, 9 formulas in the text and 8 relations a page, with a slip on every tenth."""
    page = PAGE.replace(r"\KL", r"\kl").replace("PROSE", PROSE)
    texts = (page.replace("K", str(k)).replace("SIGN", "-" if k % 10 else "+") for k in range(1, pages + 1))
    return START + "".join(texts).replace(r"\kl", r"\KL") + r"\end{document}"


def processor_time(*arguments: str) -> tuple[float, str]:
    """The seconds that a process and those that it starts spend on a processor, and what it prints."""
    before = os.times()
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    if done.returncode > 1:
        raise SystemExit(done.stderr)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system, done.stdout


def main() -> None:
    compile_package()
    print("## Audit\n\nA generated manuscript, as a whole process with its prover: processor time, the best of three.")
    print("A claim is slow if it takes over 0.1 s. The ratio counts those too.\n")
    print("| Pages | Statements | Refuted | Slow claims | s | In imports of SymPy | ms a page |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        paper, notation = Path(folder) / "paper.tex", Path(folder) / "notation.toml"
        notation.write_text("densities = ['p', 'q']\nassume = ['beta > 0']")
        job = "-m", "symbolic_nbdpd", "audit", str(paper), "--notation", str(notation), "--json"
        for pages in (40, 400):
            paper.write_text(manuscript(pages))
            rounds = [(processor_time("-c", "import sympy"), processor_time(*job)) for _ in range(3)]
            (base, _), (seconds, printed) = map(min, zip(*rounds, strict=True))
            found = json.loads(printed)
            slow = sum(one["seconds"] > SLOW for one in found["statements"])
            counts = f"{len(found['statements'])} | {found['counts']['refuted']} | {slow}"
            print(f"| {pages} | {counts} | {seconds:.1f} | {seconds / base:.1f} | {1000 * seconds / pages:.0f} |")


if __name__ == "__main__":
    main()
