"""SymPy's expressions as texts of the notation. Only `arguments` may be imported for a call that has none."""
