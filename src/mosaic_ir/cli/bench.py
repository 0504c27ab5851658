from typing import Annotated

from typer import Option

from mosaic_ir.cli.options import Device, Model, Size


def bench(
    model: Model = "street",
    device: Device = "auto",
    size: Size = None,
    runs: Annotated[int, Option("--runs", min=1, help="Timed runs of each step.")] = 20,
) -> None:
    """Time predicting, fusing and stitching on this machine."""
    from mosaic_ir.jobs import bench as job

    job.bench(model, device, size, runs)
