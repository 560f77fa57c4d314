"""Decides claims."""
