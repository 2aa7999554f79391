"""Presenting results: as text, as charts, and as files to take away."""
