"""A whole report, in memory: every file's name and contents."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

from symbolic_nbdpd.api import Derivation, derive
from symbolic_nbdpd.claims import DEFAULT_TIMEOUT
from symbolic_nbdpd.claims.checking import verified
from symbolic_nbdpd.claims.files import load_files
from symbolic_nbdpd.claims.verification import Verification
from symbolic_nbdpd.defaults import GAMMA, P, Q, S, Z
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.report import claims, paper, tex
from symbolic_nbdpd.report.folder import FRAGMENTS, Files, Picture
from symbolic_nbdpd.report.names import Names
from symbolic_nbdpd.syntax.reading import read
from symbolic_nbdpd.theory.generators import NAMED, read_generator
from symbolic_nbdpd.typeset import markdown
from symbolic_nbdpd.typeset.document import Code, Display, Page, paragraph
from symbolic_nbdpd.typeset.evidence import inline
from symbolic_nbdpd.typeset.latex_lines import displayed

_PAPER = "A Unified Representation of Density-Power-Based Divergences Reducible to M-Estimation"


@dataclass(frozen=True)
class Report:
    files: Files
    verification: Verification


def assemble(
    paths: Sequence[str | PathLike[str]] = (),
    generators: Sequence[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
    assume: Sequence[str] = (),
) -> Report:
    """The report on these claim files and generators; with neither, on the paper.

    A generator may be given as NAME=FORMULA. Each takes those assumptions that are about its own symbols.
    """
    names, whole_paper = Names(), not paths and not generators
    if whole_paper and assume:
        raise InputError("the paper's report takes no assumptions; give a claim file or a --generator")
    derivations = _derivations(list(NAMED if whole_paper else generators), assume, with_claims=bool(paths))
    symbols = {name for d in derivations.values() for name in (*_symbols(d), GAMMA.value)}
    found = verified(load_files(paths) if paths or whole_paper else (), assume, timeout, others=symbols)
    pages = [paper.generator_page(paper.TITLES.get(spec, spec), d, spec, names) for spec, d in derivations.items()]
    pages = [*claims.errata_pages(found, names), *pages, *claims.theorem_pages(found, names)]
    files: dict[str, str | Picture] = {}
    if whole_paper:
        tradeoff, pictures = paper.tradeoff_page()
        pages = [paper.tables_page(derivations), *pages, tradeoff]
        files |= pictures
    pages += claims.statement_pages(found, names, fragments=not whole_paper)
    front = _front(found, whole_paper)
    files |= {"README.md": markdown.page_text(front, pages), "report.tex": tex.document_text(front, pages)}
    for page in pages:
        files[f"{page.name}.md"] = markdown.page_text(page)
        for block in page.blocks:
            if isinstance(block, Display) and block.fragment:
                body = displayed(block.value or block.latex)
                files[f"{FRAGMENTS}/{block.fragment}.tex"] = f"% {block.remark}\n{body}%\n"
    return Report(files, found)


def _symbols(derivation: Derivation) -> set[str]:
    """Those of its generator as it was given, before any was set."""
    source = derivation.settings.source
    return {*source.parameters, *dict(source.fixed)}


def _derivations(generators: Sequence[str], assume: Sequence[str], *, with_claims: bool) -> dict[str, Derivation]:
    formulas: dict[str, str] = {}
    for spec in generators:
        name, equals, formula = (part.strip() for part in spec.partition("="))
        if equals and not (name and formula):
            raise InputError(f"write a generator, or NAME=GENERATOR, not {spec!r}")
        if formulas.setdefault(name, formula or name) != (formula or name):
            raise InputError(f"two generators are called {name}")
    symbols = {name: {*read_generator(formula).parameters, GAMMA.value} for name, formula in formulas.items()}
    about = {text: read(text).symbols - {GAMMA.value} or {GAMMA.value} for text in assume}
    own = {
        name: [text for text in assume if Z.value not in about[text] and about[text] & symbols[name]]
        for name in formulas
    }
    # With no claim for it to be about, an assumption that no generator takes is a slip, which derive points out.
    stray = [] if with_claims else [text for text in assume if not any(text in texts for texts in own.values())]
    return {name: derive(formula, own[name] + stray) for name, formula in formulas.items()}


def _front(found: Verification, whole_paper: bool) -> Page:
    subject = f"Equation numbers are those of the paper “{_PAPER}”. "
    words = paragraph(
        "Every formula here was derived, and every verdict decided, by ",
        Code("nbdpd report"),
        ". " + subject,
        inline("<f>"),
        " is the integral of ",
        inline("f"),
        ", ",
        inline(P.value),
        " is the model, ",
        inline(S.value),
        " its score, and ",
        inline(Q.value),
        " the density of the data" + (". " if whole_paper else ", unless a claim gives them other sorts. "),
        "The folder ",
        Code(FRAGMENTS),
        " holds single formulas, for a manuscript to ",
        Code("\\input"),
        " in math mode.",
    )
    title = "The norm-based Bregman density power divergences, derived and checked" if whole_paper else "Report"
    return Page("README", title, [words, *(claims.summary(found) if found.files else ())])
