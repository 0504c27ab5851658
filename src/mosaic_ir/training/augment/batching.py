"""Crops as one batch of tensors, and a picture of it."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
import torch

from mosaic_ir.classes import IGNORE
from mosaic_ir.perception.heads.boxes import PADDING
from mosaic_ir.training.augment.crops import Crop
from mosaic_ir.training.task import Batch


def collate(crops: Sequence[Crop]) -> Batch:
    slots = 8 * (max(len(crop.labels) for crop in crops) // 8 + 1)  # few different shapes, for torch.compile
    arrays = {
        "bands": np.stack([crop.bands for crop in crops]).transpose(0, 3, 1, 2),
        "valid": np.stack([crop.valid for crop in crops]),
        "boxes": np.stack([np.pad(crop.boxes, ((0, slots - len(crop.boxes)), (0, 0))) for crop in crops]),
        "labels": np.stack(
            [np.pad(crop.labels, (0, slots - len(crop.labels)), constant_values=PADDING) for crop in crops]
        ),
        "has_boxes": np.array([crop.has_boxes for crop in crops]),
        "shift": np.stack([crop.shift for crop in crops]).astype(np.float32),
    }
    for kind in ("mask", "saliency"):
        arrays[kind] = np.stack([getattr(crop, kind) for crop in crops])
        arrays[f"{kind}_rows"] = np.flatnonzero((arrays[kind] != IGNORE).any((1, 2)))
    arrays["outside"] = np.stack([_outside(crop) for crop in crops])
    return {key: torch.from_numpy(value) for key, value in arrays.items()}


def _outside(crop: Crop) -> np.ndarray:
    outside = crop.valid & crop.has_boxes
    for left, top, right, bottom in crop.boxes.round().astype(int):
        outside[max(top - 2, 0) : bottom + 2, max(left - 2, 0) : right + 2] = False
    return outside


def picture(batch: Batch) -> np.ndarray:
    """One column per crop: the visible band, the thermal band with its boxes, and the labelled regions."""
    colours = np.random.default_rng(0).integers(70, 256, (256, 3), np.uint8)
    colours[0], colours[IGNORE] = 0, 40
    columns = []
    for index, bands in enumerate(batch["bands"].permute(0, 2, 3, 1).numpy()):
        shown = (110 + 50 * bands).clip(0, 255).astype(np.uint8)
        thermal = shown[..., 3:].repeat(3, -1)
        for box, label in zip(
            batch["boxes"][index].round().int().tolist(), batch["labels"][index].tolist(), strict=True
        ):
            if label != PADDING:
                cv2.rectangle(thermal, box[:2], box[2:], colours[label % 255 + 1].tolist() if label >= 0 else (0, 0, 0))
        regions = np.minimum(batch["mask"][index].numpy(), batch["saliency"][index].numpy())
        columns.append(np.vstack([shown[..., :3], thermal, colours[regions]]))
    return np.hstack(columns)
