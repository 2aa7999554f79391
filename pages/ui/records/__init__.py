"""Building a table from dated records, and next month's by a model's recipe."""
