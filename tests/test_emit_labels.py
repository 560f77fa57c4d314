"""Labels, axes and weights of the emitted classification losses, and the shapes that modules refuse."""

import numpy as np
import pytest
from numeric_targets import LANGUAGES, library, load, rscript, run, text

PYTHON = ["numpy", "jax", "torch"]
RNG = np.random.default_rng(0)
LOGITS, LABELS = RNG.normal(0, 2, (2, 3, 4)), np.array([[0, 2, -100, 1], [-100, 1, 1, 0]])  # classes on the middle axis
WEIGHTS = np.array([0.5, 0, 3])


def brier(p, labels):
    """The cross-entropy of dp at gamma = 1, with the classes last."""
    return ((p - np.eye(p.shape[-1])[labels]) ** 2).sum(-1)


def each_loss():
    p = np.moveaxis(np.exp(LOGITS) / np.exp(LOGITS).sum(1, keepdims=True), 1, -1)
    return np.where(LABELS < 0, 0, brier(p, LABELS.clip(0))), np.where(LABELS < 0, 0, WEIGHTS[LABELS.clip(0)])


def in_r(script, key="dp", model=None):
    done = rscript(text(key, "r", model) + script)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("lang", PYTHON)
def test_axis_padding_and_class_weights(lang):
    loss, (losses, shares) = load("dp", lang).loss_from_logits, each_loss()
    masses = np.where(LABELS[:, None] < 0, -100, np.moveaxis(np.eye(3)[LABELS.clip(0)], -1, 1))
    for labels in (LABELS, LABELS[:, None], masses):
        assert np.asarray(loss(LOGITS, labels, 1, average=False, axis=1)) == pytest.approx(losses, rel=1e-13)
        assert float(loss(LOGITS, labels, 1, axis=-2)) == pytest.approx(losses.sum() / 6, rel=1e-13)
        found = loss(LOGITS, labels, 1, axis=1, class_weights=WEIGHTS)
        assert float(found) == pytest.approx(np.average(losses, weights=shares), rel=1e-13)
    found = loss(LOGITS, np.where(LABELS < 0, 1, LABELS), 1, axis=1, ignore_index=1)
    assert float(found) == pytest.approx(losses[(LABELS == 0) | (LABELS == 2)].mean(), rel=1e-13)
    assert float(loss(LOGITS, np.full((2, 4), -100), 1, axis=1)) == 0


def test_axis_padding_and_class_weights_in_r():
    def array(x):
        return f"array(c({', '.join(map(repr, x.ravel('F').tolist()))}), c({', '.join(map(str, x.shape))}))"

    script = f"""
        logits <- {array(LOGITS)}
        labels <- {array(np.where(LABELS < 0, -100, LABELS + 1))}
        each <- loss_from_logits(logits, labels, 1, average = FALSE, axis = 2)
        mean <- loss_from_logits(logits, labels, 1, axis = -2, class_weights = c(0.5, 0, 3))
        cat(sprintf("%.17g", c(dim(each), t(each), mean)))
    """
    losses, shares = each_loss()
    expected = [2, 4, *losses.ravel(), np.average(losses, weights=shares)]
    assert np.array(in_r(script).split(), float) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("average", [True, False])
def test_gamma_zero_is_pytorchs_own_loss(average):
    torch, emitted = library("torch"), load("ps", "torch")
    logits, labels, weights = torch.tensor(LOGITS, requires_grad=True), torch.tensor(LABELS), torch.tensor(WEIGHTS)
    ours = emitted.loss_from_logits(logits, labels, 0, average, 1, class_weights=weights)
    theirs = torch.nn.functional.cross_entropy(logits, labels, weights, reduction="mean" if average else "none")
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(loss.sum(), logits) for loss in (ours, theirs)))


@pytest.mark.parametrize("lang", LANGUAGES)
def test_the_binary_loss(lang):
    logits, labels = np.array([[0.3, -2, np.inf], [1e4, 0, 5]]), np.array([[1, 0, 1], [0, 0.25, -100]])
    p, kept = np.exp(-np.logaddexp(0, -logits)), labels >= 0
    against = [2 * p**2 * kept, 2 * (1 - p) ** 2 * kept]
    losses = (1 - labels) * against[0] + labels * against[1]
    weighted = (2 * (1 - labels) * against[0] + 5 * labels * against[1]).sum() / (2 + 3 * labels)[kept].sum()
    options = [{"average": False}, {}, {"class_weights": [2, 5]}]
    found = run(lang, [("dp", None, "binary_loss_from_logits", (logits, labels, 1), named) for named in options])
    assert np.concatenate(found) == pytest.approx([*losses.ravel(), losses.sum() / 5, weighted], rel=1e-13)


