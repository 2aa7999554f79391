"""Deciding which columns are attributes, identifiers or weights, and which are left out."""
