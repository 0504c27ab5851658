"""`mosaic watch`: follow, count and report what passes a camera, from files or live."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from itertools import chain
from pathlib import Path

from mosaic_ir.batch.folder import output_folder
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.formats.writing import STATE, write_bytes
from mosaic_ir.inference import loading
from mosaic_ir.inference.predictor import Predictor
from mosaic_ir.jobs.watch.loop import Item, Loop
from mosaic_ir.jobs.watch.options import WatchOptions
from mosaic_ir.jobs.watch.records import Line
from mosaic_ir.jobs.watch.stopping import stop_requests
from mosaic_ir.jobs.watch.watcher import Watcher
from mosaic_ir.pair import Pair
from mosaic_ir.rig import Rig
from mosaic_ir.sources import Inputs, Source, open_source
from mosaic_ir.sources.live.source import LiveSource
from mosaic_ir.tracking.zone_file import ZoneFile, known_classes
from mosaic_ir.tracking.zones import Zones

__all__ = ["WatchOptions", "watch"]

BEGAN, RIG = f"{STATE}/watch.json", "rig.json"


def watch(
    inputs: Inputs,
    out: Path,
    options: WatchOptions,
    *,
    announce: Callable[[Line], None] = lambda event: None,
    device: str = "auto",
    overwrite: bool = False,
    resume: bool = False,
) -> list[Problem]:
    if not inputs.live and (resume or inputs.lag):
        option, way_out = ("--resume", "Use --start with another -o") if resume else ("--lag", "Leave it out")
        raise MosaicError(f"{option} is for cameras, and {inputs} is a recording. {way_out}.")
    if resume and inputs.rig is None and (out / RIG).exists():  # a restart may come in the dark
        inputs = replace(inputs, rig=Rig.load(out / RIG))
    model = _load(options, device)
    known = model.box_classes if model else ()
    classes = None if options.classes is None else known_classes(options.classes, known, "--classes")
    zone_file = ZoneFile(options.zones, known) if options.zones else None

    with ExitStack() as stack:
        source = LiveSource(inputs) if inputs.live else open_source(inputs)
        # The zones file is left out, so that it may be saved next to the report that it was drawn in.
        folder = stack.enter_context(output_folder(out, source.files, overwrite=overwrite, resume=resume))
        if resume and not (out / BEGAN).exists():
            folder.start_afresh()
        if isinstance(source, LiveSource):
            stack.enter_context(source).prepare()
        first, items = _open(source)
        zones = zone_file.on_grid(first.size_hw) if zone_file else Zones()
        if not model and all(zone.max_celsius is None for zone in zones.zones):
            raise MosaicError("with --model none there is nothing to watch. Give --zones a zone with max_celsius.")
        stopped = stack.enter_context(stop_requests())
        watcher = Watcher(folder, first, model, zones, classes, options, inputs.live, announce)
        if inputs.live and first.rig and inputs.rig is None:
            write_bytes(out / RIG, first.rig.to_json())
        offset = max(_seconds_since_first_start(out), watcher.records.last_time) if inputs.live else 0.0
        return Loop(out, source, watcher, offset, inputs.every).run(items, stopped)


def _load(options: WatchOptions, device: str) -> Predictor | None:
    model = None if options.model == "none" else loading.load_model(options.model, device=device, size=options.size)
    if model and not model.box_classes:
        raise MosaicError(f"{options.model} finds no boxes, so there is nothing to follow. Choose another --model.")
    return model


def _open(source: Source) -> tuple[Pair, Iterator[Item]]:
    """The first pair, and everything from the start."""
    if isinstance(source, LiveSource):
        return source.first, source.feed()
    items, problems = source.pairs(), list[Problem]()
    for item in items:
        if isinstance(item, Pair):
            return item, chain(problems, [item], items)
        problems.append(item)
    cause = f"{problems[0].name}: {problems[0].reason}" if problems else "Check --start and --end."
    raise MosaicError(f"there is no frame to watch. {cause}")


def _seconds_since_first_start(out: Path) -> float:
    """So that times in a resumed folder run on."""
    now, path = datetime.now().astimezone(), out / BEGAN
    if not path.exists():
        write_bytes(path, json.dumps({"format_version": 1, "began": now.isoformat()}).encode())
        return 0.0
    try:
        return (now - datetime.fromisoformat(json.loads(path.read_bytes())["began"])).total_seconds()
    except (ValueError, KeyError, TypeError) as error:
        raise MosaicError(f"cannot resume {out}: {BEGAN} is damaged. Choose another -o.") from error
