"""Heads that share one backbone pass."""
