from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from mosaic_ir.cli import options
from mosaic_ir.cli.inputs import reads_inputs
from mosaic_ir.cli.outcome import finish

if TYPE_CHECKING:
    from mosaic_ir.sources import Inputs


@reads_inputs
def stitch(
    inputs: "Inputs",
    out: options.Out,
    method: Annotated[
        Literal["auto", "features", "network"],
        Option("--method", help="features starts from keypoints alone; network is the paper's path."),
    ] = "auto",
    networks: Annotated[
        Path | None, Option("--networks", help="A training run's folder, whose models --method network then runs.")
    ] = None,
    projection: Annotated[
        Literal["auto", "plane", "cylinder"], Option("--projection", help="auto takes a cylinder for wide sweeps.")
    ] = "auto",
    layout: Annotated[
        Path | None, Option("--layout", help="The layout.json of an earlier run, for cameras that have not moved.")
    ] = None,
    crop: Annotated[bool, Option("--crop", help="Keep the largest rectangle that has no gap.")] = False,
    hotspots: Annotated[
        float | None,
        Option("--hotspots", metavar="DELTA", help="List regions this much warmer than their surroundings."),
    ] = None,
    predict: Annotated[bool, Option("--predict", help="Run --model over the panorama.")] = False,
    model: options.Model = "street",
    min_score: options.MinScore = 0.5,
    device: options.Device = "auto",
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Join overlapping views into one wide picture, or a fixed rig's videos into one wide video."""
    from mosaic_ir.jobs.stitch import StitchOptions, stitch

    chosen = StitchOptions(
        method, projection, layout, model if predict else None, min_score, device, networks, crop, hotspots
    )
    finish(stitch(inputs, out, chosen, overwrite=overwrite, resume=resume))
