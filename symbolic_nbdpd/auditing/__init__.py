"""A verdict on every display of a manuscript. It states claims in the notation, and decides none itself."""
