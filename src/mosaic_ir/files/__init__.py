"""Reading and writing files. Knows no alignment."""
