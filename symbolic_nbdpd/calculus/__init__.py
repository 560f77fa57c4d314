"""The expression tree, its derivatives, and its SymPy twin."""
