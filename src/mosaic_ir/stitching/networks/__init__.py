"""The networks of the wide-angle paper. Importing any of them imports torch."""
