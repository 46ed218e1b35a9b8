"""The URLs that sitemaps and feeds list."""
