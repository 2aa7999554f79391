"""The Bilevel page's views."""
