from typing import Annotated, Literal

from typer import Option

from mosaic_ir.cli import options
from mosaic_ir.cli.outcome import finish


def fuse(
    out: options.Out,
    path: options.Together = None,
    rgb: options.Rgb = None,
    ir: options.Ir = None,
    method: Annotated[
        Literal["auto", "network"], Option("--method", help="auto is fast; network is the paper's dense one.")
    ] = "auto",
    model: Annotated[
        str | None, Option("--model", help="A .safetensors or .onnx file, in place of the method's own.")
    ] = None,
    levels: Annotated[
        tuple[float, float] | None,
        Option("--levels", metavar="LOW HIGH", help="The thermal values taken as black and white, in the band's unit."),
    ] = None,
    suffix: Annotated[Literal["png", "jpg"], Option("--format", help="Of the pictures.")] = "png",
    rig: options.RigFile = None,
    black_hot: options.BlackHot = False,
    palette: options.Palette = None,
    emissivity: options.Emissivity = None,
    reflected: options.Reflected = None,
    device: options.Device = "auto",
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Make one colour picture of both bands, from stills or a video."""
    from mosaic_ir.inputs import Inputs
    from mosaic_ir.jobs.fuse import Fusing, fuse

    inputs = Inputs(path, rgb, ir, rig, black_hot, emissivity, reflected, palette)
    how = Fusing(method, model, levels, suffix)
    finish(fuse(inputs, out, how, device=device, overwrite=overwrite, resume=resume))
