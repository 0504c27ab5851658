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
from mosaic_ir.metrics.scorer import Scorer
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

ScoreFrame = Callable[[Sample, Sequence[Scorer]], None]


@dataclass(frozen=True)
class Row:
    bands: str
    time: str
    frames: int
    scores: dict[str, float]


def score_model(
    model: Predictor, dataset: Dataset, samples: Sequence[Sample], bands: Sequence[str], shift: int
) -> tuple[list[Row], list[Problem]]:
    def score(sample: Sample, scorers: Sequence[Scorer]) -> None:
        example = sample.load()
        # A batch holds one frame's variants, so that its results cannot depend on how frames are shared out.
        results = list(model.predict_many([_given(example.pair, name, shift) for name in bands], LEAST_SCORE))
        for scorer, (_, prediction) in zip(scorers, results, strict=True):
            scorer.update(example, prediction)

    return _score(score, dataset, samples, bands)


def score_files(results: ResultFiles, dataset: Dataset, samples: Sequence[Sample]) -> tuple[list[Row], list[Problem]]:
    boxes_only = all(sample.parts.intersection(results.tasks) == {"boxes"} for sample in samples)
    needs_images = not boxes_only or any(box.relative for boxes in results.boxes.values() for box in boxes)

    def score(sample: Sample, scorers: Sequence[Scorer]) -> None:
        if sample.boxes is None or needs_images:
            example = sample.load()
            scorers[0].update(example, results.prediction(sample, example.pair.size_hw))
        else:
            scorers[0].update_boxes(sample.name, sample.boxes, results.detections(sample.name))

    return _score(score, dataset, samples, [FILES])


def _given(pair: Pair, bands: str, shift: int) -> Pair:
    """The labels stay where the thermal band is, so it is the visible band that moves."""
    rgb = pair.rgb if "rgb" in BANDS[bands] else None
    if bands == "shifted" and rgb is not None:
        rgb = cv2.warpAffine(rgb, translation(shift, shift)[:2], pair.size_hw[::-1], borderMode=cv2.BORDER_REPLICATE)
    return Pair(rgb, pair.thermal if "thermal" in BANDS[bands] else None, name=pair.name)


def _score(
    score: ScoreFrame, dataset: Dataset, samples: Sequence[Sample], bands: Sequence[str]
) -> tuple[list[Row], list[Problem]]:
    """The rows reach only the first process."""
    new_scorer = partial(Scorer, dataset.box_classes, dataset.mask_classes, dataset.layout == kaist.LAYOUT)
    scorers: dict[tuple[str, bool | None], Scorer] = defaultdict(new_scorer)
    counts, problems = Counter[bool | None](), []
    rank, world = processes.shard()
    with progress("Frames", len(samples[rank::world]), show=rank == 0) as advance:
        for sample in samples[rank::world]:
            try:
                score(sample, [scorers[name, sample.night] for name in bands])
                counts[sample.night] += 1
            except MosaicError as error:
                problems.append(Problem(sample.name, str(error)))
            advance()
    shares = processes.gather((scorers, counts, problems))
    if rank:
        return [], []

    rows, counts = [], sum((share[1] for share in shares), Counter())
    for name in bands:
        for time, nights in TIMES.items():
            frames = sum(counts[night] for night in nights)
            if frames and (time == "all" or frames < counts.total()):
                total = new_scorer()
                for part in (share[0][name, night] for share in shares for night in nights):
                    total.merge(part)
                rows.append(Row(name, time, frames, total.compute()))
    return rows, sorted((problem for share in shares for problem in share[2]), key=repr)
