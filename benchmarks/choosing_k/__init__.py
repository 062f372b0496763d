"""How well the default search finds the groups of real and generated tables."""
