import cv2
import numpy as np
import pytest

from mosaic_ir import Pair, stitch
from mosaic_ir.stitching import repaint
from mosaic_ir.stitching.fixed_rig import FixedRig
from tests.stitching.scenes import SIZE_HW, picture, pose, scene, shoot

BANDS = scene(0)
POSES = [pose(10, 40), pose(150, 46, 3)]


def pixel(panorama, view, xy):
    x, y = panorama.to_canvas(view, xy).round().astype(int)
    return y, x


def test_measured_values_are_those_recorded_even_where_the_sensor_drifted():
    views = [shoot(BANDS, place, drift=drift) for place, drift in zip(POSES, (0, 3), strict=True)]
    views[1].thermal.values[100, 250] = 95  # one hot pixel, in the view that is resampled
    panorama = stitch(views)
    values = panorama.pair.thermal.values
    assert panorama.pair.thermal.unit == "celsius"
    assert np.isin(values[panorama.valid], [view.thermal.values for view in views]).all()
    assert np.isnan(values[~panorama.valid]).all()
    assert np.nanmax(values) == 95
    assert not panorama.fused[~panorama.valid].any()
    np.testing.assert_array_equal(panorama.pair.valid, panorama.valid)


def test_exposure_is_matched_in_the_picture():
    panorama = stitch([shoot(BANDS, place, gain=gain) for place, gain in zip(POSES, (1.15, 0.75), strict=True)])
    found = panorama.pair.rgb[..., 0].astype(np.float32)
    canvas_from_scene = panorama.canvas_from_view[0] @ np.linalg.inv(POSES[0])
    truth = cv2.warpPerspective(BANDS[0][..., 0], canvas_from_scene, found.shape[::-1])
    gains = found[30:190, 10:410].mean(axis=0) / truth[30:190, 10:410].mean(axis=0)
    assert np.ptp(gains) < 0.08  # the views differ by 0.4


@pytest.mark.parametrize("walked", [0, 25, 60])
def test_a_person_is_neither_cut_nor_ghosted(walked):
    views = []
    for place, left in zip(POSES, (190, 190 + walked), strict=True):
        rgb, heat = (band.copy() for band in BANDS)
        rgb[100:220, left : left + 30], heat[100:220, left : left + 30] = (255, 0, 0), 33
        views.append(shoot((rgb, heat), place))
    panorama = stitch(views)
    red = panorama.pair.rgb[..., 0].astype(int) - panorama.pair.rgb[..., 1]
    assert (panorama.pair.thermal.values > 27).sum() == pytest.approx(30 * 120, rel=0.06)
    assert (red > 70).sum() == pytest.approx(30 * 120, rel=0.08)
    owners = cv2.resize(panorama.layout.owners, red.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    assert len(np.unique(owners[red > 70])) == 1


def test_a_local_warp_takes_up_what_no_matrix_can():
    def bent(x, y):
        return 150 + x + 5 * np.exp(-(((y - 150) / 35) ** 2)), 40 + y

    y, x = np.indices(SIZE_HW, np.float32)
    right = Pair(picture(cv2.remap(BANDS[0], *bent(x, y), cv2.INTER_LINEAR)))
    panorama = stitch([Pair(shoot(BANDS, POSES[0]).rgb), right])
    points = np.mgrid[20:120:20, 20:200:10].reshape(2, -1).T
    in_left = np.column_stack(bent(*points.T)) - (10, 40)
    assert np.linalg.norm(panorama.to_canvas(1, points) - panorama.to_canvas(0, in_left), axis=1).max() < 1.2


def test_a_hole_in_one_view_is_filled_from_the_other():
    views = [shoot(BANDS, place) for place in POSES]
    views[0].thermal.values[80:100, 160:180] = views[0].thermal.values[80:100, 30:50] = np.nan
    panorama = stitch(views)
    assert panorama.pair.thermal.values[pixel(panorama, 0, (170, 90))] == pytest.approx(BANDS[1][130, 180], abs=0.6)
    assert not panorama.valid[pixel(panorama, 0, (40, 90))]


def test_a_layout_and_a_fixed_rig_paint_what_stitching_did():
    views = [Pair(view.rgb, picture(view.thermal.values * 8)) for view in (shoot(BANDS, place) for place in POSES)]
    panorama = stitch(views)
    np.testing.assert_array_equal(repaint(views, panorama.layout).fused, panorama.fused)
    np.testing.assert_array_equal(list(FixedRig(panorama.layout, views).play([views] * 4)), [panorama.fused] * 4)
