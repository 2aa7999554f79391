"""The Data page's views."""
