"""Emitted modules, run in each language: accuracy, gradients, single precision, and the command."""

import ast
import random
import re
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from flint import ctx
from numeric_reference import BITS, Case, ball, case, generator, relative_error
from numeric_targets import LANGUAGES, Repeated, library, load, rscript, run, text

from symbolic_nbdpd.cli import main
from symbolic_nbdpd.codegen.numeric import lambdify

COMBINED = {"kappa": 2.0, "lambda1": 1.0, "lambda2": 0.5}
LOGITS = np.array([[0.25, -1.0, 2.0], [1e4, -1e4, 0.0], [-1e30, 0.0, 1.0], [3.0, 3.0, -np.inf]])


def softmax(logits):
    shifted = np.exp(logits - logits.max(-1, keepdims=True))
    return shifted / shifted.sum(-1, keepdims=True)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_thirteen_digits_in_every_language(lang):
    calls, expected, rng = [], [], random.Random(1)
    for key in ["combined", "ps", "exp(gamma*z)/gamma", "exp(z) - z", "Gamma(z + 2)"][: 1 if lang == "jax" else None]:
        cases = [case(key, rng, 3) for _ in range(40)]
        values = {name: np.array([c.values[name] for c in cases], float) for name in cases[0].values}
        for what in ("divergence", "cross_entropy"):
            calls.append((key, None, what, (np.array([c.q for c in cases]), np.array([c.p for c in cases])), values))
            expected += [c.exact(key, what) for c in cases]
    if lang != "jax":  # the others sum in blocks
        long = case("combined", rng, 3, 40_000, 1e-10)
        arrays = [Repeated(x, long.counts) for x in (long.q, long.p)]
        calls.append(("combined", None, "divergence", arrays, long.values))
        expected.append(long.exact("combined", "divergence"))
    errors = [relative_error(*pair) for pair in zip(np.concatenate(run(lang, calls)), expected, strict=True)]
    assert np.max(errors) <= 1e-13


@pytest.mark.parametrize("lang", LANGUAGES)
def test_zeros_grids_and_logits(lang):
    q, p = np.array([[1, 0, 0], [0.5, 0.5, 0], [0.5, 0.5, 0]]), np.array([[0.5, 0.5, 0], [1, 0, 0], [1, 0, 0]])
    labels, gammas, cells = np.array([2, 0, 1, 0]), np.array([0, 0, 0.5]), np.array([0.5, 0.25, 2])
    named = {"gamma": 0.5, **COMBINED, "average": False}
    grid, losses = run(
        lang,
        [
            ("combined", None, "divergence", (q / cells, p / cells), {"gamma": gammas, **COMBINED, "weights": cells}),
            ("combined", None, "loss_from_logits", (LOGITS, labels + (lang == "r")), named),
        ],
    )
    exact = lambdify(generator("combined"), "divergence", "mpmath")(
        q / cells, p / cells, gammas, **COMBINED, weights=cells
    )
    assert grid[1] == np.inf
    assert grid == pytest.approx(exact.astype(float), rel=1e-13)
    cases = [
        Case(np.eye(3)[k], row, {"gamma": 0.5, **COMBINED}) for k, row in zip(labels, softmax(LOGITS), strict=True)
    ]
    assert losses == pytest.approx([c.exact("combined", "cross_entropy") for c in cases], rel=1e-13, abs=1e-200)


@pytest.mark.parametrize("gamma", [0, 1e-9, 0.06, 0.07, 0.5, 5])
def test_thirteen_digits_from_logits_however_confident(gamma):
    rng, loss = np.random.default_rng(0), load("combined", "numpy").loss_from_logits
    for spread in (0.01, 1, 10, 40):
        logits = rng.normal(0, spread, 5)
        with ctx.workprec(BITS):
            p = np.array([Fraction(str(ball(x).exp().mid().fmpq())) for x in logits])
        for label in (logits.argmax(), logits.argmin()):
            exact = Case(np.eye(5)[label], p, {"gamma": gamma, **COMBINED}).exact("combined", "cross_entropy")
            assert relative_error(loss(logits, label, gamma, **COMBINED), exact) <= 1e-13


def test_labels_may_be_masses_and_the_loss_is_their_mean():
    loss = load("dp", "numpy").loss_from_logits
    assert loss(LOGITS[:2], [1, 1], gamma=0) == pytest.approx((2e4 - np.log(softmax(LOGITS[0])[1])) / 2, rel=1e-15)
    assert loss(LOGITS, np.eye(3)[[2, 0, 1, 0]], 1) == loss(LOGITS, [[2], [0], [1], [0]], 1)
    assert np.isnan(loss(LOGITS, [2, 0, 1, -1], 1))


def slopes_in_logits(q, logits, values):
    """The gradient of the divergence in the logits of p and in gamma, by differences in ball arithmetic."""
    step, found = Fraction(1, 2**80), []
    p = np.array([Fraction(x) for x in softmax(logits)])
    with ctx.workprec(BITS):
        (here,) = Case(q, p, values).balls("combined", "divergence")
        moved = [Case(q, p * (1 + step * (np.arange(3) == k).astype(object)), values) for k in range(3)]
        for other in [*moved, Case(q, p, {**values, "gamma": Fraction(values["gamma"]) + step})]:
            found.append(float((other.balls("combined", "divergence")[0] - here) / ball(step)))
    return found


