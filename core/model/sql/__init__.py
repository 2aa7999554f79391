"""A saved model as one SELECT. A user's text is only ever a quoted name or a string."""
