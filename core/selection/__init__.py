"""Methods that choose attributes."""
