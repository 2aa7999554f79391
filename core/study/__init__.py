"""Running a selector on a table, on threads or a cluster, and fitting the final model."""
