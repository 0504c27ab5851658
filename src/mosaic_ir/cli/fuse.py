from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from mosaic_ir.cli import options
from mosaic_ir.cli.inputs import reads_inputs
from mosaic_ir.cli.outcome import finish

if TYPE_CHECKING:
    from mosaic_ir.sources import Inputs


@reads_inputs
def fuse(
    inputs: "Inputs",
    out: options.Out,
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
    device: options.Device = "auto",
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Make one colour picture of both bands, from stills or a video."""
    from mosaic_ir.jobs.fuse import FuseOptions, fuse

    chosen = FuseOptions(method, model, levels, suffix)
    finish(fuse(inputs, out, chosen, device=device, overwrite=overwrite, resume=resume))
