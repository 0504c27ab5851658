"""Scoring the frames of a split, shared out among the processes."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import cv2

from mosaic_ir import processes
from mosaic_ir.datasets.layouts import kaist
from mosaic_ir.datasets.result_files import ResultFiles
from mosaic_ir.datasets.sample import Dataset, Sample
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.geometry import translation
from mosaic_ir.inference.predictor import Predictor
from mosaic_ir.jobs.eval.gallery import Faults, worst
from mosaic_ir.jobs.eval.results import Row
from mosaic_ir.metrics.box_errors import BoxErrors
from mosaic_ir.metrics.scorer import FrameErrors, Scorer
from mosaic_ir.pair import Pair
from mosaic_ir.report.progress import progress

BANDS = {
    "both": {"rgb", "thermal"},
    "ir": {"thermal"},
    "rgb": {"rgb"},
    "shifted": {"rgb", "thermal"},
}  # and their needs
FILES = "files"  # stands for the bands where another tool chose them
LEAST_SCORE = 0.01  # precision is measured down to low confidence
TIMES = {"all": (False, True, None), "day": (False,), "night": (True,)}

ScoreFrame = Callable[[Sample, Sequence[Scorer]], FrameErrors]  # the errors are those of the first scorer


@dataclass(frozen=True)
class Scores:
    """They reach only the first process."""

    rows: list[Row]
    problems: list[Problem]
    errors: BoxErrors | None = None
    worst: Sequence[Faults] = ()


def score_model(
    model: Predictor, dataset: Dataset, samples: Sequence[Sample], bands: Sequence[str], shift: int, min_score: float
) -> Scores:
    def score(sample: Sample, scorers: Sequence[Scorer]) -> FrameErrors:
        example = sample.load()
        # A batch holds one frame's variants, so that its results cannot depend on how frames are shared out.
        variants = [_given(example.pair, name, shift) for name in bands]
        results = list(model.predict_many(variants, min(LEAST_SCORE, min_score)))
        errors = [scorer.update(example, found) for scorer, (_, found) in zip(scorers, results, strict=True)]
        return errors[0]

    return _score(score, dataset, samples, bands, min_score)


def score_files(results: ResultFiles, dataset: Dataset, samples: Sequence[Sample], min_score: float) -> Scores:
    def score(sample: Sample, scorers: Sequence[Scorer]) -> FrameErrors:
        if sample.boxes is not None and not sample.files:
            return FrameErrors(scorers[0].update_boxes(sample.name, sample.boxes, results.detections(sample.name)))
        example = sample.load()
        return scorers[0].update(example, results.prediction(sample, example.recorded or example.pair))

    return _score(score, dataset, samples, [FILES], min_score)


def _given(pair: Pair, bands: str, shift: int) -> Pair:
    """The labels stay where the thermal band is, so it is the visible band that moves."""
    rgb = pair.rgb if "rgb" in BANDS[bands] else None
    if bands == "shifted" and rgb is not None:
        rgb = cv2.warpAffine(rgb, translation(shift, shift)[:2], pair.size_hw[::-1], borderMode=cv2.BORDER_REPLICATE)
    return Pair(rgb, pair.thermal if "thermal" in BANDS[bands] else None, name=pair.name)


def _score(
    score: ScoreFrame, dataset: Dataset, samples: Sequence[Sample], bands: Sequence[str], min_score: float
) -> Scores:
    new_scorer = partial(Scorer, dataset.box_classes, dataset.mask_classes, dataset.layout == kaist.LAYOUT, min_score)
    scorers: dict[tuple[str, bool | None], Scorer] = defaultdict(new_scorer)
    counts, problems = Counter[bool | None](), []
    faulty: list[Faults] = []
    rank, world = processes.shard()
    with progress("Frames", len(samples[rank::world]), show=rank == 0) as advance:
        for index, sample in list(enumerate(samples))[rank::world]:
            try:
                errors = score(sample, [scorers[name, sample.night] for name in bands])
                faulty = worst([*faulty, Faults.of(index, errors, min_score)])
                counts[sample.night] += 1
            except MosaicError as error:
                problems.append(Problem(sample.name, str(error)))
            advance()
    shares = processes.gather((scorers, counts, problems, faulty))
    if rank:
        return Scores([], [])

    rows: list[Row] = []
    box_errors, counts = None, sum((share[1] for share in shares), Counter())
    for name in bands:
        for time, nights in TIMES.items():
            frames = sum(counts[night] for night in nights)
            if frames and (time == "all" or frames < counts.total()):
                total = new_scorer()
                for part in (share[0][name, night] for share in shares for night in nights):
                    total.merge(part)
                box_errors = box_errors if rows else total.box_errors()
                rows.append(Row(name, time, frames, total.compute()))
    problems = sorted((problem for share in shares for problem in share[2]), key=repr)
    return Scores(rows, problems, box_errors, worst(frame for share in shares for frame in share[3]))
