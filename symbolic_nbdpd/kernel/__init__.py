"""The trusted code: `Theorem`, the rules that alone make one, and the check of a witness. It does no search."""
