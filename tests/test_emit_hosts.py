"""An emitted module as a guest: in R's workspace, on PyTorch's devices, and in JAX old and new."""

import ast
import sys
import types

import numpy as np
import pytest
from click.testing import CliRunner
from numeric_targets import LANGUAGES, library, load, rscript, text

from symbolic_nbdpd.cli import main


def test_an_r_module_neither_reads_nor_leaves_globals(tmp_path):
    first, second = tmp_path / "first.R", tmp_path / "second.R"
    first.write_text(text("pi*z^2", "r", "gamma"))
    second.write_text(text("exp(z)", "r", "poisson"))
    done = rscript(f"""
        source("{first.as_posix()}")
        cat(sort(ls(all.names = TRUE)), "\\n")
        kept <- list(divergence, loss)
        results <- function() c(kept[[1]](c(1, 0), c(0.5, 0.5), 1), kept[[2]](40, 50, 1, 0.01))
        before <- results()
        source("{second.as_posix()}")
        pi <- 3; exp <- log <- sum <- rowSums <- function(...) 0
        own <- new.env(); sys.source("{first.as_posix()}", own)
        cat(identical(before, results()), identical(before[2], own$loss(40, 50, 1, 0.01)), before[1] / base::pi)
    """)
    names, results = done.stdout.splitlines()
    assert {*names.split()} == {
        *("divergence", "cross_entropy", "loss_from_logits", "binary_loss_from_logits", "loss", "gradient", "psi")
    }
    assert results == "TRUE TRUE 0.5"


@pytest.mark.parametrize("gamma", [0, 0.01, 0.5, "tensor"])
def test_pytorch_follows_the_device_and_never_waits_for_it(gamma):
    torch, emitted = library("torch"), load("bh", "torch", "gamma")
    from torch.utils._python_dispatch import TorchDispatchMode

    waits = []

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, function, _types, args=(), kwargs=None):
            name, named = function.__name__.split(".")[0], kwargs or {}
            moves = name == "_to_copy" and named.get("device", args[0].device) != args[0].device
            if name in ("_local_scalar_dense", "nonzero", "index_put") or (moves and not named.get("non_blocking")):
                waits.append(name)
            return function(*args, **named)

    x = torch.empty((4, 3), device="meta", requires_grad=True)
    values = (torch.tensor(0.5, dtype=torch.float64) if gamma == "tensor" else gamma, 2)
    with Watch():
        for found in (
            emitted.loss_from_logits(x, torch.tensor([0, 1, 2, -100]), *values, class_weights=[1, 2, 3]),
            emitted.loss_from_logits(x, torch.ones((4, 3), dtype=torch.float64), *values),
            emitted.loss_from_logits(x[0], [0.5, 0.25, 0.25], *values),
            emitted.binary_loss_from_logits(x, np.ones((4, 3)), *values),
            emitted.divergence(torch.ones(3), x, *values),
            emitted.cross_entropy([1, 0, 0], x, *values, weights=np.ones(3)),
            emitted.gradient(torch.ones(3), x, 1, *values),
        ):
            assert (found.device.type, found.dtype) == ("meta", torch.float32)
            found.sum().backward()
    assert not waits


def test_an_older_jax_works_with_doubles_on_and_says_so_otherwise(monkeypatch):
    jax, source = library("jax"), text("dp", "jax")
    older = types.ModuleType("jax")
    vars(older).update({name: value for name, value in vars(jax).items() if name not in ("enable_x64", "__getattr__")})
    monkeypatch.setitem(sys.modules, "jax", older)
    with jax.enable_x64(False), pytest.raises(ImportError, match=r"needs JAX 0\.8 or later"):
        exec(source, {})
    exec(source, emitted := {})
    found = emitted["loss_from_logits"](np.zeros((1, 2), np.float32), [1], 1)
    assert (found.dtype, found) == (np.float32, pytest.approx(0.5))


def test_jax_keeps_a_large_count_with_doubles_off():
    jax, counts = library("jax"), np.array([10**9 + 20_001])
    with jax.enable_x64(False):
        found = load("dp", "jax", "poisson").gradient(counts, 1e9, 0.5)
    assert found.dtype == np.float32
    assert np.asarray(found) == pytest.approx(
        load("dp", "numpy", "poisson").gradient(counts, 1e9, 0.5), rel=1e-6, abs=0
    )


@pytest.mark.parametrize("lang", LANGUAGES)
def test_only_prints_one_function_and_what_it_needs(lang):
    arguments = ["emit", "dp", "--lang", lang, "--model", "normal", "--only", "binary_loss_from_logits"]
    source = CliRunner().invoke(main, arguments).stdout
    assert "close_terms" not in source
    assert "log_density" not in source
    if lang == "r":
        assert rscript(source + "cat(ls(), binary_loss_from_logits(0, 1, 1))").stdout == "binary_loss_from_logits 0.5"
        return
    library(lang)
    functions = [node.name for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    assert [name for name in functions if name[0] != "_"] == ["binary_loss_from_logits"]
    exec(source, emitted := {})
    assert float(emitted["binary_loss_from_logits"]([0.0], [1], 1)) == pytest.approx(0.5)
