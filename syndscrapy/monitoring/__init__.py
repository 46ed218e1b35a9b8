"""What a recheck means: its class, its entry in the change log, and when the next one is due."""
