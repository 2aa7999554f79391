"""The fitted model: its formula, its calibration, and what it recorded of its training data."""
