"""Formulas, sheets and evidence as text, LaTeX and Markdown."""
