"""Applying a model to a file of customers, with a reason for each score."""
