"""`nbdpd report`: the committed derivations, users' files, and the folder that it writes into."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.cli import main
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.report import folder
from symbolic_nbdpd.report.notation import Notation
from symbolic_nbdpd.report.phrases import Phrases
from symbolic_nbdpd.search import holds
from symbolic_nbdpd.syntax.formulas import formula
from symbolic_nbdpd.terms.tree import relation
from symbolic_nbdpd.theory.constructions import derived
from symbolic_nbdpd.theory.generators import POSITIVE_POWER, named

DERIVATIONS = Path(__file__).parents[1] / "derivations"
WORDS = r"50% of $x_1 & {a} \input{/nowhere} <script> [b](c) `d` | é γ ≥ 数 # ~ ^"
LONG_SUM = " + ".join(f"{n}*x^{n}/(1 + y^2)" for n in range(1, 40))
CLAIMS = f"""
title = '{WORDS}'
assume = ['x > 0']
define = ['twice(u) = 2*u', 'four_times(u) = twice(twice(u))', 'unused = 1']

[[claim]]
id = '../{WORDS}'
source = '{WORDS}'
note = '''# {WORDS}

\\end{{document}}'''
statement = 'four_times(max_rate) == 4*max_rate'

[[claim]]
id = 'Long'
statement = '({LONG_SUM})/(1 + x) > 0'

[[claim]]
id = 'long'
statement = '(x + 1)^2 == x^2 + 1'
expect = 'refuted'

[[theorem]]
id = 'theorem_1'
says = '{WORDS}'
steps = ['Long', 'fact:holder']

[[erratum]]
id = 'slip'
says = '{WORDS}'
printed = ['long']
corrected = ['Long']

[[out_of_scope]]
id = '{"x" * 70}'
reason = '{WORDS}'
"""
DECLARED = """
densities = ['f', 'g']
scores = { u = 'f' }
variables = ['Y']
define = ['KL(f, g) = <f*log(f/g)>', 'shifted = h + t']

[[claim]]
id = 'score'
statement = 'diff(<g*log(f)>, theta) == <g*u>'

[[claim]]
id = 'swapped'
statement = 'KL(f, g) + c == KL(g, f) + c'
expect = 'refuted'

[[claim]]
id = 'quotient'
statement = '<f*Y>/c == <f*Y/c>'

