from dataclasses import replace

import numpy as np
import pytest

from mosaic_ir import MosaicError, read_pair, read_thermal
from mosaic_ir.formats.bands import read_together
from mosaic_ir.geometry import corners
from mosaic_ir.thermal import Radiometry
from tests.cameras import dji_jpeg, flir_counts, flir_jpeg, jpeg, make_rig, miss, record, save, scene

DEGREES = scene(0, (24, 32))[1] / 4 - 10


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("storage", ["raw", "png", "swapped png", "jpeg-ls"])
def test_flir_gives_degrees(tmp_path, storage, order):
    data = flir_jpeg(flir_counts(DEGREES, 0.9), storage=storage, order=order, emissivity=0.9)
    thermal = read_thermal(save(tmp_path / "a.jpg", data))
    assert (thermal.unit, thermal.radiometry.emissivity, thermal.radiometry.overridden) == ("celsius", 0.9, False)
    np.testing.assert_allclose(thermal.values, DEGREES, atol=0.02)


def test_overrides_are_applied_and_recorded(tmp_path):
    path = save(tmp_path / "a.jpg", flir_jpeg(flir_counts(DEGREES, 0.6, reflected=-5)))
    thermal = read_thermal(path, emissivity=0.6, reflected=-5)
    np.testing.assert_allclose(thermal.values, DEGREES, atol=0.03)
    assert thermal.radiometry == Radiometry(0.6, -5, True, 0, 50, 20, "FLIR's formula")
    with pytest.raises(MosaicError, match="impossible"):
        read_thermal(path, emissivity=95)
    with pytest.raises(MosaicError, match="Leave out --emissivity"):
        read_thermal(save(tmp_path / "b.png", scene()[1]), emissivity=0.6)


def test_distant_things_are_further_from_the_air_than_they_seem(tmp_path):
    counts = flir_counts(np.array([[0.0, 20, 60]]))
    cold, air, hot = read_thermal(save(tmp_path / "a.jpg", flir_jpeg(counts, distance=50))).values[0]
    assert -4 < cold < -0.5 and air == pytest.approx(20, abs=0.02) and 61 < hot < 66


def test_the_air_counts_once_and_the_window_stands_at_the_camera(tmp_path):
    air = 0.95624  # FLIR's transmission for 50 m at 20 degrees and 50%
    seen = air * flir_counts(DEGREES, 0.9) + (1 - air) * flir_counts(20)
    counts = np.rint(0.8 * seen + 0.2 * flir_counts(40)).astype(np.uint16)
    data = flir_jpeg(counts, emissivity=0.9, distance=50, window=313.15, window_transmission=0.8)
    thermal = read_thermal(save(tmp_path / "a.jpg", data))
    np.testing.assert_allclose(thermal.values, DEGREES, atol=0.03)
    assert "window of transmission 0.8 at 40.0" in thermal.radiometry.method


def test_overrides_give_what_the_camera_would_have_recorded(tmp_path):
    counts = flir_counts(DEGREES)
    given = read_thermal(save(tmp_path / "a.jpg", flir_jpeg(counts)), distance=80, humidity=90, air=35)
    recorded = read_thermal(save(tmp_path / "b.jpg", flir_jpeg(counts, distance=80, humidity=0.9, air=308.15)))
    np.testing.assert_allclose(given.values, recorded.values, atol=1e-3)
    assert np.abs(given.values - DEGREES).max() > 5
    assert given.radiometry == replace(recorded.radiometry, overridden=True)
    with pytest.raises(MosaicError, match="Give percent"):
        read_thermal(tmp_path / "a.jpg", humidity=0.9)


def test_a_transmission_set_in_the_camera_holds_until_the_distance_is_given(tmp_path):
    counts = np.rint(0.7 * flir_counts(DEGREES) + 0.3 * flir_counts(20)).astype(np.uint16)
    path = save(tmp_path / "a.jpg", flir_jpeg(counts, distance=3, air_transmission=0.7))
    np.testing.assert_allclose(read_thermal(path).values, DEGREES, atol=0.03)
    assert np.ptp(read_thermal(path, distance=0).values) < 0.75 * np.ptp(DEGREES)


def test_a_saturated_patch_is_noted(tmp_path):
    degrees = DEGREES + 100
    assert not read_thermal(save(tmp_path / "a.jpg", flir_jpeg(flir_counts(degrees)))).note
    assert "may be hotter" in read_thermal(save(tmp_path / "b.jpg", flir_jpeg(flir_counts(degrees.clip(0, 120))))).note


def test_the_photo_is_placed_by_metadata_and_corrected_by_the_pictures(tmp_path):
    true = make_rig(zoom=1.6, degrees=0, shift=(14, -9))
    photo, heat = record(true)
    pair = read_pair(save(tmp_path / "a.jpg", flir_jpeg(flir_counts(heat / 8), photo=photo, placement=(1.5625, 6, -5))))
    assert np.abs(pair.rgb.astype(int) - photo).max() <= 3
    assert pair.rig.basis == "metadata" and miss(pair.rig, true) < 0.005


def test_metadata_stands_where_the_pictures_say_nothing(tmp_path):
    data = flir_jpeg(flir_counts(np.full((96, 128), 20)), photo=scene()[0], placement=(1.5625, 14, -9))
    assert miss(read_pair(save(tmp_path / "a.jpg", data)).rig, make_rig(zoom=1.6, degrees=0, shift=(14, -9))) < 1e-6


@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_turned_flir_file_keeps_its_bands_together(tmp_path, orientation):
    photo, heat = np.zeros((48, 64, 3), np.uint8), np.zeros((12, 16))
    heat[0, 0], photo[9:11, 21:23] = 50, 255  # one spot, for a frame that spans half the photo and is off its centre
    data = flir_jpeg(flir_counts(heat), photo=photo, placement=(2, 5, -3), Orientation=orientation)
    bands = read_together(save(tmp_path / "a.jpg", data))
    hot_xy = np.argwhere(bands.thermal.values > 40)[0, ::-1]
    assert hot_xy.tolist() in corners(bands.thermal.values.shape).tolist()
    np.testing.assert_allclose(bands.rig.to_rgb(hot_xy), np.argwhere(bands.rgb[..., 0] > 200).mean(0)[::-1], atol=0.01)


def test_another_makers_app3_is_no_sensor_frame(tmp_path):
    path = save(tmp_path / "a.jpg", jpeg(scene()[0], [(0xE3, bytes(2 * 24 * 32))], Make="Kodak"))
    assert read_pair(path).thermal is None


@pytest.mark.parametrize("kind", ["flir raw", "flir png", "flir jpeg-ls", "dji"])
def test_damage_is_refused_in_one_line(tmp_path, kind):
    counts, rng, refused = flir_counts(DEGREES), np.random.default_rng(7), 0
    extras = {"storage": kind[5:], "photo": scene(0, (12, 16))[0], "placement": (1.4, 1, 1)}
    sound = dji_jpeg(counts) if kind == "dji" else flir_jpeg(counts, **extras)
    for _ in range(200):
        data = bytearray(sound)
        for place in rng.integers(0, rng.choice([260, len(data)]), rng.integers(1, 6)):  # half go to the directory
            data[place : place + 4] = rng.choice([b"\xff\xff\xff\x7f", rng.bytes(4), b"\x01"])
        try:
            bands = read_together(save(tmp_path / "a.jpg", bytes(data[: rng.choice([len(data), len(data), 2000])])))
            assert bands.thermal is None or bands.thermal.values.size < 1e8
        except MosaicError as error:
            assert "a.jpg" in str(error) and "\n" not in str(error)
            refused += 1
    assert refused > 10
