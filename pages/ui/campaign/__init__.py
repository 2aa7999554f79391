"""The Campaign page's views."""
