"""Understanding a customer table: its label, the roles of its columns, its leaks and its split."""
