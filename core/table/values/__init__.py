"""What the cells of a column hold: numbers, ages, codes, lists and repeated customers."""
