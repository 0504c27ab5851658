"""`mosaic predict`: a model and the hot spot search over stills or a video."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from mosaic_ir.batch.folder import output_folder
from mosaic_ir.batch.runner import Finished, run_batch
from mosaic_ir.batch.settings import input_settings, model_settings
from mosaic_ir.batch.threshold import Threshold, check_delta
from mosaic_ir.batch.trial import try_first
from mosaic_ir.batch.video_spool import VideoSpool
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.inference import loading
from mosaic_ir.inference.predictor import Predictor
from mosaic_ir.jobs.predict.class_filter import ClassFilter
from mosaic_ir.jobs.predict.finds import HotFind, hotspots_in
from mosaic_ir.jobs.predict.lists import write_lists
from mosaic_ir.jobs.predict.named_file import NamedFile
from mosaic_ir.jobs.predict.outputs import Predicted, write_prediction
from mosaic_ir.pair import Pair
from mosaic_ir.report.page import Page, ReportFrame, write_page
from mosaic_ir.report.privacy import folder_hider
from mosaic_ir.report.progress import say
from mosaic_ir.results import Prediction
from mosaic_ir.sources import Inputs, open_source
from mosaic_ir.sources.pairing import Match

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
    classes: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.min_score <= 1:
            raise MosaicError(f"--min-score must lie between 0 and 1, not {self.min_score:g}.")
        check_delta(self.hotspots, "--hotspots")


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
    wanted = ClassFilter.of(options.classes, model)
    classes, hot = model.box_classes if model else (), options.hotspots is not None
    threshold, fps = Threshold.of(options.hotspots, inputs, source), source.fps
    if overwrite or (hot and (fps or source.count == 1)):
        try_first(source, lambda pair: hot and hotspots_in(pair, options.hotspots))
    spool = VideoSpool(out, VIDEO) if fps else None
    matches = {match.name: match for match in source.matches if not match.is_video}

    def process(pairs: list[Pair]) -> Iterator[Result]:
        spots = [hotspots_in(pair, threshold.delta_for(pair.thermal)) if hot else None for pair in pairs]
        return zip(map(wanted.keep, _predictions(model, pairs, options)), spots, strict=True)

    def write(pair: Pair, result: Result) -> Predicted:
        prediction, spots = result
        named = NamedFile.of(pair, matches.get(pair.name), inputs.side_by_side)
        on_page = not fps or _starts_a_second(pair, fps, inputs)
        return write_prediction(out, pair, prediction, hotspots=spots, named=named, spool=spool, on_page=on_page)

    settings = {"command": "predict"} | asdict(options) | model_settings(options.model) | input_settings(inputs)
    with output_folder(out, source.files, overwrite=overwrite, resume=resume) as folder:
        finished = run_batch(
            source,
            folder,
            settings=settings,
            process=process,
            write=write,
            record=Predicted,
            files_of=lambda record: record.files,
            group=model.backend.batch if model else 1,
        )
        if finished is None:
            return []
        for note in threshold.notes({record.unit for record in finished.records if record.unit} if hot else set()):
            say(f"note: {note}")
            finished.notes.append(note)
        hide = folder_hider(source.files)
        info = settings | {
            "mask_classes": model.mask_classes if model else (),
            "not_processed": [hide(problem.name) for problem in finished.problems],
            "notes": [hide(note) for note in finished.notes],
        }
        files = [*[VIDEO] * bool(spool), *write_lists(out, finished.records, classes, info, hot)]
        if spool and fps:
            times = [record.time or 0 for record in finished.records]
            spool.finish((record.name for record in finished.records), fps, times)
        page = _page(finished, options, threshold, files, matches)
        write_page(out, replace(page, inputs=source.files))
    say(f"{', '.join(f'{key}: {value}' for key, value in page.facts.items())}. See {out / 'index.html'}")
    return finished.problems


def _predictions(model: Predictor | None, pairs: list[Pair], options: PredictOptions) -> list[Prediction]:
    if model:
        return [found for _, found in model.predict_many(pairs, min_score=options.min_score, tile=options.tile)]
    return [Prediction()] * len(pairs)


def _starts_a_second(pair: Pair, fps: float, inputs: Inputs) -> bool:
    return ((pair.time or 0) - inputs.span[0] + 0.001) % 1 < 1 / fps  # files round their times to milliseconds


def _page(
    finished: Finished[Predicted],
    options: PredictOptions,
    threshold: Threshold,
    files: list[str],
    matches: Mapping[str, Match],
) -> Page:
    counts: Counter[str] = Counter(Frames=0)
    for record in finished.records:
        counts.update(["Frames", *(mark.label for mark in record.marks or ())])
    facts: dict[str, object] = {**counts, "Model": Path(options.model).name}
    if "detections.csv" in files:
        facts["Least score"] = f"{options.min_score:g}"
    if threshold.delta:
        facts["Hot spots, warmer by"] = threshold.words
    notes = [*finished.notes]
    if VIDEO in files:
        notes.append(
            "The table and the pictures show one frame for each second. A click on one moves the player there."
        )
    return Page(
        "Prediction",
        facts,
        _frames(finished.records, matches),
        finished.problems,
        notes=notes,
        files=files,
        ranks_boxes=True,
    )


def _frames(records: Iterable[Predicted], matches: Mapping[str, Match]) -> Iterator[ReportFrame]:
    first = None
    for record in records:
        first = record.time if first is None else first
        if record.frame and record.time is not None and first is not None:
            yield replace(record.frame, seek=round(record.time - first + 0.002, 3))  # just inside the frame
        elif record.frame:
            names = [file.name for file in matches[record.name].files] if record.name in matches else []
            yield replace(record.frame, sources=names)
