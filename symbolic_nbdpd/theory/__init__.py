"""Generators, and the cross-entropies that are built from them."""
