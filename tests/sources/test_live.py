"""Cameras, served on loopback."""

import time
from itertools import islice

import cv2
import numpy as np
import pytest

import mosaic_ir
from mosaic_ir import MosaicError, Pair, Rig
from mosaic_ir.geometry import resizing
from mosaic_ir.sources import Inputs
from mosaic_ir.sources.live.address import hide_passwords, is_live, shown, url_of
from mosaic_ir.sources.live.source import LiveSource, Outage
from tests.watching import coloured, record, web_camera, yard


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://admin:secret@cam:554/live",
        "RTSP://admin:se@secret/?#@cam:554/live",
        "rtsp://admin:a/secret=c@cam:554/live",
        "rtsp://cam:554/user=admin_password=secret",
        "http://cam:554/video?user=admin&pwd=se@secret",
        "rtsp:/admin:secret@cam:554/live",
        "admin:secret@cam:554/live",
    ],
)
def test_an_address_is_shown_without_its_password(address):
    assert is_live(address)
    assert shown(address).endswith("cam:554")
    inputs = Inputs(ir=address)
    assert "secret" not in f"{shown(address)} {inputs} {inputs!r} {hide_passwords(f'unexpected ({address})')}"


def test_signs_in_a_password_are_escaped_once():
    assert url_of("rtsp://me:a/b#c@d%21@cam/x?y=1") == "rtsp://me:a%2Fb%23c%40d%21@cam/x?y=1"


def test_files_are_no_cameras(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "1").mkdir()
    assert not any(map(is_live, ["1", "C:/site/a@2x.png", r"C:\a@b", "12:30.mp4", "day/*.jpg", None]))
    assert all(map(is_live, ["0", 1, "/dev/video2"]))


def clock(seconds):
    """A frame whose level tells the time, 40 to the second."""
    return np.full((48, 64), round(40 * seconds) % 256, np.uint8)


def seconds_apart(first, second):
    return ((np.mean(first) - np.mean(second) + 128) % 256 - 128) / 40


def test_a_slow_reader_gets_the_newest_frames_and_lag_brings_the_bands_together():
    served = {}

    def picture(path, seconds):
        served[path] = clock(seconds - 0.6 * (path == "/ir"))
        return served[path]

    with web_camera(picture) as host:
        inputs = Inputs(rgb=f"http://{host}/vi", ir=f"http://{host}/ir", rig="none", lag=0.6)
        with LiveSource(inputs) as source:
            source.prepare()
            skews, delays = [], []
            for pair in islice((pair for pair in source.pairs() if pair.thermal and pair.rgb is not None), 6):
                skews.append(seconds_apart(pair.rgb, pair.thermal.values))
                delays.append(seconds_apart(served["/ir"], pair.thermal.values))
                time.sleep(0.3)
    assert abs(np.median(skews)) < 0.2
    assert min(delays[-3:]) < 0.3  # a queue would be more than a second long by now
    assert source.dropped >= 5


@pytest.mark.parametrize(("lost", "left"), [("thermal", "rgb"), ("visible", "thermal")])
def test_while_one_band_is_lost_the_other_goes_on_in_the_same_grid(lost, left):
    down = set()

    def picture(path, _):
        return None if path[1:] in down else yard(50) if path == "/visible" else yard(50)[::2, ::2]

    rig = Rig(resizing((120, 160), (60, 80)), (120, 160), (60, 80))
    with (
        web_camera(picture) as host,
        LiveSource(Inputs(None, f"http://{host}/visible", f"http://{host}/thermal", rig)) as source,
    ):
        source.prepare()
        feed = source.feed()

        def until(wanted):
            return next(item for item in islice(feed, 2000) if wanted(item))

        down.add(lost)
        until(lambda item: isinstance(item, Outage) and (item.band, item.over) == (lost, False))
        alone = until(lambda item: isinstance(item, Pair))
        down.clear()
        until(lambda item: isinstance(item, Outage) and (item.band, item.over) == (lost, True))
        until(lambda item: isinstance(item, Pair) and item.rig)
    assert [band for band in ("rgb", "thermal") if getattr(alone, band) is not None] == [left]
    assert alone.size_hw == (120, 160)
    assert (alone.thermal.values if alone.thermal else alone.rgb)[72, 55].min() > 200


