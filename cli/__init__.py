"""The churnsift command."""
