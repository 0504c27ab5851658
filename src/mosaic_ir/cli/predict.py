from typing import Annotated

from typer import Option

from mosaic_ir.cli import options
from mosaic_ir.cli.outcome import finish


def predict(
    out: options.Out,
    path: options.Together = None,
    rgb: options.Rgb = None,
    ir: options.Ir = None,
    model: options.Model = "street",
    min_score: options.MinScore = 0.5,
    hotspots: Annotated[
        float | None,
        Option(
            "--hotspots",
            metavar="DELTA",
            help="List regions this much warmer than their surroundings. Works with --model none.",
        ),
    ] = None,
    size: options.Size = None,
    tile: Annotated[
        bool, Option("--tile/--no-tile", help="Also look at large frames in parts, for small targets.")
    ] = True,
    rig: options.RigFile = None,
    black_hot: options.BlackHot = False,
    palette: options.Palette = None,
    emissivity: options.Emissivity = None,
    reflected: options.Reflected = None,
    device: options.Device = "auto",
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Find, segment and measure things in stills or a video."""
    from mosaic_ir.inputs import Inputs
    from mosaic_ir.jobs.predict import Search, predict

    search = Search(model, min_score, size, tile, hotspots)
    inputs = Inputs(path, rgb, ir, rig, black_hot, emissivity, reflected, palette)
    finish(predict(inputs, out, search, device=device, overwrite=overwrite, resume=resume))
