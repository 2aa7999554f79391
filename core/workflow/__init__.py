"""The study behind every interface, where it runs, and the final model."""
