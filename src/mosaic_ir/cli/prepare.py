from pathlib import Path
from typing import Annotated

from typer import Option

from mosaic_ir.cli import options
from mosaic_ir.extras import require


def prepare(
    out: options.Out,
    msrs: Annotated[list[Path] | None, Option("--msrs", help="MSRS, with YOLO boxes in labels/. May repeat.")] = None,
    hit_uav: Annotated[Path | None, Option("--hit-uav", help="HIT-UAV: the folder that holds normal_xml/.")] = None,
    voc: Annotated[Path | None, Option("--voc", help="PASCAL VOC 2007: the folder that holds JPEGImages/.")] = None,
    m3svd: Annotated[Path | None, Option("--m3svd", help="M3SVD: the folder that holds Video/.")] = None,
    device: options.Device = "auto",
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Make the training data of the bundled detectors from the public downloads."""
    require("label", "mosaic prepare")
    from mosaic_ir.jobs.prepare import prepare

    named = [*(("msrs", path) for path in msrs or ()), ("hit-uav", hit_uav), ("voc", voc), ("m3svd", m3svd)]
    prepare([(source, path) for source, path in named if path], out, device, overwrite=overwrite, resume=resume)
