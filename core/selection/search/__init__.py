"""The resumable branch-and-bound under both exact selectors."""
