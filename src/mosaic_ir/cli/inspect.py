from typing import TYPE_CHECKING

import typer

from mosaic_ir.cli.inputs import reads_inputs
from mosaic_ir.cli.outcome import finish

if TYPE_CHECKING:
    from mosaic_ir.sources import Inputs


@reads_inputs
def inspect(
    inputs: "Inputs",
) -> None:
    """Print what files or a data set hold, and what is wrong with them."""
    from mosaic_ir.jobs.inspect import inspect

    finish(inspect(inputs, typer.echo))
