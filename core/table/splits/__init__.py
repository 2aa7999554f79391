"""Dividing the rows into training, validation and test, by customer and by time."""
