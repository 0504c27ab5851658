import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from mosaic_ir.cli import options
from mosaic_ir.cli.inputs import reads_inputs
from mosaic_ir.cli.outcome import finish

if TYPE_CHECKING:
    from mosaic_ir.sources import Inputs


@reads_inputs
def watch(
    inputs: "Inputs",
    out: options.Out,
    zones: Annotated[Path | None, Option("--zones", help="Zones, counting lines and areas to ignore (YAML).")] = None,
    classes: Annotated[
        list[str] | None, Option("--classes", metavar="NAMES", help="Follow only these, such as person,car.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print each event as a line of JSON.")] = False,
    lag: Annotated[
        float, Option("--lag", help="Seconds by which the live thermal band is late. Below 0 if the visible one is.")
    ] = 0.0,
    disk: Annotated[
        str, Option("--disk", metavar="SIZE", help="The most that clips/ may hold; old files go. 0 for no clips.")
    ] = "2GB",
    margin: Annotated[float, Option("--margin", help="Seconds of a clip before and after an event.")] = 3.0,
    fps: Annotated[float, Option("--fps", help="Frames a second, for a folder of frames.")] = 10.0,
    model: options.Model = "street-fast",
    min_score: Annotated[float, Option("--min-score", help="A detection this sure starts a track.")] = 0.5,
    size: options.Size = None,
    tile: Annotated[bool, Option("--tile", help="Also look at large frames in parts. Several times slower.")] = False,
    device: options.Device = "auto",
    resume: Annotated[bool, Option("--resume", help="Add to what an earlier live watch wrote there.")] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Follow, count and report what passes a camera. A band may also be an RTSP or HTTP address, or a device."""
    from mosaic_ir.jobs.watch import WatchOptions, watch
    from mosaic_ir.jobs.watch.budget import parse_size
    from mosaic_ir.jobs.watch.stopping import exit_without_dead_cameras
    from mosaic_ir.report.watch import event_time, worded_event

    def announce(event: dict[str, object]) -> None:
        print(json.dumps(event) if as_json else f"{event_time(event)}  {worded_event(event)}", flush=True)

    names = tuple(name.strip() for given in classes for name in given.split(",")) if classes else None
    chosen = WatchOptions(model, min_score, size, tile, names, zones, margin, parse_size(disk), fps)
    inputs = replace(inputs, lag=lag)
    finish(watch(inputs, out, chosen, announce=announce, device=device, overwrite=overwrite, resume=resume))
    if inputs.live:
        exit_without_dead_cameras()
