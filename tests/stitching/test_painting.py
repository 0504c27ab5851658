from itertools import combinations

import cv2
import numpy as np
import pytest

from mosaic_ir import Pair, Thermal, stitch
from mosaic_ir.geometry import resizing
from mosaic_ir.rig import Rig
from mosaic_ir.stitching import repaint
from mosaic_ir.stitching.crop import largest_rectangle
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


@pytest.mark.parametrize("lefts", [(200, 360), (50, 200)])
def test_a_person_who_leaves_or_enters_the_overlap_shows_once(lefts):
    views = []
    for place, left in zip(POSES, lefts, strict=True):
        rgb, heat = (band.copy() for band in BANDS)
        rgb[100:200, left : left + 30], heat[100:200, left : left + 30] = (255, 0, 0), 33
        views.append(shoot((rgb, heat), place))
    pair = stitch(views).pair
    assert (pair.thermal.values > 27).sum() == pytest.approx(30 * 100, rel=0.06)
    assert (pair.rgb[..., 0].astype(int) - pair.rgb[..., 1] > 70).sum() == pytest.approx(30 * 100, rel=0.08)


@pytest.fixture(scope="module")
def layout():
    return stitch([shoot(BANDS, place) for place in POSES]).layout


@pytest.mark.parametrize("side", [1, 4, 30])
def test_hot_spots_that_only_one_view_of_an_overlap_saw_are_kept(layout, side):
    views = [shoot(BANDS, place, drift=drift) for place, drift in zip(POSES, (0, 3), strict=True)]
    spots = {(0, 30, 250): 60, (0, 160, 155): 70, (1, 30, 20): 85, (1, 160, 105): 110}
    for (view, y, x), value in spots.items():
        views[view].thermal.values[y : y + side, x : x + side] = value
    values = repaint(views, layout).pair.thermal.values
    for value in spots.values():
        assert (values == value).sum() == pytest.approx(side**2, rel=0.15, abs=1)


def test_a_lenss_shading_is_not_taken_for_hot_spots(layout):
    glow = 3 * np.exp(-((np.indices(SIZE_HW) - np.array([108, 20])[:, None, None]) ** 2).sum(axis=0) / 60**2)
    views = [shoot(BANDS, place) for place in POSES]
    plain = repaint(views, layout)
    views[1].thermal.values[:] += glow
    left = plain.sources == 1
    np.testing.assert_array_equal(repaint(views, layout).pair.thermal.values[left], plain.pair.thermal.values[left])


def test_a_nearer_views_hot_pixels_do_not_fall_between_those_of_the_canvas():
    views = [shoot(BANDS, place) for place in (POSES[0], pose(120, 40, 0, 0.6))]
    peaks = {(40 + 31 * step, 30 + 47 * step): 50 + 10 * step for step in range(6)}
    for place, value in peaks.items():
        views[1].thermal.values[place] = value
    assert np.isin(list(peaks.values()), stitch(views).pair.thermal.values).all()


def test_a_thermal_band_coarser_than_its_grid_keeps_its_recorded_values(layout):
    rig = Rig(resizing(SIZE_HW, (108, 144)), rgb_hw=SIZE_HW, thermal_hw=(108, 144))
    views = [shoot(BANDS, place) for place in POSES]
    views = [Pair(view.rgb, Thermal(view.thermal.values[::2, ::2].copy(), "celsius"), rig=rig) for view in views]
    views[1].thermal.values[50, 120] = 95
    panorama = repaint(views, layout)
    assert np.nanmax(panorama.pair.thermal.values) == 95
    assert np.isin(panorama.pair.thermal.values[panorama.valid], [view.thermal.values for view in views]).all()


def test_missing_thermal_pixels_leave_the_visible_band_whole(layout):
    views = [shoot(BANDS, place) for place in POSES]
    whole = repaint(views, layout)
    views[0].thermal.values[50, 40] = views[0].thermal.values[120:150, 20:60] = np.nan
    holed = repaint(views, layout)
    assert cv2.absdiff(holed.pair.rgb, whole.pair.rgb).max() <= 1
    missing = whole.valid & ~holed.valid
    assert missing.sum() == 1 + 30 * 40
    np.testing.assert_array_equal(holed.fused[missing], holed.pair.rgb[missing])


def test_a_white_sky_stays_white_whatever_the_colour_balance(layout):
    rgb = BANDS[0].copy()
    rgb[:110] = 900
    views = [shoot((rgb, BANDS[1]), place, gain=gain) for place, gain in zip(POSES, (1, [0.6, 1.1, 0.8]), strict=True)]
    panorama = repaint(views, layout)
    assert panorama.pair.rgb[:55][panorama.valid[:55]].min() >= 254


def test_the_picture_of_measured_values_keeps_their_order():
    heat, shading = scene(0, (260, 900))[1], np.linspace(-3, 3, SIZE_HW[1], dtype=np.float32)
    views = [Pair(None, shoot((BANDS[0], heat), pose(x, 20), drift=shading).thermal) for x in range(0, 601, 200)]
    panorama = stitch(views)
    by_value = panorama.pair.thermal.values[panorama.valid].argsort()
    assert (np.diff(panorama.fused[panorama.valid][by_value, 0].astype(int)) >= 0).all()


def test_a_crop_is_full_and_keeps_points_in_place_despite_a_dead_pixel(layout):
    views = [shoot(BANDS, place) for place in POSES]
    views[0].thermal.values[100, 60], views[1].thermal.values[100, 250] = np.nan, 95
    panorama = repaint(views, layout, crop=True)
    assert (~panorama.valid).sum() == 1 and panorama.valid.size > 190 * 410
    assert panorama.pair.thermal.values[pixel(panorama, 1, (250, 100))] == 95
    np.testing.assert_array_equal(repaint(views, panorama.layout).fused, panorama.fused)


@pytest.mark.parametrize("seed", range(5))
def test_the_largest_rectangle_is_the_one_that_trying_all_finds(seed):
    mask = np.random.default_rng(seed).random((7, 9)) < 0.8
    boxes = (mask[a:b, c:d] for a, b in combinations(range(8), 2) for c, d in combinations(range(10), 2))
    found = mask[largest_rectangle(mask)]
    assert found.all() and found.size == max(box.size for box in boxes if box.all())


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
    played = FixedRig(panorama.layout, views).play(enumerate([views] * 4))
    np.testing.assert_array_equal([frame for _, frame in played], [panorama.fused] * 4)
