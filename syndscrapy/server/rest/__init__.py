"""The REST API, by resource. Each route is `async`, as a store belongs to the event loop's thread."""
