"""PDFs, Word files, spreadsheets and slides. Each is converted to plain HTML, and from then on read like a page."""
