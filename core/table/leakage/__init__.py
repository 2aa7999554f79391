"""Screening columns for target leakage: values that give the label away."""
