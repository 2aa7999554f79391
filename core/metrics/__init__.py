"""Measures of how well a model does on some rows, each with a 95% interval."""
