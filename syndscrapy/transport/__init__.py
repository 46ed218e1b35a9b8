"""HTTP under the egress policy."""
