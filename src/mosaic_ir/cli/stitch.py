from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from mosaic_ir.cli import options
from mosaic_ir.cli.outcome import finish


def stitch(
    out: options.Out,
    path: options.Together = None,
    rgb: options.Rgb = None,
    ir: options.Ir = None,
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
    predict: Annotated[bool, Option("--predict", help="Run --model over the panorama.")] = False,
    model: options.Model = "street",
    min_score: options.MinScore = 0.5,
    rig: options.RigFile = None,
    black_hot: options.BlackHot = False,
    palette: options.Palette = None,
    emissivity: options.Emissivity = None,
    reflected: options.Reflected = None,
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
) -> None:
    """Join overlapping views into one wide picture, or a fixed rig's videos into one wide video."""
    from mosaic_ir.inputs import Inputs
    from mosaic_ir.jobs.stitch import Plan, stitch

    inputs = Inputs(path, rgb, ir, rig, black_hot, emissivity, reflected, palette)
    plan = Plan(method, projection, layout, model if predict else None, min_score, device, networks)
    finish(stitch(inputs, out, plan, overwrite=overwrite))
