"""Finding the column to predict, and reading its values."""
