"""From a pair to a prediction in the pair's own pixels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby, islice

import cv2
import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.geometry import SizeHW, box_areas
from mosaic_ir.inference import tiling
from mosaic_ir.inference.backend import Backend, Raw
from mosaic_ir.inference.tiling import STRIDE
from mosaic_ir.models.scaling import resized, scaled_bands
from mosaic_ir.pair import Pair
from mosaic_ir.results import Detections, Prediction

SIZES = range(64, 2049)


class Predictor:
    def __init__(self, backend: Backend, name: str, size: int | None = None) -> None:
        if size is not None and size not in SIZES:
            raise MosaicError(f"a size of {size} is outside {SIZES[0]} to {SIZES[-1]}. Larger frames are tiled anyway.")
        contract = backend.contract
        self.backend, self.name, self.size, self.card = backend, name, size or contract.size, contract.card
        self.box_classes, self.mask_classes = contract.box_classes, contract.mask_classes
        heads = {"boxes": contract.box_classes, "mask": contract.mask_classes, "saliency": contract.saliency}
        self.tasks = tuple(task for task, present in heads.items() if present)

    def predict(self, pair: Pair, min_score: float = 0.5, tile: bool = True) -> Prediction:
        """A frame well above the model's size is also seen more finely, in tiles, unless `tile` is off."""
        return next(self.predict_many([pair], min_score, tile))[1]

    def predict_many(
        self, pairs: Iterable[Pair], min_score: float = 0.5, tile: bool = True
    ) -> Iterator[tuple[Pair, Prediction]]:
        """The same as `predict` on each, in order, and in batches where the device gains from them."""
        remaining = iter(pairs)
        while chunk := list(islice(remaining, self.backend.batch)):
            aligned = [pair.aligned() for pair in chunk]
            sizes = [tiling.fitted(pair.size_hw, self.size, self.backend.contract.square) for pair in aligned]
            raws = self._run(map(_bands, aligned, sizes))
            for pair, on_grid, view_hw, raw in zip(chunk, aligned, sizes, raws, strict=True):
                yield pair, self._decode(on_grid, view_hw, raw, min_score, tile)

    def _run(self, views: Iterable[np.ndarray]) -> Iterator[Raw]:
        for _, alike in groupby(views, key=np.shape):
            while batch := list(islice(alike, self.backend.batch)):
                yield from self.backend.run(np.stack(batch))

    def _decode(self, pair: Pair, view_hw: SizeHW, raw: Raw, min_score: float, tile: bool) -> Prediction:
        size_hw, logits = pair.size_hw, raw.mask_logits
        detections = self._detections(raw, min_score, view_hw, size_hw) if self.box_classes else None
        if tile and max(size_hw) > tiling.TILED_FROM * self.size and self.tasks != ("saliency",):
            detections, logits = self._with_tiles(pair, detections, logits, min_score)
        mask = None if logits is None else _strongest(logits, size_hw)
        saliency = None
        if raw.saliency_logits is not None:
            saliency = 0.5 + 0.5 * np.tanh(resized(raw.saliency_logits[0], size_hw) / 2)
        if pair.thermal and (empty := np.isnan(pair.thermal.values)).any():  # such as a panorama's margin
            empty &= True if pair.rgb is None else ~pair.rgb.any(2)
            mask, saliency = (None if layer is None else layer * ~empty for layer in (mask, saliency))
        return Prediction(detections, mask, self.mask_classes, saliency)

    def _detections(self, raw: Raw, min_score: float, view_hw: SizeHW, size_hw: SizeHW) -> Detections:
        assert raw.boxes is not None and raw.scores is not None and raw.labels is not None
        boxes = (raw.boxes / np.tile(view_hw[::-1], 2) * np.tile(size_hw[::-1], 2)).astype(np.float32)
        return Detections(boxes, raw.scores, raw.labels, self.box_classes)[(raw.scores >= min_score) & (raw.scores > 0)]

    def _with_tiles(
        self, pair: Pair, whole: Detections | None, whole_logits: np.ndarray | None, min_score: float
    ) -> tuple[Detections | None, np.ndarray | None]:
        """Tiles add the things that are too small for the whole view, and their mask logits are added to its own."""
        side = min(round(tiling.TILE * self.size), SIZES[-1])
        size_hw, sheet_hw = pair.size_hw, tiling.sheet(pair.size_hw, side)
        bands, windows = _bands(pair, sheet_hw), tiling.windows(sheet_hw, side)
        cells_hw = sheet_hw[0] // STRIDE, sheet_hw[1] // STRIDE
        logits = None if whole_logits is None else np.stack([resized(layer, cells_hw) for layer in whole_logits])
        views = [] if whole is None else [whole]
        largest = (tiling.SMALL * max(size_hw) / self.size) ** 2
        for (rows, columns), raw in zip(windows, self._run(bands[window] for window in windows), strict=True):
            if raw.boxes is not None:
                raw.boxes[:] += (columns.start, rows.start) * 2
                assert raw.scores is not None
                raw.scores[~tiling.uncut(raw.boxes, (rows, columns), sheet_hw)] = 0
                found = self._detections(raw, min_score, sheet_hw, size_hw)
                views.append(found[box_areas(found.boxes) < largest])
            if logits is not None and raw.mask_logits is not None:
                cells = (slice(span.start // STRIDE, span.stop // STRIDE) for span in (rows, columns))
                logits[:, *cells] += raw.mask_logits * _fading(*raw.mask_logits.shape[1:])
        return tiling.merged(views) if views else None, logits


def _bands(pair: Pair, size_hw: SizeHW) -> np.ndarray:
    return scaled_bands(pair.rgb, pair.thermal.values if pair.thermal else None, size_hw)


def _fading(height: int, width: int) -> np.ndarray:
    """A tile's weight, which fades towards its edges."""
    down, across = (np.minimum(np.hanning(side + 2)[1:-1] * 4, 1) for side in (height, width))
    return (2 * np.outer(down, across)).astype(np.float32)


def _strongest(logits: np.ndarray, size_hw: SizeHW) -> np.ndarray:
    """The class of each pixel. One layer is enlarged at a time, so that memory does not grow with the classes."""
    mask, best = np.zeros(size_hw, np.uint8), np.full(size_hw, -np.inf, np.float32)
    for label in np.unique(logits.argmax(0)):
        layer = cv2.resize(logits[label], size_hw[::-1])
        mask[layer > best] = label
        np.maximum(best, layer, out=best)
    return mask
