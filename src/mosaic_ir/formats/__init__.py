"""Codecs: from files to values and back. Knows no pairing and no alignment."""
