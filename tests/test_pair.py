import numpy as np
import pytest

from mosaic_ir import MosaicError, Pair
from mosaic_ir.limits import MAX_GRID_SIDE
from tests.cameras import make_rig


@pytest.mark.parametrize("seed", range(8))
def test_a_spot_lands_where_the_mappings_say(seed):
    rng = np.random.default_rng(seed)
    rig = make_rig(rng.uniform(0.5, 2.5), rng.uniform(-5, 5), rng.uniform(-9, 9, 2), rng.uniform(-0.2, 0.1))
    rgb, spot_xy = np.zeros((240, 320, 3), np.uint8), rng.integers([150, 110], [170, 130])
    rgb[spot_xy[1] - 4 : spot_xy[1] + 5, spot_xy[0] - 4 : spot_xy[0] + 5] = 255
    pair = Pair(rgb, np.zeros((96, 128), np.uint8), rig=rig)
    seen = pair.aligned().rgb[..., 0]
    centre_xy = np.average(np.argwhere(seen), 0, seen[seen > 0])[::-1]
    np.testing.assert_allclose(pair.to_rgb(centre_xy), spot_xy, atol=0.3)
    points = rng.uniform(0, 96, (20, 2))
    np.testing.assert_allclose(rig.to_thermal(rig.to_rgb(points)), points, atol=1e-6)
    whole = [[0, 0, *pair.size_hw[::-1]]]
    np.testing.assert_allclose(pair.boxes_to_thermal(whole), [[0, 0, 128, 96]], atol=1e-6)
    np.testing.assert_allclose(pair.boxes_from_thermal([[0, 0, 128, 96]]), whole, atol=1e-6)


@pytest.mark.parametrize(("zoom", "width"), [(0.5, 80), (6, 480), (40, MAX_GRID_SIDE)])
def test_the_grid_has_the_finer_bands_resolution_up_to_a_bound(zoom, width):
    rig = make_rig(zoom, thermal_hw=(60, 80))
    assert Pair(np.zeros((240, 320, 3), np.uint8), np.zeros((60, 80)), rig=rig).size_hw == (width * 3 // 4, width)


def test_valid_is_where_both_bands_have_data():
    values = np.ones((96, 128), np.float32)
    values[40:50, 60:70] = np.nan
    pair = Pair(np.full((240, 320, 3), 9, np.uint8), values, rig=make_rig(5, 0, (0, 0)))
    assert pair.valid.mean() == pytest.approx((320 * 240 - 55 * 55) / (640 * 480), abs=0.002)
    assert np.array_equal(pair.aligned().valid, pair.valid)
    assert (pair.aligned().rgb[pair.valid] == 9).all() and not pair.aligned().rgb[0].any()


@pytest.mark.parametrize(
    "bands",
    [
        (None, None),
        ("a.jpg", None),
        (np.zeros((4, 4, 3)), None),
        (np.zeros((4, 4), np.uint8), None),
        (None, np.zeros((4, 4, 3))),
        (np.zeros((4, 4, 3), np.uint8), np.zeros((2, 2))),
    ],
)
def test_what_is_no_pair_is_refused(bands):
    with pytest.raises(MosaicError):
        Pair(*bands)
