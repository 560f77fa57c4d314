"""Pages as one document for pdflatex."""

import re
import unicodedata
from collections.abc import Sequence

from symbolic_nbdpd.typeset.document import (
    Block,
    Code,
    Display,
    Heading,
    Math,
    Page,
    Paragraph,
    Run,
    Strong,
    Table,
    Words,
    with_scripts,
)
from symbolic_nbdpd.typeset.latex import GREEK
from symbolic_nbdpd.typeset.latex_lines import displayed

_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,margin=1in]{geometry}
\usepackage{amsmath,array,booktabs,graphicx,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{5pt}
\setcounter{secnumdepth}{1}
\setcounter{tocdepth}{1}
\makeatletter\renewcommand{\l@section}{\@dottedtocline{1}{0em}{2em}}\makeatother
\raggedright
\raggedbottom
\newcolumntype{L}[1]{>{\raggedright\arraybackslash}p{\dimexpr#1\linewidth-2\tabcolsep}}
% A formula that cannot be broken to the width of the line is scaled to it.
\newsavebox{\formula}
\newcommand{\fitted}[1]{\sbox{\formula}{$\displaystyle#1$}%
  \ifdim\wd\formula>\linewidth\typeout{A formula was scaled, at line \the\inputlineno.}%
  \resizebox{\linewidth}{!}{\usebox{\formula}}%
  \else\usebox{\formula}\fi}"""

_ASCII = {char: "\\" + char for char in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "`": r"\`{}",
    "[": "{[}",
    "*": "{*}",
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
_KNOWN_TO_LATEX = "ßæÆœŒøØłŁ§°–—‘’“”…©"
_COMMANDS = r"- \times \cdot \leq \geq \neq \approx \to \infty \langle \rangle \| \pm \partial \int \in \surd '"
_SYMBOLS = dict(zip("−×·≤≥≠≈→∞⟨⟩‖±∂∫∈√′", _COMMANDS.split(), strict=True))
_UNBROKEN = 15  # characters that a word may run without a place to break


def _character(char: str) -> str:
    if " " <= char < "\x7f" or char in _KNOWN_TO_LATEX:
        return _ASCII.get(char, char)
    words = unicodedata.name(char, "").replace("LAMDA", "LAMBDA").split()
    if words[:1] == ["GREEK"] and (name := words[-1].lower() if "SMALL" in words else words[-1].title()) in {
        *GREEK,
        "pi",
    }:
        return rf"$\{name}$"
    if char in "″‴":
        return "$" + "'" * len(unicodedata.normalize("NFKD", char)) + "$"
    if char in _SYMBOLS:
        return f"${_SYMBOLS[char]}$"
    first, *marks = list(unicodedata.normalize("NFKD", char))
    if first.isascii() and first.isalnum():
        if len(marks) == 1 and marks[0] in _ACCENTS:
            return rf"\{_ACCENTS[marks[0]]}{{{first}}}"
        if not marks and words[0] in ("SUBSCRIPT", "SUPERSCRIPT"):
            return rf"\text{words[0].lower()}{{{first}}}"
    return f"{{[}}U+{ord(char):04X}]"


def escaped(text: str, *, verbatim: bool = False) -> str:
    r"""Text that stays text. A character that pdflatex cannot set is given by its code point.

    >>> print(escaped("Hölder, 5% of γ_1 \\bye"))
    H\"{o}lder, 5\% of $\gamma$\_1 \textbackslash{}bye
    """
    spelled = []
    for word in re.split(r"[\s\x00-\x1f]+", unicodedata.normalize("NFC", text)):
        chars = [rf"\symbol{{{ord(char)}}}" if verbatim and char in _ASCII else _character(char) for char in word]
        chars[:1] = ["``"] if word.startswith('"') and not verbatim else chars[:1]
        run = 0
        for index in range(len(word) - 1) if len(word) > _UNBROKEN - 3 else ():
            run += 1
            if word[index] in "-–_/*," or (run >= _UNBROKEN and len(word) - index > 4):
                chars[index], run = chars[index] + r"\allowbreak{}", 0
        spelled.append(re.sub("-(?=-)", "-{}", "".join(chars)))
    return " ".join(spelled)


def _run(run: Run, in_table: bool) -> str:
    match run:
        case Math(latex):
            return rf"\fitted{{{latex}}}" if in_table or len(latex) > 80 else f"${latex}$"
        case Code(text):
            return rf"\texttt{{{escaped(text, verbatim=True)}}}"
        case Strong(text):
            return rf"\textbf{{{escaped(text)}}}"
    return with_scripts(run, escaped, lambda sign, text: rf"\text{'sub' if sign == '_' else 'super'}script{{{text}}}")


def _words(words: Words, in_table: bool = False) -> str:
    return "".join(_run(run, in_table) for run in words).strip()


def _table(table: Table) -> str:
    columns = "".join(f"L{{{1000 * share // sum(table.shares) / 1000}}}" for share in table.shares)
    tall = any(isinstance(run, Math) or len(str(run)) > 60 for row in table.rows for cell in row for run in cell)
    header = " & ".join(map(escaped, table.header)) + r" \\"
    rows = [
        " & ".join(_words(cell, in_table=True) for cell in row) + (r" \\ \addlinespace" if tall else r" \\")
        for row in table.rows
    ]
    opening = [rf"\begin{{longtable}}{{{columns}}}", r"\toprule", header, r"\midrule\endhead"]
    return "\n".join([*opening, *rows, r"\bottomrule", r"\end{longtable}"])


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"\n\\subsection{{{escaped(text)}}}"
        case Paragraph(words):
            return "\n" + _words(words)
        case Display(latex):
            return f"\\[\\fitted{{{displayed(latex)}}}\\]"
        case Table():
            return "\n" + _table(block)
    picture = rf"\IfFileExists{{{block.file}}}{{\includegraphics[width=\linewidth]{{{block.file}}}}}{{}}"
    return f"\n{picture}\n\n{escaped(block.caption)}"


def document_text(front: Page, pages: Sequence[Page]) -> str:
    """The front page with the contents, then a section for each page."""
    parts = [
        _PREAMBLE,
        r"\begin{document}",
        rf"{{\LARGE {escaped(front.title)}\par}}\bigskip",
        *map(_block, front.blocks),
    ]
    parts.append("\n{\\setlength{\\parskip}{0pt}\\tableofcontents}")
    for page in pages:
        parts += [f"\n\\section{{{escaped(page.title)}}}", *map(_block, page.blocks)]
    return "\n".join([*parts, "", r"\end{document}", ""])
