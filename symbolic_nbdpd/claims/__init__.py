"""Claims as users write them: files, built-ins, theorems and the time limit."""
