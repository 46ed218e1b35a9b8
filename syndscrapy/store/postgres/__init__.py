"""A fleet's store, in PostgreSQL."""
