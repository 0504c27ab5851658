"""The Python calls that have no home further down. `mosaic_ir/__init__.py` lists the whole front door."""
