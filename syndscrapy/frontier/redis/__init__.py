"""A fleet's frontier, on Redis and PostgreSQL."""
