"""A second opinion on verdicts: random claims, and an mpmath interpreter for them that is written from the manual.

Only `trials` and `sabotage` import the package. The rest has its own trees, parser and printers, and evaluates with
environments, so it shares no reading, elaboration, substitution or differentiation with the package.

| Job | Modules |
|---|---|
| Syntax | `trees`, `printing`, `cases` |
| Meaning | `evaluation`, `environments`, `binders`, `numerics`, `ranges`, `derived`, `models`, `points` |
| Random claims | `templates`, `further`, `generating`, `variants`, `mutants` |
| Comparison | `auditing`, `trials`, `sabotage` |
"""
