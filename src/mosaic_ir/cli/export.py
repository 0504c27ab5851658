from pathlib import Path
from typing import Annotated

from typer import Option

from mosaic_ir.cli.options import Overwrite, Size


def export(
    out: Annotated[Path, Option("-o", "--out", help="The .onnx file to write.")],
    model: Annotated[str, Option("--model", help="A bundled model's name, or a .safetensors file.")] = "street",
    int8: Annotated[
        bool, Option("--int8", help="Quantise to eight bits: faster on a CPU, and a third of the size.")
    ] = False,
    data: Annotated[
        list[Path] | None,
        Option("--data", help="A folder of typical pairs, to calibrate and compare on. May be repeated."),
    ] = None,
    size: Size = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a model as ONNX, to run without PyTorch."""
    from mosaic_ir.jobs import export as job

    job.export(model, out, size, int8, data or [], overwrite)
