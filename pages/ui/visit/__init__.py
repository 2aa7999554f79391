"""One visitor's state, jobs and address."""