@pytest.fixture(scope="module", params=["jax", "torch"])
def differentiate(request):
    """The value of a function of an emitted module, and its gradients in the logits and in gamma."""
    lib, emitted, compiled = library(request.param), load("combined", request.param), {}
    softmax = lib.nn.softmax if request.param == "jax" else lambda x: x.softmax(-1)
    functions = {
        "divergence": lambda logits, gamma, q: emitted.divergence(q, softmax(logits), gamma, **COMBINED),
        "loss": lambda logits, gamma, labels: emitted.loss_from_logits(logits, labels, gamma, **COMBINED),
    }

    def differentiate(name, logits, gamma, other):
        gamma = np.asarray(gamma, logits.dtype)
        if request.param == "jax":
            jitted = compiled.setdefault(name, lib.jit(lib.value_and_grad(functions[name], (0, 1))))
            value, slopes = jitted(logits, gamma, other)
        else:
            leaves = [lib.tensor(x, requires_grad=True) for x in (logits, gamma)]
            value = functions[name](*leaves, lib.tensor(other))
            value, slopes = value.detach(), lib.autograd.grad(value, leaves)
        return [np.asarray(x) for x in (value, *slopes)]

    return differentiate


@pytest.mark.parametrize("gamma", [0, 1e-12, 0.5, 3])
@pytest.mark.parametrize("q", [[0.25, 0.5, 0.25], [1.0, 0, 0], softmax(LOGITS[0]), softmax(LOGITS[0] + [1e-3, 0, 0])])
def test_gradients_are_right(differentiate, q, gamma):
    _, in_logits, in_gamma = differentiate("divergence", LOGITS[0], gamma, np.array(q))
    expected = slopes_in_logits(np.array(q), LOGITS[0], {"gamma": gamma, **COMBINED})
    assert [*in_logits, in_gamma] == pytest.approx(expected, rel=1e-11, abs=1e-15)


@pytest.mark.parametrize("gamma", [0, 0.5])
def test_extreme_logits_in_single_precision(differentiate, gamma):
    logits, labels = LOGITS.astype(np.float32), np.array([0, 1, 2, 1])
    value, in_logits, in_gamma = differentiate("loss", logits, gamma, labels)
    assert value.dtype == in_logits.dtype == np.float32
    assert value == pytest.approx(
        load("combined", "numpy").loss_from_logits(LOGITS, labels, gamma, **COMBINED), rel=1e-5
    )
    assert np.isfinite([*in_logits.ravel(), in_gamma]).all()
    if gamma == 0:  # phi'(1) = 3 times the gradient of the usual loss
        assert in_logits == pytest.approx(3 * (softmax(LOGITS) - np.eye(3)[labels]) / 4, abs=1e-6)


@pytest.mark.parametrize("lang", ["jax", "torch"])
def test_single_precision_where_powers_of_the_norm_leave_its_range(lang):
    """With lambda1 = 0 the generator is a multiple of z^kappa, which has no such powers."""
    lib, logits = library(lang), np.random.default_rng(0).normal(0, 0.3, (2, 50_000)).astype(np.float32)

    def loss(x):
        return load("combined", lang).loss_from_logits(x, [1, 2], 5, kappa=2, lambda1=0, lambda2=1)

    found = np.asarray(lib.jit(lib.grad(loss))(logits) if lang == "jax" else lib.func.grad(loss)(lib.tensor(logits)))
    p, label = softmax(logits.astype(float)), np.arange(50_000) == [[1], [2]]
    a, b = (p**6).sum(-1, keepdims=True), (label * p**5).sum(-1, keepdims=True)
    in_log_p = 2 * a ** (-2 / 3) * (p**6 * (0.8 * b / a + 0.2) - label * p**5)
    expected = (in_log_p - p * in_log_p.sum(-1, keepdims=True)) / 2
    assert abs(found - expected).max() < 1e-4 * abs(expected).max()


def test_single_precision_gradient_of_a_model_whose_norm_is_small():
    torch, emitted, values = library("torch"), load("combined", "torch", "normal"), (5, 2, 0, 1)
    x, sigma = torch.tensor([1e3, -2e4, 3e4]), torch.tensor(1e4, requires_grad=True)
    emitted.loss(x, 0, sigma, *values).sum().backward()
    expected = emitted.gradient(x.double(), 0, 1e4, *values).sum(0)[1].item()
    assert sigma.grad.item() == pytest.approx(expected, rel=1e-4, abs=0)
    assert emitted.gradient(x, 0, 1e4, *values).sum(0)[1].item() == pytest.approx(expected, rel=1e-4, abs=0)


