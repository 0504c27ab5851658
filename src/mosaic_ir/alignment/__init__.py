"""One band onto the other."""
