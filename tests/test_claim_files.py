"""Claim files, and the commands that decide them."""

import json
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

import symbolic_nbdpd as nb
from symbolic_nbdpd.cli import main

FILE = """\
assume = ['gamma > 0']
define = ['dDP(g) = -(1+g)/g*<q*p^g> + 1/g + <p^(1+g)>']

[[claim]]
id = 'bh-at-kappa-1-plus-gamma'
source = 'Example 3'
assume = ['kappa == 1 + gamma']
statement = 'cross_entropy(z^kappa) == dDP(gamma)'

[[claim]]
id = 'unicode'
statement = '⟨q p^γ⟩ = 1'
expect = 'refuted'
"""


def claim(name, statement, expect="proved"):
    return f"[[claim]]\nid = '{name}'\nstatement = '{statement}'\nexpect = '{expect}'\n"


def run(*args):
    return CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)


@pytest.fixture
def saved(tmp_path):
    def save(text, name="claims.toml", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_editors_save_them(saved, newline, encoding):
    verification = nb.verify(saved(FILE.replace("\n", newline), encoding=encoding))
    assert verification and [verdict.verdict for verdict in verification] == ["proved", "refuted"]
    assert verification["unicode"].read_as == "<q*p^gamma> == 1"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no \\[\\[claim\\]\\]"),
        ("[[claim]\n", "not TOML.*line 1"),
        ("[claim]\nid = 'a'\n", "double brackets"),
        ("[[claims]]\nid = 'a'\n", "did you mean claim"),
        ("[[claim]]\nid = 'a'\n", "claim a: statement is missing"),
        (claim("a", "1 == 1") + "asume = ['x > 0']\n", "claim a: 'asume' is not a key here; did you mean assume"),
        (claim("a", "1 == 1") + "assume = [1]\n", "list of texts"),
        (claim("a", "1 == 1", "true"), "expect is one of"),
        (claim("a", "1 == 1") * 2, "used twice"),
        (claim("a", "1 == "), "claim a: a formula is due"),
        ("[[claim]]\nid = 'a'\nstatement = \"\\frac{1}{2} < 1\"\n", "quotes"),
        ("[[claim]]\nid = 'a'\nstatement = \"\\gamma < 1\"\n", "single quotes"),
        (claim("a", "1 == 1") + "[[theorem]]\nid = 't'\nsays = 'x'\nsteps = ['b']\n", "theorem t: b is no claim"),
        ("include = ['claims.toml']\n" + claim("a", "1 == 1"), "circle"),
        ("include = ['absent.toml']\n" + claim("a", "1 == 1"), "absent.toml: No such file"),
    ],
)
def test_bad_files(saved, text, message):
    with pytest.raises(nb.InputError, match=message):
        nb.verify(saved(text))


def test_a_file_in_the_code_page_of_windows(saved):
    path = saved(claim("Hölder", "a·a == a²"), encoding="cp1252")
    assert nb.verify(path)["Hölder"].read_as == "a*a == a^2"


def test_a_file_that_is_not_text_is_named(saved):
    with pytest.raises(nb.InputError, match=r"claims\.toml: this is not a text file"):
        nb.verify(saved("PK\3\4\0\0"))


def test_a_file_of_settings_is_passed_over_only_beside_one_that_includes_it(saved):
    path = saved("include = ['common.toml']\n" + claim("a", "y == 1"))
    (common := path.with_name("common.toml")).write_text("define = ['y = 1']")
    assert [verdict.verdict for verdict in nb.verify(common, path)] == ["proved"]
    with pytest.raises(nb.InputError, match="there is no"):
        nb.verify(common)


def test_included_settings_and_manuscripts_are_found_beside_the_file(saved):
    saved("assume = ['x > 0']\ndefine = ['f(x) = log(x^2)']\ntex = 'paper.tex'", "common.toml")
    saved(r"\begin{equation}\label{one} f = 2\log x.\end{equation}", "paper.tex")
    path = saved("include = ['common.toml']\n" + claim("a", 'f(x) == eq("one")'))
    assert nb.verify(path)
    saved(r"\begin{equation}\label{one} f = 3\log x.\end{equation}", "paper.tex")
    assert nb.verify(path)["a"].verdict == "refuted"


