"""From a user's table or file to checked numbers, and back to their index."""
