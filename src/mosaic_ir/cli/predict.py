from typing import TYPE_CHECKING, Annotated

from typer import Option

from mosaic_ir.cli import options
from mosaic_ir.cli.inputs import reads_inputs
from mosaic_ir.cli.outcome import finish

if TYPE_CHECKING:
    from mosaic_ir.sources import Inputs


@reads_inputs
def predict(
    inputs: "Inputs",
    out: options.Out,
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
    classes: Annotated[
        list[str] | None, Option("--classes", metavar="NAMES", help="Keep only these, such as person,car.")
    ] = None,
    size: options.Size = None,
    tile: Annotated[
        bool, Option("--tile/--no-tile", help="Also look at large frames in parts, for small targets.")
    ] = True,
    device: options.Device = "auto",
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Find, segment and measure things in stills or a video."""
    from mosaic_ir.jobs.predict import PredictOptions, predict

    names = tuple(name.strip() for given in classes for name in given.split(",")) if classes else None
    chosen = PredictOptions(model, min_score, size, tile, hotspots, names)
    finish(predict(inputs, out, chosen, device=device, overwrite=overwrite, resume=resume))
