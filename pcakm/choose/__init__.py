"""How many clusters, and in which space."""
