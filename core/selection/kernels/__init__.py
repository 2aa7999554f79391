"""The compiled inner loops of the two searches."""
