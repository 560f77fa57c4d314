"""Claims as users write them: files, built-ins, theorems and the time limit."""

DEFAULT_TIMEOUT = 30.0  # seconds for one claim