def test_torch_gradients_in_a_batch_of_close_and_far_rows():
    torch, logits = library("torch"), np.tile(LOGITS[0], (2, 1))
    q, leaf = np.array([[1.0, 0, 0], softmax(LOGITS[0] + [1e-3, 0, 0])]), torch.tensor(logits, requires_grad=True)
    load("combined", "torch").divergence(q, leaf.softmax(-1), 0.5, **COMBINED).sum().backward()
    expected = [slopes_in_logits(row, LOGITS[0], {"gamma": 0.5, **COMBINED})[:3] for row in q]
    assert leaf.grad.numpy() == pytest.approx(np.array(expected), rel=1e-11, abs=1e-15)


def test_torch_second_derivatives_and_vmap():
    torch, emitted = library("torch"), load("dp", "torch")
    p = torch.tensor(softmax(LOGITS[0]))
    hessian = torch.func.hessian(lambda logits: emitted.divergence(p, logits.softmax(-1), 0))(p.log())
    assert hessian.numpy() == pytest.approx((torch.diag(p) - torch.outer(p, p)).numpy(), abs=1e-13)  # Fisher's
    mapped = torch.vmap(lambda q: emitted.divergence(q, p.float(), 1))(torch.eye(3))
    assert mapped.dtype == torch.float32
    assert mapped.numpy() == pytest.approx(((torch.eye(3) - p) ** 2).sum(-1).numpy(), rel=1e-5)


@pytest.mark.parametrize("lang", ["numpy", "torch", "r"])
def test_parameters_with_awkward_names(lang):
    key = "lambda*z^2 + function*z + np*exp(z) + where*z^3 + y*z^4 + u1*z^5 + labels*z + c*z"
    names = ["lambda_", "function_" if lang == "r" else "function", "where_" if lang == "r" else "where"]
    names += ["np", "y", "u1", "labels_", "c"]
    q, p = [0.9, 0.1], [0.2, 0.8]
    (found,) = run(lang, [(key, None, "divergence", (q, p, 0.5), dict(zip(names, range(1, 9), strict=True)))])
    expected = lambdify(generator("z^2 + 17*z + 3*z^3 + 4*exp(z) + 5*z^4 + 6*z^5"))(q, p, 0.5)
    assert found == pytest.approx(expected, rel=1e-14)


def test_r_takes_factors_and_refuses_wrong_sizes():
    script = """
        cat(loss_from_logits(data.frame(a = c(0, 0), b = c(0, log(3))), factor(c("a", "b")), 0) + log(3 / 8) / 2, "\\n")
        divergence(c(0.5, 0.5), c(0.2, 0.3, 0.5), 1)
    """
    done = rscript(text("dp", "r") + script)
    assert abs(float(done.stdout)) < 1e-15
    assert "sizes differ" in done.stderr


@pytest.mark.parametrize(("lang", "allowed"), [("numpy", {"numpy"}), ("jax", {"jax"}), ("torch", {"torch", "math"})])
def test_a_module_needs_only_its_own_library(lang, allowed):
    result = CliRunner().invoke(main, ["emit", "z^2 + t*z", "--assume", "t > 0", "--lang", lang])
    tree = ast.parse(result.stdout)
    imported = [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    imported += [alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names]
    assert {name.split(".")[0] for name in imported} == allowed
    assert "phi(z) = z^2 + t*z\n    for gamma >= 0, t > 0" in ast.get_docstring(tree)


def test_set_fixes_a_parameter():
    namespace = {}
    exec(CliRunner().invoke(main, ["emit", "bridge", "--set", "lambda2=0", "--set", "gamma=1"]).stdout, namespace)
    assert namespace["divergence"]([1, 0], [0.5, 0.5], lambda1=4) == pytest.approx(0.125, rel=1e-15)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["log(z)"], "not strictly increasing and convex"),
        (["dp", "--lang", "fortran"], "fortran"),
        (["dp", "--model", "norml"], "did you mean normal"),
        (["mu*z", "--model", "normal"], "both the generator and the model"),
        (["bh", "--set", "kapa=2"], "did you mean kappa"),
        (["bh", "--set", "kappa=0.5"], "convex|range"),
        (["dp", "--set", "gamma=-1"], "gamma"),
        (["dp", "--only", "divergance"], "did you mean divergence"),
        (["dp", "--only", "psi"], "give --model too"),
    ],
)
def test_the_command_refuses_bad_input(arguments, message):
    result = CliRunner().invoke(main, ["emit", *arguments])
    assert (result.exit_code, result.stdout) == (2, "")
    assert re.search(message, result.stderr)


def test_the_manuals_training_loop(monkeypatch):
    torch = library("torch")
    page = (Path(__file__).parents[1] / "docs" / "numeric-code.md").read_text(encoding="utf-8")
    (loop,) = re.findall(r"```py\n(.*?)```", page, re.DOTALL)
    assert len([line for line in loop.splitlines() if line]) <= 10
    monkeypatch.setitem(sys.modules, "robust", load("ps", "torch"))
    torch.manual_seed(0)
    exec(loop, namespace := {})
    x = namespace["x"]
    assert (namespace["model"](x).argmax(-1) == (x[:, 0] > x[:, 1])).float().mean() > 0.97
