"""Pure parsing: bytes and markup in, facts out."""
