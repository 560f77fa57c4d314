"""`nbdpd report`: the committed derivations, users' files, and the folder that it writes into."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from symbolic_nbdpd.cli import main
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.report import folder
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


@pytest.fixture(scope="module")
def declared(tmp_path_factory):
    place = tmp_path_factory.mktemp("declared")
    (place / "a.toml").write_text(DECLARED)
    assert report(place / "a.toml", "--out", place / "out").exit_code == 0
    return place / "out"


def test_declared_sorts_and_conditions_are_shown(declared):
    page = (declared / "claims-a.md").read_text(encoding="utf-8").replace("`", "")
    assert "Sorts: $f$, $g$ (density); $u$ (score of $f$). Provided that " in page
    assert r"\sup_{\theta \text{ near its value}} \left\vert g u\right\vert \right\rangle < \infty$." in page
    assert "Sorts: $f$, $g$ (density). Witness: " in page
    assert r"Sorts: $Y$ (random variable); $f$ (density). Provided that $c \neq 0$." in page
    assert r"\forall t > 1: \lim_{h\to 0} (h + t) > 1" in page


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
    assert complaints(DERIVATIONS / "report.tex", tmp_path) == []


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
    assert r"\mathrm{twice}(u) = 2 u" in page
    assert "unused" not in page
    assert "Witness: $`x = " in (written / "errata.md").read_text(encoding="utf-8")
    assert "Status: **holds**" in next(written.glob("proofs-*.md")).read_text(encoding="utf-8")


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
