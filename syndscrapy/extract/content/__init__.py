"""A page's main content, as text and as Markdown."""
