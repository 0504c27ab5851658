"""The `mosaic` command. Each command imports what it needs when it runs, so that --help is instant."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from mosaic_ir import __version__
from mosaic_ir.cli.align import align
from mosaic_ir.cli.bench import bench
from mosaic_ir.cli.demo import demo
from mosaic_ir.cli.eval import evaluate
from mosaic_ir.cli.export import export
from mosaic_ir.cli.failures import explained
from mosaic_ir.cli.fuse import fuse
from mosaic_ir.cli.inspect import inspect
from mosaic_ir.cli.label import label
from mosaic_ir.cli.predict import predict
from mosaic_ir.cli.prepare import prepare
from mosaic_ir.cli.stitch import stitch
from mosaic_ir.cli.survey import survey
from mosaic_ir.cli.terminal import tolerant_terminal
from mosaic_ir.cli.train import train
from mosaic_ir.cli.watch import watch

app = typer.Typer(
    help="Read, align, stitch, fuse and understand visible + thermal images.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (demo, predict, survey, watch, stitch, fuse, align, inspect, label, train):
    app.command()(command)
app.command("eval")(evaluate)
for command in (export, bench, prepare):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", help="Show the release.", callback=_show_version)] = False,
) -> None:
    pass


def main() -> None:
    with tolerant_terminal():
        try:
            app()
        except Exception as error:
            if (line := explained(error)) is None:
                raise
            print(f"error: {line}", file=sys.stderr)
            sys.exit(2)
