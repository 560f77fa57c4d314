"""Regression models and their losses written out again with SciPy, sharing nothing with the package."""

import numpy as np
from scipy import optimize, stats
from scipy.special import expit

# name: the law of a row from eta and the other parameters, those parameters, and what is held
LAWS = {
    "normal": (lambda eta, sigma: stats.norm(eta, sigma), [0.7], {}),
    "lognormal": (lambda eta, sigma: stats.lognorm(sigma, scale=np.exp(eta)), [0.5], {}),
    "exponential": (lambda eta: stats.expon(scale=np.exp(eta)), [], {}),
    "gamma": (lambda eta, shape: stats.gamma(shape, scale=np.exp(eta) / shape), [3], {}),
    "weibull": (lambda eta, shape: stats.weibull_min(shape, scale=np.exp(eta)), [2], {}),
    "rayleigh": (lambda eta: stats.rayleigh(scale=np.exp(eta)), [], {}),
    "poisson": (lambda eta: stats.poisson(np.exp(eta)), [], {}),
    "bernoulli": (lambda eta: stats.bernoulli(expit(eta)), [], {}),
    "binomial": (lambda eta: stats.binom(50, expit(eta)), [], {"trials": 50}),
    "geometric": (lambda eta: stats.geom(expit(-eta), loc=-1), [], {}),
    "negative_binomial": (lambda eta, size: stats.nbinom(size, size / (size + np.exp(eta))), [2], {}),
    "student_t": (lambda eta, sigma, nu: stats.t(nu, eta, sigma), [1, 2], {}),
    "logistic": (lambda eta, scale: stats.logistic(eta, scale), [0.5], {}),
    "beta": (lambda eta, precision: stats.beta(precision * expit(eta), precision * expit(-eta)), [40], {}),
    "pareto": (lambda eta: stats.pareto(np.exp(eta), scale=2), [], {"scale": 2}),
    "gumbel": (lambda eta, scale: stats.gumbel_r(eta, scale), [0.5], {}),
}
BETA = [1.0, 0.6, -0.3]
_T = np.linspace(-3, 3, 97)[:, None]
_LEVELS, _SHARES = expit(np.pi * np.sinh(_T)), np.pi * np.cosh(_T) / 16 / (2 + 2 * np.cosh(np.pi * np.sinh(_T)))


def simulated(name, n, random):
    """Columns y, a and b."""
    law, rest, _ = LAWS[name]
    a, b = random.normal(size=(2, n))
    return {"y": law(BETA[0] + BETA[1] * a + BETA[2] * b, *rest).rvs(random_state=random), "a": a, "b": b}


def brackets(name, y, design, theta, functions):
    """p at each observation, and the mean of each function of p under each row's model."""
    law = LAWS[name][0](design @ theta[: design.shape[1]], *theta[design.shape[1] :])
    if hasattr(law, "pmf"):
        p = law.pmf(np.arange({"bernoulli": 2, "geometric": 800}.get(name, 250))[:, None])
        return law.pmf(y), *((p * f(p)).sum(axis=0) for f in functions)
    p = law.pdf(law.ppf(_LEVELS))
    return law.pdf(y), *((_SHARES * f(p)).sum(axis=0) for f in functions)


def row_losses(name, y, design, theta, gamma, kappa=None):
    """Of the generator z^kappa; the density power divergence, unless kappa is given."""
    p, a = brackets(name, y, design, theta, [lambda p: p**gamma])
    kappa = kappa or 1 + gamma
    return a ** (kappa / (1 + gamma)) * (kappa - 1 - kappa * p**gamma / a) / gamma


def slopes(function, theta, step=1e-5):
    return np.array([(function(theta + h) - function(theta - h)) / (2 * step) for h in step * np.eye(len(theta))])


def minimum(losses, start, method="BFGS"):
    options = {"xatol": 1e-7, "fatol": 1e-14, "maxfev": 5000} if method == "Nelder-Mead" else {}
    return optimize.minimize(lambda theta: losses(theta).mean(), start, method=method, tol=1e-8, options=options).x


def sandwich(losses, theta):
    pulls = slopes(losses, theta)
    bread = np.linalg.inv(slopes(lambda near: slopes(losses, near).mean(axis=1), theta, 1e-3))
    return bread @ pulls @ pulls.T @ bread / pulls.shape[1] ** 2
