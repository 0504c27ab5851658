"""`python -m mosaic_ir`, which is the form that launchers such as torchrun take."""

from mosaic_ir.cli.main import main

if __name__ == "__main__":
    main()
