"""The contract suite runs once for each back end."""

from backends import backend, fleet_backend

__all__ = ["backend", "fleet_backend"]
