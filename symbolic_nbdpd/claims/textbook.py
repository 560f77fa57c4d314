"""The facts that a step of a theorem may cite, as `fact:name`. They are taken on trust, so the list is kept short."""

FACTS = {
    "holder": "Hölder's inequality, with equality only for proportional functions.",
    "mean-value": "The mean value theorem: a function whose derivative is zero on an interval is constant there.",
}
