"""What the records themselves show about the meaning of their rows and columns."""
