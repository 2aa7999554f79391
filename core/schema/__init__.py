"""What every reader of a table shares: column names, notations, options, limits and recipes."""
