"""The Present page's views."""
