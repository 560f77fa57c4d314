"""Pages as the Markdown that GitHub renders."""

import re
from collections.abc import Sequence

from symbolic_nbdpd.typeset.document import (
    Block,
    Code,
    Display,
    Emphasis,
    Heading,
    Item,
    Math,
    Page,
    Paragraph,
    Run,
    Strong,
    Table,
    Words,
    with_scripts,
)
from symbolic_nbdpd.typeset.latex_lines import displayed

_SPECIAL = re.compile(r"[\\`*_\[\]<>|#&~]|(?<=\w)[:@](?=\S)|(?<=www)\.|^[-+=]|(?<=^\d)[.)](?= )")


def escaped(text: str) -> str:
    r"""Text that stays text, on one line.

    >>> print(escaped("<b>2*x</b> costs $5"))
    \<b\>2\*x\</b\> costs <span>$</span>5
    """
    text = re.sub(r"[\s\x00-\x1f]+", " ", text)
    return _SPECIAL.sub(r"\\\g<0>", text).replace("$", "<span>$</span>")


def _run(run: Run, in_table: bool) -> str:
    match run:
        case Math(latex):
            return "$`" + latex.replace(r"\|", r"\Vert ").replace("|", r"\vert ") + "`$"
        case Code(text):
            text = " ".join(text.split())
            fence = "`" * (1 + max(map(len, re.findall("`*", text))))
            gap = " " if "`" in text else ""
            return fence + gap + (text.replace("|", r"\|") if in_table else text) + gap + fence
        case Strong(text):
            return f"**{_text(text.strip())}**"
        case Emphasis(text):
            return f"*{_text(text.strip())}*"
    return _text(run)


def _text(text: str) -> str:
    return with_scripts(text, escaped, lambda sign, text: f"<sub>{text}</sub>" if sign == "_" else f"<sup>{text}</sup>")


def _words(words: Words, in_table: bool = False, notebook: bool = False) -> str:
    return "".join(
        f"${run.latex}$" if notebook and isinstance(run, Math) else _run(run, in_table) for run in words
    ).strip()


def _block(block: Block, notebook: bool) -> str:
    match block:
        case Heading(text):
            return f"## {escaped(text)}"
        case Paragraph(words):
            return _words(words, notebook=notebook)
        case Display(latex):
            return f"$${displayed(latex)}$$" if notebook else f"```math\n{displayed(latex)}\n```"
        case Item(label, blocks):
            lead = f"**{escaped(label)}**" + (" " if blocks and isinstance(blocks[0], Paragraph) else "\n\n")
            rows = ((lead if label else "") + blocks_text(blocks, notebook=notebook)).splitlines()
            return "\n".join(f"> {row}".rstrip() for row in rows)
        case Table(header, rows):
            cells = [list(map(escaped, header)), ["---"] * len(header)]
            cells += [[_words(cell, in_table=True) for cell in row] for row in rows]
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)
    return f"![{escaped(block.caption)}]({block.file})\n\n{escaped(block.caption)}"


def blocks_text(blocks: Sequence[Block], *, notebook: bool = False) -> str:
    """The blocks in turn. A `notebook` marks its formulas with dollar signs alone."""
    return "\n\n".join(_block(block, notebook) for block in blocks)


def page_text(page: Page, contents: Sequence[Page] = (), appendix: Sequence[Page] = ()) -> str:
    """A page, ending with links to the pages in `contents`, which are numbered, and to those of the appendix."""
    blocks = [f"# {escaped(page.title)}", blocks_text(page.blocks)]
    for title, mark, pages in (("Contents", "1.", contents), ("Appendix", "-", appendix)):
        links = "\n".join(f"{mark} [{escaped(other.title)}]({other.name}.md)" for other in pages)
        blocks += [f"## {title}", links] if links else []
    return "\n\n".join(blocks) + "\n"
