"""Fits in which each row has a model of its own."""
