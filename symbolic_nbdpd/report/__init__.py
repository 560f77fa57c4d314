"""Documents made from derivations and verdicts: LaTeX, Markdown, and a fragment for each formula."""