def test_a_file_plays_beside_a_camera_that_serves_single_pictures(tmp_path):
    record(tmp_path, [yard()] * 10)
    with web_camera(lambda *_: yard()) as host:
        pairs = list(mosaic_ir.read_pairs(rgb=tmp_path / "vi.webm", ir=f"http://{host}/now.jpg", rig="none"))
    assert pairs[-1].time > 0.5
    assert any(pair.thermal and pair.rgb is not None for pair in pairs)


def test_one_stream_with_both_bands_side_by_side():
    frame = np.hstack([coloured(yard(50))[..., ::-1], np.dstack([yard(90)] * 3)])
    with web_camera(lambda *_: frame) as host:
        pair = next(mosaic_ir.read_pairs(f"http://{host}/both", side_by_side=True, rig="none"))
    assert pair.size_hw == (120, 160)
    assert pair.rgb[72, 55, 0] > 200 > pair.thermal.values[72, 55]


def test_a_camera_that_changes_its_resolution_is_scaled_back_unless_the_view_differs():
    served = [yard(50)]
    with web_camera(lambda *_: served[-1]) as host, mosaic_ir.read_pairs(ir=f"http://{host}/now.jpg") as pairs:
        next(pairs)
        served.append(yard(90)[::2, ::2])
        assert next(pair for pair in islice(pairs, 200) if pair.thermal.values[72, 95] > 200).size_hw == (120, 160)
        served.append(yard()[:60])
        with pytest.raises(MosaicError, match="160x120 to 160x60"):
            list(islice(pairs, 200))


def test_16_bit_counts_come_through_an_address_whole(tmp_path):
    counts = 29315 + yard(50).astype(np.uint16)
    deep = [cv2.VIDEOWRITER_PROP_DEPTH, cv2.CV_16U, cv2.VIDEOWRITER_PROP_IS_COLOR, 0]
    writer = cv2.VideoWriter(
        str(tmp_path / "ir.mkv"), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"FFV1"), 10, (160, 120), deep
    )
    for _ in range(8):
        writer.write(counts)
    writer.release()
    with web_camera(None, files={"/ir.mkv": tmp_path / "ir.mkv"}) as host:
        *_, pair = mosaic_ir.read_pairs(ir=f"http://{host}/ir.mkv", unit="centikelvin")
    assert pair.thermal.unit == "celsius"
    np.testing.assert_allclose(pair.thermal.values, counts / 100 - 273.15, atol=1e-3)


def test_a_usb_camera_is_asked_for_its_16_bit_frames(monkeypatch):
    counts = 8000 + yard(50).astype(np.uint16)

    class Boson:
        def __init__(self, index):
            assert index == 2
            self.settings = {cv2.CAP_PROP_FRAME_HEIGHT: 120, cv2.CAP_PROP_FRAME_WIDTH: 160}

        def set(self, key, value):
            self.settings[key] = value
            return True

        def get(self, key):
            return self.settings.get(key, -1)

        def read(self):
            time.sleep(0.02)
            raw = (self.get(cv2.CAP_PROP_FOURCC), self.get(cv2.CAP_PROP_CONVERT_RGB)) == (0x20363159, 0)
            return True, counts if raw else np.zeros((120, 160, 3), np.uint8)

        def release(self):
            pass

    monkeypatch.setattr(cv2, "VideoCapture", Boson)
    assert np.array_equal(next(mosaic_ir.read_pairs(ir=2)).thermal.values, counts)


def test_a_camera_that_does_not_answer_at_the_start_is_an_error_that_names_the_cause(capfd):
    with web_camera(lambda *_: None) as host, pytest.raises(MosaicError, match="password and the path") as wrong_path:
        next(mosaic_ir.read_pairs(ir=f"http://me:secret@{host}/nothing"))
    with pytest.raises(MosaicError, match="cannot be reached") as closed:
        next(mosaic_ir.read_pairs(ir=f"rtsp://me:secret@{host}/live"))
    assert "secret" not in f"{wrong_path.value} {closed.value} {capfd.readouterr()}"
