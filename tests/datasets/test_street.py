import numpy as np
import pytest

from mosaic_ir.datasets.synthetic.street import BOX_CLASSES, MASK_IDS, render_street


@pytest.mark.parametrize(("seed", "size_hw"), [(0, (120, 160)), (1, (121, 97)), (2, (96, 400))])
def test_boxes_hold_their_masks_tightly(seed, size_hw):
    street = render_street(seed, size_hw)
    assert street.pair.size_hw == street.mask.shape == size_hw
    assert set(street.boxes.labels) == {0, 1, 2}
    boxed = np.zeros(size_hw, bool)
    for (left, top, right, bottom), label in zip(street.boxes.xyxy.astype(int), street.boxes.labels, strict=True):
        inside = street.mask[top:bottom, left:right] == MASK_IDS[BOX_CLASSES[label]]
        assert all(edge.any() for edge in (inside[0], inside[-1], inside[:, 0], inside[:, -1]))
        boxed[top:bottom, left:right] |= inside
    assert np.array_equal(boxed, street.mask > 0)


def test_the_seed_decides_the_picture():
    first, again, other = (render_street(seed, (48, 64)).pair for seed in (5, 5, 6))
    assert np.array_equal(first.rgb, again.rgb)
    assert np.array_equal(first.thermal.values, again.thermal.values)
    assert not np.array_equal(first.rgb, other.rgb)


def test_smoke_hides_someone_from_the_visible_band_only():
    street = render_street(3, (240, 320))
    contrasts = []
    for left, top, right, bottom in street.boxes.xyxy[street.boxes.labels == 0].astype(int):
        area = np.s_[top:bottom, left:right]
        body, bands = street.mask[area] == MASK_IDS["person"], (street.pair.rgb, street.pair.thermal.values)
        contrasts.append([abs(band[area][body].mean() - band[area][~body].mean()) for band in bands])
    grey_levels, degrees = min(contrasts)
    assert grey_levels < 3
    assert degrees > 8


def test_day_is_brighter_and_any_size_renders():
    day, night = (render_street(0, (48, 64), night=night).pair.rgb.mean() for night in (False, True))
    assert day > 1.3 * night
    assert render_street(0, (1, 1)).pair.size_hw == (1, 1)
