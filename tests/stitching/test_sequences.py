from dataclasses import replace

import cv2
import numpy as np
import pytest

from mosaic_ir import Capture, Pair, stitch
from mosaic_ir.capture import Position
from mosaic_ir.geometry import pixel_grid, project, translation
from mosaic_ir.stitching.lens import Lens
from mosaic_ir.stitching.placing.odometry import Odometry
from mosaic_ir.stitching.placing.positions import Cameras
from mosaic_ir.stitching.view import View
from tests.stitching.scenes import SIZE_HW, picture, pose, texture

PIXELS_PER_METRE = 60
PATH = np.array([(20, 20), (140, 20), (260, 20), (380, 20), (380, 130), (260, 130), (140, 130), (20, 130)])


def before_a_wall(x, y, **changes):
    """The camera looks north, from the metres that these pixels of the wall stand for."""
    at = Position(x / PIXELS_PER_METRE / 111_200, 0, height=9 - y / PIXELS_PER_METRE, yaw=0, pitch=0)
    return Capture(position=replace(at, **changes))


def worst_error(panorama):
    """Of the views' centres, once the canvas is laid on the wall."""
    centres = np.array([panorama.to_canvas(view, [143.5, 107.5]) for view in range(len(PATH))])
    design = np.c_[centres, np.ones(len(PATH))]
    return np.abs(design @ np.linalg.lstsq(design, PATH, rcond=None)[0] - PATH).max()


def test_positions_tell_apart_windows_that_are_exactly_alike():
    rng = np.random.default_rng(0)
    wall = picture(200 * np.tile(texture(rng, (370, 170)), (1, 5)) + rng.normal(0, 2, (370, 850)))
    views = [
        Pair(None, wall[y : y + SIZE_HW[0], x : x + SIZE_HW[1]], capture=before_a_wall(*rng.normal((x, y), 6)))
        for x, y in PATH
    ]
    assert worst_error(stitch(views)) < 1


def test_a_sequence_without_positions_closes_its_loop_and_its_lens_is_straightened():
    wall, lens = (200 * texture(np.random.default_rng(1), (370, 700))).astype(np.float32), Lens(0.12)
    straight = pixels = pixel_grid(SIZE_HW).astype(np.float32)
    for _ in range(20):
        straight = straight + pixels - lens.recorded(straight, SIZE_HW)
    views = [Pair(None, picture(cv2.remap(wall, (straight + at).astype(np.float32), None, 1))) for at in PATH]
    panorama = stitch(views)
    assert worst_error(panorama) < 1
    top_edge = panorama.to_canvas(0, lens.recorded(np.array([[20.0, 20], [144, 20], [268, 20]]), SIZE_HW))
    assert abs(top_edge[1, 1] - top_edge[[0, 2], 1].mean()) < 1  # as recorded, it bows by 5 pixels


@pytest.mark.parametrize(("yaw", "pitch", "expected"), [(0, 0, 2 + 1j), (180, 0, -2 + 1j), (0, -90, 2), (90, -90, -2j)])
def test_a_baseline_is_given_in_the_pictures_axes(yaw, pitch, expected):
    places = (0, 0), (2 * PIXELS_PER_METRE, PIXELS_PER_METRE)
    views = [View("", SIZE_HW, None, None, None, before_a_wall(*xy, yaw=yaw, pitch=pitch)) for xy in places]
    assert Cameras(views).baseline(0, 1) == pytest.approx((expected, 0), abs=1e-6)


def test_positions_that_the_links_do_not_bear_out_are_not_used():
    links = {(a, a + 1): translation(*PATH[a + 1] - PATH[a]) for a in range(len(PATH) - 1)}
    true, lost = (
        Cameras([View("", SIZE_HW, None, None, None, before_a_wall(*xy)) for xy in places])
        for places in (PATH, np.random.default_rng(0).normal(0, 300, PATH.shape))
    )
    assert true.fit(links).scale == pytest.approx(PIXELS_PER_METRE / 144)
    assert lost.fit(links) is None


@pytest.mark.parametrize("seed", range(5))
def test_odometry_expects_a_view_where_it_truly_lies(seed):
    rng, odometry = np.random.default_rng(seed), Odometry([SIZE_HW] * 4)
    poses = [pose(*rng.uniform(0, 90, 2), rng.uniform(-180, 180)) for _ in range(4)]
    for a in range(3):
        odometry.add(a, a + 1, np.linalg.inv(poses[a]) @ poses[a + 1])
    (first, expected), (second, _) = odometry.overlapping(3)
    truth, centre = np.linalg.inv(poses[0]) @ poses[3], np.array([143.5, 107.5])
    assert (first, second) == (0, 1)
    assert expected.shift == pytest.approx(complex(*project(truth, centre) - centre) / 144)
    assert expected.turn == pytest.approx(np.arctan2(truth[1, 0], truth[0, 0]))
