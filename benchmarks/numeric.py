"""Error and time of the stable divergence beside plain `sympy.lambdify`. `--plot FILE` draws the errors instead."""

import shutil
import subprocess
import sys
from importlib.util import find_spec

import mpmath
import numpy as np
import sympy
from timing import best_times

from symbolic_nbdpd.codegen.modules import module
from symbolic_nbdpd.codegen.numeric import lambdify
from symbolic_nbdpd.syntax.symbolic import Bracket, to_sympy
from symbolic_nbdpd.terms.tree import bare
from symbolic_nbdpd.theory.constructions import derived
from symbolic_nbdpd.theory.generators import read_generator

VALUES = {"gamma": 0.5, "kappa": 2.0, "lambda1": 1.0, "lambda2": 0.5, "t": 0.25}
P = np.array([0.25, 0.125, 0.625])
AWAY = np.array([1, 0.5, -1.5]) / 4
SWEEPS = {  # what shrinks: the arguments at that size
    "γ": lambda size: (P + AWAY, {"gamma": size}),
    "λ₂": lambda size: (P + AWAY, {"lambda2": size}),
    "distance from q to p": lambda size: (P + 2.0 ** round(np.log2(size)) * AWAY, {}),
}


def plain(generator, library=np, what="divergence"):
    """The derived formula through `sympy.lambdify`, with common subexpressions shared."""
    formula = to_sympy(bare(derived(what, generator.phi)))
    symbols = sympy.symbols(["q", "p", "gamma", *generator.parameters])
    if library is mpmath:
        modules = [{Bracket.__name__: np.sum}, "mpmath"]
    else:
        modules = [{Bracket.__name__: lambda x: x.sum(-1)[..., None], "exp": library.exp}, "numpy"]
    return sympy.lambdify(symbols, formula, modules, cse=True)


def arguments(generator, **changed):
    return [(VALUES | changed)[name] for name in ("gamma", *generator.parameters)]


def errors(sweep, sizes):
    """The relative errors of the plain and the stable divergence of `combined`, against mpmath at 120 digits."""
    generator = read_generator("combined")
    functions, exact, rows = (plain(generator), lambdify(generator)), plain(generator, mpmath), []
    for size in sizes:
        q, changed = SWEEPS[sweep](size)
        values = arguments(generator, **changed)
        with mpmath.workdps(120):
            truth = exact(*(np.array([*map(mpmath.mpf, x)]) for x in (q, P)), *map(mpmath.mpf, values))
            rows.append([float(abs(function(q, P, *values).item() / truth - 1)) for function in functions])
    return np.array(rows)


def plot(path):
    import matplotlib.pyplot as plt

    figure, panels = plt.subplots(1, 3, figsize=(9, 3), sharey=True, layout="constrained")
    sizes = np.logspace(-14.5, 0, 49)
    for panel, sweep in zip(panels, SWEEPS, strict=True):
        found = np.maximum(errors(sweep, sizes), 1e-17)
        panel.loglog(sizes, found[:, 0], ".", color="#d55e00", label="plain sympy.lambdify")
        panel.loglog(sizes, found[:, 1], ".", color="#0072b2", label="Derivation.lambdify")
        panel.axhline(1e-13, color="0.6", linewidth=0.8, linestyle="--", label="1e-13")
        panel.set(xlabel=sweep, ylim=(3e-18, 1e4), xticks=[1e-15, 1e-10, 1e-5, 1])
    panels[0].set_ylabel("relative error")
    panels[0].legend(frameon=False, fontsize="small")
    figure.savefig(path, dpi=110)


def masses(shape, close=""):
    q, p = (x / x.sum(-1, keepdims=True) for x in np.random.default_rng(0).random((2, *shape)))
    rows = slice(1) if close == "one row" else slice(None if close else 0)
    q[rows] = (p + 1e-8 * (q - p))[rows]
    return q, p


def emitted(generator, lang):
    namespace = {}
    exec(module(generator, lang), namespace)
    return namespace["divergence"]


