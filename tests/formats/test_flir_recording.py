import tracemalloc

import numpy as np
import pytest

from mosaic_ir import MosaicError, read_pairs, read_thermal
from mosaic_ir.formats.flir.recording import FlirRecording
from tests.cameras import fff, flir_counts, flir_recording, save, scene

DEGREES = scene(0, (24, 32))[1] / 4 - 10
FRAMES = [flir_counts(DEGREES + 10 * index) for index in range(5)]


def warmth(thermal):
    return round(float(np.mean(thermal.values - DEGREES)), 1)


@pytest.mark.parametrize(
    ("suffix", "storage", "order"), [("seq", "raw", "<"), ("seq", "raw", ">"), ("csq", "jpeg-ls", "<")]
)
def test_a_recording_is_a_video_in_degrees_with_its_own_times(tmp_path, suffix, storage, order):
    times = [0, 0.033, 0.067, 0.9, 0.933]  # with a pause to recalibrate
    path = save(tmp_path / f"a.{suffix}", flir_recording(FRAMES, times, storage=storage, order=order))
    pairs = list(read_pairs(ir=path))
    assert [warmth(pair.thermal) for pair in pairs] == [0, 10, 20, 30, 40]
    assert {pair.thermal.unit for pair in pairs} == {"celsius"}
    assert [pair.time for pair in pairs] == pytest.approx(times)
    recording = FlirRecording(path)
    assert recording.fps == pytest.approx(30, abs=0.1)
    assert recording.started.isoformat() == "2023-11-14T23:13:20+01:00"


def test_a_single_frame_is_a_picture_that_takes_overrides(tmp_path):
    thermal = read_thermal(save(tmp_path / "a.fff", fff(flir_counts(DEGREES, 0.7))), emissivity=0.7)
    assert warmth(thermal) == 0 and thermal.radiometry.overridden


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        ([0, 4, 8, 12, 16], [0, 4, 8, 12, 16]),  # a time lapse
        ([0, 0, 0, 0, 0], [0, 0.02, 0.04, 0.06, 0.08]),  # no clock, so the declared rate
        ([0, 0, 0.001, 0.001, 0.002], [0, 0.0005, 0.001, 0.0015, 0.002]),  # faster than the clock
        ([9, 9.1, 2, 2.1, 2.2], [0, 0.1, 0.2, 0.3, 0.4]),  # the clock was set back
    ],
)
def test_times_always_rise(tmp_path, stamps, times):
    assert FlirRecording(save(tmp_path / "a.seq", flir_recording(FRAMES, stamps, fps=50))).times == pytest.approx(times)


def test_padding_and_pixels_that_spell_the_magic_do_not_mislead(tmp_path):
    frames = [frame.copy() for frame in FRAMES]
    frames[1][0, :2] = np.frombuffer(b"FFF\0", "<u2")
    data = bytes(65534).join(fff(frame, time=1 + index) for index, frame in enumerate(frames))
    recording = FlirRecording(save(tmp_path / "a.seq", data + bytes(100)))
    assert recording.count == 5 and warmth(recording.thermal(4)) == 40


@pytest.mark.parametrize("storage", ["raw", "jpeg-ls"])
def test_a_recording_that_is_cut_short_loses_only_its_last_frame(tmp_path, storage):
    recording = FlirRecording(save(tmp_path / "a.seq", flir_recording(FRAMES, range(5), storage=storage)[:-200]))
    assert warmth(recording.thermal(3)) == 30
    with pytest.raises(MosaicError, match=r"frame 5 of .*a\.seq has damaged or incomplete"):
        recording.thermal(4)


@pytest.mark.parametrize(
    ("start", "named"), [(b"\xed\xfe\0\0N\0", "NorPix"), (b"AFF\0", "AFF"), (b"LOCUS", "another format")]
)
def test_other_formats_are_named_and_not_called_damaged(tmp_path, start, named):
    with pytest.raises(MosaicError, match=named) as caught:
        list(read_pairs(ir=save(tmp_path / "a.seq", start + bytes(2000))))
    assert "damaged" not in str(caught.value).replace(str(tmp_path), "")


def test_memory_does_not_grow_with_the_length(tmp_path):
    path = save(tmp_path / "a.seq", flir_recording([np.tile(FRAMES[0], (4, 4))] * 400, np.arange(400) / 30))
    tracemalloc.start()
    recording = FlirRecording(path)
    assert sum(recording.thermal(index).unit == "celsius" for index in range(0, recording.count, 4)) == 100
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 10


@pytest.mark.parametrize("storage", ["raw", "jpeg-ls"])
def test_random_damage_gives_frames_or_one_line(tmp_path, storage):
    sound, rng, refused = flir_recording(FRAMES[:2], [0, 1], storage=storage), np.random.default_rng(3), 0
    for _ in range(200):
        data = bytearray(sound)
        for place in rng.integers(0, rng.choice([130, len(data)]), rng.integers(1, 6)):
            data[place : place + 4] = rng.choice([b"\xff\xff\xff\x7f", rng.bytes(4), b"\x01"])
        try:
            recording = FlirRecording(save(tmp_path / "a.seq", bytes(data)))
            assert (np.diff(recording.times) > 0).all() and recording.fps > 0
            assert all(recording.thermal(index).values.size < 1e6 for index in range(recording.count))
        except MosaicError as error:
            assert "a.seq" in str(error) and "\n" not in str(error)
            refused += 1
    assert refused > 20
