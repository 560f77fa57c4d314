"""Formulas arranged for print: sheets, plain text and LaTeX."""
