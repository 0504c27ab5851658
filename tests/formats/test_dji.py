import shutil
import subprocess
import sys

import numpy as np
import pytest

from mosaic_ir import MosaicError, read_thermal
from mosaic_ir.thermal import Radiometry
from tests.cameras import dji_jpeg, save, scene
from tests.dji_cameras import CAMERAS, HIRP, NEWER, girp, h20t, iirp, m2ea

KELVINS = [17000, 19200, 21000, 26000]
CHANGED = {"emissivity": 0.8, "reflected": 5, "distance": 20, "humidity": 85}
# Counts, and what DJI's SDK 1.7 answers for them with these made-up calibrations: as recorded, and at CHANGED.
ANSWERS = {
    "M3T": (KELVINS, [-15.68, 28.99, 62.49, 150.67], [-16.39, 37.31, 74.22, 169.1]),
    "H20N": (KELVINS, [-15.68, 28.99, 62.49, 150.67], [-16.39, 37.31, 74.22, 169.1]),
    "M4T": (KELVINS, [-16.24, 28.7, 62.59, 152.12], [-23.34, 34.85, 76.32, 182.39]),
    "H30T": (KELVINS, [-16.24, 28.74, 62.82, 152.89], [-23.34, 34.8, 76.05, 181.58]),
    "M2EA": (KELVINS, [-18.48, 27.35, 62.16, 153.32], [-16.39, 37.31, 74.22, 169.1]),
    "early M2EA": (KELVINS, [-18.48, 27.35, 62.16, 153.32], [-16.39, 37.31, 74.22, 169.1]),
    "H20T": ([15000, 19000, 24000, 40000], [12.1, 32.3, 57.7, 113.6], [17.47, 43.39, 73.19, 138.45]),
    "XT S": ([4000, 5000, 6500, 10000], [1.1, 20.4, 49.5, 99.0], [0.0, 23.5, 57.3, 112.8]),
    "M30T": ([3156, 4206, 5256, 6996], [-1.0, 30.3, 54.4, 86.3], [-9.1, 37.2, 69.7, 109.3]),
}


def shot(folder, camera, counts=KELVINS, **tags):
    return save(folder / "DJI_0001_T.JPG", dji_jpeg(np.tile(counts, (32, 10)), camera=camera, **tags))


@pytest.mark.parametrize("camera", CAMERAS)
def test_degrees_are_those_of_the_sdk(tmp_path, camera):
    counts, *answers = ANSWERS[camera]
    path = shot(tmp_path, CAMERAS[camera], counts)
    for settings, answer in zip(({}, CHANGED), answers, strict=True):
        thermal = read_thermal(path, **settings)
        assert (thermal.unit, thermal.radiometry.overridden) == ("celsius", bool(settings))
        assert "fitted to DJI's SDK" in thermal.radiometry.method
        np.testing.assert_allclose(thermal.values[0, :4], answer, atol=0.25)


@pytest.mark.parametrize(
    ("camera", "given", "taken"), [("H20T", (0.608, 22), (0.6, 22)), ("XT S", (0.608, 21.5), (0.6, 23))]
)
def test_settings_are_rounded_as_the_sdk_rounds_them(tmp_path, camera, given, taken):
    path = shot(tmp_path, CAMERAS[camera], ANSWERS[camera][0])
    first, second = (read_thermal(path, emissivity=e, reflected=r).values for e, r in (given, taken))
    assert np.array_equal(first, second)


def test_the_settings_in_effect_are_recorded(tmp_path):
    path = shot(tmp_path, CAMERAS["M3T"])
    used = read_thermal(path).radiometry
    assert used == Radiometry(0.95, 18, False, 5, 50, 18, used.method)
    assert read_thermal(path, **CHANGED).radiometry == Radiometry(0.8, 5, True, 20, 85, 5, used.method)


def test_the_air_is_used_or_said_not_to_be(tmp_path):
    newer = read_thermal(shot(tmp_path, CAMERAS["M4T"]), air=0, distance=150)
    np.testing.assert_allclose(newer.values[0, :4], [-13.38, 36.83, 73.46, 169.49], atol=0.25)
    older = read_thermal(shot(tmp_path, CAMERAS["M2EA"]), air=18, reflected=18)
    np.testing.assert_allclose(older.values[0, :4], ANSWERS["M3T"][1], atol=0.25)  # whose file has that air
    assert read_thermal(shot(tmp_path, CAMERAS["M2EA"]), air=5, reflected=18).values[0, 1] > older.values[0, 1] + 1
    assert "SDK ignores" in older.radiometry.method
    none = read_thermal(shot(tmp_path, CAMERAS["H20T"]), air=0)
    assert "--air was not used" in none.note and none.radiometry.air is None and not none.radiometry.overridden


def test_a_distance_that_has_no_effect_is_not_recorded(tmp_path):
    thermal = read_thermal(shot(tmp_path, CAMERAS["XT S"], ANSWERS["XT S"][0]), distance=60)
    assert "--distance was not used" in thermal.note and thermal.radiometry.distance is None


def test_a_setting_beyond_the_calibration_is_refused(tmp_path):
    with pytest.raises(MosaicError, match=r"calibrated for --distance 1 to 25, not 60\. Give 25"):
        read_thermal(shot(tmp_path, CAMERAS["M3T"]), distance=60)
    with pytest.raises(MosaicError, match=r"--emissivity 0\.5 to 1"):
        read_thermal(shot(tmp_path, CAMERAS["M30T"]), emissivity=0.3)


def test_a_blank_table_gives_degrees_that_are_called_approximate(tmp_path):
    thermal = read_thermal(shot(tmp_path, m2ea((), rows=0)))
    assert "approximate" in thermal.radiometry.method and thermal.values[0, 1] == pytest.approx(27.4, abs=0.2)


