from dataclasses import replace

import numpy as np
import pytest

from mosaic_ir import Detections, MosaicError, Pair, Prediction
from mosaic_ir.geometry import box_intersections
from mosaic_ir.report.drawing import Mark, Tint, annotate, colour_of, draw, shrink
from mosaic_ir.report.labels import LabelPlacer


def test_a_box_is_drawn_on_its_outermost_pixels():
    picture = np.zeros((100, 120), np.uint8)
    drawn = annotate(picture, [Mark((20, 40, 110, 90), "car", 0.5)])
    assert tuple(drawn[89, 109]) == tuple(drawn[60, 20]) == colour_of("car")
    assert not drawn[90:].any()
    assert not drawn[45:88, 21:109].any()
    assert not picture.any()


def test_a_mask_is_blended_in_and_leaves_the_background_alone():
    picture = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    mask = np.zeros((20, 30), np.uint8)
    mask[2:5, 3:9], mask[15, 25] = 2, 2
    tint = Tint.of_mask(mask, ["unlabelled", "car", "person"])
    alpha = tint.rgba[mask][..., 3:] / 255
    drawn = annotate(picture, [], [tint])
    assert tint.legend == ("person",)
    assert np.abs(drawn - (picture * (1 - alpha) + np.array(colour_of("person")) * alpha)).max() < 2.5
    assert np.array_equal(drawn[mask == 0], picture[mask == 0])


def test_a_thin_picture_keeps_a_row():
    assert shrink(np.zeros((1, 5000), np.uint8), 240).shape == (1, 240)


@pytest.mark.parametrize("seed", range(5))
def test_labels_cover_neither_each_other_nor_a_spot(seed):
    corners = np.random.default_rng(seed).uniform(0, 190, (30, 2))
    boxes = np.hstack([corners, corners + 8])
    placer = LabelPlacer((320, 200), boxes.tolist(), [], 12)
    labels = np.array([label for box in boxes.tolist() if (label := placer.place(box, 50, 12))])
    assert len(labels) >= 20
    assert box_intersections(labels, np.vstack([labels, boxes])).sum() == pytest.approx(len(labels) * 600)
    assert (labels >= 0).all()
    assert (labels[:, 2:] <= (320, 200)).all()


def test_draw_takes_a_prediction_or_tracked_detections():
    pair = Pair(np.zeros((100, 120, 3), np.uint8))
    found = Detections(np.array([[20.0, 40, 110, 90]]), np.array([0.5]), np.array([0]), ("car",))
    plain, tracked = draw(pair, Prediction(found)), draw(pair, replace(found, ids=np.array([7])))
    assert tuple(plain[60, 20]) == tuple(tracked[60, 20]) == colour_of("car")
    assert not np.array_equal(plain[:40], tracked[:40])
    with pytest.raises(MosaicError):
        draw(pair, Prediction(mask=np.zeros((9, 9), np.uint8)))
