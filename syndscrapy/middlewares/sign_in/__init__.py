"""Signing in: by `login_url` and `login`, or by a spider's own method."""
