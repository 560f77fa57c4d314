"""The estimation objective beside SymPy's lambdify and JAX's automatic differentiation."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sympy
from timing import best_times

from symbolic_nbdpd.defaults import Z
from symbolic_nbdpd.stats.objective import objective
from symbolic_nbdpd.syntax.symbolic import Bracket, to_sympy
from symbolic_nbdpd.terms.derivative import instantiate
from symbolic_nbdpd.theory.constructions import point_loss
from symbolic_nbdpd.theory.generators import named
from symbolic_nbdpd.theory.models import log_density, model
from symbolic_nbdpd.theory.moments import brackets

SETTINGS = {"gamma": 0.5, "kappa": 2.0, "lambda1": 1.0, "lambda2": 1.0}
RANDOM = np.random.default_rng(1)
CASES: dict[str, tuple[tuple[float, ...], Callable[[int], Any]]] = {
    "normal": ((0.3, 1.2), lambda n: RANDOM.normal(size=n)),
    "lognormal": ((0.3, 1.2), lambda n: RANDOM.lognormal(size=n)),
    "exponential": ((1.2,), lambda n: RANDOM.exponential(size=n)),
    "gamma": ((2.3, 1.2), lambda n: RANDOM.gamma(2, size=n)),
    "weibull": ((2.3, 1.2), lambda n: RANDOM.weibull(2, size=n)),
    "rayleigh": ((1.2,), lambda n: RANDOM.rayleigh(size=n)),
    "poisson": ((3.3,), lambda n: RANDOM.poisson(3, size=n).astype(float)),
}


def _symbol(name: str) -> sympy.Symbol:
    return sympy.Symbol(f"{name}_")


def _loss(name: str, in_logs: bool) -> tuple[sympy.Expr, list[sympy.Symbol]]:
    """One observation's loss under the `combined` generator, and its arguments."""
    found = model(name)
    x, p, g = map(_symbol, ["x", "p", "gamma"])
    log_p = to_sympy(log_density(found), _symbol)
    if found.discrete:
        mass = sympy.Add(*(sympy.exp((1 + g) * log_p.subs(x, k)) for k in range(20)))
    else:
        mass = to_sympy(brackets(found).mass, _symbol)
    loss = to_sympy(instantiate(point_loss(), "phi", [Z], named("combined").phi), _symbol)
    a = sympy.Symbol("A", positive=True)
    loss = loss.replace(Bracket, lambda f: sympy.powsimp(f).subs(p ** (1 + g), a))
    power = sympy.exp(g * log_p) if in_logs else sympy.Pow(to_sympy(found.density, _symbol), g)
    loss = sympy.powsimp(loss).subs(p**g, power).subs(a, mass)
    return loss, [x, *map(_symbol, [*found.parameters, *SETTINGS])]


def lambdified(name: str, in_logs: bool = False) -> Callable[..., Any]:
    loss, arguments = _loss(name, in_logs)
    theta = arguments[1 : -len(SETTINGS)]
    gradient = [loss.diff(t) for t in theta]
    hessian = [slope.diff(t) for i, slope in enumerate(gradient) for t in theta[i:]]
    formulas = sympy.lambdify(arguments, [loss, *gradient, *hessian], ["scipy", "numpy"], cse=True)
    return lambda x, point: [np.mean(value) for value in formulas(x, *point, *SETTINGS.values())]


def jitted() -> Callable[..., Callable[[], Any]] | None:
    """Equation (17) written for JAX, with one mean over the data; one forward-over-reverse pass gives all three."""
    try:
        import jax
        import jax.numpy as jnp
    except ImportError:
        return None
    jax.config.update("jax_enable_x64", True)

    def loss(theta: Any, x: Any, settings: Any) -> Any:
        (mu, sigma), (g, kappa, l1, l2) = theta, settings
        peak = (2 * jnp.pi * sigma**2) ** (-g / 2)
        a, b = l1 + l2 * peak / jnp.sqrt(1 + g), l1 + l2 * peak * jnp.mean(jnp.exp(-g / (2 * sigma**2) * (x - mu) ** 2))
        return (kappa * a ** (kappa / (1 + g)) * (1 - 1 / kappa - b / a) + (l1 + l2) ** (kappa / (1 + g))) / (l2 * g)

    def gradient(*arguments: Any) -> Any:
        value, slope = jax.value_and_grad(loss)(*arguments)
        return slope, (value, slope)

    run = jax.jit(jax.jacfwd(gradient, has_aux=True))

    def prepared(x: Any, point: Any) -> Callable[[], Any]:
        arguments = [jnp.asarray(value) for value in (point, x, [*SETTINGS.values()])]
        return lambda: jax.block_until_ready(run(*arguments))

    return prepared


def _extra_memory(job: Callable[[], object]) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def main() -> None:
    print("## Objective\n")
    print("Loss, gradient and Hessian for `combined` at γ = 0.5, κ = 2, λ₁ = λ₂ = 1, checked to agree. The peers are")
    print(
        "`lambdify(cse=True)` of the per-observation formulas, and jitted JAX autodiff with its data on the device.\n"
    )
    print("| model | n | objective | peer | peer's time | ratio | target |\n|---|---|---|---|---|---|---|")
    jax_job = jitted()
    for name, (point, sample) in CASES.items():
        ours, plain = objective(named("combined"), name), lambdified(name)
        for n, target in ((10**3, "12×"), (10**6, "35×")):
            x = sample(n)
            loss, gradient, hessian = ours(x, point, **SETTINGS)
            np.testing.assert_allclose(plain(x, point), [loss, *gradient, *hessian[np.triu_indices(len(point))]], 1e-8)
            peers = {"lambdify": (partial(plain, x, point), target if name == "normal" else "1×")}
            if name == "normal":
                peers["lambdify, p^γ rewritten as exp(γ log p)"] = (partial(lambdified(name, True), x, point), "")
            if name == "normal" and jax_job:
                peers["JAX"] = (jax_job(x, point), "2×")
                np.testing.assert_allclose(peers["JAX"][0]()[0], hessian, 1e-8)
            jobs = [partial(ours, x, point, **SETTINGS), *(job for job, _ in peers.values())]
            own, *times = best_times(*jobs, rounds=100 if n < 10**6 else 9 if name == "normal" else 2, least=0.002)
            for (peer, (_, least)), time in zip(peers.items(), times, strict=True):
                cells = [name, f"{n:,}", f"{own * 1e3:.4g} ms", peer, f"{time * 1e3:.4g} ms", f"{time / own:.1f}×"]
                print(f"| {' | '.join(cells)} | {least} |")
    normal = objective(named("combined"), "normal")
    used = (_extra_memory(partial(normal, RANDOM.normal(size=10**k), (0.3, 1.2), **SETTINGS)) for k in (4, 5, 6, 7))
    print(f"\nPeak memory beyond the data at n = 1e4, 1e5, 1e6 and 1e7: {', '.join(f'{m:.2f}' for m in used)} MiB.")


if __name__ == "__main__":
    main()
