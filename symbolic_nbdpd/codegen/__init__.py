"""Formulas that are stable in floating point, and their targets: NumPy, JAX, PyTorch, R and mpmath."""
