"""The facts that a step of a theorem may cite, as `fact:name`. They are taken on trust, so the list is kept short."""

FACTS = {
    "holder": "Hölder's inequality, with equality only for proportional functions.",
    "minkowski": "Minkowski's inequality for an exponent above 1, with equality only for proportional functions.",
    "positive-integral": "A function that is never negative has a positive integral, unless it is 0 almost everywhere.",
    "fundamental": "The fundamental theorem of calculus.",
    "mean-value": "The mean value theorem: a function whose derivative is zero on an interval is constant there.",
    "level-curves": (
        "The implicit function theorem: smooth functions of two variables that share their level curves have "
        "parallel gradients."
    ),
    "influence": (
        "The influence function of an M-estimator at a regular model is minus its psi function times the inverse of "
        "the mean derivative of psi."
    ),
}
