"""A whole report, in memory: every file's name and contents."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

from symbolic_nbdpd import clock
from symbolic_nbdpd.api.generators import GeneratorDerivation
from symbolic_nbdpd.claims import DEFAULT_TIMEOUT
from symbolic_nbdpd.claims.checking import verified
from symbolic_nbdpd.claims.files import load_files, paper_files
from symbolic_nbdpd.claims.verification import Verification
from symbolic_nbdpd.defaults import GAMMA, Z
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.report import claims, errata, paper, tex, theorems
from symbolic_nbdpd.report.conventions import conventions_page
from symbolic_nbdpd.report.findings import findings
from symbolic_nbdpd.report.folder import FRAGMENTS, Files, Picture
from symbolic_nbdpd.report.index import Index
from symbolic_nbdpd.syntax.reading import read
from symbolic_nbdpd.theory.generators import NAMED, read_generator
from symbolic_nbdpd.theory.settings import settled
from symbolic_nbdpd.typeset import markdown
from symbolic_nbdpd.typeset.document import Page, paragraph
from symbolic_nbdpd.typeset.latex_lines import displayed

_PAPER = "A Unified Representation of Density-Power-Based Divergences Reducible to M-Estimation"
_TITLE = "The norm-based Bregman density power divergences, checked"
_DERIVING = 120.0  # the least seconds that a generator is given
_ANOTHER_PAPER = "mixtures"  # the claim file on the bounds of Nielsen and Sun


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
    whole_paper = not paths and not generators
    if whole_paper and assume:
        raise InputError("the paper's report takes no assumptions; give a claim file or a --generator")
    with clock.limited(max(timeout, _DERIVING) * max(len(generators), 1)):
        derivations = _derivations(list(NAMED if whole_paper else generators), assume, with_claims=bool(paths))
        for derivation in derivations.values():
            derivation.entries()
    symbols = {name for d in derivations.values() for name in (*_symbols(d), GAMMA.value)}
    paths = [path for path in paper_files() if path.stem != _ANOTHER_PAPER] if whole_paper else paths
    index = Index(verified(load_files(paths) if paths else (), assume, timeout, others=symbols))
    clock.doing("writing the pages")
    files: dict[str, str | Picture] = {}
    corrections = list(errata.errata_pages(index))
    main = list(theorems.theorem_pages(index, len(corrections) + 2))
    appendix = list(claims.claim_pages(index, fragments=not whole_paper))
    appendix += [*theorems.lemma_pages(index, f"A{len(appendix) + 1}"), *claims.theorem_list(index)]
    worked = [
        paper.generator_page(paper.TITLES.get(spec, spec), d, spec, index.names) for spec, d in derivations.items()
    ]
    if whole_paper:
        tradeoff, pictures = paper.tradeoff_page()
        main, appendix = [*main, paper.tables_page(derivations)], [*appendix, *worked, tradeoff]
        files |= pictures
    else:
        main += worked
    front = _front(index, whole_paper)
    main = [*corrections, conventions_page(index), *main]
    files["README.md"] = markdown.page_text(front, main, appendix)
    files["report.tex"] = tex.document_text(front, main, () if whole_paper else appendix)
    if whole_paper:
        lead = paragraph("The evidence for each claim. Its words and signs are those of the report's conventions.")
        files["appendix.tex"] = tex.document_text(
            Page("", f"{_TITLE}: appendix", [lead, *claims.summary(index)]), (), appendix
        )
    for page in (*main, *appendix):
        files[f"{page.name}.md"] = markdown.page_text(page)
        files |= {f"{FRAGMENTS}/{own.name}.tex": f"% {own.remark}\n{displayed(own.latex)}%\n" for own in page.fragments}
    return Report(files, index.found)


def _symbols(derivation: GeneratorDerivation) -> set[str]:
    """Those of its generator as it was given, before any was set."""
    source = derivation.settings.source
    return {*source.parameters, *dict(source.fixed)}


def _derivations(
    generators: Sequence[str], assume: Sequence[str], *, with_claims: bool
) -> dict[str, GeneratorDerivation]:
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
    return {name: GeneratorDerivation(settled(formula, own[name] + stray)) for name, formula in formulas.items()}


def _front(index: Index, whole_paper: bool) -> Page:
    lead = paragraph(
        f"This is a check by machine of “{_PAPER}”. Numbers such as (10), and sections in Roman numerals, are the "
        "paper's. Numbers such as A3.2 belong to the appendix, a separate document, which also has a numerical study "
        "of the paper's closing question: which generator best trades efficiency for robustness."
    )
    if whole_paper:
        return Page("README", _TITLE, [lead, *findings(index)])
    titles = [file.title for file in index.found.files]
    return Page("README", titles[0] if len(titles) == 1 else "Report", list(findings(index)))
