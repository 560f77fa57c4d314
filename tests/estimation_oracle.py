"""Models and losses written out again in mpmath, sharing nothing with the package."""

import mpmath as mp
import numpy as np

DENSITIES = {
    "normal": lambda x, mu, sigma: mp.npdf(x, mu, sigma),
    "lognormal": lambda x, mu, sigma: mp.npdf(mp.log(x), mu, sigma) / x,
    "exponential": lambda x, rate: rate * mp.exp(-rate * x),
    "gamma": lambda x, k, scale: (x / scale) ** (k - 1) * mp.exp(-x / scale) / (mp.gamma(k) * scale),
    "weibull": lambda x, k, scale: k / scale * (x / scale) ** (k - 1) * mp.exp(-((x / scale) ** k)),
    "rayleigh": lambda x, sigma: x / sigma**2 * mp.exp(-(x**2) / (2 * sigma**2)),
    "poisson": lambda x, mean: mean**x * mp.exp(-mean) / mp.factorial(x),
}
POINTS = {
    "normal": (0.7, 1.3),
    "lognormal": (0.4, 0.6),
    "exponential": (1.7,),
    "gamma": (2.6, 0.8),
    "weibull": (1.8, 1.4),
    "rayleigh": (1.2,),
    "poisson": (3.4,),
}
MASSES = {  # <p^b>; tests/test_models.py checks the package's own against quadrature
    "normal": lambda b, mu, sigma: (2 * mp.pi * sigma**2) ** ((1 - b) / 2) / mp.sqrt(b),
    "lognormal": lambda b, mu, s: MASSES["normal"](b, mu, s) * mp.exp((1 - b) * mu + (1 - b) ** 2 * s**2 / (2 * b)),
    "exponential": lambda b, rate: rate ** (b - 1) / b,
    "gamma": lambda b, k, s: mp.gamma(a := b * (k - 1) + 1) / (b**a * mp.gamma(k) ** b * s ** (b - 1)),
    "weibull": lambda b, k, s: mp.gamma(a := (b * (k - 1) + 1) / k) / b**a * (k / s) ** (b - 1),
    "rayleigh": lambda b, s: MASSES["weibull"](b, 2, s * mp.sqrt(2)),
    "poisson": lambda b, mean: mp.fsum(DENSITIES["poisson"](x, mean) ** b for x in range(70)),
}


def sample(name, theta, n, random):
    draw = {
        "normal": random.normal,
        "lognormal": random.lognormal,
        "exponential": lambda rate, n: random.exponential(1 / rate, n),
        "gamma": random.gamma,
        "weibull": lambda k, scale, n: scale * random.weibull(k, n),
        "rayleigh": random.rayleigh,
        "poisson": random.poisson,
    }
    return draw[name](*theta, n).astype(float)


def combined_loss(name, x, theta, gamma, kappa, lambda1, lambda2):
    """Equation (17) at the empirical distribution. Zero stands for 1e-25."""
    g, l1, l2, kappa = mp.mpf(gamma or "1e-25"), mp.mpf(lambda1), mp.mpf(lambda2 or "1e-25"), mp.mpf(kappa)
    a = l1 + l2 * MASSES[name](1 + g, *theta)
    b = l1 + l2 * mp.fsum(DENSITIES[name](mp.mpf(value), *theta) ** g for value in x) / len(x)
    return (kappa * a ** (kappa / (1 + g)) * (1 - 1 / kappa - b / a) + (l1 + l2) ** (kappa / (1 + g))) / (l2 * g)


def with_derivatives(function, theta):
    """The value, gradient and Hessian, by central differences at 130 digits."""
    with mp.workdps(130):
        h, axes = mp.mpf("1e-20"), np.eye(len(theta), dtype=int)
        seen = {}

        def at(step):
            key = tuple(step.tolist())
            if key not in seen:
                seen[key] = function([mp.mpf(t) + h * k for t, k in zip(theta, key, strict=True)])
            return seen[key]

        gradient = [(at(2 * u) - at(-2 * u)) / (4 * h) for u in axes]
        hessian = [[(at(u + v) - at(u - v) - at(v - u) + at(-u - v)) / (4 * h**2) for v in axes] for u in axes]
        return float(at(0 * axes[0])), np.array(gradient, float), np.array(hessian, float)


def grid(name):
    """Nodes and weights over the support, for the models at POINTS."""
    if name == "poisson":
        return np.arange(60.0), np.ones(60)
    u = np.linspace(-14, 14, 1401) if name == "normal" else np.linspace(-36, 6, 1401)
    return (u, np.full(u.size, u[1] - u[0])) if name == "normal" else (np.exp(u), np.exp(u) * (u[1] - u[0]))


def scipy_density(name, x, theta):
    from scipy import stats

    a, b = theta[0], theta[-1]
    return {
        "normal": lambda: stats.norm.pdf(x, a, b),
        "lognormal": lambda: stats.lognorm.pdf(x, b, scale=np.exp(a)),
        "exponential": lambda: stats.expon.pdf(x, scale=1 / a),
        "gamma": lambda: stats.gamma.pdf(x, a, scale=b),
        "weibull": lambda: stats.weibull_min.pdf(x, a, scale=b),
        "rayleigh": lambda: stats.rayleigh.pdf(x, scale=a),
        "poisson": lambda: stats.poisson.pmf(x, a),
    }[name]()
