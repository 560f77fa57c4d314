"""The search for the form of a formula that a person would print. The kernel confirms it."""
