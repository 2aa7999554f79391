"""Reading files and databases into typed columns."""