[[claim]]
id = 'bound'
statement = 'forall(t > 1, lim(shifted, h -> 0) > 1)'
"""
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def report(*arguments):
    return CliRunner().invoke(main, ["report", *map(str, arguments)], catch_exceptions=False)


def contents(out):
    return {path.relative_to(out).as_posix(): path.read_bytes() for path in out.rglob("*") if path.is_file()}


def complaints(source, scratch):
    """Errors, lines that run off the page, and formulas that had to be shrunk."""
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "-draftmode", f"-output-directory={scratch}"]
    done = subprocess.run([*command, source.name], cwd=source.parent, capture_output=True, check=False)
    log = (scratch / source.with_suffix(".log").name).read_text(encoding="latin-1")
    found = re.findall(r"^(?:!|Overfull \\hbox|Missing character|A formula was scaled).*", log, re.MULTILINE)
    return [*found, "pdflatex failed"] if done.returncode else found


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    place = tmp_path_factory.mktemp("report")
    (place / "my claims.toml").write_text(CLAIMS, encoding="utf-8")
    assert report(place / "my claims.toml", "--generator", "z*exp(z)", "--out", place / "out").exit_code == 0
    return place / "out"


@pytest.fixture
def claims(tmp_path):
    (tmp_path / "a.toml").write_text("[[claim]]\nid = 'one'\nstatement = 'x^2 >= 0'\n")
    return tmp_path / "a.toml"


def reported(place, text, status):
    (place / "a.toml").write_text(text)
    assert report(place / "a.toml", "--out", place / "out").exit_code == status
    return place / "out"


@pytest.fixture(scope="module")
def declared(tmp_path_factory):
    return reported(tmp_path_factory.mktemp("declared"), DECLARED, 0)


def test_declared_sorts_and_conditions_are_shown(declared):
    page = (declared / "claims-a.md").read_text(encoding="utf-8").replace("`", "")
    assert "Sorts: $f$, $g$ (density); $u$ (score of $f$). Provided that " in page
    assert r"\sup_{\theta \text{ near its value}} \left\vert g u\right\vert \right\rangle < \infty$." in page
    assert "Sorts: $f$, $g$ (density). Witness: " in page
    assert r"Sorts: $Y$ (random variable); $f$ (density). Provided that $c \neq 0$." in page
    assert r"$\lim_{h\to 0} \mathcal{S} > 1$ for all $t > 1$" in page
    assert r"Here $\mathcal{S} = h + t$" in page


def test_no_sort_is_shown_that_was_not_declared(written):
    assert b"Sorts:" not in b"".join(contents(written).values())


@needs_latex
def test_a_report_with_declarations_compiles(declared, tmp_path):
    assert complaints(declared / "report.tex", tmp_path) == []


def test_derivations_are_up_to_date():
    result = report("--out", DERIVATIONS, "--check")
    assert result.exit_code == 0, f"run nbdpd report\n{result.output}"


@needs_latex
def test_the_paper_s_report_compiles(tmp_path):
    for name in ("appendix", "report", "report"):
        assert complaints(DERIVATIONS / f"{name}.tex", tmp_path) == []
    contents = re.findall(r"\\numberline \{\d+\}(.*?)\}\{(\d+)\}", (tmp_path / "report.toc").read_text())
    assert contents[0] in (("Errata", "1"), ("Errata", "2"))
    assert int(re.findall(r"abspage@last\{(\d+)", (tmp_path / "report.aux").read_text())[0]) <= 25


def test_the_paper_s_report_has_no_code_and_nothing_of_the_other_paper():
    main, appendix = ((DERIVATIONS / name).read_text(encoding="utf-8") for name in ("report.tex", "appendix.tex"))
    assert re.findall(r"\\(?:texttt|mathit)\{.*?\}", main) == []
    assert re.findall(r"\\mathit\{.*?\}|\\mathrm\{[^}]*\\_", appendix) == []
    assert "Nielsen" not in main + appendix
    names = re.findall(r"subsection\{((?:Theorem|Corollary)~\d)", main)
    assert list(dict.fromkeys(names)) == ["Theorem~1", "Corollary~1", "Theorem~2", "Theorem~3"]
    assert [main.count(words) for words in ("{Printed:}", "Should read:}", "{Witness.}")] == [6, 6, 6]


@needs_latex
def test_a_user_s_report_and_its_fragments_compile(written, tmp_path):
    assert complaints(written / "report.tex", tmp_path) == []
    shutil.copytree(written / "formulas", tmp_path / "formulas")
    inputs = [
        rf"\begin{{equation}} f = \input{{formulas/{path.stem}}}. \end{{equation}}"
        for path in written.glob("formulas/*")
    ]
    preamble = r"\documentclass{article}\usepackage[margin=1cm]{geometry}\usepackage{amsmath}\begin{document}"
    (tmp_path / "paper.tex").write_text("\n".join([preamble, *inputs, r"\end{document}"]))
    assert complaints(tmp_path / "paper.tex", tmp_path) == []


def test_a_fragment_reads_back_as_its_formula():
    fragment = formula((DERIVATIONS / "formulas/combined-psi.tex").read_text())
    assert holds(
        relation(fragment, "==", derived("psi", named("combined").phi)), (*named("combined").ranges, POSITIVE_POWER)
    )


def test_users_words_stay_text(written):
    files = contents(written)
    assert all(re.fullmatch(r"(formulas/)?[\w-]+\.(md|tex)", name, re.ASCII) for name in files)
    assert len({name.lower() for name in files}) == len(files)
    assert sorted(path.name for path in written.parent.iterdir()) == ["my claims.toml", "out"]
    assert rb"\input{/nowhere}" not in files["report.tex"]
    errata = files["errata.md"].decode()
    assert r"\<script\> \[b\](c)" in errata
    assert "<span>$</span>x" in errata


def test_pages_show_the_evidence(written):
    page = next(written.glob("claims-*.md")).read_text(encoding="utf-8")
    assert r"\mathcal{T}(u) = 2 u" in page
    assert "twice" not in page
    assert "unused" not in page
    assert "This fails at $`x = " in (written / "errata.md").read_text(encoding="utf-8")
    outline = next(written.glob("proofs-*.md")).read_text(encoding="utf-8")
    assert "## Outline 1 — not a proof" in outline
    assert "Proof." not in outline
    assert "Proved by machine" not in (written / "README.md").read_text(encoding="utf-8")


def test_check_sees_an_edit_and_writes_nothing(claims, tmp_path):
    out = tmp_path / "out"
    assert (report(claims, "--out", out, "--check").exit_code, out.exists()) == (1, False)
    report(claims, "--out", out)
    first = contents(out)
    assert report(claims, "--out", out, "--check").exit_code == 0
    (out / "formulas/a-one.tex").write_bytes(first["formulas/a-one.tex"] + b"+1")
    result = report(claims, "--out", out, "--check")
    assert (result.exit_code, result.stdout.count("stale: ")) == (1, 1)
    report(claims, "--out", out)
    assert contents(out) == first


def test_only_generated_files_are_removed(claims, tmp_path):
    report(claims, "--out", tmp_path)
    shutil.copy(tmp_path / "formulas/a-one.tex", tmp_path / "formulas/my-copy.tex")
    (tmp_path / "notes.md").write_text("mine")
    claims.write_text(claims.read_text().replace("one", "two"))
    report(claims, "--out", tmp_path)
    assert sorted(path.name for path in (tmp_path / "formulas").iterdir()) == ["a-two.tex", "my-copy.tex"]
    assert (tmp_path / "notes.md").read_text() == "mine"


def test_a_user_s_file_is_not_replaced(claims, tmp_path):
    (tmp_path / "report.tex").write_text("my own report")
    before = contents(tmp_path)
    result = report(claims, "--out", tmp_path)
    assert (result.exit_code, contents(tmp_path)) == (2, before)
    assert "report.tex was not generated" in result.stderr


def test_bad_input_writes_nothing(claims, tmp_path):
    claims.write_text(claims.read_text().replace("x^2", "x^^2"))
    assert (report(claims, "--out", tmp_path / "out").exit_code, (tmp_path / "out").exists()) == (2, False)


def test_a_failure_midway_changes_nothing(tmp_path):
    def fail(_):
        raise OSError(28, "No space left on device")

    folder.write(tmp_path, {"a.md": "old"})
    before = contents(tmp_path)
    with pytest.raises(InputError, match="No space"):
        folder.write(tmp_path, {"a.md": "new", "b.png": folder.Picture("0", fail)})
    assert contents(tmp_path) == before


def test_a_picture_is_judged_by_its_data(tmp_path):
    def draw(path):
        path.write_bytes(b"\x89PNG" + bytes(60))

    folder.write(tmp_path, {"a.png": folder.Picture("1", draw)})
    assert folder.stale(tmp_path, {"a.png": folder.Picture("1", print)}) == []
    assert folder.stale(tmp_path, {"a.png": folder.Picture("2", draw)}) == ["a.png"]
    assert folder.write(tmp_path, {"a.png": folder.Picture("2", None)}) == []
    assert (tmp_path / "a.png").exists()


def test_an_unexpected_verdict_is_shown_and_sets_the_status(claims, tmp_path):
    claims.write_text(claims.read_text().replace(">=", "<="))
    assert report(claims, "--out", tmp_path).exit_code == 1
    assert "**refuted**, but expected to be proved" in (tmp_path / "claims-a.md").read_text()


THEOREMS = """
functions = ['phi(z)', 'any H(z)']
assume = ['gamma > 0']
define = ['gap(u, w) = phi(u) - phi(w)', 'overlap = <q*p^gamma>']

