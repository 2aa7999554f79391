"""One script a dashboard page."""
