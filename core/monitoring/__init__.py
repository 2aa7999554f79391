"""Whether a model still holds: its review by segment, and its check on a later file."""
