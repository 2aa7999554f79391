"""A seeded random walk through the dashboard, checked against the command."""
