"""Guaranteed bounds on divergences between mixtures."""
