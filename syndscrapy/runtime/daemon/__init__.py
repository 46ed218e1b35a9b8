"""The long-running loop behind `watch`, `serve` and `worker`."""
