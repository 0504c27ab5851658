"""Cameras and streams as a source of pairs."""
