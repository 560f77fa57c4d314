"""Terms: sorted variables, binders, substitution and derivatives. Nothing here knows a particular letter."""