@pytest.mark.parametrize(
    ("step", "status"),
    [
        (claim("b", "2 > 1"), "as expected"),
        (claim("b", "1 > 2"), "unexpected"),
        (claim("b", "log(x) < x", "unproved"), "undecided"),
    ],
)
def test_an_outline_is_never_proved_and_stands_on_its_steps(saved, step, status):
    theorems = (
        "[[theorem]]\nid = 't'\nsays = 'x'\nsteps = ['a', 'b']\n[[theorem]]\nid = 'u'\nsays = 'y'\nsteps = ['t']\n"
    )
    verification = nb.verify(saved(claim("a", "1 == 1") + step + theorems))
    assert [theorem.status for theorem in verification.theorems] == ["outline", "outline"]
    assert verification.standing == status


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (claim("a", "1 == 2", "refuted") + claim("b", "log(x) < x", "unproved"), 0),
        (claim("a", "1 == 2") + claim("b", "log(x) < x"), 1),
        (claim("a", "1 == 1", "unproved"), 1),
        (claim("a", "1 == 2") + claim("b", "1/0 == 1", "unproved"), 2),
        (claim("a", "1 == 1") + claim("b", "log(x) < x", "refuted"), 3),
    ],
)
def test_exit_status_of_verify(saved, text, status):
    assert run("verify", saved(text)).exit_code == status


def test_one_bad_claim_does_not_stop_the_rest(saved):
    result = run("verify", saved(claim("a", "1 +") + claim("b", "1 == 1")), "--json")
    assert [row["verdict"] for row in json.loads(result.stdout)["claims"]] == ["undecided", "proved"]
    assert "claim a" in result.stderr


@pytest.mark.parametrize(
    ("args", "status"),
    [
        (["-x^2 <= 0"], 0),
        (["-x^2 < 0"], 1),
        (["f(x) == 4", "--define", "f(x) = x^2", "--set", "x=-2"], 0),
        (["log(x) < x", "--assume", "-1 < x"], 3),
        (["x +"], 2),
        (["x > 0", "--set", "x"], 2),
    ],
)
def test_exit_status_of_check(args, status):
    assert run("check", *args).exit_code == status


@pytest.mark.parametrize("command", ["verify", "report"])
@pytest.mark.parametrize(
    "slip",
    [
        ["--set", "kapa=2"],
        ["--set", "kapa=1+gamma"],
        ["--assume", "kapa > 1"],
        ["--set", "kappa=2", "--set", "kapa=3", "--assume", "kapa > 1"],
    ],
)
def test_a_name_that_no_claim_mentions_is_a_slip(saved, command, slip, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run(command, saved(claim("a", "1 == 1") + claim("b", "divergence(bh) == 0", "refuted")), *slip)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "no claim mentions kapa; did you mean kappa?" in result.stderr


def test_every_way_to_give_claims_refuses_the_slip(saved):
    assert run("check", "kappa == 2", "--set", "kapa=2").exit_code == 2
    assert run("identify", "-kappa*<q*p^gamma>", "--assume", "kapa > 0").exit_code == 2
    with pytest.raises(nb.InputError, match="no claim mentions b"):
        nb.verify(saved(claim("a", "a == a")), assume="b > 0")


@pytest.mark.parametrize(
    "args",
    [
        ["a > 0", "--assume", "a > b", "--assume", "b > c > 0"],
        ["a >= 0", "--set", "a=b^2"],
        ["a > 0", "--assume", "a > b", "--set", "b=1"],
        ["1 == 1", "--assume", "gamma > 0", "--assume", "pi > 3"],
        ["divergence(bh) == divergence(ps)", "--set", "kappa=1"],
        ["f(1) == 2", "--define", "f(x) = k*x", "--set", "k=2"],
        ["f(2) > f(1)", "--function", "f(z)", "--assume", "f'(z) > 0"],
        ["lim(abs(h)/h, h -> 0) == 1", "--assume", "h > 0"],
        ["<p*x> == 3", "--model", "normal", "--set", "mu=3", "--set", "sigma=2"],
        [r"\frac{c_{1}}{2} = 1", "--set", "c1=2"],
    ],
)
def test_a_name_may_be_mentioned_indirectly(args):
    result = run("check", *args)
    assert result.exit_code == 0, result.output


def test_json_of_check_and_identify():
    keys = {"id", "verdict", "read_as", "symbols", "conditions", "relies_on", "witness", "repair", "reason", "seconds"}
    assert json.loads(run("check", "x > 0", "--json").stdout).keys() >= keys
    found = json.loads(run("identify", "-<q*p^gamma>/norm(p, 1+gamma)^gamma", "--json").stdout)
    assert (found["m_estimable"], found["generator"]) == (True, "z")


@pytest.mark.parametrize("name", main.names)
def test_help_has_an_example(name):
    assert f"nbdpd {name} " in run(name, "--help").stdout.split("Example")[1]


def test_help_imports_no_heavy_library():
    script = (
        "import sys; from symbolic_nbdpd.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"sympy", "numpy", "flint", "lark"}.isdisjoint(modules)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_stops_cleanly(saved):
    path = saved("".join(claim(f"c{k}", f"divergence(z^2 + {k}*z) >= 0") for k in range(5000)))
    with subprocess.Popen(
        [sys.executable, "-m", "symbolic_nbdpd", "verify", path],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        assert b"of 5000 claims" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        errors = process.communicate()[1].decode()
    assert (process.returncode, errors.splitlines()[-1]) == (130, "interrupted")
