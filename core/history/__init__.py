"""From dated records to a table with a row for each customer and as-of date."""
