"""An audit of a long manuscript as a whole process, against importing SymPy."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import best_times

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


def process(*arguments: str) -> str:
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    if done.returncode > 1:
        raise SystemExit(done.stderr)
    return done.stdout


def main() -> None:
    print("## Audit\n\nA generated manuscript, as a whole process; the best of three. A slow claim takes over 0.1 s.\n")
    print("| Pages | Statements | Refuted | s | In slow claims | The rest, in imports of SymPy |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        paper, notation = Path(folder) / "paper.tex", Path(folder) / "notation.toml"
        notation.write_text("densities = ['p', 'q']\nassume = ['beta > 0']")
        job = partial(process, "-m", "symbolic_nbdpd", "audit", str(paper), "--notation", str(notation), "--json")
        for pages in (40, 400):
            paper.write_text(manuscript(pages))
            found = json.loads(job())
            slow = sum(one["seconds"] for one in found["statements"] if one["seconds"] > SLOW)
            base, seconds = best_times(partial(process, "-c", "import sympy"), job, rounds=3)
            counts = f"{len(found['statements'])} | {found['counts']['refuted']}"
            print(f"| {pages} | {counts} | {seconds:.1f} | {slow:.1f} | {(seconds - slow) / base:.1f} |")


if __name__ == "__main__":
    main()
