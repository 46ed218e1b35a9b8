"""JSON, XML and feeds: reading them, and selecting from them."""
