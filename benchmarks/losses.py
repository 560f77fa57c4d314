"""`loss_from_logits` beside the loss that a user would write by hand: time and memory, forward and backward."""

import ctypes
import os
import platform
import sys
from functools import cache, partial
from importlib.util import find_spec

import numpy as np
from timing import best_times

from symbolic_nbdpd.codegen.modules import module
from symbolic_nbdpd.theory.generators import read_generator

SHAPES = ((128, 10), (256, 1000), (64, 50_000))
GAMMAS = (0.01, 0.1, 0.5, 1.0, 2.0, 4.0)
VALUES = {"kappa": 2.0, "lambda1": 1.0, "lambda2": 0.5, "t": 0.25}
INTRODUCTION = f"""## Training losses

`loss_from_logits`, forward and backward, over the loss written by hand from `softmax`, `**` and a gather. Single
precision, class labels, one core; PyTorch is eager, and JAX is under `jit`. A time is the range over
γ = {", ".join(f"{gamma:g}" for gamma in GAMMAS)}; the target is at most 1.5 for the first size and 1 for the others.
Memory is what is kept for the backward pass, at worst over all sizes and γ. `ps` alone is the module of 50 lines.
The allocator keeps what is freed, so that neither side pays for page faults; with them the loss by hand is slower.
"""


def combined(a, b, g, kappa, lambda1, lambda2):
    base, power = lambda1 + lambda2 * a, kappa / (1 + g)
    return (((lambda1 + lambda2) ** power - base**power) / lambda2 + kappa * base ** (power - 1) * (a - b)) / g


BY_HAND = {  # in a = sum(p^(1+g)) and b = p[label]^g
    "dp": lambda a, b, g: a - (1 + g) / g * b + 1 / g,
    "ps": lambda a, b, g: (1 - b / a ** (g / (1 + g))) / g,
    "bh": lambda a, b, g, kappa: (1 + a ** (kappa / (1 + g)) * (kappa - 1 - kappa * b / a)) / g,
    "bridge": lambda a, b, g, lambda1, lambda2: combined(a, b, g, 1, lambda1, lambda2),
    "combined": combined,
    "mixture": lambda a, b, g, t: t * BY_HAND["dp"](a, b, g) + (1 - t) * BY_HAND["ps"](a, b, g),
}


@cache
def emitted(name, lang, alone):
    namespace = {}
    exec(module(read_generator(name), lang, only=["loss_from_logits"] if alone else ()), namespace)
    return namespace["loss_from_logits"]


def by_hand(name, softmax, taken):
    def loss(logits, labels, gamma, *values):
        p = softmax(logits)
        return BY_HAND[name](
            (p ** (1 + gamma)).sum(-1), taken(p, labels[:, None])[:, 0] ** gamma, gamma, *values
        ).mean()

    return loss


def in_torch(name, ours, logits, labels, values):
    """For the loss by hand and then ours: a job that gives the gradient, and the bytes kept for the backward pass."""
    import torch

    torch.set_num_threads(1)
    x, y = torch.tensor(logits, requires_grad=True), torch.tensor(labels)
    for loss in by_hand(name, lambda x: x.softmax(-1), lambda p, y: p.gather(-1, y)), ours:
        kept = {}

        def keep(tensor, kept=kept):
            kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
            return tensor

        with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
            loss(x, y, *values)
        yield (lambda loss=loss: torch.autograd.grad(loss(x, y, *values), x)[0]), sum(kept.values())


def in_jax(name, ours, logits, labels, values):
    import jax

    jax.config.update("jax_cpu_enable_async_dispatch", False)
    x, y = jax.numpy.asarray(logits), jax.numpy.asarray(labels)
    for loss in by_hand(name, jax.nn.softmax, partial(jax.numpy.take_along_axis, axis=-1)), ours:
        step = jax.jit(jax.value_and_grad(lambda x, y, loss=loss: loss(x, y, *values)))
        kept = jax.eval_shape(lambda x, y, loss=loss: jax.vjp(lambda x: loss(x, y, *values), x)[1], x, y)
        size = sum(part.size * part.dtype.itemsize for part in jax.tree.leaves(kept))
        yield (lambda step=step: jax.block_until_ready(step(x, y))[1]), size


def ratios(lang, name, shape, gamma, alone=False):
    """Our time and memory over those of the loss by hand."""
    rng = np.random.default_rng(0)
    logits, labels = rng.normal(0, 2, shape).astype(np.float32), rng.integers(shape[1], size=shape[0])
    values = (gamma, *(VALUES[parameter] for parameter in read_generator(name).parameters))
    jobs = {"torch": in_torch, "jax": in_jax}[lang](name, emitted(name, lang, alone), logits, labels, values)
    (plain, plain_bytes), (ours, our_bytes) = jobs
    expected, found = np.asarray(plain()), np.asarray(ours())
    assert abs(found - expected).max() < 1e-3 * abs(expected).max(), (lang, name, shape, gamma)
    before, after = best_times(plain, ours, rounds=9 if logits.size > 10**6 else 40, least=0.002)
    return after / before, our_bytes / plain_bytes


def main(languages):
    if hasattr(os, "sched_setaffinity"):  # XLA has no switch for one thread
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    if platform.libc_ver()[0] == "glibc":
        for option in (-1, -3):  # M_TRIM_THRESHOLD and M_MMAP_THRESHOLD
            ctypes.CDLL(None).mallopt(option, 2**30)
    print(INTRODUCTION)
    print(f"| Library | Generator | {' | '.join(f'{n} × {k:,}' for n, k in SHAPES)} | Memory |\n" + "|---" * 6 + "|")
    for lang in filter(find_spec, languages):
        for name, alone in [*((name, False) for name in BY_HAND), *([("ps", True)] if lang == "torch" else [])]:
            found = np.array([[ratios(lang, name, shape, gamma, alone) for gamma in GAMMAS] for shape in SHAPES])
            times = " | ".join(f"{row.min():.2f}–{row.max():.2f}" for row in found[..., 0])
            print(f"| {lang} | `{name}`{' alone' if alone else ''} | {times} | {found[..., 1].max():.3f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["torch", "jax"])
