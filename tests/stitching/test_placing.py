import cv2
import numpy as np
import pytest

from mosaic_ir import MosaicError, Pair, stitch
from mosaic_ir.geometry import corners, project, translation
from mosaic_ir.stitching.adjust import adjust
from mosaic_ir.stitching.arrange import arrange
from mosaic_ir.stitching.placing import homography, patches, tracking
from mosaic_ir.stitching.placing.evidence import FAINT, Evidence
from mosaic_ir.stitching.placing.link import Link
from mosaic_ir.stitching.placing.verdict import Verdict
from mosaic_ir.stitching.view import View
from tests.stitching.scenes import SIZE_HW, corner_error, picture, pose, scene, shoot

POSES = [pose(20, 40), pose(170, 55, 4)]


def two_views(seed=0):
    bands = scene(seed)
    return [shoot(bands, place, name) for place, name in zip(POSES, ("left", "right"), strict=True)]


@pytest.mark.parametrize(("angle", "scale", "method"), [(0, 1, "auto"), (-15, 1.2, "features"), (180, 1, "auto")])
def test_views_are_placed_to_a_small_part_of_a_pixel(angle, scale, method):
    poses, bands = [pose(20, 50), pose(160, 52, angle, scale)], scene(1)
    assert corner_error(stitch([shoot(bands, place) for place in poses], method), poses) < 0.3


@pytest.mark.parametrize("blind", ["rgb", "thermal"])
def test_one_band_is_enough_when_the_other_shows_only_noise(blind):
    rng = np.random.default_rng(0)
    views = [
        Pair(picture(rng.normal(9, 3, view.rgb.shape)), view.thermal)
        if blind == "rgb"
        else Pair(view.rgb, rng.normal(20, 1, SIZE_HW))
        for view in two_views()
    ]
    assert corner_error(stitch(views), POSES) < 0.5


def test_column_stripes_stronger_than_the_scene_do_not_pull_views_together():
    stripes = np.random.default_rng(0).normal(0, 3, SIZE_HW[1])
    assert corner_error(stitch([Pair(None, view.thermal.values + stripes) for view in two_views()]), POSES) < 1


@pytest.mark.parametrize(("value", "side"), [(-273, 1), (400, 2), (np.nan, 1)])
def test_dead_pixels_and_lines_do_not_pull_views_together(value, side):
    dead = cv2.dilate((np.random.default_rng(0).random(SIZE_HW) < 0.005).astype(np.uint8), np.ones((side, side))) > 0
    dead[70] = dead[:, 100] = True
    views = [Pair(None, np.where(dead, value, view.thermal.values + np.arange(SIZE_HW[1]) / 9)) for view in two_views()]
    assert corner_error(stitch(views), POSES) < 1


def stamped(rgb):
    for row, text in ((20, "2031-07-14 21:08:55 CAM 4"), (205, "max 31.2 min 8.4 e=0.95")):
        cv2.putText(rgb, text, (4, row), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255), 2)
    return Pair(rgb)


def test_a_time_stamp_neither_misplaces_views_nor_links_unrelated_ones():
    assert corner_error(stitch([stamped(view.rgb) for view in two_views()]), POSES) < 1
    with pytest.raises(MosaicError, match="do not link up"):
        stitch([stamped(two_views(seed)[0].rgb) for seed in (1, 2)])


def test_the_same_view_twice_lies_on_itself():
    assert corner_error(stitch([two_views()[0]] * 2), [np.eye(3)] * 2) < 0.01


def test_unrelated_views_are_refused_by_name():
    with pytest.raises(MosaicError, match=r"left and right do not link up: .+\. Give views of one scene"):
        stitch([two_views(1)[0], two_views(2)[1]])


@pytest.mark.parametrize("value", [0, 20000, np.nan])
def test_blank_views_are_refused(value):
    with pytest.raises(MosaicError, match="no shared detail"):
        stitch([Pair(None, np.full((64, 80), value))] * 2)


def test_parallel_lines_alone_do_not_place_a_view():
    rng = np.random.default_rng(0)
    rows = cv2.resize(rng.uniform(0, 200, (50, 1)), SIZE_HW[::-1])
    with pytest.raises(MosaicError, match="do not link up"):
        stitch([Pair(None, np.roll(rows, shift, 0) + rng.normal(0, 2, SIZE_HW)) for shift in (0, 30)])


