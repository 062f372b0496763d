"""Principal components, and how many to keep."""
