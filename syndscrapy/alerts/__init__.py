"""Alerts: conditions, messages and their delivery, all from the change log."""
