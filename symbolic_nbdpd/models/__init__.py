"""Parametric densities and their brackets."""
