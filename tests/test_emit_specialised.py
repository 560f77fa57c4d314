"""The loss against classes that is specialised to a generator: its proof, digits, derivatives and memory."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from flint import ctx
from numeric_reference import BITS, Case, ball, generator
from numeric_targets import LANGUAGES, library, load

from symbolic_nbdpd.codegen.modules import module
from symbolic_nbdpd.codegen.specialising import class_loss, confirmed

COMBINED = {"kappa": 2.0, "lambda1": 1.0, "lambda2": 0.5}
SETTINGS = [
    ("ps", {}),
    ("dp", {}),
    ("combined", COMBINED),
    ("combined", COMBINED | {"lambda2": 0}),  # where the specialised form is 0/0
    ("combined", COMBINED | {"lambda1": 0}),
    ("mixture", {"t": 1}),
    ("a*z + 1; a > 0", {"a": 3}),
    ("z*exp(z)", {}),
    ("(exp(t*z) - 1 - t*z)/t^2; t > 0", {"t": 0}),
    ("z - atan(z)", {}),  # which has none
]
ROWS = np.random.default_rng(0).normal(0, 1, (4, 5)) * [[0.01], [1], [10], [40]]
LOGITS = np.vstack([ROWS, ROWS, [[0, 0, -3, -np.inf, -1]] * 2]).astype(np.float32).astype(float)
LABELS = np.array([*ROWS.argmax(-1), *ROWS.argmin(-1), 1, 3])


def exact_losses(key, values):
    with ctx.workprec(BITS):
        rows = [[Fraction(str(ball(x).exp().mid().fmpq())) if x > -np.inf else 0 for x in row] for row in LOGITS]
    cases = (Case(np.eye(5)[label], np.array(p), values) for p, label in zip(rows, LABELS, strict=True))
    return np.array([case.exact(key, "cross_entropy") for case in cases]).ravel()


@pytest.mark.parametrize(("key", "values"), SETTINGS)
@pytest.mark.parametrize("gamma", [0.001, 0.5, 1, 2, 4])
def test_digits_in_pytorch_however_confident(key, values, gamma):
    torch, loss, values = library("torch"), load(key, "torch").loss_from_logits, {"gamma": gamma, **values}
    exact, labels = exact_losses(key, values), torch.tensor(LABELS)
    for kind, error, tiny in ((torch.float64, 1e-13, 0), (torch.float32, 1e-4, 1e-36)):
        logits = torch.tensor(LOGITS, dtype=kind, requires_grad=True)
        found = loss(logits, labels, **values, average=False)
        assert found.dtype == kind
        assert found.detach().numpy() == pytest.approx(exact, rel=error, abs=tiny)
        general = torch.func.grad(lambda x: loss(x, labels, **values))(logits.double())
        (derived,) = torch.autograd.grad(loss(logits, labels, **values), logits)
        rounding = 8 * torch.finfo(kind).eps * max(exact.mean(), 10)
        assert derived.numpy() == pytest.approx(general.detach().numpy(), rel=max(error, 1e-11), abs=rounding)


@pytest.mark.parametrize(("key", "values", "gamma"), [(*SETTINGS[0], 2), (*SETTINGS[1], 1), (*SETTINGS[3], 0.01)])
def test_digits_and_two_derivatives_in_jax(key, values, gamma):
    jax, torch, values = library("jax"), library("torch"), {"gamma": gamma, **values}
    loss, exact = load(key, "jax").loss_from_logits, exact_losses(key, values)
    assert np.asarray(loss(LOGITS, LABELS, **values, average=False)) == pytest.approx(exact, rel=1e-13, abs=0)
    general = lambda x: load(key, "torch").loss_from_logits(x, LABELS, **values) ** 2  # noqa: E731
    expected = [
        derivative(general)(torch.tensor(LOGITS)).numpy() for derivative in (torch.func.grad, torch.func.hessian)
    ]
    gradient = jax.grad(lambda x: loss(x, LABELS, **values) ** 2)
    assert np.asarray(jax.jit(jax.jacrev(gradient))(LOGITS)) == pytest.approx(expected[1], rel=1e-9, abs=1e-11)
    with jax.enable_x64(False):
        assert np.asarray(jax.jit(gradient)(LOGITS.astype(np.float32))) == pytest.approx(
            expected[0], rel=1e-4, abs=1e-5
        )


@pytest.mark.parametrize("key", ["ps", "dp"])
@pytest.mark.parametrize("options", [{}, {"average": False}, {"ignore_index": 1, "class_weights": [1, 2, 3]}])
def test_every_mode_of_differentiation_in_pytorch(key, options):
    torch, emitted = library("torch"), load(key, "torch")
    logits, labels = torch.tensor(ROWS[:3, :3], requires_grad=True), torch.tensor([0, 1, 2])

    def loss(x):
        return emitted.loss_from_logits(x, labels, 0.3, **options) ** 2

    assert torch.autograd.gradcheck(loss, logits, check_forward_ad=True, check_batched_grad=True)
    assert torch.autograd.gradgradcheck(loss, logits)
    assert torch.autograd.gradgradcheck(lambda x: torch.autograd.grad(loss(x).sum(), x, create_graph=True), logits)


@pytest.mark.parametrize("key", ["ps", "dp"])
def test_tensors_of_classes_are_checked_too(key):
    torch, loss = library("torch"), load(key, "torch").loss_from_logits
    logits = torch.tensor(ROWS)
    for labels, options in (
        ([0, 1, 5, 2], {}),
        ([0, -1, 2, 2], {}),
        ([0, -100, 2, 2], {}),
        ([0, 1, 2, 3], {"ignore_index": 2}),
    ):
        for average in (True, False):
            expected = load(key, "numpy").loss_from_logits(ROWS, labels, 0.5, average, **options)
            found = loss(logits, torch.tensor(labels), 0.5, average, **options)
            assert found.numpy() == pytest.approx(expected, rel=1e-13, nan_ok=True)
    assert loss(logits[:0], torch.zeros(0, dtype=int), 0.5) == 0
    assert loss(logits.half(), torch.zeros(4, dtype=int), 0.5).dtype == torch.float32
    with pytest.raises(ValueError, match="two classes"):
        loss(logits[:, :1], torch.zeros(4, dtype=int), 0.5)


@pytest.mark.parametrize("key", ["ps", "dp"])
def test_one_array_is_kept_for_the_backward_pass(key):
    torch, jax, labels, kept = library("torch"), library("jax"), np.zeros(8, int), []
    with torch.autograd.graph.saved_tensors_hooks(lambda x: kept.append(x.untyped_storage().nbytes()), lambda x: x):
        load(key, "torch").loss_from_logits(torch.zeros(8, 1000, requires_grad=True), torch.tensor(labels), 0.5)
    assert 32_000 <= sum(kept) <= 32_000 + 8 * 12  # the loss by hand keeps each row's label and its probability
    logits, loss = np.zeros((8, 1000), np.float32), load(key, "jax").loss_from_logits
    backward = jax.eval_shape(lambda x: jax.vjp(lambda x: loss(x, labels, 0.5), x)[1], logits)
    assert 32_000 <= sum(x.size * x.dtype.itemsize for x in jax.tree.leaves(backward)) < 32_500


@pytest.mark.parametrize("key", ["ps", "dp"])
def test_labels_may_be_refilled_or_come_from_inference_mode(key):
    torch, loss = library("torch"), load(key, "torch").loss_from_logits
    logits, labels = torch.tensor(ROWS, requires_grad=True), torch.tensor([0, 1, 2, 3])
    (expected,) = torch.autograd.grad(loss(logits, labels, torch.tensor(0.5)), logits)
    with torch.inference_mode():
        guessed = labels.clone()
    losses = [loss(logits, given, 0.5) for given in (labels, guessed)]
    labels.zero_()
    for found in losses:
        assert torch.allclose(torch.autograd.grad(found, logits)[0], expected, atol=1e-14)


@pytest.mark.parametrize("axes", [(0, 0), (0, None), (None, 0), (None, None)])
def test_transforms_need_nothing_private_of_pytorch(axes):
    torch, loss = library("torch"), load("dp", "torch").loss_from_logits
    assert "torch._" not in module(generator("dp"), "torch")
    given = torch.tensor(ROWS), torch.tensor([0, 1, 2, 3])
    batches = [x if axis is None else torch.stack([x, x]) for x, axis in zip(given, axes, strict=True)]
    found = torch.vmap(lambda x, y, scale: scale * loss(x, y, 0.5), (*axes, 0))(*batches, torch.ones(2))
    assert found.tolist() == pytest.approx([loss(*given, 0.5).item()] * 2, rel=1e-13)


def test_nothing_reaches_the_derivatives_of_an_ignored_example_in_jax():
    jax, loss, labels = library("jax"), load("ps", "jax").loss_from_logits, np.array([0, -100])
    root = jax.grad(lambda x: (loss(x, labels, 0.5, average=False) ** 0.5).sum())
    assert root(ROWS[:2])[1].tolist() == [0] * 5
    changes = np.array([[1.0, 0, 0, 0, 0], [np.nan] * 5])
    value, change = jax.jvp(lambda x: loss(x, labels, 0.5), [ROWS[:2]], [changes])
    assert float(change) == pytest.approx(float(2 * value**0.5 * root(ROWS[:2])[0, 0]))


@pytest.mark.parametrize("lang", LANGUAGES)
def test_a_zero_second_derivative_leaves_nothing_behind(lang):
    for key, curved in (("ps", False), ("a*z + 1; a > 0", False), ("bh; kappa == 1", False), ("bh", True)):
        source = module(generator(key), lang)
        assert [name in source for name in ("gauss_rule", "curvature", "chord")] == [curved] * 3
        assert "CURVED" not in source


@pytest.mark.parametrize("key", ["ps", "dp", "bh", "bridge", "combined", "mixture", "cosh(z)", "z^2/(1+z)"])
@pytest.mark.parametrize("part", ["loss", "weight", "in_log_n"])
def test_the_kernel_confirms_the_formulas_and_no_others(key, part):
    found = class_loss(generator(key))
    assert confirmed(found, generator(key))
    assert not confirmed(replace(found, **{part: getattr(found, part) + found.loss}), generator(key))


@pytest.fixture(scope="module")
def short():
    source = module(generator("ps"), "torch", only=["loss_from_logits"])
    assert len(source.splitlines()) <= 50
    library("torch")
    exec(source, namespace := {})
    return namespace["loss_from_logits"]


@pytest.mark.parametrize("gamma", [0, 1e-9, 0.5, 4])
def test_the_short_loss_keeps_its_digits_however_confident(short, gamma):
    torch, exact = library("torch"), load("ps", "numpy").loss_from_logits(LOGITS, LABELS, gamma, average=False)
    for kind, error, tiny in ((torch.float64, 1e-13, 0), (torch.float32, 1e-4, 1e-36)):
        for labels in (LABELS, np.eye(5)[LABELS]):
            found = short(torch.tensor(LOGITS, dtype=kind), labels, gamma, average=False)
            assert found.dtype == kind
            assert found.numpy() == pytest.approx(exact, rel=error, abs=tiny)


PADDED = np.array([[0.5, -1, 2], [np.nan, -np.inf, 0], [3, -np.inf, 1], [0, -np.inf, -np.inf]])


@pytest.mark.parametrize("gamma", [0, 1e-4, 0.5])
@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ([1, -100, 0, 0], {}),
        ([[1], [2], [0], [0]], {"ignore_index": 2, "class_weights": [1, 3, 2]}),
        ([[1, 2, 1], [-100] * 3, [0.5, 0, 0.5], [1, 0, 0]], {"class_weights": [1, 3, 0]}),
        ([1, 0.5, 7, 0], {"average": False, "ignore_index": None}),
        ([-100] * 4, {}),
    ],
)
def test_the_short_loss_is_the_whole_modules(short, labels, options, gamma):
    torch, found = library("torch"), []
    for loss in (short, load("ps", "torch").loss_from_logits):
        leaves = [torch.tensor(x, dtype=torch.float64, requires_grad=True) for x in (PADDED, gamma)]
        for power in (leaves[1], gamma):
            value = loss(leaves[0], labels, power, **options)
            found.append([value, torch.autograd.grad(value.nansum(), leaves, materialize_grads=True)])
    torch.testing.assert_close(found[:2], found[2:], rtol=1e-9, atol=1e-14, equal_nan=True)


def test_the_short_loss_under_every_transform(short):
    torch = library("torch")
    logits, labels = torch.tensor(ROWS[:3, :3], requires_grad=True), torch.tensor([0, 1, 2])
    assert torch.autograd.gradcheck(lambda x: short(x, labels, 0.3), logits, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(lambda x: short(x.T, labels, 0.3, axis=0), logits)
    each = torch.vmap(torch.func.grad(lambda x, y: short(x, y, 0.3)))(logits, labels)
    torch.testing.assert_close(each / 3, torch.autograd.grad(short(logits, labels, 0.3), logits)[0])
    assert short(logits.to("meta"), labels, 0.3).is_meta
    for wrong in (labels[:2], logits[:, :2]):
        with pytest.raises(ValueError, match="do not fit"):
            short(logits, wrong, 0.3)
