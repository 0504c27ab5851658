import cv2
import numpy as np
import pytest

from mosaic_ir import MosaicError, Pair
from mosaic_ir.inference import tiling
from mosaic_ir.inference.backend import Contract, Raw
from mosaic_ir.inference.predictor import Predictor


class Blobs:
    """A back end that boxes each warm blob of at least 4 pixels a side, whole or cut off."""

    contract, batch = Contract(256, False, ("blob",), ("none", "blob"), True), 3

    def run(self, views):
        return [self.one(np.uint8(view[..., 3] > 2)) for view in views]

    def one(self, warm):
        stats = cv2.connectedComponentsWithStats(warm)[2][1:, :4]
        x, y, width, height = stats[stats[:, 2:].min(1) >= 4].T
        share = cv2.resize(np.float32(warm), None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
        boxes = np.float32(np.stack([x, y, x + width, y + height], 1))
        return Raw(
            boxes, np.full(len(x), 0.9), np.zeros(len(x), int), np.stack([1 - share, share]), 9 * share[None] - 4.5
        )


def scene(size_hw, boxes):
    values = np.zeros(size_hw, np.uint8)
    for left, top, right, bottom in boxes:
        values[top:bottom, left:right] = 200
    return Pair(None, values)


def test_results_are_in_the_callers_pixels():
    result = Predictor(Blobs(), "blobs").predict(scene((221, 331), [(200, 100, 224, 140)]))
    np.testing.assert_allclose(result.detections.boxes, [[200, 100, 224, 140]], atol=1.5)
    assert result.mask.shape == result.saliency.shape == (221, 331)
    assert np.argwhere(result.mask).mean(0) == pytest.approx([119.5, 211.5], abs=1)
    assert result.saliency[120, 212] > 0.9 > 0.1 > result.saliency[10, 10]


@pytest.mark.parametrize("seed", range(8))
def test_tiles_find_each_small_thing_once(seed):
    rng = np.random.default_rng(seed)
    spots = np.mgrid[20:1100:70, 20:420:70].reshape(2, -1).T + rng.integers(30, size=(96, 2))
    boxes = np.hstack([spots, spots + rng.choice([6, 6, 6, 20], (96, 1))])[rng.random(96) < 0.5]
    pair, predictor = scene((470, 1190), boxes), Predictor(Blobs(), "blobs")
    found = predictor.predict(pair).detections.boxes
    assert len(predictor.predict(pair, tile=False).detections) < len(found) == len(boxes)
    assert np.abs(found[:, None] - boxes).max(2).min(0).max() < 5


@pytest.mark.parametrize("seed", range(20))
def test_tiles_cover_the_frame_at_one_size(seed):
    rng = np.random.default_rng(seed)
    size_hw, size = tiling.rounded(rng.integers(1, 3000, 2)), int(rng.integers(64, 700))
    covered = np.zeros(size_hw, bool)
    for window in (windows := tiling.windows(size_hw, size)):
        covered[window] = True
    (shape,) = {covered[window].shape for window in windows}
    assert covered.all()
    assert all(side % 32 == 0 and side < size + 32 for side in shape)


def test_a_frame_of_twice_the_models_size_takes_two_passes():
    backend, shapes = Blobs(), []
    backend.run = lambda views: shapes.extend(map(np.shape, views)) or Blobs().run(views)
    Predictor(backend, "blobs", 640).predict(scene((1024, 1280), []))
    assert shapes == [(512, 640, 4), (768, 960, 4)]


def test_a_batch_of_mixed_sizes_keeps_its_order():
    sizes = [(100, 200), (100, 200), (1, 1), (200, 100), (100, 200)]
    pairs = [scene(size, []) for size in sizes]
    results = list(Predictor(Blobs(), "blobs").predict_many(pairs))
    assert [(pair, result.mask.shape) for pair, result in results] == list(zip(pairs, sizes, strict=True))


def test_a_size_past_the_limit_is_refused():
    with pytest.raises(MosaicError, match="64 to 2048"):
        Predictor(Blobs(), "blobs", 100_000)
