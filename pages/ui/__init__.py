"""Session state, background jobs and controls that pages share."""
