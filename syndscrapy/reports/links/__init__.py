"""The link audit."""
