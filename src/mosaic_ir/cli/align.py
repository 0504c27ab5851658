from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from mosaic_ir.cli import options
from mosaic_ir.cli.inputs import reads_inputs
from mosaic_ir.cli.outcome import finish

if TYPE_CHECKING:
    from mosaic_ir.sources import Inputs


@reads_inputs
def align(
    inputs: "Inputs",
    out: options.Out,
    points: Annotated[
        Path | None, Option("--points", help="Matching points to align by: a CSV file of rgb_x,rgb_y,ir_x,ir_y.")
    ] = None,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Find how the two cameras line up, and write rig.json, aligned pairs and overlays."""
    from mosaic_ir.jobs.align import align

    finish(align(inputs, out, points, overwrite=overwrite, resume=resume))