def gradient(lang, function, at):
    lib = library(lang)
    return np.asarray(lib.grad(function)(at) if lang == "jax" else lib.func.grad(function)(lib.tensor(at)))


@pytest.mark.parametrize("lang", ["jax", "torch"])
@pytest.mark.parametrize("padding", [-100, -1, 3, 0.5])
def test_padding_masked_afterwards_leaves_the_gradient_alone(lang, padding):
    loss, logits = load("dp", lang).loss_from_logits, np.array([[0.5, -1, 2], [np.nan, -np.inf, 0]])
    found = gradient(lang, lambda x: loss(x, [1, padding], 0.5, average=False)[0], logits)
    assert found[:1] == pytest.approx(gradient(lang, lambda x: loss(x, [1], 0.5), logits[:1]), rel=1e-14)
    assert not found[1].any()
    in_mean = gradient(lang, lambda x: loss(x, [1, padding], 0.5), logits)
    assert in_mean == pytest.approx(found) if padding == -100 else np.isnan(in_mean[0]).all()


@pytest.mark.parametrize("lang", ["jax", "torch"])
def test_the_binary_gradient_at_zero_and_far_out(lang):
    loss = load("ps", lang).binary_loss_from_logits
    found = gradient(lang, lambda x: loss(x, [1, 1, 0, -100], 0), np.array([0, -1e4, -1e4, np.nan]))
    assert found == pytest.approx([-0.5 / 3, -1 / 3, 0, 0], abs=1e-15)


@pytest.mark.parametrize("lang", PYTHON)
def test_a_label_that_is_no_class_gives_nan(lang):
    emitted = load("dp", lang)
    found = emitted.loss_from_logits(np.zeros((6, 2)), [1, 2, -1, 0.5, np.nan, -100], 1, False, ignore_index=None)
    assert np.asarray(found) == pytest.approx([0.5, *[np.nan] * 5], nan_ok=True)
    found = emitted.loss_from_logits(np.zeros((3, 2)), [[3, 1], [2, -1], [0, 0]], 1, False)
    assert np.asarray(found) == pytest.approx([0.5, np.nan, np.nan], nan_ok=True)
    found = emitted.binary_loss_from_logits(np.zeros(3), [1, -1, 2], 1, False)
    assert np.asarray(found) == pytest.approx([0.5, np.nan, np.nan], nan_ok=True)
    wraps_to_padding = np.array([156], np.uint8)
    assert float(emitted.loss_from_logits(np.zeros((1, 200)), wraps_to_padding, 1)) == pytest.approx(0.995)


@pytest.mark.parametrize("lang", PYTHON)
def test_one_example(lang):
    loss = load("dp", lang).loss_from_logits
    found = [loss([0, 0], 1, 1), loss([0, 0], [0.25, 0.75], 1), loss([0, 0], [0, 1], 1, axis=0)]
    assert [*map(float, found)] == pytest.approx([0.5] * 3)


@pytest.mark.parametrize("lang", ["jax", "torch"])
def test_one_example_at_a_time_under_vmap(lang):
    lib, loss = library(lang), load("dp", lang).loss_from_logits
    array = np.array if lang == "jax" else lib.tensor
    found = lib.vmap(lambda x, y: loss(x, y, 1))(array(np.zeros((2, 2))), array([[0.0, 1.0], [1.0, 1.0]]))
    assert np.asarray(found) == pytest.approx([0.5, np.nan], nan_ok=True)


ONES = np.ones
MISSHAPEN = [  # function, arguments before gamma, named arguments
    ("loss_from_logits", (ONES((4, 3)), ONES((1, 4))), {}),
    ("loss_from_logits", (ONES((4, 3)), ONES((3, 4))), {}),
    ("loss_from_logits", (ONES((4, 3)), ONES((2, 2))), {}),
    ("loss_from_logits", (ONES((4, 1)), ONES((4, 1))), {}),
    ("loss_from_logits", (ONES((4, 1)), ONES(4)), {}),
    ("loss_from_logits", (ONES(4), np.array([0.0, 1, 1, 0])), {}),
    ("loss_from_logits", (ONES(4), np.array([0.0, 1, 0, 0])), {}),
    ("loss_from_logits", (ONES(4), np.array([0.5, 0.9, 0.1, 0.3])), {}),
    ("loss_from_logits", (ONES((4, 3)), ONES(4)), {"axis": 3}),
    ("loss_from_logits", (ONES((4, 3)), ONES(4)), {"class_weights": ONES(4)}),
    ("loss_from_logits", (ONES((4, 3)), ONES(4)), {"class_weights": np.array([1, -1, 1])}),
    ("loss_from_logits", (ONES((4, 3)), ONES(4)), {"gamma": ONES((2, 1))}),
    ("binary_loss_from_logits", (ONES((4, 1)), ONES(4)), {}),
    ("divergence", (ONES((4, 1)), ONES((4, 1))), {}),
    ("divergence", (ONES(4), ONES((4, 1))), {}),
    ("divergence", (ONES(4), 1), {}),
    ("cross_entropy", (ONES(4), ONES(4)), {"weights": ONES((4, 1))}),
]


