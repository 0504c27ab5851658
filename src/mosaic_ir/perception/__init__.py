"""The MOSAIC network."""
