from dataclasses import replace

import numpy as np
import pytest

from mosaic_ir import Pair
from mosaic_ir.datasets.sample import Boxes, Example
from mosaic_ir.training.augment.close_ups import close_up
from mosaic_ir.training.augment.crops import Recording, cut, joined
from mosaic_ir.training.augment.crowds import CutOuts, crowded
from mosaic_ir.training.augment.settings import Augment


def square(with_rgb=True):
    mask = np.zeros((120, 160), np.uint8)
    mask[30:70, 90:120] = 1
    pair = Pair(np.dstack([200 * mask] * 3) if with_rgb else None, 200 * mask)
    return Example(pair, Boxes(np.float32([[90, 30, 120, 70]]), np.array([0]), np.array([False])), mask)


def extent(region):
    rows, columns = np.nonzero(region)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


@pytest.mark.parametrize("seed", range(20))
def test_bands_boxes_and_masks_move_together(seed):
    augment = Augment(scale=(0.2, 2), stretch=0.3)
    crop = cut(square(), (240, 320), (128, 192), np.array([105, 50]), augment, Recording(), np.random.default_rng(seed))
    for region in (crop.mask == 1, *(crop.bands[..., band] > crop.bands[..., band].max() / 2 for band in (0, 3))):
        np.testing.assert_allclose(extent(region), crop.boxes[0], atol=1.5)
    assert np.array_equal(crop.mask == 255, ~crop.valid)


@pytest.mark.parametrize("seed", range(10))
def test_the_only_band_that_shows_anything_is_never_dropped(seed):
    augment = Augment(drop_thermal=1, invent=1, camera=1, smoke=1)
    rng = np.random.default_rng(seed)
    crop = cut(square(with_rgb=False), (120, 160), (128, 160), None, augment, Recording.draw(augment, rng), rng)
    assert crop.bands[crop.mask == 1, 3].mean() > crop.bands[crop.mask == 0, 3].mean() + 0.3


@pytest.mark.parametrize("seed", range(10))
def test_people_pasted_in_are_warm_and_labelled_where_they_stand(seed):
    person = np.ones((50, 20, 5), np.float32)
    empty = cut(
        square(with_rgb=False), (120, 160), (192, 256), None, Augment(), Recording(), np.random.default_rng(seed)
    )
    empty = replace(empty, mask=np.zeros_like(empty.mask), bands=empty.bands * 0 + [0, 0, 0, -1])
    crop = crowded(empty, [CutOuts(7, 2, True, [person])], np.random.default_rng(seed))
    boxed = np.zeros_like(crop.mask)
    for left, top, right, bottom in crop.boxes[1:].astype(int):
        boxed[top:bottom, left:right] = 2
    assert np.array_equal(crop.mask, boxed)
    assert (crop.bands[boxed > 0, 3] > -0.8).all()
    assert not crop.bands[..., :3].any()


@pytest.mark.parametrize("seed", range(5))
def test_a_mosaic_keeps_its_boxes_and_the_known_shift(seed):
    rng, recording = np.random.default_rng(seed), Recording(shift=np.array([6.0, -4.0]))
    panes = [cut(square(), (120, 160), (128, 160), None, Augment(), recording, rng) for _ in range(2)]
    crop = joined(panes, axis=seed % 2)
    assert len(crop.boxes) == 2 and (crop.mask == 1).sum() == 2 * 40 * 30
    for left, top, right, bottom in crop.boxes.astype(int):
        assert (crop.mask[top:bottom, left:right] == 1).all()
        x, y = crop.shift.astype(int)
        assert (crop.bands[top + y : bottom + y, left + x : right + x, 0] > 1).all()


def test_a_close_up_holds_an_object_whole_or_not_at_all():
    frame, rng = square(), np.random.default_rng(0)
    views = [view for _ in range(200) if (view := close_up(frame, rng)) is not frame]
    assert {len(view.boxes.labels) for view in views} == {0, 1}
    for view in views:
        assert view.pair.rgb is None and max(view.pair.size_hw) <= 80
        assert np.array_equal(view.mask == 1, view.pair.thermal.values != 0)
        assert view.boxes.xyxy.tolist() == ([extent(view.mask)] if view.mask.any() else [])
        assert view.mask.sum() == 0 or view.mask.sum() > 0.8 * frame.mask.sum()


@pytest.mark.parametrize("seed", range(5))
def test_people_in_a_crowd_are_equally_warm(seed):
    ground = cut(square(False), (120, 160), (128, 160), None, Augment(), Recording(), np.random.default_rng(0))
    ground.bands[..., 3], ground.mask[:] = -1, 0
    people = [np.dstack([np.full((60, 24, 4), heat), np.ones((60, 24))]) for heat in (0.5, 1, 2)]
    crop = crowded(ground, [CutOuts(7, 2, True, people)], np.random.default_rng(seed))
    assert np.ptp(crop.bands[crop.mask == 2, 3]) < 1e-3
