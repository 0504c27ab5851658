"""How a command ends."""

from __future__ import annotations

from collections.abc import Sequence

import typer

from mosaic_ir.errors import Problem


def finish(problems: Sequence[Problem]) -> None:
    """List what was not processed, and exit with status 1 if there is any."""
    for problem in problems:
        typer.echo(f"not processed: {problem.name}: {problem.reason}", err=True)
    if problems:
        raise typer.Exit(1)
