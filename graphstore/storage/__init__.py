"""The SQLite store: the only code that knows the schema."""