def pair(door, generator, q, p):
    """The plain and the stable call through one door."""
    values = arguments(generator)
    if door == "jax":
        import jax

        jax.config.update("jax_enable_x64", True)
        q, p = jax.numpy.asarray(q), jax.numpy.asarray(p)
        both = [jax.jit(f) for f in (plain(generator, jax.numpy), emitted(generator, door))]
        return [lambda f=f: f(q, p, *values).block_until_ready() for f in both]
    library = np
    if door == "torch":
        import torch as library

        q, p = library.tensor(q), library.tensor(p)
    both = plain(generator, library), lambdify(generator) if door == "lambdify" else emitted(generator, door)
    return [lambda f=f: f(q, p, *values) for f in both]


def times_in_r(generator, size):
    """The same two times, taken by R itself."""
    formula = to_sympy(bare(derived("divergence", generator.phi))).replace(Bracket, sympy.Function("total"))
    shared, (value,) = sympy.cse(formula)
    lines = [
        sympy.rcode(part, assign_to=name, user_functions={"total": "sum"}) for name, part in [*shared, ("d", value)]
    ]
    names = ", ".join(("gamma", *generator.parameters))
    given = ", ".join(map(str, arguments(generator)))
    script = f"""{module(generator, "r")}
        plain <- function(q, p, {names}) {{ {" ".join(lines)} }}
        q <- prop.table(runif({size})); p <- prop.table(runif({size}))
        seconds <- function(f) system.time(f(q, p, {given}))[["elapsed"]]
        cat(apply(replicate(7, c(seconds(plain), seconds(divergence))), 1, min))
    """
    return map(
        float, subprocess.run(["Rscript", "-"], input=script, text=True, capture_output=True, check=True).stdout.split()
    )


def time_row(door, spec, shape, close="", target=""):
    if door == "r":
        before, after = times_in_r(read_generator(spec), *shape)
    else:
        before, after = best_times(*pair(door, read_generator(spec), *masses(shape, close)))
    inputs = f"{' × '.join(f'{n:,}' for n in shape)}, {f'{close} 1e-8 apart' if close else 'unrelated'}"
    times = f"{1e3 * before:.3g} | {1e3 * after:.3g} | {after / before:.2f}"
    print(f"| {door} | `{spec}` | {inputs} | {times} | {target} |")


def main():
    if find_spec("torch"):
        import torch

        torch.set_num_threads(1)  # its threads wait for each other by spinning, so a busy machine ruins the timing
    print("## Numeric code\n")
    print("The divergence, beside the derived formula through `sympy.lambdify(cse=True)`. Errors are relative, against")
    print(
        "mpmath at 120 digits, for `combined` on three points. Times are the best of five, taken in turn, at γ = 0.5.\n"
    )
    print("| What is small | Size | Plain error | Stable error | Target |\n|---|---|---|---|---|")
    for sweep in SWEEPS:
        sizes = (1e-4, 1e-8, 1e-14)
        for size, (before, after) in zip(sizes, errors(sweep, sizes), strict=True):
            print(f"| {sweep} | {size:g} | {before:.0e} | {after:.0e} | ≤ 1e-13 |")
    print("\n| Through | Generator | Points | Plain, ms | Stable, ms | Stable / plain | Target |\n" + "|---" * 7 + "|")
    for spec in ("dp", "combined", "z*exp(z)"):
        time_row("lambdify", spec, (10**6,), target="≤ 1.5")
    for door in ("numpy", "jax", "torch", "r"):
        if shutil.which("Rscript") if door == "r" else find_spec(door):
            time_row(door, "combined", (10**6,), target="≤ 1.5")
    time_row("lambdify", "combined", (10**6,), close="all")
    time_row("lambdify", "combined", (10**4, 100))
    time_row("lambdify", "combined", (10**4, 100), close="one row")
    time_row("lambdify", "combined", (10**5, 10))
    time_row("lambdify", "combined", (10,))


if __name__ == "__main__":
    plot(sys.argv[2]) if sys.argv[1:2] == ["--plot"] else main()
