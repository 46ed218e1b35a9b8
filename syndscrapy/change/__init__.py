"""What a page means, apart from how it is written."""
