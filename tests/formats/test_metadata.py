from datetime import datetime

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from mosaic_ir.capture import Capture
from mosaic_ir.formats.metadata import read_capture

GIMBAL = {"RelativeAltitude": "+40.5", "GimbalYawDegree": "+30", "GimbalPitchDegree": "-90", "GimbalRollDegree": "0"}


def picture(path, xmp=GIMBAL, lens=None, model="M3T", degrees=(33, 70), elements=False):
    exif = Image.Exif()
    exif[Base.Make], exif[Base.Model] = "DJI", model
    exif[IFD.Exif] = {Base.DateTimeOriginal: "2024:06:01 12:00:05", Base.SubsecTimeOriginal: "047"} | (lens or {})
    minutes = 30.0 * any(degrees)
    exif[IFD.GPSInfo] = {
        GPS.GPSLatitudeRef: "S",
        GPS.GPSLatitude: (float(degrees[0]), minutes, 0.0),
        GPS.GPSLongitudeRef: "W",
        GPS.GPSLongitude: (float(degrees[1]), minutes, 0.0),
    }
    form = "<drone-dji:{0}>{1}</drone-dji:{0}>" if elements else '\n drone-dji:{0}="{1}"'
    packet = "".join(form.format(*item) for item in xmp.items()).encode()
    if path.suffix == ".tif":
        exif[Base.XMLPacket] = packet
    Image.new("L", (64, 48)).save(path, exif=exif.tobytes(), xmp=packet)
    return path


@pytest.mark.parametrize(("name", "elements"), [("a.jpg", False), ("a.jpg", True), ("a.tif", False)])
def test_a_drones_record(tmp_path, name, elements):
    capture = read_capture(picture(tmp_path / name, elements=elements))
    position = capture.position
    assert (position.longitude, position.latitude, position.height) == (-70.5, -33.5, 40.5)
    assert (position.yaw, position.pitch, position.roll) == (30, -90, 0)
    assert capture.taken == datetime(2024, 6, 1, 12, 0, 5, 47000)


@pytest.mark.parametrize(
    ("model", "lens", "focal_px"),
    [
        ("M30T", {Base.FocalLength: 9.1, Base.FocalLengthIn35mmFilm: 40}, 9.1 / 0.012),
        ("M30T", {Base.FocalLengthIn35mmFilm: 40, Base.DigitalZoomRatio: 4.0}, 9.1 / 0.012),
        ("FLIR", {Base.FocalLength: 13.0}, 13 / 0.017),
        ("other", {Base.FocalLength: 13.0, Base.FocalPlaneXResolution: 50.0, Base.FocalPlaneResolutionUnit: 4}, 650),
        ("other", {Base.FocalLength: 13.0}, None),
    ],
)
def test_the_lens_is_in_the_sensors_pixels(tmp_path, model, lens, focal_px):
    camera = read_capture(picture(tmp_path / "a.jpg", lens=lens, model=model), (512, 640)).camera
    assert camera.focal_px == (focal_px and pytest.approx(focal_px, rel=0.002))


@pytest.mark.parametrize(("pitch", "heading", "roll"), [(-90, -150, 180), (-90, 30, 0), (-20, -150, 0)])
def test_a_roll_of_180_stands_only_with_the_opposite_yaw_past_straight_down(tmp_path, pitch, heading, roll):
    xmp = GIMBAL | {"GimbalRollDegree": 180, "GimbalPitchDegree": pitch, "FlightYawDegree": heading}
    assert abs(read_capture(picture(tmp_path / "a.jpg", xmp)).position.roll) == roll


def test_laser_rtk_and_flirs_fractions(tmp_path):
    xmp = {"LRFStatus": "Normal", "LRFTargetDistance": 75.5, "RtkFlag": 50, "RtkStdLon": 0.03, "RtkStdLat": 0.01}
    position = read_capture(picture(tmp_path / "a.jpg", xmp)).position
    assert (position.laser_range, position.accuracy, position.pitch) == (75.5, 0.03, None)
    xmp = {"MAVYaw": "0/100", "MAVRelativeAltitude": "40120/1000", "Yaw": "16319/100", "Pitch": "-8759/100"}
    position = read_capture(picture(tmp_path / "b.jpg", xmp | {"LRFStatus": "TooFar", "LRFTargetDistance": 9})).position
    assert (position.height, position.yaw, position.pitch, position.laser_range) == (40.12, 163.19, -87.59, None)


def test_zero_zero_is_no_fix(tmp_path):
    capture = read_capture(picture(tmp_path / "a.jpg", degrees=(0, 0)))
    assert capture.position is None and capture.no_fix


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_damaged_tags_raise_nothing_and_give_no_impossible_place(tmp_path, name):
    path, random = picture(tmp_path / name, lens={Base.FocalLength: 13.0}), np.random.default_rng(0)
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    for _ in range(400):
        damaged = whole.copy()
        damaged[random.integers(0, 520, 4)] = random.choice([0, 1, 2, 5, 7, 12, 200, 255], 4)
        path.write_bytes(damaged.tobytes())
        position = read_capture(path).position
        assert position is None or (abs(position.latitude) <= 90 and abs(position.longitude) <= 180)
    assert read_capture(tmp_path / "missing.jpg") == Capture()
