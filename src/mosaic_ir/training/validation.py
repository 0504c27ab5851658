"""A perception network's scores on the held-out frames of its run."""

from __future__ import annotations

import numpy as np

from mosaic_ir.inference.predictor import Predictor
from mosaic_ir.inference.torch_backend import TorchBackend
from mosaic_ir.metrics.scorer import Scorer
from mosaic_ir.perception.heads.one_stage import OneStage
from mosaic_ir.perception.network import Mosaic
from mosaic_ir.processes import gather, shard
from mosaic_ir.tensors import fast_at_bf16
from mosaic_ir.training.labelled_frames import LabelledFrames

SHOWN = ("mAP", "AP50", "mIoU", "mAcc", "S", "adpE", "adpF", "MAE")
LEAST_OBJECTS = 30  # to calibrate on
SLACK = 1.5  # points of F1. Its peak is flat, and strange scenes give more false boxes than held-out frames do


def validate(network: Mosaic, frames: LabelledFrames, calibrate: bool) -> dict[str, float]:
    """With `calibrate`, the detector's scores are shifted so that 0.5 is the strictest threshold near the best F1."""
    backend = TorchBackend(network)
    backend.bf16 = fast_at_bf16(backend.device)
    predictor, (rank, world) = Predictor(backend, "training"), shard()
    pooled, objects = Scorer(frames.box_classes), 0
    scores: dict[str, float] = {}
    for source, dataset in enumerate(frames.datasets):
        scorer = Scorer(frames.box_classes, frames.mask_classes)  # a class that the labels lack is left out of a mean
        for sample in frames.validation[source][rank::world]:
            example = frames.load(source, sample)
            prediction = predictor.predict(example.pair, min_score=0.02, tile=False)
            scorer.update(example, prediction)
            if example.boxes is not None and prediction.detections is not None:
                found = prediction.detections[frames.box_listed[source][prediction.detections.labels]]
                pooled.update_boxes(f"{source}/{sample.name}", example.boxes, found)
                objects += len(example.boxes.labels)
        prefix = f"{dataset.root.name}: " * (len(frames.datasets) > 1)
        scores |= {prefix + name: value for name, value in _merged(scorer).compute().items() if name in SHOWN}
    pooled = _merged(pooled)
    overall = pooled.compute()
    if calibrate and isinstance(network.detector, OneStage) and sum(gather(objects)) >= LEAST_OBJECTS:
        ranking = pooled.ranking()
        threshold = np.clip(ranking.strictest(SLACK), 0.1, 0.9) if ranking.hits.any() else 0.5
        network.detector.calibration -= float(np.log(threshold / (1 - threshold)))
        return scores | {"F1": ranking.at(threshold)["F1"], "best F1": overall["best F1"]}
    return scores | {name: overall[name] for name in ["F1"] if name in overall}


def _merged(scorer: Scorer) -> Scorer:
    whole, *others = gather(scorer)
    for other in others:
        whole.merge(other)
    return whole
