"""Objectives, influence, efficiency and fits."""
