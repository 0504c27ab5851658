"""Drawing and HTML."""
