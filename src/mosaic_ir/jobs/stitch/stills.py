"""Still views into a panorama."""

from __future__ import annotations

from pathlib import Path

from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.inference import loading
from mosaic_ir.jobs.stitch.options import StitchOptions, make_panorama
from mosaic_ir.jobs.stitch.outputs import write_panorama
from mosaic_ir.limits import check_views
from mosaic_ir.report.progress import progress
from mosaic_ir.sources import Source
from mosaic_ir.stitching.layout import Layout
from mosaic_ir.stitching.view import View

MAX_TOTAL_PIXELS = 1_000_000_000  # of all views, which are held in memory together


def stitch_stills(source: Source, out: Path, options: StitchOptions, layout: Layout | None) -> list[Problem]:
    check_views(source.count or 0)
    predictor = loading.load_model(options.model, device=options.device) if options.model else None
    views, problems, pixels = [], list(source.problems), 0
    with progress("Reading", source.count) as advance:
        for item in source.pairs():
            if isinstance(item, Problem):
                problems.append(item)
            else:
                views.append(View.of(item))
                pixels += item.size_hw[0] * item.size_hw[1]
                if options.hotspots and not views[-1].measured:
                    raise MosaicError(
                        f"--hotspots needs measured values, and {item.name} has none. "
                        "Use the camera's radiometric, 16-bit or float files."
                    )
            if pixels > MAX_TOTAL_PIXELS:
                raise MosaicError("the views pass the limit of a gigapixel in all. Shrink them, or stitch in groups.")
            advance()
    if problems and (layout or len(views) < 2):  # with a layout, every later view would take its neighbour's place
        raise MosaicError(f"cannot stitch without {problems[0].name}: {problems[0].reason}")
    panorama = make_panorama(views, options, layout)
    write_panorama(
        panorama,
        out,
        predictor=predictor,
        min_score=options.min_score,
        hotspots=options.hotspots,
        notes=source.notes,
        problems=problems,
        inputs=source.files,
    )
    return [*problems, *panorama.dropped]
