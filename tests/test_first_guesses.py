"""What a newcomer types for a divergence of their own either works, or says what to type instead."""

import pytest
import sympy
from click.testing import CliRunner

import symbolic_nbdpd as nb
from symbolic_nbdpd.cli import main

SHIFTED = "<(q + a)*log((q + a)/(p + a)) - q + p>"
DATA = {"x": [1, 2, 3, 4, 5, 6, 7, 8, 9], "y": [2.1, 3.9, 6.2, 7.8, 10.1, 12.2, 13.8, 16.1, 50]}
x, a = sympy.Symbol("x"), sympy.Symbol("a", positive=True)
p, q = sympy.Function("p")(x), sympy.Function("q")(x)


def run(*args):
    return CliRunner().invoke(main, args)


def test_a_denominator_does_not_spread_through_the_formulas():
    found = nb.derive(SHIFTED)
    assert found.text("slope") == "<p^2*s^2/(a + p)>"
    assert found.text("variance") == "<p^3*s^2/(a + p)^2> - <p^2*s/(a + p)>^2"
    assert found.text("influence") == "(p*s/(a + p) - <p^2*s/(a + p)>)/<p^2*s^2/(a + p)>"


def test_terms_that_cancel_only_within_one_bracket():
    bare = nb.fit(DATA["y"], "normal", "<(q + a)*log((q + a)/(p + a))>", a=0.1)
    assert bare.params == pytest.approx(nb.fit(DATA["y"], "normal", SHIFTED, a=0.1).params)


def test_an_integral_over_the_line_is_a_bracket():
    found = nb.derive(sympy.Integral((q + a) * sympy.log((q + a) / (p + a)), (x, -sympy.oo, sympy.oo)))
    assert found.text("cross_entropy") == "<(a + q)*log((a + q)/(a + p))>"
    assert a in found.psi.free_symbols


@pytest.mark.parametrize(
    "given",
    [
        "q*log(q/p)",
        q * sympy.log(q / p),
        sympy.Integral(q * sympy.log(q / p), (x, 0, 1)),
        sympy.Integral(x * (q - p) ** 2, (x, -sympy.oo, sympy.oo)),
    ],
)
def test_what_is_no_bracket_is_told_so(given):
    with pytest.raises(nb.InputError, match=r"nb\.Bracket"):
        nb.derive(given)


def test_a_formula_that_is_defined_at_the_end_of_its_range_needs_no_limit():
    assert nb.derive(SHIFTED, ["a > 0", "a == 0"]).text("divergence") == "<q*log(q/p) - q + p>"
    assert nb.efficiency(nb.derive(SHIFTED), "normal", (0, 1), a=0) == pytest.approx({"mu": 1, "sigma": 1})


def test_one_formula_of_a_model_has_its_own_letters_and_no_others():
    printed = run("derive", SHIFTED, "--model", "normal", "--what", "influence_mu").stdout
    assert "psi_sigma =" in printed and "J_mu_sigma =" in printed and "I_1" not in printed


def test_python_has_a_models_formulas():
    found = nb.derive("ps").for_model("exponential").to_json()
    assert found["influence_rate"]["text"] in run("derive", "ps", "--model", "exponential").stdout


@pytest.mark.parametrize(
    ("args", "advice"),
    [
        (["derive", "dp", "--latex"], "--format latex"),
        (["efficiency", SHIFTED, "--model", "normal", "--a", "0.1"], "--set"),
        (["efficiency", SHIFTED, "--model", "normal"], "--set a="),
        (["check", "iff(a > 0, a^3 > 0)"], "a theorem"),
    ],
)
def test_a_wrong_guess_at_a_command(args, advice):
    assert advice in run(*args).stderr


def test_a_wrong_guess_at_fit():
    for args in (("y ~ x", DATA), (DATA, "y ~ x")):
        with pytest.raises(nb.InputError, match="formula='y ~ x'"):
            nb.fit(*args)
    with pytest.raises(nb.InputError, match="generator="):
        nb.fit(DATA, "normal", formula="y ~ x", divergence=SHIFTED, a=0.1)


def test_a_regression_has_residuals_and_a_picture(tmp_path):
    found = nb.fit({name: [*column, column[-1]] for name, column in DATA.items()}, "normal", formula="y ~ x")
    assert found.resid[:9] == pytest.approx(DATA["y"] - found.fittedvalues[:9])
    nb.fit_plot(found, tmp_path / "fit.svg")
    assert "2 beyond" in (tmp_path / "fit.svg").read_text("utf-8")


def test_an_audit_takes_the_notation_that_it_proposes(tmp_path):
    paper, notation = tmp_path / "paper.tex", tmp_path / "paper.toml"
    paper.write_text(r"\[ \sum_{i=1}^n w(p_\theta(X_i)) s_\theta(X_i) = \int s_\theta(x) p_\theta(x)\,dx \]")
    printed = run("audit", str(paper)).stdout
    notation.write_text(printed[printed.index("# A guess") :].partition("\n\n")[0])
    assert run("audit", str(paper), "--notation", str(notation)).exit_code == 0
