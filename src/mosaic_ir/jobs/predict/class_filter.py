"""--classes: only some of a model's classes are kept, in its boxes and in its masks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mosaic_ir.classes import match_classes
from mosaic_ir.errors import MosaicError
from mosaic_ir.inference.predictor import Predictor
from mosaic_ir.results import Prediction


@dataclass(frozen=True)
class ClassFilter:
    box_labels: list[int] | None = None  # None keeps all
    mask_labels: list[int] | None = None

    @classmethod
    def of(cls, names: Sequence[str] | None, model: Predictor | None) -> ClassFilter:
        if names is None:
            return cls()
        if model is None:
            raise MosaicError("--classes chooses among a model's classes. Leave it out, or give a --model.")
        boxes, masks = (match_classes(names, known) for known in (model.box_classes, model.mask_classes))
        for name, box, mask in zip(names, boxes, masks, strict=True):
            if box is None and mask is None:
                known = ", ".join(dict.fromkeys([*model.box_classes, *model.mask_classes[1:]])) or "none"
                raise MosaicError(f"--classes: {model.name} has no class {name!r}. It has: {known}.")
        return cls(*([label for label in labels if label is not None] for labels in (boxes, masks)))

    def keep(self, prediction: Prediction) -> Prediction:
        found, mask = prediction.detections, prediction.mask
        if self.box_labels is not None and found is not None:
            found = found[np.isin(found.labels, self.box_labels)]
        if self.mask_labels is not None and mask is not None:
            mask = mask * np.isin(mask, self.mask_labels)
        return replace(prediction, detections=found, mask=mask)
