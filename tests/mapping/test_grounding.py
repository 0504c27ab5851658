from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from mosaic_ir.datasets.synthetic.flight import Drone, meadow, solar_farm, strips, with_spots
from mosaic_ir.formats.geotiff import read_overview
from mosaic_ir.jobs.survey.site import Sighting, SiteOptions, survey_site
from mosaic_ir.mapping.frames import load_values
from mosaic_ir.mapping.pinning import shown_at
from mosaic_ir.mapping.sightings import Located
from tests.mapping.surveys import keep, pixel_of, sighting

POSES, DRONE = strips(3, 5), Drone(bias=(1.5, -1))
DEFECTS = [(6, 11), (8.5, 11), (18, 21)]


def surveyed(out, ground, places_in):
    """`places_in` gives the hot places of a frame, from its number and its pose."""
    places = [places_in(index, pose) for index, pose in enumerate(POSES)]
    paths = DRONE.fly(out / "card", POSES, [with_spots(ground, each) for each in places])
    pixels = [(index, pixel_of(place, POSES[index], DRONE)) for index, each in enumerate(places) for place in each]
    return keep(out, paths), [sighting(index, xy) for index, xy in pixels if xy]


@pytest.mark.parametrize("ground", [meadow, solar_farm])
def test_each_defect_is_listed_once_and_a_glint_not_at_all(tmp_path, ground):
    frames, sightings = surveyed(tmp_path, ground, lambda _, pose: [*DEFECTS, (pose.east + 3, pose.north - 6.5)])
    site = survey_site(tmp_path, frames, sightings, SiteOptions())
    assert len(site.findings) == 3
    for defect in DEFECTS:
        misses = np.linalg.norm(DRONE.to_metres([each.place for each in site.findings]) - DRONE.bias - defect, axis=1)
        finding = site.findings[misses.argmin()]
        assert misses.min() < (0.4 if ground is meadow else 1.2) and 3 < finding.uncertainty < 7
        assert finding.frames >= 4 and finding.size == pytest.approx((0.8, 0.8), abs=0.1)
    assert "it moves with the camera" in [row[-1] for row in site.tables[-1][2]]


def test_what_is_kept_although_other_frames_do_not_list_it(tmp_path):
    def places(index, _):
        return [DEFECTS[2], *[(11 + 2 * (index - 7), 14)] * (6 <= index <= 8), *[(3, 20)] * (index == 3)]

    frames, sightings = surveyed(tmp_path, meadow, places)
    defect = [sighting(index, xy) for index, pose in enumerate(POSES) if (xy := pixel_of(DEFECTS[2], pose, DRONE))]
    sightings = [defect[2], *(each for each in sightings if each not in defect)]
    sightings += [sighting(1, (30, 30), "person"), sighting(1, (90, 90), "spot"), sighting(1, (90, 91), "spot")]
    site = survey_site(tmp_path, frames, sightings, SiteOptions())
    listed_once, walker, *others = site.findings
    assert listed_once.sightings == (0,) and listed_once.frames >= 5
    assert walker.moving and walker.frames == 3
    assert [sightings[each.best].kind for each in others] == ["person", "spot", "spot"]
    (flash,) = site.tables[-1][2]
    assert flash[0] == "DJI_0004" and "show nothing there" in flash[-1]


def test_a_cold_corner_is_the_sensors_and_a_strong_finding_there_is_not(tmp_path):
    frames = keep(tmp_path, DRONE.fly(tmp_path / "card", POSES))
    corner = Sighting("DJI_0001", "cold", 0, 127, (0, 90, 45, 128), 2, 17, -2.5)
    assert "shading" in survey_site(tmp_path, frames, [corner], SiteOptions()).tables[-1][2][0][-1]
    assert survey_site(tmp_path, frames, [replace(corner, delta=-15)], SiteOptions()).findings


def test_a_hot_clamp_on_a_power_line_is_one_finding_in_its_true_place(tmp_path):
    def seen_against_the_ground(_, pose):
        below = np.array([pose.east, pose.north])
        return [below + ([12, 15] - below) * 30 / (30 - 9)]

    frames, sightings = surveyed(tmp_path, meadow, seen_against_the_ground)
    (finding,) = survey_site(tmp_path, frames, sightings, SiteOptions()).findings
    np.testing.assert_allclose(DRONE.to_metres(finding.place)[0] - DRONE.bias, [12, 15], atol=0.4)
    assert finding.frames == len(sightings) > 2 and not finding.moving


@pytest.mark.parametrize("kind", ["hot", "person"])
def test_a_pin_sits_on_a_van_as_the_map_shows_it_and_not_as_its_best_frame_does(tmp_path, kind):
    def seen_against_the_ground(_, pose):
        below = np.array([pose.east, pose.north])
        return [below + ([11, 15] - below) * 30 / (30 - 1.2)]

    frames, sightings = surveyed(tmp_path, meadow, seen_against_the_ground)
    outermost = max(sightings, key=lambda each: np.hypot(each.x - 80, each.y - 64))
    result = survey_site(tmp_path, frames, [replace(outermost, kind=kind)], SiteOptions())
    grid, zone = result.site.maps[0].grid, result.site.views[outermost.frame].zone
    values = read_overview(tmp_path / "map.tif", 4000)

    def shown(place):
        x, y = np.rint(grid.to_pixels(zone.to_metres(place))).astype(int)
        return values[y, x]

    assert shown(result.site.to_ground(outermost.frame, [[outermost.x, outermost.y]])[0]) < 35
    assert shown(result.findings[0].place) > 38


def test_a_pin_does_not_jump_to_a_like_thing_that_parallax_cannot_explain(tmp_path):
    poses, grounds = POSES[:5], [with_spots(meadow, [(0 if index == 1 else 2, 14)]) for index in range(5)]
    frames = keep(tmp_path, DRONE.fly(tmp_path / "card", poses, grounds))
    site = survey_site(tmp_path, frames, [], SiteOptions()).site
    views = [replace(view, relief=0.15) for view in site.views.values()]
    seen = Located(0, sighting(1, pixel_of((0, 14), poses[1], DRONE)), views[1], 0, 0)
    look = partial(
        shown_at, tmp_path / "map.tif", site.maps[0].grid, seen=seen, values=load_values(tmp_path, frames[1])
    )
    assert look(views) is None
    unmatched = look([replace(view, misfit=None) for view in views])  # these may be off in any direction
    np.testing.assert_allclose(unmatched - seen.point, [2, 0], atol=0.4)
