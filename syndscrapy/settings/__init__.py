"""Options: their one definition, and the places that they come from."""