def test_the_patch_search_finds_a_start_without_keypoints():
    a, b = (Evidence(View.of(view)) for view in two_views())
    guess, truth = next(patches.search(a, b)), np.linalg.inv(POSES[0]) @ POSES[1]
    assert homography.mean_distance(guess, truth, homography.overlap(truth, SIZE_HW, SIZE_HW)) < 10


def test_patch_correlation_equals_the_slow_way():
    rng = np.random.default_rng(0)
    windows, cut = (rng.normal(size=(3, side, side)).astype(np.float32) for side in (9, 5))
    scores, floor = tracking.correlate(windows, cut), FAINT * 25
    for index, y, x in np.ndindex(3, 5, 5):
        under, over = windows[index, y : y + 5, x : x + 5], cut[index]
        slow = (under * over).sum() / np.sqrt(((under**2).sum() + floor) * ((over**2).sum() + floor))
        assert scores[index, y, x] == pytest.approx(slow, abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_motion_is_the_derivative_of_projection(seed):
    rng = np.random.default_rng(seed)
    changes, points = homography.generators(SIZE_HW), rng.uniform(0, 200, (7, 2))
    matrix = np.eye(3) + np.tensordot(rng.normal(0, 0.1, 8), changes, 1)
    slow = np.stack([(project(matrix + 1e-7 * one, points) - project(matrix, points)) / 1e-7 for one in changes], 2)
    np.testing.assert_allclose(homography.point_jacobian(changes, matrix, points), slow, atol=1e-3)


@pytest.mark.parametrize(("count", "false", "strength"), [(3, (0, 2), 150), (5, (1, 2), 500)])
def test_a_false_link_yields_to_a_better_path_or_to_several_links(count, false, strength):
    points = np.random.default_rng(0).uniform(0, 100, (30, 2))
    links = {
        (a, b): Link(translation(60 * (b - a), 0), points, Verdict(100, 1, False))
        for b in range(count)
        for a in range(b)
    }
    links[false] = Link(translation(10, 5), points, Verdict(strength, 0.4, False))
    placements, _ = arrange([Pair(None, np.zeros(SIZE_HW))] * count, links, "auto")
    for view in placements:
        np.testing.assert_allclose(view.to_canvas([0, 0]), [60 * view.index, 0], atol=0.01)


def test_a_link_that_the_others_contradict_is_left_out():
    truth = {view: translation(60 * view, 0) for view in range(5)}
    points = np.random.default_rng(0).uniform(0, 200, (30, 2))
    links = {
        (a, b): Link(translation(60 * (b - a) + 50 * ((a, b) == (1, 2)), 0), points, Verdict(100, 1, False))
        for b in truth
        for a in range(b)
    }
    start = {view: translation(60 * view + 50 * (view >= 2), 0) for view in truth}
    poses = adjust(start, links, dict.fromkeys(truth, SIZE_HW), lambda *_: (np.zeros(8), np.diag([0] * 4 + [1] * 4)))
    assert homography.mean_distance(np.linalg.inv(poses[0]) @ poses[4], truth[4], points) < 0.1


@pytest.mark.parametrize("seed", range(10))
def test_tilting_the_canvas_between_two_views_keeps_their_link_exact(seed):
    rng = np.random.default_rng(seed)
    bend = np.r_[np.zeros(4), rng.normal(0, 0.04, 2), rng.choice([-1, 1], 2) * (0.15, 0.08)]
    a_from_b = translation(170, 10) @ (np.eye(3) + np.tensordot(bend, homography.generators(SIZE_HW), 1))
    link = Link(a_from_b, homography.overlap(a_from_b, SIZE_HW, SIZE_HW)[::3], Verdict(100, 1, False))
    (a, b), _ = arrange([Pair(None, np.zeros(SIZE_HW))] * 2, {(0, 1): link}, "plane")
    assert np.abs(a.canvas_from_view[2, :2]).max() > 1e-5
    assert (
        homography.mean_distance(np.linalg.inv(a.canvas_from_view) @ b.canvas_from_view, a_from_b, corners(SIZE_HW))
        < 0.05
    )
