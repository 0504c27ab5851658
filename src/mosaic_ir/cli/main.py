"""The `mosaic` command. Each command imports what it needs when it runs, so that --help is instant."""

from __future__ import annotations

import io
import sys

import typer

from mosaic_ir.cli.align import align
from mosaic_ir.cli.bench import bench
from mosaic_ir.cli.demo import demo
from mosaic_ir.cli.eval import evaluate
from mosaic_ir.cli.export import export
from mosaic_ir.cli.fuse import fuse
from mosaic_ir.cli.inspect import inspect
from mosaic_ir.cli.predict import predict
from mosaic_ir.cli.stitch import stitch
from mosaic_ir.cli.train import train
from mosaic_ir.errors import MosaicError

app = typer.Typer(
    help="Read, align, stitch, fuse and understand visible + thermal images.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(demo)
app.command()(predict)
app.command()(stitch)
app.command()(fuse)
app.command()(align)
app.command()(inspect)
app.command()(train)
app.command("eval")(evaluate)
app.command()(export)
app.command()(bench)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's or a class's name may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (MosaicError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
