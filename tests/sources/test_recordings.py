import shutil
import subprocess

import numpy as np
import pytest

from mosaic_ir import MosaicError, read_pairs, read_thermal
from mosaic_ir.formats.palettes import named_palette
from mosaic_ir.formats.video import Video, VideoWriter
from tests.cameras import flir_counts, flir_recording, make_rig, miss, record, save, save_video, scene

RGB, HEAT = scene(0, (48, 64))
NUMBERED = [np.full((48, 64), 4 * index, np.uint8) for index in range(60)]


@pytest.fixture
def ffmpeg(tmp_path):
    def run(line):
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *line.split()], check=True, cwd=tmp_path)
        return tmp_path / line.split()[-1]

    return run if shutil.which("ffmpeg") else pytest.skip("needs the ffmpeg program")


def numbers(pairs):
    return [round(pair.thermal.values.mean() / 4) for pair in pairs]


@pytest.mark.parametrize(
    ("bits", "coding"),
    [
        (16, "-pix_fmt gray16be -c:v png a.mov"),
        (16, "-pix_fmt gray16be -c:v rawvideo a.nut"),
        (12, "-c:v ffv1 a.mkv"),
        (10, "-c:v libx264 -qp 0 a.mp4"),
    ],
)
def test_grey_video_keeps_its_depth(tmp_path, ffmpeg, bits, coding):
    frames = np.uint16([HEAT * 2 ** (bits - 8.0) + index for index in range(3)])
    frames.tofile(tmp_path / "raw")
    pairs = list(read_pairs(ffmpeg(f"-f rawvideo -pix_fmt gray{bits}le -s 64x48 -r 9 -i raw {coding}"), start=0.1))
    assert pairs[0].thermal.unit == "counts" and np.array_equal([pair.thermal.values for pair in pairs], frames[1:])


@pytest.mark.parametrize(
    ("making", "shown"),
    [
        ("-ss 1.9 -i whole.mp4 -c copy a.mp4", range(38, 60)),
        ("-i whole.mp4 -f lavfi -t 6 -i anullsrc -c:v copy -c:a flac a.mkv", range(60)),
        ("-i whole.mp4 -c copy a.avi", range(60)),
        ("-i whole.mp4 -c copy a.h264", range(60)),
    ],
)
def test_a_whole_clip_has_the_length_of_its_frames(tmp_path, ffmpeg, making, shown):
    save_video(tmp_path / "in.mkv", NUMBERED, 20)
    ffmpeg("-i in.mkv -c:v libx264 -qp 1 -bf 2 -pix_fmt yuv420p whole.mp4")
    pairs = read_pairs(ir=ffmpeg(making))
    assert numbers(pairs) == list(shown) and pairs.count == len(shown) and not pairs.problems
    assert pairs.fps == pytest.approx(20) or making.endswith("h264")  # which carries no times


def test_uneven_times_are_written_read_and_sought(tmp_path):
    times = np.cumsum([0.5] * 20 + [0.02] * 20 + [0.3] * 20)
    with VideoWriter(path := tmp_path / "a.webm", 25) as writer:
        for frame, time in zip(NUMBERED, times, strict=True):
            writer.write(np.dstack([frame] * 3), time + 100)
    assert Video(path).times == pytest.approx(times - times[0], abs=0.001)
    for first in (3, 25, 50):
        pairs = list(read_pairs(ir=path, start=times[first] - times[0], every=4))
        assert numbers(pairs) == [int(pair.name[-6:]) for pair in pairs] == list(range(first, 60, 4))


def test_a_span_is_paired_by_time_and_counted(tmp_path):
    visible, thermal = save_video(tmp_path / "v.mkv", [RGB] * 30, 10), save_video(tmp_path / "t.mkv", NUMBERED, 20)
    pairs = read_pairs(visible, thermal, rig="none", start=1, end=2.2, every=3)
    assert (pairs.count, pairs.fps) == (4, pytest.approx(10 / 3)) and numbers(pairs) == [20, 26, 32, 38]
    with pytest.raises(MosaicError, match=r"lasts 3\.00 s"):
        read_pairs(visible, thermal, start=5)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("kind", ["video", "picture"])
def test_side_by_side(tmp_path, side, kind):
    rgb, heat = record(true := make_rig(1.2, thermal_hw=(160, 200)))
    coloured = named_palette("ironbow").colours.round().astype(np.uint8)[heat]
    halves = [np.pad(coloured, ((40, 40), (60, 60), (0, 0))), rgb]
    frame = np.hstack(halves if side == "left" else halves[::-1])
    path = save_video(tmp_path / "a.mkv", [frame], 30) if kind == "video" else save(tmp_path / "a.png", frame)
    (pair,) = read_pairs(path, side_by_side=True)
    assert np.array_equal(pair.rgb, rgb) and np.abs(pair.thermal.values - heat).max() <= 1
    assert miss(pair.rig, true) < 0.005


def test_two_grey_halves_are_not_guessed_between(tmp_path):
    path = save_video(tmp_path / "a.mkv", [np.hstack([255 - HEAT, HEAT])], 30)
    with pytest.raises(MosaicError, match="--thermal-side"):
        read_pairs(path, side_by_side=True)
    (pair,) = read_pairs(path, side_by_side=True, thermal_side="right", rig="none")
    assert np.array_equal(pair.thermal.values, HEAT)


def test_a_zoom_during_a_video_is_followed_on_the_same_grid(tmp_path):
    rigs = [make_rig(1.5)] * 7 + [make_rig(1.8)] * 2
    for band, frames in zip(("vi", "ir"), zip(*map(record, rigs), strict=True), strict=True):
        save_video(tmp_path / f"{band}.mkv", frames, 2)
    pairs = list(read_pairs(tmp_path))
    assert miss(pairs[0].rig, rigs[0]) < 0.005 and miss(pairs[-1].rig, rigs[-1]) < 0.005
    assert len({pair.aligned().rgb.shape for pair in pairs}) == 1


def test_a_flir_recording_is_a_video_in_degrees(tmp_path):
    frames = [flir_counts(np.full((48, 64), 20.0 + index)) for index in range(4)]
    path = save(tmp_path / "ir.seq", flir_recording(frames, [0, 0.1, 0.2, 0.6]))
    save_video(tmp_path / "vi.mkv", [RGB] * 7, 10)
    pairs = list(read_pairs(tmp_path))
    assert [round(pair.thermal.values.max()) for pair in pairs] == [20, 21, 22, 22, 22, 23, 23]
    assert pairs[0].thermal.unit == "celsius" and read_thermal(path, frame=1).values == pytest.approx(21, abs=0.05)
