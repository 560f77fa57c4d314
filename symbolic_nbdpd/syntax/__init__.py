"""Text, LaTeX and manuscripts to a located tree, and its elaboration to a term with hypotheses."""
