"""Several claim files that use the same ids."""

import json
import pickle
from pathlib import Path

import pytest
from click.testing import CliRunner

import symbolic_nbdpd as nb
from symbolic_nbdpd.cli import main


def claim(name, statement, expect="proved"):
    return f"[[claim]]\nid = '{name}'\nstatement = '{statement}'\nexpect = '{expect}'\n"


def theorem(name, *steps):
    return f"[[theorem]]\nid = '{name}'\nsays = 'It is so.'\nsteps = {list(steps)}\n"


def erratum(printed, corrected):
    table = "[[erratum]]\nid = 'E'\nsays = 'A slip.'\nprinted = ['eq1']\ncorrected = ['fix']\n"
    return claim("eq1", printed, "refuted") + claim("fix", corrected) + table


def run(*args):
    return CliRunner().invoke(main, args)


@pytest.fixture(autouse=True)
def chapters(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, statement in {"one": "x == x + 1", "two": "y == y"}.items():
        Path(f"{name}.toml").write_text(claim("eq1", statement) + theorem("T1", "eq1") + theorem(f"T-{name}", "T1"))


@pytest.mark.parametrize("files", [("one.toml", "two.toml"), ("two.toml", "one.toml")])
def test_a_theorem_stands_on_the_claims_of_its_own_file(files):
    found = json.loads(run("verify", *files, "--json").stdout)
    assert {(row["file"], row["id"]): row["standing"] for row in found["theorems"]} == {
        ("one.toml", "T1"): "unexpected",
        ("one.toml", "T-one"): "unexpected",
        ("two.toml", "T1"): "as expected",
        ("two.toml", "T-two"): "as expected",
    }
    lines = run("verify", *files).stdout.splitlines()
    assert {
        "proved    eq1 in two.toml",
        "outline   T1 in two.toml",
        "Not as expected: eq1 in one.toml, T1 in one.toml, T-one",
    } <= {*lines}
    run("report", *files, "--out", "out")
    proofs = Path("out/proofs-two.md").read_text("utf-8")
    assert (proofs.count("## Outline"), "y = y" in proofs, "x = x" in proofs, "refuted" in proofs) == (
        2,
        True,
        False,
        False,
    )


def test_a_verdict_is_looked_up_by_file_and_id():
    found = pickle.loads(pickle.dumps(nb.verify("one.toml", "two.toml")))
    assert (found["one.toml", "eq1"].verdict, found[Path("two.toml").absolute(), "eq1"].verdict) == (
        "refuted",
        "proved",
    )
    with pytest.raises(nb.InputError, match=r"write \['one.toml', 'eq1'\] or \['two.toml', 'eq1'\]"):
        found["eq1"]
    with pytest.raises(KeyError):
        found["eq2"]


def test_an_id_of_another_file_must_be_of_just_one():
    Path("three.toml").write_text(theorem("T3", "eq1"))
    assert nb.verify("three.toml", "two.toml", Path("two.toml").absolute())
    with pytest.raises(nb.InputError, match=r"theorem T3: eq1 is an id in one\.toml and in two\.toml"):
        nb.verify("one.toml", "two.toml", "three.toml")


def test_a_later_theorem_of_its_own_file_is_not_taken_from_another():
    Path("three.toml").write_text(claim("a", "1 == 1") + theorem("T0", "T1") + theorem("T1", "a"))
    assert [result.standing for result in nb.verify("one.toml", "three.toml").theorems[2:]] == ["as expected"] * 2


@pytest.mark.parametrize(
    ("files", "stems"),
    [(["a.toml", "b.toml"], ["a", "b"]), (["a/errata.toml", "b/errata.toml"], ["a-errata", "b-errata"])],
)
def test_each_fragment_holds_the_formula_of_its_own_file_in_any_order(files, stems):
    texts = erratum("(a+b)^2 == a^2+b^2", "a*b == b*a"), erratum("exp(2*x) == 2*exp(x)", "2*x == x + x")
    for file, text in zip(map(Path, files), texts, strict=True):
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)
    for order in (files, files[::-1]):
        assert run("report", *order, "--out", "out").exit_code == 0
        for stem, formula in zip(stems, ("a b = b a%", "2 x = x + x%"), strict=True):
            for name in (f"corrected-fix-{stem}", f"{stem}-fix"):
                assert Path(f"out/formulas/{name}.tex").read_text().splitlines()[-1] == formula
        errata = Path("out/errata.md").read_text("utf-8")
        assert [errata.count(words) for words in ("Printed:", "Should read:")] == [2, 2]


def test_the_errata_page_calls_no_refuted_correction_proved():
    Path("wrong.toml").write_text(erratum("1 == 3", "1 == 2"))
    run("report", "wrong.toml", "--out", "out")
    assert "is proved" not in Path("out/errata.md").read_text("utf-8").partition("## ")[0]
