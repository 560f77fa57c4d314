"""LaTeX and numeric code."""
