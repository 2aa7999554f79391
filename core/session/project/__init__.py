"""A user's whole work, and the file that holds it."""
