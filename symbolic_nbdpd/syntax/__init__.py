"""Text to trees, and trees back to text."""
