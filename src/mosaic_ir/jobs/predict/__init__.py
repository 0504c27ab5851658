"""`mosaic predict`: a model and the hot spot search over stills or a video."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from mosaic_ir.batch.runner import Finished, run_batch
from mosaic_ir.batch.settings import input_settings, model_settings
from mosaic_ir.batch.video_spool import VideoSpool
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.inference import loading
from mosaic_ir.inference.predictor import Predictor
from mosaic_ir.jobs.predict.finds import HotFind, hotspots_in
from mosaic_ir.jobs.predict.lists import list_names, write_lists
from mosaic_ir.jobs.predict.outputs import Predicted, write_prediction
from mosaic_ir.pair import Pair
from mosaic_ir.report.page import Page, write_page
from mosaic_ir.report.privacy import folder_hider
from mosaic_ir.report.progress import say
from mosaic_ir.results import Prediction
from mosaic_ir.sources import Inputs, open_source

VIDEO = "overlay.webm"

Result = tuple[Prediction, list[HotFind] | None]


@dataclass(frozen=True)
class PredictOptions:
    """What to look for, and how."""

    model: str = "street"  # or "none"
    min_score: float = 0.5
    size: int | None = None
    tile: bool = True
    hotspots: float | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.min_score <= 1:
            raise MosaicError(f"--min-score must lie between 0 and 1, not {self.min_score:g}.")
        if self.hotspots is not None and not 0 < self.hotspots < float("inf"):
            raise MosaicError(f"--hotspots takes a difference above 0, such as 5 degrees, not {self.hotspots:g}.")


def predict(
    inputs: Inputs,
    out: Path,
    options: PredictOptions,
    *,
    device: str = "auto",
    overwrite: bool = False,
    resume: bool = False,
) -> list[Problem]:
    source = open_source(inputs)
    model = None if options.model == "none" else loading.load_model(options.model, device=device, size=options.size)
    classes, hot = model.box_classes if model else (), options.hotspots is not None
    fps = source.fps
    spool = VideoSpool(out, VIDEO) if fps else None

    def process(pairs: list[Pair]) -> Iterator[Result]:
        spots = [hotspots_in(pair, options.hotspots) if options.hotspots else None for pair in pairs]
        return zip(_predictions(model, pairs, options), spots, strict=True)

    def write(pair: Pair, result: Result) -> Predicted:
        on_page = not fps or round((pair.time or 0) * fps) % max(1, round(fps)) == 0
        prediction, spots = result
        return write_prediction(out, pair, prediction, hotspots=spots, spool=spool, on_page=on_page)

    settings = {"command": "predict"} | asdict(options) | model_settings(options.model) | input_settings(inputs)
    files = [*[VIDEO] * bool(spool), *list_names(bool(classes), hot)]
    finished = run_batch(
        source,
        out,
        settings=settings,
        process=process,
        write=write,
        record=Predicted,
        files_of=lambda record: record.files,
        summaries=[*files, "index.html"],
        group=model.backend.batch if model else 1,
        overwrite=overwrite,
        resume=resume,
    )
    if finished is None:
        return []
    hide = folder_hider(source.files)
    info = settings | {
        "mask_classes": model.mask_classes if model else (),
        "not_processed": [hide(problem.name) for problem in finished.problems],
        "notes": [hide(note) for note in finished.notes],
    }
    write_lists(out, finished.records, classes, info, hot)
    if spool and fps:
        spool.finish((record.name for record in finished.records), fps)
    page = _page(finished, options, files, bool(classes))
    write_page(out, replace(page, inputs=source.files))
    say(f"{', '.join(f'{key}: {value}' for key, value in page.facts.items())}. See {out / 'index.html'}")
    return finished.problems


def _predictions(model: Predictor | None, pairs: list[Pair], options: PredictOptions) -> list[Prediction]:
    if model:
        return [found for _, found in model.predict_many(pairs, min_score=options.min_score, tile=options.tile)]
    return [Prediction()] * len(pairs)


def _page(finished: Finished[Predicted], options: PredictOptions, files: list[str], boxes: bool) -> Page:
    counts: Counter[str] = Counter(Frames=0)
    for record in finished.records:
        counts.update(["Frames", *(mark.label for mark in record.marks or ())])
    facts: dict[str, object] = {**counts, "Model": Path(options.model).name}
    if boxes:
        facts["Least score"] = f"{options.min_score:g}"
    if options.hotspots is not None:
        facts["Hot spots, warmer by"] = f"{options.hotspots:g}"
    notes = [*finished.notes, *["The pictures below the video show one frame for each second."] * (VIDEO in files)]
    frames = (record.frame for record in finished.records if record.frame)
    return Page("Prediction", facts, frames, finished.problems, notes=notes, files=files)
