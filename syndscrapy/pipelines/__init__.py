"""Item pipelines for page records. They stand first, so that no other pipeline can lose a page."""
