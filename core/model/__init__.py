"""The kept model: probabilities, campaigns, scoring, its file and its SQL."""
