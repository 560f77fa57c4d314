"""Regression: against SciPy and statsmodels, on the classic data, and what it refuses."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from click.testing import CliRunner
from numeric_targets import library, rscript
from regression_oracle import BETA, LAWS, brackets, minimum, row_losses, sandwich, simulated, slopes
from scipy import stats

import symbolic_nbdpd as nb
from symbolic_nbdpd.cli import main
from symbolic_nbdpd.theory.models import MODEL_NAMES

DATA = Path(__file__).parent / "data" / "regression"
STARS = DATA / "starsCYG.csv"


def _table():
    random, n = np.random.default_rng(0), 120
    columns = {"a": random.normal(size=n), "b": random.uniform(1, 5, n), "g": random.choice([*"uvw"], n)}
    table = pd.DataFrame(columns, index=[f"r{k}" for k in range(n)])
    eta = 0.3 + 0.5 * table.a + 0.4 * (table.g == "v")
    return table.assign(
        h=random.choice(["no", "yes"], n),
        y=eta + np.log(table.b) + random.normal(size=n) / 2,
        count=random.poisson(table.b * np.exp(eta)),
        hit=random.binomial(1, 1 / (1 + np.exp(-eta))),
        life=random.gamma(3, np.exp(eta) / 3),
        w=random.integers(0, 4, n),
    )


TABLE = _table()


def run(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)])


def design_of(columns):
    return np.c_[np.ones(len(columns["a"])), columns["a"], columns["b"]]


@pytest.mark.parametrize(
    ("name", "written", "start", "outliers"),
    [
        ("starsCYG", "log.light ~ log.Te", [-8, 3, 0.4], [11, 20, 30, 34]),
        ("stackloss", "stack.loss ~ .", [-37, 0.8, 0.5, -0.1, 1.2], [1, 3, 4, 21]),
        ("telef", "Calls ~ Year", [-5.2, 0.11, 0.12], [15, 16, 17, 18, 19, 20, 21]),
    ],
)
def test_the_classic_data(name, written, start, outliers):
    table = pd.read_csv(DATA / f"{name}.csv")
    y, design = table.iloc[:, -1].to_numpy(), sm.add_constant(table.iloc[:, :-1].to_numpy())
    found = nb.fit(table, "normal", "dp", 0.5, formula=written)

    def losses(theta):
        return (2 * np.pi * theta[-1] ** 2) ** -0.25 / 1.5**0.5 - 3 * stats.norm.pdf(
            y, design @ theta[:-1], theta[-1]
        ) ** 0.5

    np.testing.assert_allclose(found.theta, minimum(losses, start, "Nelder-Mead"), rtol=1e-4)
    for one in (found, nb.fit(table, "normal", formula=written)):
        assert [*np.flatnonzero(one.weights < 0.01) + 1] == outliers
    classical, reference = nb.fit(table, "normal", gamma=0, formula=written), sm.OLS(y, design).fit(cov_type="HC0")
    np.testing.assert_allclose(classical.theta[:-1], reference.params, rtol=1e-8)
    np.testing.assert_allclose([*classical.stderr.values()][:-1], reference.bse, rtol=1e-6)


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_every_model_is_at_the_minimum_of_its_loss(name):
    columns = simulated(name, 60, np.random.default_rng(3))
    found = nb.fit(columns, name, "bh", 0.3, formula="y ~ a + b", kappa=1.7, **LAWS[name][2])
    pulls = slopes(lambda t: row_losses(name, columns["y"], design_of(columns), t, 0.3, 1.7), np.array(found.theta))
    assert (abs(pulls.mean(axis=1)) < 2e-5 * pulls.std(axis=1)).all()
    assert (abs(np.subtract(found.theta[:3], BETA)) < 3.5 * np.sqrt(np.diag(found.covariance))[:3]).all()
    law = LAWS[name][0](design_of(columns) @ found.theta[:3], *found.theta[3:])
    np.testing.assert_allclose(found.distribution.cdf(columns["y"]), law.cdf(columns["y"]), rtol=1e-8)


@pytest.mark.parametrize(("name", "wrong"), [("bernoulli", 0), ("poisson", 0), ("weibull", 1e4)])
def test_bad_leverage_points_are_rejected(name, wrong):
    columns = simulated(name, 120, np.random.default_rng(5))
    columns["a"][:6], columns["y"][:6] = 25 if name == "bernoulli" else 4, wrong
    found = nb.fit(columns, name, "ps", 0.75, formula="y ~ a + b")

    def losses(theta):
        return row_losses(name, columns["y"], design_of(columns), theta, 0.75, 1)

    np.testing.assert_allclose(found.theta, minimum(losses, [*BETA, *LAWS[name][1]]), atol=1e-5)
    np.testing.assert_allclose(found.covariance, sandwich(losses, np.array(found.theta)), rtol=2e-3, atol=1e-6)
    assert found.weights[:6].max() < 0.01 and abs(found.params["a"] - BETA[1]) < 2 * found.stderr["a"]


@pytest.mark.parametrize("place", [6, 1e9])
def test_a_fifth_of_bad_leverage_points_among_ten_covariates(place):
    random = np.random.default_rng(1)
    x = random.normal(size=(10, 500))
    y = x.sum(axis=0) + random.normal(size=500)
    x[0, :100] += place
    y[:100] -= 6
    found = nb.fit({"y": y, **{f"x{k}": row for k, row in enumerate(x)}}, "normal", formula="y ~ .")
    np.testing.assert_allclose(found.theta, [0, *[1] * 11], atol=0.2)
    assert found.rejected == 100


def test_leverage_points_that_no_weight_can_reject_are_reported():
    columns = simulated("bernoulli", 400, np.random.default_rng(1))
    columns["a"][:80], columns["y"][:80] = 7, 0
    found = nb.fit(columns, "bernoulli", gamma=0.25, formula="y ~ a + b")
    assert found.params["a"] < 0 and "high leverage" in found.notes[0]


def test_each_of_many_levels_starts_at_its_own_bulk():
    random = np.random.default_rng(2)
    level, a = np.arange(480) % 40, random.normal(size=480)
    y = a + 20 * np.sin(level) + random.normal(size=480) + 300 * (np.arange(480) < 120)
    found = nb.fit({"y": y, "a": a, "k": level}, "normal", "ps", 0.25, formula="y ~ 0 + factor(k) + a")
    np.testing.assert_allclose(found.theta[:40], 20 * np.sin(np.arange(40)), atol=1.5)


@pytest.mark.parametrize(
    ("name", "ours", "theirs", "family"),
    [
        ("normal", "y ~ g + h + g:h + log(b) + b^2 + g:a", "y ~ g*h + np.log(b) + I(b**2) + g:a", "Gaussian"),
        ("normal", "y ~ sin(b) + cases(1, b > 2, 0)", "y ~ np.sin(b) + np.heaviside(b - 2, 0)", "Gaussian"),
        ("normal", "y ~ g + a:b - 1", "y ~ g + a:b - 1", "Gaussian"),
        ("bernoulli", "hit ~ g + a", "hit ~ g + a", "Binomial"),
        ("poisson", "count ~ g + a + offset(log(b))", "count ~ g + a", "Poisson"),
        ("gamma", "life ~ C(w) + a", "life ~ C(w) + a", "Gamma"),
    ],
)
def test_maximum_likelihood_agrees_with_statsmodels(name, ours, theirs, family):
    found, links = nb.fit(TABLE, name, gamma=0, formula=ours), [sm.families.links.Log()] * (family == "Gamma")
    offset = np.log(TABLE.b) if name == "poisson" else None
    model = smf.glm(theirs, TABLE, family=getattr(sm.families, family)(*links), offset=offset)
    reference = model.fit(cov_type="HC0", tol=1e-13)
    spelled = {"I(b ** 2)": "b^2", "np.heaviside(b - 2, 0)": "cases(1, b > 2, 0)"}
    names = [spelled.get(key, key).replace("np.", "") for key in reference.params.index]
    np.testing.assert_allclose([found.params[key] for key in names], reference.params, atol=1e-6)
    np.testing.assert_allclose([found.conf_int()[key] for key in names], reference.conf_int(), atol=1e-5)
    np.testing.assert_allclose([found.pvalues[key] for key in names], reference.pvalues, atol=1e-5)
    pd.testing.assert_series_equal(found.predict(TABLE[::-7]), reference.fittedvalues[::-7], check_names=False)


def test_trials_may_be_a_column():
    table = TABLE.assign(trials=TABLE["count"] + TABLE.w + 1)
    found = nb.fit(table, "binomial", gamma=0, formula="count ~ a", trials="trials")
    reference = sm.GLM(np.c_[table["count"], table.w + 1], sm.add_constant(table.a), sm.families.Binomial()).fit()
    np.testing.assert_allclose(found.theta, reference.params, rtol=1e-7)
    same = TABLE.assign(trials=30)
    robust = [nb.fit(same, "binomial", gamma=0.5, formula="count ~ a", trials=n).theta for n in ("trials", 30)]
    np.testing.assert_allclose(*robust, rtol=1e-7)


def _exponential_polynomial(p, mean):
    return (mean + np.exp(-p) / 2 - 2.5 * p**0.25).mean()


@pytest.mark.parametrize(
    ("divergence", "family", "function", "loss"),
    [
        ("<p^(3/2)> - 3*<q*sqrt(p)>", "nb", np.sqrt, lambda p, a: (a - 3 * np.sqrt(p)).mean()),
        ("log(<p^2>) - 2*log(<q*p>)", "nb", lambda p: p, lambda p, a: np.log(a.mean()) - 2 * np.log(p.mean())),
        (
            "exp(-z)/2 + 2*z^(5/4)",
            "bregman",
            lambda p: p**0.25 / 2 - np.exp(-p) / 2 - np.expm1(-p) / (2 * p + 1e-300),
            _exponential_polynomial,
        ),
    ],
)
def test_any_divergence(divergence, family, function, loss):
    columns = simulated("poisson", 60, np.random.default_rng(4))
    found = nb.fit(columns, "poisson", divergence, formula="y ~ a + b", family=family)
    gradient = slopes(
        lambda t: loss(*brackets("poisson", columns["y"], design_of(columns), t, [function])), found.theta
    )
    assert abs(gradient).max() < 1e-7
    plain, constant = (
        nb.fit(x, "gamma", divergence, formula=f, family=family) for x, f in ((TABLE.life, None), (TABLE, "life ~ 1"))
    )
    assert constant.params["shape"] == pytest.approx(plain.params["shape"], rel=1e-6)
    assert constant.stderr["shape"] == pytest.approx(plain.stderr["shape"], rel=1e-5)


def test_a_generator_on_the_edge_of_its_range_is_its_limit():
    bridge = nb.fit(TABLE, "gamma", "bridge", 0.5, formula="life ~ a", lambda1=1, lambda2=0)
    np.testing.assert_allclose(bridge.theta, nb.fit(TABLE, "gamma", "dp", 0.5, formula="life ~ a").theta, rtol=1e-7)


@pytest.mark.parametrize(
    ("density", "support", "assume", "name", "written"),
    [
        ("exp((m - x)/c)/(c*(1 + exp((m - x)/c))^2)", None, ["c > 0"], "logistic", "y ~ a"),
        ("k/c*(x/c)^(k - 1)*exp(-(x/c)^k)", "x > 0", ["c > 0", "k > 0"], "weibull", "life ~ a"),
        ("m^x*exp(-m)/Gamma(x + 1)", "integer x >= 0", ["m > 0"], "poisson", "count ~ a"),
    ],
)
def test_a_typed_density_is_regressed_in_its_location_or_scale(density, support, assume, name, written):
    typed = nb.fit(TABLE, density, gamma=0.4, formula=written, support=support, assume=assume)
    np.testing.assert_allclose(typed.theta, nb.fit(TABLE, name, gamma=0.4, formula=written).theta, rtol=1e-6)


def test_the_default_power_falls_where_the_narrowest_rows_would_take_all_the_weight():
    random = np.random.default_rng(0)
    a = random.normal(size=300)
    columns = {"y": random.gamma(5, np.exp(1 + 4 * a) / 5), "a": a}
    found, classical = (nb.fit(columns, "gamma", gamma=gamma, formula="y ~ a") for gamma in ("auto", 0))
    assert found.gamma <= 0.1 and found.theta == pytest.approx(classical.theta, rel=0.05)


def test_the_default_power_falls_where_some_rows_have_a_pole():
    a = np.r_[np.linspace(-1, 1, 199), -5.2]
    y = np.random.default_rng(0).beta(20 / (1 + np.exp(-a)), 20 / (1 + np.exp(a)))
    found = nb.fit({"y": y, "a": a}, "beta", formula="y ~ a")
    assert 0 < found.gamma < 0.25 and found.theta == pytest.approx((0, 1, 20), rel=0.2, abs=0.1)


def test_the_fit_does_not_depend_on_how_the_terms_are_scaled():
    table = TABLE.assign(year=2000 + 10 * TABLE.a, big=1e30 * TABLE.y)
    plain, moved = (nb.fit(table, "normal", formula=f) for f in ("y ~ a + a^2 + a^3", "big ~ year + year^2 + year^3"))
    np.testing.assert_allclose(moved.fittedvalues / 1e30, plain.fittedvalues, atol=1e-6)


@pytest.mark.parametrize("written", ["life ~ a + g", None])
@pytest.mark.parametrize("gamma", [0.4, "auto"])
def test_a_case_weight_repeats_its_row(written, gamma):
    data = TABLE if written else TABLE.life
    weighted = nb.fit(data, "gamma", gamma=gamma, formula=written, weights=TABLE.w)
    repeated = nb.fit(data.loc[data.index.repeat(TABLE.w)], "gamma", gamma=gamma, formula=written)
    np.testing.assert_allclose(weighted.theta, repeated.theta, rtol=1e-6)
    np.testing.assert_allclose([*weighted.stderr.values()], [*repeated.stderr.values()], rtol=1e-3)


def test_missing_values_are_dropped_on_request_and_counted():
    table = TABLE.assign(a=TABLE.a.mask(TABLE.index == "r3"), g=TABLE.g.mask(TABLE.index == "r7"), b=np.nan)
    with pytest.raises(nb.InputError, match=r"index r3: a is missing.* 2 row"):
        nb.fit(table, "normal", formula="y ~ a + g")
    found, complete = nb.fit(table, "normal", formula="y ~ a + g", missing="drop"), TABLE.drop(["r3", "r7"])
    assert found.params == nb.fit(complete, "normal", formula="y ~ a + g").params
    assert (found.n, found.dropped) == (118, 2) and "2 dropped" in found.summary()
    assert found.weights.index.equals(complete.index) and found.fittedvalues.index.equals(complete.index)
    assert pickle.loads(pickle.dumps(found)).predict(TABLE)["r0"] == pytest.approx(found.fittedvalues["r0"])


def test_wald_tests_agree_with_statsmodels():
    found = nb.fit(TABLE, "poisson", gamma=0, formula="count ~ g + a + log(b)")
    reference = smf.poisson("count ~ g + a + np.log(b)", TABLE).fit(cov_type="HC0", disp=False)
    matrix = np.array([[0, 1, 0, -1, 0], [0, 0, 0, 0, 1]])
    for ours, theirs in [
        ("g", np.eye(5)[1:3]),
        ("g[T.v] = a, log(b) = 1", (matrix, [0, 1])),
        ((matrix, [0, 1]), (matrix, [0, 1])),
        ({"a": 0.5}, "a = 0.5"),
    ]:
        test = reference.wald_test(theirs, scalar=True)
        np.testing.assert_allclose(found.wald_test(ours), (test.statistic, test.df_denom, test.pvalue), rtol=1e-5)
    ratio = np.exp(found.params["a"])
    assert found.wald_test("exp(a) = 2").statistic == pytest.approx(((ratio - 2) / ratio / found.stderr["a"]) ** 2)
    for bad, cause in [("c = 0", "no parameter c"), ("a = 0, 2*a = 0", "not independent"), ("g = 1", "several")]:
        with pytest.raises(nb.InputError, match=cause):
            found.wald_test(bad)


@pytest.mark.parametrize(
    ("written", "name", "changes", "cause"),
    [
        ("y ~ a + b + (a - 2*b)", "normal", {}, r"\(a - 2\*b\) is a linear combination of a, b"),
        ("y ~ a + b", "normal", {"b": 3}, "b is a linear combination of Intercept"),
        ("hit ~ a + b", "bernoulli", {"hit": TABLE.a > 0.2}, "separated"),
        ("count ~ a + g", "poisson", {"count": TABLE["count"] * (TABLE.g != "w")}, r"separated: g\[T.w\] can"),
        ("y ~ a", "normal", {"y": 1 + 2 * TABLE.a}, "fits the response exactly"),
        ("y ~ a", "normal", {"y": TABLE.y.mask(TABLE.b < 4.5, TABLE.a)}, "collapses"),
        ("y ~ log(a)", "normal", {}, r"index r1: log\(a\) is nan"),
        ("y ~ a", "gamma", {}, "index r.*outside the model's support"),
        ("y ~ agee", "normal", {"age": 1}, "did you mean age"),
        ("y ~ a - b", "normal", {}, r"write a difference as \(a - b\)"),
        ("y ~ g*a", "normal", {}, "an interaction is written a:b"),
        ("y ~ :a", "normal", {}, "an interaction is written a:b"),
        ("y ~ print(a)", "normal", {}, "print is not a function"),
        ("y ~ a.sum()", "normal", {}, "not part of the notation"),
        ("y ~ sigma", "normal", {"sigma": TABLE.a}, "two parameters"),
        ("y ~ b", "normal", {"b": [*map(str, TABLE.b[1:]), "1.2.3"]}, "index r119: '1.2.3' in b is not a number"),
        ("y ~ h", "normal", {"h": [*TABLE.h[1:], "Yes"]}, "index r119: 'Yes' in h may be 'yes'"),
        ("g ~ a", "normal", {}, "holds text"),
    ],
)
def test_what_is_refused(written, name, changes, cause):
    with pytest.raises(nb.InputError, match=cause):
        nb.fit(TABLE.assign(**changes), name, gamma=0.5, formula=written)


def test_more_that_is_refused():
    with pytest.raises(nb.InputError, match="needs more than 4 observations, not 4"):
        nb.fit(TABLE[:4], "normal", formula="y ~ a + b")
    with pytest.raises(nb.InputError, match="linear in q"):
        nb.fit(TABLE, "poisson", "<(sqrt(q) - sqrt(p))^2>", formula="count ~ a")
    with pytest.raises(nb.InputError, match="cannot predict mu"):
        nb.fit(TABLE, "normal", formula="y ~ a", mu=0)
    with pytest.raises(nb.InputError, match="row 2 of the data: the fit has no level 'x' of g"):
        nb.fit(TABLE, "normal", formula="y ~ g").predict({"g": ["u", "x"]})


def test_the_command():
    result = run("fit", STARS, "--model", "normal", "--formula", "log.light ~ log.Te", "--gamma", "0.5", "--json")
    found = json.loads(result.stdout)
    assert {name: round(value, 2) for name, value in found["params"].items()} == {
        "Intercept": -8.03,
        "log.Te": 2.94,
        "sigma": 0.39,
    }


def test_a_table_with_text_gaps_and_spaces_in_its_names(tmp_path):
    table = TABLE.assign(g=TABLE.g.replace({"u": "none", "v": "Süd; west"})).rename(columns={"a": "dose (mg)"})
    table.loc["r2", "dose (mg)"] = table.loc["r5", "g"] = None
    text = table.to_csv(sep=";", decimal=",").replace("Süd; west", "Su\u0308d;\u00a0west", 1)
    (tmp_path / "t.csv").write_text(text, "utf-8")
    arguments = ["fit", tmp_path / "t.csv", "--model", "bernoulli", "--formula", "H ~ `dose (mg)` + g", "--json"]
    assert "line 4 (row 3 of the data): dose (mg) is missing" in run(*arguments).stderr
    found = json.loads(run(*arguments, "--drop-missing", "--case-weights", "w", "--test", "g").stdout)
    wanted = nb.fit(table.dropna(), "bernoulli", formula="h ~ `dose (mg)` + g", weights="w")
    assert found["params"] == pytest.approx(wanted.params) and found["dropped"] == 2
    assert found["tests"]["g"]["pvalue"] == pytest.approx(wanted.wald_test("g").pvalue)
    assert found["notes"] == ["H counts as 1 where it is 'yes', and as 0 where it is 'no'"]


def test_a_table_of_text_alone(tmp_path):
    TABLE[["h", "g"]].to_csv(tmp_path / "t.csv", index=False)
    found = json.loads(
        run("fit", tmp_path / "t.csv", "--model", "bernoulli", "--formula", "h ~ 0 + g", "--json").stdout
    )
    shares = (TABLE.h == "yes").groupby(TABLE.g).mean()
    np.testing.assert_allclose([*found["params"].values()], np.log(shares / (1 - shares)), atol=1e-7)


def test_pandas_is_not_needed():
    script = "import sys, symbolic_nbdpd as nb; nb.fit({'y': [1, 3, 2, 5, 4, 7], 'a': range(6)}, 'normal', gamma=0, "
    script += "formula='y ~ a').summary(); assert not {'pandas', 'statsmodels'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("generator", ["ps", "<p^(3/2)> - 3*<q*sqrt(p)>"])
def test_the_derived_equation_holds_at_the_estimate(generator):
    sheet = json.loads(run("derive", generator, "--model", "exponential", "--formula", "life ~ a", "--json").stdout)
    found = nb.fit(TABLE, "exponential", generator, 0.5 if generator == "ps" else "auto", formula="life ~ a")
    known = {"x": TABLE.life.to_numpy(), "t_1": TABLE.a.to_numpy(), "gamma": 0.5}
    known |= dict(zip(("beta0", "beta1"), found.theta, strict=True))

    def value(text):
        return eval(text.replace("^", "**"), vars(np).copy(), known)

    for key in (key for key in sheet if key.startswith("where_")):
        known[key.removeprefix("where_")] = value(sheet[key]["text"])
    for name in ("beta0", "beta1"):
        terms = value(sheet[f"estimating_equation_{name}"]["text"].removeprefix("average"))
        assert abs(terms.mean()) < 1e-7 * terms.std()


@pytest.mark.parametrize(
    ("lang", "name"), [("numpy", "bernoulli"), ("numpy", "poisson"), ("numpy", "gamma"), ("r", "normal")]
)
def test_the_emitted_loss_and_equation(lang, name):
    columns = simulated(name, 8, np.random.default_rng(0))
    y, design, rest = columns["y"].astype(float), design_of(columns), LAWS[name][1]
    code = run("emit", "dp", "--model", name, "--formula", 'y ~ a + `b\n"""`', "--lang", lang).stdout
    if lang == "r":
        vectors = (f"c({', '.join(map(repr, np.ravel(v).tolist()))})" for v in (y, design.T, BETA))
        given = "{}, matrix({}, 8), {}, 0.7, 0.5".format(*vectors)
        found = rscript(f"{code}\ncat(regression_loss({given}), estimating_equation({given}))").stdout.split()
    else:
        exec(code, names := {})
        given = [*map(library(lang).asarray, (y, design, np.array(BETA))), *rest, 0.5]
        found = [names["regression_loss"](*given), *names["estimating_equation"](*given)]

    def loss(theta):
        return row_losses(name, y, design, theta, 0.5).mean() + 2

    theta = np.array([*BETA, *rest], float)
    np.testing.assert_allclose([*map(float, found)], [loss(theta), *slopes(loss, theta)], atol=2e-6)
