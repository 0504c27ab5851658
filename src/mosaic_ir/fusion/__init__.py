"""Two aligned bands into one colour picture."""
