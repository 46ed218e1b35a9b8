"""What a crawler's components share: `Attempt`, `Services` and `analyze`."""
