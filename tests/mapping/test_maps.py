from dataclasses import replace

import numpy as np
import pytest

from mosaic_ir import MosaicError, load_map
from mosaic_ir.datasets.synthetic.flight import Drone, meadow, solar_farm, strips, with_spots
from mosaic_ir.jobs.survey.site import SiteOptions, survey_site
from mosaic_ir.jobs.survey.site_figures import grey_steps
from mosaic_ir.mapping.control import read_control
from mosaic_ir.mapping.pipeline import map_site
from tests.mapping.surveys import errors, keep, pixel_of, rms

rasterio = pytest.importorskip("rasterio")
warp = pytest.importorskip("rasterio.warp")

POSES = strips(3, 5)
HEADER = "frame,x,y,longitude,latitude"


def shown(path, drone, points):
    with rasterio.open(path) as raster:
        places = warp.transform("EPSG:4326", raster.crs, *drone.to_degrees(points).T)
        return np.array(list(raster.sample(zip(*places, strict=True))))


def test_the_map_shows_the_ground_without_drift_or_shading(tmp_path):
    def ground(points):
        return meadow(points) + 0.1 * points[..., 0] + 6 * (points[..., 1] > 20)  # none of this may be levelled away

    drone, photo = Drone(noise=0.1), np.full((128, 160, 3), (200, 100, 20), np.uint8)
    site = map_site(tmp_path, keep(tmp_path, drone.fly(tmp_path / "card", POSES, ground), photo))
    assert rms(errors(site, drone, POSES)) < 0.2
    points = np.random.default_rng(0).uniform(-5, 27, (1, 300, 2))
    misses = shown(tmp_path / "map.tif", drone, points)[:, 0] - ground(points)[0]
    assert np.percentile(np.abs(misses), 90) < 0.3
    np.testing.assert_allclose(site.maps[0].drift, 3 * np.sin(2 * np.pi * np.arange(15) / 15), atol=0.1)
    assert np.abs(shown(tmp_path / "map-visible.tif", drone, points) - [200, 100, 20, 255]).max() <= 3


def test_a_frames_own_tilt_is_taken_off_and_a_bowl_in_the_ground_is_not(tmp_path):
    def ground(points):
        return meadow(points) + 0.006 * (points[..., 1] - 14) ** 2

    def tilted(points):
        return ground(points) + np.linspace(-1, 1, points.shape[1])

    drone = Drone(noise=0.1)
    paths = drone.fly(tmp_path / "card", POSES, [tilted if index == 7 else ground for index in range(15)])
    site = map_site(tmp_path, keep(tmp_path, paths))
    assert site.maps[0].tilts[7] == pytest.approx([1, 0], abs=0.3)
    points = np.random.default_rng(0).uniform(-5, 27, (1, 300, 2))
    assert np.percentile(np.abs(shown(tmp_path / "map.tif", drone, points)[:, 0] - ground(points)[0]), 90) < 0.3


@pytest.mark.parametrize(("depth", "tilt"), [(0, 0.05), (0.005, 0)])
def test_with_one_heading_a_tilt_that_follows_the_place_makes_no_bowl_and_a_real_bowl_stays(tmp_path, depth, tilt):
    def ground(points):
        return meadow(points) + depth * (points[..., 1] - 28) ** 2

    def seen_from(pose):
        return lambda points: ground(points) + tilt * (pose.north - 28) * np.linspace(1, -1, len(points))[:, None]

    drone, poses = Drone(noise=0.1), [replace(pose, yaw=0) for pose in strips(4, 9)]
    map_site(tmp_path, keep(tmp_path, drone.fly(tmp_path / "card", poses, list(map(seen_from, poses)))))
    points = np.random.default_rng(0).uniform(0, (30, 56), (1, 300, 2))
    misses = shown(tmp_path / "map.tif", drone, points)[:, 0] - ground(points)[0]
    assert abs(np.polyfit(points[0, :, 1] - 28, misses, 2)[0]) * 28**2 < 0.4


def test_a_dead_pixel_stays_off_the_map_and_a_small_hot_spot_on_it(tmp_path):
    def faulty(points):
        values = with_spots(meadow, [(2, 7)], radius=0.15)(points)
        values[60, 70] = -40
        return values

    map_site(tmp_path, keep(tmp_path, Drone(drift=0, shading=0).fly(tmp_path / "card", strips(1, 3), faulty)))
    with rasterio.open(tmp_path / "map.tif") as raster:
        assert np.nanmin(raster.read(1)) > 16 and np.nanmax(raster.read(1)) > 34


def test_a_hot_roof_leaves_the_rest_of_the_map_its_colours():
    values = np.random.default_rng(0).normal(8, 2, (100, 100))
    values[:6], values[-1] = 60, np.nan
    steps = grey_steps(values)
    assert np.ptp(np.searchsorted(steps, [4, 12])) > 120
    assert steps[[0, -1]].tolist() == [np.nanmin(values), 60] and (np.diff(steps) >= 0).all()
    assert all(np.isfinite(grey_steps(np.full((4, 4), even))).all() for even in (20, np.nan))


