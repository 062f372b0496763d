"""From a user's DataFrame to checked numbers, and back to their index."""
