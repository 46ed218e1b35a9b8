"""Each operation, written once for all front ends."""
