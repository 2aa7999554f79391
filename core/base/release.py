"""Which release this is. `pyproject.toml` reads it here."""

RELEASE = "0.3.0"
