"""`mosaic inspect`: what the files or the data set hold, and what is wrong with them. Writes nothing."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np

from mosaic_ir.alignment.calibrate import AlignmentError
from mosaic_ir.datasets.inspection import inspect_dataset
from mosaic_ir.datasets.layouts import is_dataset, open_dataset
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.formats.bands import Bands
from mosaic_ir.report.progress import progress
from mosaic_ir.sources import Inputs, Source, list_inputs
from mosaic_ir.sources.stills import StillSource
from mosaic_ir.sources.videos import VideoSource

LISTED = 50  # pairs shown one by one; all are read


def inspect(inputs: Inputs, show: Callable[[str], None]) -> list[Problem]:
    if inputs.path and not (inputs.rgb or inputs.ir) and is_dataset(Path(inputs.path)):
        return _inspect_dataset(Path(inputs.path), show)
    listing = list_inputs(inputs)
    videos = [match for match in listing.matches if match.is_video]
    source = StillSource(inputs, listing) if len(videos) < len(listing.matches) else None
    problems, notes = list(source.problems if source else listing.orphans), list(listing.notes)
    show(f"{source.count if source else 0} frame(s), {len(videos)} recording(s), {len(problems)} unused file(s)")
    if source:
        problems += _inspect_stills(source, show, raising=listing.named and source.count == 1)
        notes += source.notes
    for match in videos:
        try:
            video = VideoSource(inputs, listing, match)
            problems += _inspect_video(video, show)
            notes += video.notes
        except MosaicError as error:
            if listing.named:
                raise
            problems.append(Problem(match.name, str(error)))
    for note in dict.fromkeys(notes):
        show(f"note: {note}")
    return problems


def _inspect_dataset(path: Path, show: Callable[[str], None]) -> list[Problem]:
    dataset = open_dataset(path)
    with progress("Frames", sum(map(len, dataset.splits.values()))) as advance:
        findings = inspect_dataset(dataset, advance)
    for line in findings.lines:
        show(line)
    return list(findings.problems)


def _inspect_stills(source: StillSource, show: Callable[[str], None], raising: bool) -> list[Problem]:
    unaligned = _alignment_problems(source)
    problems: list[Problem] = []
    lines: list[str] = []
    with progress("Frames", source.count, show=len(source.matches) > LISTED) as advance:
        for match in source.matches:
            try:
                bands = source.read(match)
            except MosaicError as error:
                if raising:
                    raise
                problems.append(Problem(match.name, str(error)))
            else:
                if len(lines) < LISTED:
                    lines.append(f"{match.name} ({' + '.join(file.name for file in match.files)}): {_describe(bands)}")
            advance()
    if more := len(source.matches) - len(problems) - len(lines):
        lines.append(f"and {more} more, all readable")
    for line in lines:
        show(line)
    return problems + unaligned


def _inspect_video(source: VideoSource, show: Callable[[str], None]) -> list[Problem]:
    for video in source.videos:
        show(f"{video.path}: {video.count} frames at {video.fps:.4g} a second, {video.duration:.2f} s")
    for bands in source.sample(1):
        show(f"{source.name}: {_describe(bands)}")
    problems = _alignment_problems(source)
    # A share that holds no frame still plays both videos through, which finds freezes and breaks.
    return problems or [item for item in source.pairs(shard=(0, 10**12)) if isinstance(item, Problem)]


def _alignment_problems(source: Source) -> list[Problem]:
    try:
        source.prepare()
    except AlignmentError as error:
        return [Problem(source.name, str(error))]
    return []


def _describe(bands: Bands) -> str:
    parts = []
    if bands.rgb is not None:
        parts.append(f"visible {bands.rgb.shape[1]}x{bands.rgb.shape[0]}")
    if thermal := bands.thermal:
        known = thermal.values[np.isfinite(thermal.values)]
        span = f"{known.min():.5g} to {known.max():.5g} {thermal.unit}" if known.size else "no data"
        parts.append(f"thermal {thermal.values.shape[1]}x{thermal.values.shape[0]}, {span} ({thermal.origin})")
        if 0 < known.size < thermal.values.size:
            parts.append(f"{thermal.values.size - known.size} pixels without data")
        if used := thermal.radiometry:
            units = {"emissivity": "", "reflected": " C", "distance": " m", "humidity": "%", "air": " C"}
            settings = [
                f"{name} {value:g}{unit}" for name, unit in units.items() if (value := vars(used)[name]) is not None
            ]
            parts += [", ".join(settings) + " (overridden)" * used.overridden, used.method]
        parts.append(thermal.note)
    if bands.rig:
        parts.append("placed by the camera's metadata")
    return "; ".join(filter(None, parts))