@pytest.mark.parametrize("lang", PYTHON)
def test_a_shape_that_does_not_match_is_an_error(lang):
    emitted = load("dp", lang, "normal")
    for name, arguments, named in [
        *MISSHAPEN,
        ("loss_from_logits", (ONES((2, 4, 3)), ONES((4, 2))), {}),
        ("loss_from_logits", (ONES((2, 4, 3)), ONES(8)), {}),
        ("divergence", (ONES((4, 3)), ONES(3)), {"gamma": ONES((4, 1))}),
        ("loss", (ONES(4), ONES((4, 1)), 1), {}),
    ]:
        with pytest.raises(ValueError, match=r"shape|class_weights"):
            getattr(emitted, name)(*arguments, **{"gamma": 1, **named})


def errors_in_r(calls, model=None):
    return in_r("".join(f"cat(tryCatch({call}, error = conditionMessage), '\\n')\n" for call in calls), model=model)


def test_a_shape_that_does_not_match_is_an_error_in_r():
    def written(x):
        numbers = f"c({', '.join(map(str, np.ravel(x)))})"
        return numbers if np.ndim(x) < 2 else f"matrix({numbers}, {len(x)})"

    calls = []
    for name, given, named in MISSHAPEN:
        options = (f"{key} = {written(value)}" for key, value in {"gamma": 1, **named}.items())
        calls.append(f"{name}({', '.join([*map(written, given), *options])})")
    calls += ["loss(matrix(1, 2, 3), matrix(1, 3, 2), 1, 1)", "loss(1:4, 1:2, 1, 1)"]
    for call, said in zip(calls, errors_in_r(calls, "normal").splitlines(), strict=True):
        assert said.startswith(("sizes differ", "logits is", "a softmax", "axis", "class_weights", "a distr")), call


def test_r_reads_a_factor_by_its_levels_and_never_by_its_codes():
    logits = "log(rbind(c(a = 1, b = 2, c = 5), c(1, 3, 4)))"
    calls = {
        f"loss_from_logits({logits}, factor(c('c', 'a')), 0)": np.log(8 / 5 * 8) / 2,
        f"loss_from_logits({logits}, factor(c('c', 'a'), c('c', 'b', 'a')), 0)": np.log(8 / 5 * 8) / 2,
        f"loss_from_logits({logits}, c('c', 'a'), 0, class_weights = c(c = 1, b = 1, a = 0))": np.log(8 / 5),
        f"loss_from_logits(unname({logits}), factor(c(3, -100), c(-100, 1:3)), 0)": np.log(8 / 5),
        "binary_loss_from_logits(log(c(3, 3)), factor(c('yes', 'yes'), c('no', 'yes')), 0)": np.log(4 / 3),
        "binary_loss_from_logits(log(3), FALSE, 0)": np.log(4),
    }
    assert np.array(errors_in_r(calls).split(), float) == pytest.approx([*calls.values()], rel=1e-6)
    refused = {
        f"loss_from_logits(unname({logits}), factor(c(3, 1)), 0)": "do not say which",
        f"loss_from_logits(unname({logits}), factor(c(3, 1), 3:1), 0)": "do not say which",
        f"loss_from_logits({logits}, factor(c('a', 'd'), c('a', 'b', 'd')), 0)": "do not say which",
        "binary_loss_from_logits(c(1, 2), factor(c(1, 1)), 0)": "do not say which",
        f"loss_from_logits({logits}, c(0, 1), 0)": "from 1 to 3",
        f"loss_from_logits({logits}, c(1.5, NA), 0)": "from 1 to 3",
        "binary_loss_from_logits(c(1, 2), c(1, 2), 0)": "from 0 to 1",
        "loss(factor(c(10, 20)), 15, 1, 0.5)": "codes are not its values",
        "gradient(10, factor(15), 1, 0.5)": "codes are not its values",
        "divergence(factor(c(3, 1)), c(1, 1), 0.5)": "codes are not its values",
        "divergence(c(3, 1), c(1, 1), factor(0.5))": "codes are not its values",
        "divergence(data.frame(a = factor(3), b = 1), c(1, 1), 1)": "numbers are needed",
    }
    for message, said in zip(refused.values(), errors_in_r(refused, "normal").splitlines(), strict=True):
        assert message in said
