"""What the commands and their Python twins share: help, slips, consoles, and how results show themselves."""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import pytest
import sympy
from click.testing import CliRunner

import symbolic_nbdpd as nb
from symbolic_nbdpd.cli import main
from symbolic_nbdpd.verdicts import Verdict

CLAIMS = """
[[claim]]
id = 'square'
statement = 'a^2 >= a'
[[claim]]
id = 'true'
statement = 'a^2 >= 0'
[[theorem]]
id = 'sound'
says = 'A square is not negative.'
steps = ['true']
[[theorem]]
id = 'shaky'
says = 'A square is large.'
steps = ['square']
[[erratum]]
id = 'slip'
says = 'It needs γ > 0.'
printed = ['misprint']
corrected = ['true']
[[claim]]
id = 'misprint'
statement = '1 > 2'
expect = 'refuted'
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("c.toml").write_text(CLAIMS, encoding="utf-8")
    Path("x.csv").write_text("x\n1.2\n0.7\n2.1\n1.6\n0.1\n1.1\n9\n")


def run(*args):
    return CliRunner().invoke(main, args)


def process(*args, **keywords):
    return subprocess.run([sys.executable, "-m", "symbolic_nbdpd", *args], stderr=subprocess.PIPE, **keywords)


def test_no_description_is_cut_short():
    assert "..." not in run("-h").stdout.partition("Commands:")[2]


@pytest.mark.parametrize("name", main.names)
def test_every_command_has_an_example_and_takes_assumptions(name):
    shown = run(name, "-h").stdout
    assert all(part in shown for part in (f"    nbdpd {name}", "--assume A", "--set NAME=VALUE"))


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["derve", "dp"], "did you mean derive?"),
        (["check", "--asume", "x > 0", "x > 0"], "no option --asume; did you mean --assume?"),
        (["check", "x > 0", "--jsn"], "did you mean --json?"),
        (["check", "x", "+", "1", "==", "2"], "put a formula in quotes"),
        (["derive", "dp", "--set", "gamma=NaN"], "no real number"),
        (["efficiency", "dp", "--model", "normal", "--gamma", "0.1,"], "numbers between commas"),
        (["fit", "x.csv", "--model", "normal", "--gamma", "1", "--set", "gamma=2"], "gamma is set twice"),
        (["verify", "c.toml", "--timeout", "nan"], "the timeout is"),
        (["derive", "ps", "--model", "normal", "--what", "los"], "did you mean loss?"),
        (["report", "--generator", "=z"], "NAME=GENERATOR"),
        (["report", "--set", "kappa=2"], "takes no assumptions"),
        (["report", "--generator", "bh", "--set", "kapa=2"], "did you mean kappa?"),
        (["report", "--generator", "f=z", "--generator", "f=z^2"], "two generators are called f"),
    ],
)
def test_a_slip_is_named_once(args, message):
    result = run(*args)
    assert (result.exit_code, result.stdout, result.stderr.count("error: ")) == (2, "", 1)
    assert message in result.stderr


@pytest.mark.parametrize("claim", ["-h*h <= 0", "--x == x", "--gamma==gamma"])
def test_a_formula_may_look_like_an_option(claim):
    assert run("check", claim).exit_code == 0


@pytest.mark.parametrize("args", [["fit", "x.csv"], ["efficiency", "dp"]])
def test_gamma_may_be_set_like_any_symbol(args):
    given, set_ = (run(*args, "--model", "normal", *how) for how in (["--gamma", "0.3"], ["--set", "gamma=0.3"]))
    assert (set_.exit_code, set_.stdout) == (0, given.stdout)


def test_derive_takes_json_like_the_others():
    assert json.loads(run("derive", "ps", "--json").stdout)["generator"]["text"] == "z"


def test_a_report_takes_assumptions_and_names():
    args = ["--generator", "mine = z^a", "--generator", "bh", "--set", "a=3", "--out", "out"]
    assert run("report", "c.toml", *args).exit_code == 0
    assert "z^{3}" in Path("out/formulas/mine-generator.tex").read_text()
    assert r"z^{\kappa}" in Path("out/formulas/bh-generator.tex").read_text()


def test_the_summary_has_a_line_for_each_theorem_and_erratum():
    assert run("verify", "c.toml").stdout.partition("\n\n")[2].splitlines() == [
        "outline   sound",
        "outline   shaky, in c.toml",
        "  reason      it is an outline, with no statement",
        "",
        "confirmed erratum, slip: It needs γ > 0.",
        "",
        "Not as expected: square, shaky",
        "Outlines, which are not proofs: 2.",
        "Errata confirmed: 1 of 1.",
        "3 claims: 1 proved, 2 refuted, 0 undecided; 1 unexpected.",
    ]


def test_a_console_without_greek():
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    done = process("verify", "c.toml", "--set", "a=2", stdout=subprocess.PIPE, env=environment)
    assert (done.returncode, done.stderr) == (0, b"")
    assert rb"It needs \u03b3 > 0." in done.stdout


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_output_that_cannot_be_written_is_no_refutation():
    with open("/dev/full", "w") as full:
        done = process("check", "1 == 1", stdout=full)
    assert (done.returncode, done.stderr) == (2, b"error: cannot write the output: No space left on device\n")
    reader, writer = os.pipe()
    os.close(reader)
    done = process("check", "1 == 1", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_on_windows_a_formula_is_no_pattern_of_file_names(monkeypatch, capsys):
    Path("z2").touch()
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**{**vars(os), "name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["nbdpd", "derive", "z**2", "--what", "generator"])
    main(standalone_mode=False)
    assert capsys.readouterr().out == "z^2\n"


def test_claim_files_may_be_a_pattern():
    assert run("verify", "*.toml").stdout == run("verify", "c.toml").stdout
    assert "*.tml: No such file" in run("verify", "*.tml").stderr


def test_a_fault_of_ours_is_no_refutation(monkeypatch):
    monkeypatch.setattr("symbolic_nbdpd.api.requested", lambda *_: 1 / 0)
    result = run("derive", "ps")
    assert result.exit_code == 3
    assert result.stderr.startswith("undecided: internal error, worth reporting: ZeroDivisionError")


def test_type_checkers_see_every_public_name():
    source = Path(nb.__file__)
    imports = (node for node in ast.walk(ast.parse(source.read_text())) if isinstance(node, ast.ImportFrom))
    typed = {alias.asname: node.module for node in imports for alias in node.names if alias.asname}
    assert typed == {name: getattr(nb, name).__module__ for name in nb.__all__}
    assert source.with_name("py.typed").is_file()


@pytest.mark.parametrize("generator", ["z*log(1 + z)", "z^N + M*z"])
def test_the_letters_for_norms_are_definitions_that_read_back(generator):
    rows = [row.strip() for row in run("derive", generator).stdout.splitlines()]
    legend = [row for row in rows if "norm(" in row]
    divergence = next(row for row in rows if row.startswith("D(q, p) = ")).partition(" = ")[2]
    assert len(legend) == 2
    assert nb.check(f"divergence({generator}) == {divergence}", define=legend)


def test_python_takes_what_a_user_would_pass():
    z, a = sympy.symbols("z a")
    assert nb.derive(z**a, assume=[a >= 2]).conditions == ("a >= 2", "gamma > 0")
    assert nb.derive("ps", assume=None).text("generator") == "z"
    assert nb.verify(Path().glob("*.toml"), assume="a >= 1")
    assert nb.check(nb.load_claims("c.toml")[0], assume="a >= 1")


@pytest.mark.parametrize(
    "call",
    [
        lambda: nb.verify(None),
        lambda: nb.verify([]),
        lambda: nb.check("x > 0", timeout=None),
        lambda: nb.check("x > 0", model=3),
        lambda: nb.check("x > 0", tex=3),
        lambda: nb.derive("bh", assume={"kappa >= 2": False}),
        lambda: nb.derive("bh", family=["nb"]),
    ],
)
def test_a_wrong_type_is_bad_input(call):
    with pytest.raises(nb.InputError):
        call()


def test_results_show_themselves_at_a_prompt():
    assert repr(nb.check("x^2 >= 0")) == "proved: x^2 >= 0\n  symbols     x: real"
    assert repr(nb.verify("c.toml")).endswith("1 unexpected.")


def test_a_notebook_typesets_assumptions_and_witnesses():
    verdict = nb.check("phi(2) > phi(1)", ["phi'(z) > 0", "phi''(z) >= 0"], functions="phi(z)")
    assert r"Assuming $\phi'(z) > 0$, $\phi''(z) \geq 0$ for every $z > 0$." in verdict._repr_markdown_()
    witness = {
        "parameters": {"a": "1/2"},
        "functions": {"f(z)": "exp(z)"},
        "p": ["1/4", "3/4"],
        "left": "1.500000000e-07",
        "right": "undefined",
    }
    assert (
        r"$a = \frac{1}{2}$, $f(z) = e^{z}$; $p = \left(\frac{1}{4}, \frac{3}{4}\right)$; "
        r"the left side is $1.500000000 \times 10^{-7}$, the right side undefined."
    ) in Verdict("refuted", witness=witness, read_as="a == 0")._repr_markdown_()


def test_a_notebook_warns_of_what_is_no_divergence():
    assert r"\text{This is no divergence" in nb.derive("-log(z)", family="fdpd")._repr_latex_()
    assert r"\text" not in nb.derive("ps")._repr_latex_()


@pytest.mark.parametrize("generator", ["z^(9^9^9)", "9^9^9*z", "(1+z)^100000", "((9^999)^999)^999*z"])
def test_a_generator_with_a_huge_power_is_refused(generator):
    with pytest.raises(nb.InputError, match="at most 1000"):
        nb.derive(generator)


SAMPLE = [9.1, 10.4, 9.8, 11.0, 10.2, 9.5, 10.0, 55.0]


@pytest.mark.parametrize(
    ("given", "assume", "family", "twin"),
    [
        ("<p^(1+a)> - (1+1/a)*<q*p^a>", "a == 1/4", "nb", ("dp", 0.25)),
        ("log(z)", "gamma == 1/2", "fdpd", ("ps", 0.5)),
        ("ps", "gamma == 1/2", "nb", ("ps", 0.5)),
        ("ps", "gamma == 0", "nb", ("dp", 0)),
    ],
)
def test_a_derivation_stands_for_what_it_was_given(given, assume, family, twin):
    derivation = nb.derive(given, [assume], family)
    assert nb.fit(SAMPLE, "normal", derivation).params == pytest.approx(nb.fit(SAMPLE, "normal", *twin).params)


def test_a_derivation_keeps_its_ranges():
    with pytest.raises(nb.InputError, match="kappa >= 3"):
        nb.fit(SAMPLE, "normal", nb.derive("z^kappa", ["kappa >= 3"]), 0.5, kappa=2)
    with pytest.raises(nb.InputError, match="a generator in z is due"):
        nb.bounds(nb.derive("<(p - q)^2>"), "normal(0, 1)", "normal(1, 1)")


def test_python_emits_what_the_command_does():
    printed = run("emit", "ps", "--lang", "r", "--model", "poisson", "--formula", "y ~ a").stdout
    assert nb.derive("ps").emit("r", "poisson", formula="y ~ a") == printed


def test_a_generator_has_the_influence_and_efficiency_of_its_cross_entropy():
    assert nb.check(f"{nb.derive('dp').text('influence')} == (p^gamma*s - <p^(1+gamma)*s>)/<p^(1+gamma)*s^2>")
    assert nb.derive("ps", ["gamma == 0"]).efficiency == 1


@pytest.mark.parametrize("command", [["derive"], ["emit"], ["efficiency"]])
def test_each_command_gives_the_model_its_own_assumptions(command):
    typed = [*command, "bh", "--model", "a*exp(-a*x)", "--support", "x > 0", "--assume", "a > 0", "--set", "kappa=2"]
    assert run(*typed).exit_code == 0
    assert "as the support" in run(*typed, "--assume", "x > 1").stderr
    assert command == ["derive"] or "may speak only of a" in run(*typed, "--assume", "a == gamma").stderr