[typeset]
gap = 'Delta_{#2}'
low_end = 'ell'

[[lemma]]
id = 'rising'
given = ["phi'(z) > 0", '0 < a < b']
then = ['gap(b, a) > 0']

[[lemma]]
id = 'uncited'
then = ['y^2 >= 0']

[[theorem]]
id = 'step'
source = 'Theorem 4, first part'
says = 'Everything is negative'
note = 'And so is this.'
given = ["phi'(z) > 0", 'low_end > 0']
exists = ['c']
then = ['c > 0', 'phi(low_end + 1) >= phi(low_end) + c']
example = 'phi = z, low_end = 1, gamma = 1'
proof = ['up: gap(low_end + 1, low_end) > 0 by rising at a = low_end, b = low_end + 1',
  'gap(low_end + 1, low_end) > 0 by up', 'take c = gap(low_end + 1, low_end)']

[[theorem]]
id = 'apart'
given = ['p != q', 'H(1) > 0']
then = ['H(1)*overlap > 0']
example = 'H = z, gamma = 1, cells = [1, 1], p = [1/2, 1/2], q = [1/3, 2/3]'

[[theorem]]
id = 'hasty'
given = ['a > 1']
then = ['a^2 > a']
proof = ['a > 2']

[[theorem]]
id = 'false'
then = ['a > 0']
"""


def page_of(out, name):
    return (out / name).read_text(encoding="utf-8").replace("`", "")


@pytest.fixture(scope="module")
def theorems(tmp_path_factory):
    return reported(tmp_path_factory.mktemp("theorems"), THEOREMS, 1)


def test_a_theorem_is_set_from_its_statement_and_steps(theorems):
    page = page_of(theorems, "proofs-a.md")
    for words in (
        r"**Lemma 1.** Let $\phi(z)$ be smooth for $z > 0$. Suppose that $\phi'(z) > 0$ for all $z > 0$, and that "
        r"$0 < a < b$. Then $\Delta_{a}(b) > 0$.",
        r"In this section, $\Delta_{w}(u) = \phi(u) - \phi(w)$.",
        "## Theorem 4 (first part)\n\n*Everything is negative.*",
        r"Then there is $c$ such that $c > 0$ and $\phi(\ell + 1) \geq \phi(\ell) + c$.",
        r"By Lemma 1 at $a = \ell$, $b = \ell + 1$, we find that",
        r"> **(2.1)** $\Delta_{\ell}(\ell + 1) > 0$.",
        r"By (2.1), $\Delta_{\ell}(\ell + 1) > 0$. Take $c = ",
        "*Comment (not checked).* And so is this.",
        r"Let $H(z)$ be any real function, and $p$ and $q$ positive densities. Suppose that $\gamma > 0$, that "
        r"$p \neq q$ on a set of positive measure, that $H(1) > 0$, and that the integrals that appear are finite.",
    ):
        assert words in page
    assert "y^{2}" not in page
    assert "y^{2}" in page_of(theorems, "lemmas.md")


def test_only_what_is_proved_is_shown_as_proved(theorems):
    hasty, false = page_of(theorems, "proofs-a.md").split("## ")[-2:]
    assert hasty.startswith("Proposition 2 — not proved")
    assert "it remains to show that $a > 2$" in hasty
    assert false.startswith("Proposition 3 — refuted")
    assert "Proof." not in hasty + false
    front = page_of(theorems, "README.md")
    assert "in this report: Theorem 4 (first part) and Proposition 1." in front
    assert "**Not proved:** Proposition 2." in front
    assert "negative" not in front


@needs_latex
def test_a_report_of_theorems_compiles(theorems, tmp_path):
    assert complaints(theorems / "report.tex", tmp_path) == []


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        ("implies(implies(a > 0, b > 0), c > 0)", "if (if a > 0, then b > 0), then c > 0"),
        ("and(or(a > 0, b > 0), c > 0)", "(either a > 0 or b > 0) and c > 0"),
        ("or(a > 0, and(b > 0, c > 0))", "either a > 0 or (b > 0 and c > 0)"),
        ("not(and(a > 0, b > 0))", "it is false that (a > 0 and b > 0)"),
        ("exists(c > 0, forall(a, a < c))", "there is c > 0 such that for all a we have a < c"),
        ("forall(a, exists(c > 0, a < c))", "for all a, there is c > 0 such that a < c"),
        ("iff(forall(a, a < c), c > 0)", "(a < c for all a) if and only if c > 0"),
        ("not(equivalent(a, b))", "a is not equivalent to b"),
    ],
)
def test_the_reach_of_each_connective_is_plain(claim, words):
    runs = Phrases(Notation(Claim(""), {}, "", logic=True)).of_text(claim)
    assert "".join(getattr(run, "latex", run) for run in runs) == words


def test_a_bound_is_kept_if_it_confines_a_limit():
    phrases = Phrases(notation := Notation(Claim(""), {}, ""))
    assert phrases.bearing(["h > 0", "k > 0"], [notation.tree("lim(abs(h)/h, h -> 0) == 1")]) == ["h > 0"]


def test_only_the_quoted_text_is_marked_as_printed(tmp_path):
    quoted = "reads = 'the factor `x + 1`'\nshould_read = '`x - 1`'\nprinted = ['long']"
    (tmp_path / "a.toml").write_text(CLAIMS.replace("printed = ['long']", quoted), encoding="utf-8")
    report(tmp_path / "a.toml", "--out", tmp_path)
    page = page_of(tmp_path, "errata.md")
    assert "**Printed:** the factor $x + 1$.\n\n**→ Should read:** $x - 1$.\n\n**Witness.**" in page


def test_an_erratum_that_fails_is_not_given_as_a_correction(tmp_path):
    text = CLAIMS.replace("printed = ['long']\ncorrected = ['Long']", "printed = ['Long']\ncorrected = ['long']")
    (tmp_path / "a.toml").write_text(text, encoding="utf-8")
    assert report(tmp_path / "a.toml", "--out", tmp_path).exit_code == 1
    assert "Should read" not in page_of(tmp_path, "errata.md")
    assert "(not confirmed)" in page_of(tmp_path, "README.md")


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("[typeset]\nx = '\\input{a}'", r"typeset x: \ cannot stand there"),
        ("[typeset]\nx = 'a_1_2'", "a symbol takes one _"),
        ("[typeset]\nx = 'a_{1'", "} is missing"),
        ("[typeset]\nx = 1", "typeset must be a table"),
        ("[typeset]\nx = 'y'", "x and y would look alike"),
        ("[typeset]\nf = 'f_#2'", "f has no argument #2"),
        ("[[remark]]\nid = 'r'\nsays = 'So `x'", "remark r: a backtick opens"),
        ("[[remark]]\nid = 'r'\nsays = 'So `x +`'", "`x +` cannot be read"),
        ("[[remark]]\nid = 'r'\nsays = 'So'\nsee = ['two']", "remark r: two is no claim"),
        ("[[erratum]]\nid = 'e'\nsays = 'So'\nreads = 'a'\nprinted = ['one']\ncorrected = ['one']", "give both"),
    ],
)
def test_bad_words_for_the_report_are_refused(more, cause, tmp_path):
    text = f"define = ['f(u) = u^2']\n[[claim]]\nid = 'one'\nstatement = 'f(x + y) >= 0'\n{more}"
    (tmp_path / "a.toml").write_text(text)
    result = report(tmp_path / "a.toml", "--out", tmp_path / "out")
    assert (result.exit_code, cause in result.stderr, (tmp_path / "out").exists()) == (2, True, False), result.stderr
