"""Data as named columns, from text files and from Python."""
