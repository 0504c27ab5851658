"""The `mosaic` command. Each command imports what it needs when it runs, so that --help is instant."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.util import find_spec

import typer

from mosaic_ir.cli.failures import explained
from mosaic_ir.cli.terminal import tolerant_terminal

app = typer.Typer(
    help="Read, align, stitch, fuse and understand visible + thermal images.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for name in "demo predict survey watch stitch fuse align inspect label train eval export bench prepare".split():  # noqa: SIM905
    if find_spec(f"mosaic_ir.cli.{name}"):
        app.command(name)(getattr(import_module(f"mosaic_ir.cli.{name}"), "evaluate" if name == "eval" else name))


def main() -> None:
    with tolerant_terminal():
        try:
            app()
        except Exception as error:
            if (line := explained(error)) is None:
                raise
            print(f"error: {line}", file=sys.stderr)
            sys.exit(2)
