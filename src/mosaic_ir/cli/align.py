from pathlib import Path
from typing import Annotated

from typer import Option

from mosaic_ir.cli import options
from mosaic_ir.cli.outcome import finish


def align(
    out: options.Out,
    path: options.Together = None,
    rgb: options.Rgb = None,
    ir: options.Ir = None,
    points: Annotated[
        Path | None, Option("--points", help="Matching points to align by: a CSV file of rgb_x,rgb_y,ir_x,ir_y.")
    ] = None,
    rig: options.RigFile = None,
    black_hot: options.BlackHot = False,
    palette: options.Palette = None,
    emissivity: options.Emissivity = None,
    reflected: options.Reflected = None,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Find how the two cameras line up, and write rig.json, aligned pairs and overlays."""
    from mosaic_ir.inputs import Inputs
    from mosaic_ir.jobs.align import align

    inputs = Inputs(path, rgb, ir, rig, black_hot, emissivity, reflected, palette)
    finish(align(inputs, out, points, overwrite=overwrite, resume=resume))