@pytest.mark.parametrize(
    "camera",
    [None, HIRP, iirp(firmware=4), iirp((1, 20), 42, 88), iirp((*NEWER[:-1], 2), 45, 88), h20t(25), girp(low_gain=1)],
    ids=["unknown", "hirp", "firmware", "table", "switch", "h20t", "girp"],
)
def test_what_was_never_checked_stays_in_counts_and_says_why(tmp_path, camera):
    counts = scene(0, (64, 80))[1].astype(np.uint16) + 18000
    path = save(tmp_path / "DJI_0001_T.JPG", dji_jpeg(counts, 2, camera))
    thermal = read_thermal(path, black_hot=True)
    assert thermal.unit == "counts" and np.array_equal(thermal.values, counts)
    assert "MOSAIC_DJI_SDK" in thermal.note and thermal.radiometry is None
    with pytest.raises(MosaicError, match=r"cannot take --emissivity\..*MOSAIC_DJI_SDK"):
        read_thermal(path, emissivity=0.9)


@pytest.mark.parametrize("camera", ["M3T", "M4T", "H20T", "XT S", "M30T"])
def test_random_settings_give_degrees_or_counts(tmp_path, camera):
    rng, (sound, calibration) = np.random.default_rng(5), CAMERAS[camera]
    used = np.flatnonzero(np.frombuffer(sound, np.uint8))[4:]
    for _ in range(40):
        settings = bytearray(sound)
        for place in rng.choice(used, 2) // 2 * 2:
            settings[place : place + 4] = (b"\xff\xff\xff\x7f", b"\0\0\0\0", rng.bytes(4))[rng.integers(3)]
        thermal = read_thermal(shot(tmp_path, (bytes(settings), calibration), ANSWERS[camera][0]))
        assert thermal.note if thermal.unit == "counts" else np.isfinite(thermal.values).any()


# The calls of dirp_api.h. It prints as the real one does, and its degrees show the settings and the pixel order.
STAND_IN = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static float now[5] = {5, 50, 0.95, 20, 15}, limits[10] = {1, 99, 1, 100, 0.1, 1, -40, 500, -40, 80};
int dirp_create_from_rjpeg(char *data, int size, void **handle) {
    puts("chatter"); fflush(stdout);
    if (getenv("CRASH")) _Exit(139);
    return getenv("STATUS") ? atoi(getenv("STATUS")) : memcmp(data, "\\xff\\xd8", 2);
}
int dirp_get_rjpeg_resolution(void *h, int *size) { size[0] = 40; size[1] = 32; return 0; }
int dirp_get_measurement_params(void *h, float *out) { memcpy(out, now, 20); return 0; }
int dirp_get_measurement_params_range(void *h, float *out) { memcpy(out, limits, 40); return 0; }
int dirp_set_measurement_params(void *h, float *given) { memcpy(now, given, 20); return 0; }
int dirp_measure_ex(void *h, float *out, int bytes) {
    for (int i = 0; i < bytes / 4; i++) out[i] = i ? now[0] + i % 40 : -273.15;
    return 0;
}
"""


@pytest.fixture(scope="module")
def sdk_folder(tmp_path_factory):
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("the stand-in for DJI's SDK needs Linux and a C compiler")
    root = tmp_path_factory.mktemp("sdk")
    save(root / "lib/linux/release_x86/libdirp.so", b"for 32 bits")
    library = save(root / "lib/linux/release_x64/libdirp.so", b"")
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=STAND_IN, text=True, check=True)
    return root


@pytest.fixture
def with_sdk(sdk_folder, monkeypatch):
    monkeypatch.setenv("MOSAIC_DJI_SDK", str(sdk_folder))


def test_the_users_sdk_gives_any_camera_degrees(with_sdk, tmp_path, capfd):
    path = shot(tmp_path, HIRP, Orientation=3)
    thermal = read_thermal(path, distance=30, air=-5)
    assert thermal.radiometry == Radiometry(0.95, 20, True, 30, 50, -5, "DJI's Thermal SDK")
    assert thermal.values[0, 0] == 69 and np.isnan(thermal.values[-1, -1]) and capfd.readouterr() == ("", "")
    with pytest.raises(MosaicError, match="--distance 1 to 99"):
        read_thermal(path, distance=100)
    assert read_thermal(shot(tmp_path, CAMERAS["M3T"])).radiometry.method == "DJI's Thermal SDK"


@pytest.mark.parametrize(("fault", "said"), [("CRASH", "crashed"), ("STATUS", "error -7")])
def test_a_file_that_the_sdk_fails_on_is_read_without_it(with_sdk, tmp_path, monkeypatch, fault, said):
    monkeypatch.setenv(fault, "-7")
    counts, degrees = (read_thermal(shot(tmp_path, camera)) for camera in (HIRP, CAMERAS["M3T"]))
    assert (counts.unit, degrees.unit) == ("counts", "celsius") and said in counts.note and said in degrees.note


def test_an_unusable_sdk_is_an_error(with_sdk, sdk_folder, tmp_path, monkeypatch):
    path = shot(tmp_path, CAMERAS["M3T"])
    monkeypatch.setenv("STATUS", "-16")
    wrong_build = sdk_folder / "lib/linux/release_x86/libdirp.so"
    for given, cause in ((sdk_folder, "beside it"), (wrong_build, "cannot be used"), (tmp_path, "holds no libdirp")):
        monkeypatch.setenv("MOSAIC_DJI_SDK", str(given))
        with pytest.raises(MosaicError, match=cause):
            read_thermal(path)
