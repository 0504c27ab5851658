from dataclasses import replace

import numpy as np
import pytest

from mosaic_ir.capture import Camera
from mosaic_ir.datasets.synthetic.flight import Drone, Pose
from mosaic_ir.jobs.survey.site import SiteOptions, survey_site
from mosaic_ir.mapping.camera import recorded_view
from tests.mapping.surveys import recorded, sighting


def test_pixels_reach_their_place_anywhere_on_earth_and_come_back():
    random = np.random.default_rng(0)
    for _ in range(30):
        drone = Drone(origin=(random.uniform(-180, 180), random.uniform(-78, 78)))
        pose = Pose(0, 0, *random.uniform([10, -180, -110, -180], [100, 180, -50, 180]))
        view, xy = recorded_view(recorded([pose], drone)[0]), random.uniform(0, 127, (9, 2))
        found = drone.to_metres(view.zone.to_degrees(view.to_ground(xy)))
        np.testing.assert_allclose(found, pose.to_ground(xy, drone.size_hw), atol=0.004 * pose.height)
        bent = replace(view, lens=replace(view.lens, distortion=tuple(random.uniform(-0.05, 0.05, 2))))
        np.testing.assert_allclose(bent.to_pixels(bent.to_ground(xy)), xy, atol=0.02)


def locate(out, frame, xy=(80, 64), **options):
    (finding,) = survey_site(out, [frame], [sighting(0, xy)], SiteOptions(**options)).findings
    return finding


def test_an_oblique_frame_is_less_sure_of_what_is_far(tmp_path):
    drone, pose = Drone(), Pose(0, 0, 40, yaw=90, pitch=-30)
    (frame,) = recorded([pose], drone)
    near, far = (locate(tmp_path, frame, (80, y)) for y in (120, 10))
    np.testing.assert_allclose(drone.to_metres(near.place)[0], pose.to_ground([80, 120], drone.size_hw), atol=0.1)
    assert 5 < near.uncertainty < far.uncertainty / 2
    assert not (tmp_path / "map.tif").exists()


def test_the_laser_overrules_the_height_above_take_off(tmp_path):
    drone = Drone()
    (frame,) = recorded([Pose(0, 0, 40, pitch=-45)], drone)
    frame = replace(frame, position=replace(frame.position, laser_range=20 * np.sqrt(2)))
    np.testing.assert_allclose(drone.to_metres(locate(tmp_path, frame, (79.5, 63.5)).place), [[0, 20]], atol=0.05)


@pytest.mark.parametrize(
    ("pose", "changes", "reason"),
    [
        ({"pitch": -10}, {}, "horizon"),
        ({"pitch": 15}, {}, "horizon"),
        ({"height": -4}, {}, "below its take-off"),
        ({"yaw": None}, {}, "where the camera pointed"),
        ({}, {"camera": Camera("DJI", "new")}, "lens is unknown"),
        ({}, {"position": None, "no_fix": True}, "no fix"),
    ],
)
def test_a_reason_in_place_of_an_impossible_point(tmp_path, pose, changes, reason):
    (frame,) = recorded([replace(Pose(0, 0, pitch=-45), **pose)], Drone())
    finding = locate(tmp_path, replace(frame, **changes), (80, 20))
    assert finding.place is None and finding.columns["longitude"] is None
    assert reason in finding.summary


def test_fov_stands_in_for_an_unknown_lens(tmp_path):
    drone = Drone()
    (frame,) = recorded([Pose(0, 0, 30, pitch=-45)], drone, Camera("DJI", "new"))
    east, _ = drone.to_metres(locate(tmp_path, frame, (119.5, 63.5), fov=90).place)[0]
    assert east == pytest.approx(0.5 * 30 * np.sqrt(2), abs=0.05)
