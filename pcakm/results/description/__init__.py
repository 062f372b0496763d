"""The numbers behind a profile."""
