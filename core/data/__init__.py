"""From a file to a table with roles and a split, and from there to a matrix."""