def test_a_roof_a_wrong_compass_and_a_flipped_yaw(tmp_path):
    drone = Drone(ground_level=20, yaw_error=50, origin=(179.9999, -45))
    frames = keep(tmp_path, drone.fly(tmp_path / "card", POSES))
    frames[7] = replace(frames[7], position=replace(frames[7].position, yaw=frames[7].position.yaw + 180))
    assert rms(errors(map_site(tmp_path, frames), drone, POSES)) < 0.4


@pytest.mark.parametrize("ground", [solar_farm, lambda points: np.full(points.shape[:2], 20.0)])
def test_patterns_and_blank_ground_are_placed_by_position_and_say_so(tmp_path, ground):
    drone, poses = Drone(), [replace(pose, pitch=-80, yaw=pose.yaw + 7) for pose in POSES[:10]]
    surveyed = survey_site(tmp_path, keep(tmp_path, drone.fly(tmp_path / "card", poses, ground)), [], SiteOptions())
    assert surveyed.tables[0][2][0][:2] == ("On map.tif by position alone", 10)
    assert np.abs(errors(surveyed.site, drone, poses)).max() < 2.5


def test_the_ground_between_modules_places_them(tmp_path):
    drone, poses = Drone(size_hw=(256, 320)), strips(2, 4)
    paths = drone.fly(tmp_path / "card", poses, lambda points: solar_farm(points) + 0.5 * meadow(points))
    site = map_site(tmp_path, keep(tmp_path, paths))
    assert {view.basis for view in site.views.values()} == {"matches"}
    assert rms(errors(site, drone, poses)) < 0.5


def test_a_hole_in_one_frame_is_filled_from_the_others(tmp_path):
    def holed(points):
        return np.where(np.hypot(points[..., 0] - 10, points[..., 1] - 14) < 5, np.nan, meadow(points))

    drone = Drone()
    paths = drone.fly(tmp_path / "card", POSES, [holed if index == 7 else meadow for index in range(15)])
    map_site(tmp_path, keep(tmp_path, paths))
    assert np.isfinite(shown(tmp_path / "map.tif", drone, np.mgrid[6:15, 10:19].reshape(2, -1).T)).all()


def test_control_points_remove_the_bias_and_a_slip_is_named(tmp_path):
    drone, control = Drone(bias=(2.5, -2)), tmp_path / "points.csv"
    frames, rows = keep(tmp_path, drone.fly(tmp_path / "card", POSES)), [HEADER]
    for index, place, slip in [(0, (1, 1), 0), (4, (2, 27), 0), (10, (21, 2), 0), (14, (19, 26), 0), (7, (9, 13), 6)]:
        xy = pixel_of(place, POSES[index], drone)
        longitude, latitude = drone.to_degrees(POSES[index].to_ground(xy, drone.size_hw) + slip)[0]
        rows.append(f"DJI_{index + 1:04d}.tif,{xy[0]},{xy[1]},{longitude},{latitude}")
    control.write_text("\n".join(rows))
    assert rms(errors(survey_site(tmp_path, frames, [], SiteOptions()).site, drone, POSES)) > 3
    notes = survey_site(tmp_path, frames, [], SiteOptions(control=control)).notes
    assert rms(errors(load_map(tmp_path), drone, POSES)) < 0.15
    assert "line 6" in notes[0] and "not used" in notes[0]

    for row, cause in [
        ("DJI_0001,9,9,48.1,11.6", "swapped"),
        ("x,9,9,1,1", "no frame"),
        ("DJI_0001,900,9,1,1", "outside"),
    ]:
        control.write_text(f"{HEADER}\n{row}")
        with pytest.raises(MosaicError, match=cause):
            survey_site(tmp_path, frames[:3], [], SiteOptions(control=control))


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\na.jpg,1.5,2,11.25,48.5",
        "\ufeffSite 4\r\n\r\nMarker;Lat;Lon;Frame;X;Y\r\nm;48,5;11,25;a.jpg;1,5;2\r\n;;;;;\r\n",
        'frame\tx\ty\tlongitude\tlatitude\n"a.jpg"\t 1.5\t2\t11.25\t48.5\n',
    ],
)
def test_control_files_as_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "points.csv").write_bytes(text.encode())
    (point,) = read_control(tmp_path / "points.csv")
    assert (point.frame, point.xy, point.longitude_latitude) == ("a.jpg", (1.5, 2), (11.25, 48.5))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{HEADER}\na,1,2,2507653.7,1139211.5", "line 2: '2507653.7' is no longitude"),
        (f"{HEADER}\na,1,2,11,25,48,5", "line 2 has more cells"),
        (f"{HEADER}\na,1,2,nan,48", "no longitude"),
        (HEADER, "no point"),
        ("name,east,north", "no header"),
    ],
)
def test_control_files_that_are_refused(tmp_path, text, cause):
    (tmp_path / "points.csv").write_text(text)
    with pytest.raises(MosaicError, match=cause):
        read_control(tmp_path / "points.csv")
