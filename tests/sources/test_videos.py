import tracemalloc

import numpy as np
import pytest

from mosaic_ir import MosaicError
from mosaic_ir.errors import Problem
from mosaic_ir.formats.palettes import named_palette
from mosaic_ir.sources import Inputs, open_source, open_videos
from tests.cameras import make_rig, miss, record, save, save_video, scene

RGB, HEAT = scene(0, (16, 64))


def videos(folder, visible, thermal, rates=(30, 30)):
    folder.mkdir(exist_ok=True)
    save_video(folder / "vi.mkv", visible, rates[0])
    save_video(folder / "ir.mkv", thermal, rates[1])
    return Inputs(folder)


def panning(band, steps):
    return [np.roll(band, step, axis=1) for step in steps]


@pytest.mark.parametrize(("rate", "count"), [(29.87, 300), (9, 60), (60, 60)])
def test_frames_are_paired_by_time(tmp_path, rate, count):
    numbered = [np.full((16, 64), index, np.uint16) for index in range(round(count * rate / 30) + 1)]
    source = open_source(videos(tmp_path, [RGB] * count, numbered, (30, rate)))
    pairs = list(source.pairs())
    assert (len(pairs), source.count, source.fps, pairs[0].thermal.unit) == (count, count, 30, "counts")
    for index, pair in enumerate(pairs):
        assert pair.time == pytest.approx(index / 30, abs=0.001) and abs(pair.skew) <= 0.5 / rate + 0.001
        assert pair.thermal.values[0, 0] / rate == pytest.approx(pair.time + pair.skew, abs=0.002)
    assert any("paired by time" in note for note in source.notes) == (rate != 60)


def test_a_freeze_is_reported(tmp_path):
    held = [20 if 20 <= step < 40 else step for step in range(60)]
    source = open_source(videos(tmp_path, panning(RGB, range(60)), panning(HEAT, held)))
    assert [index for index, pair in enumerate(source.pairs()) if pair.frozen] == list(range(28, 40))
    assert source.notes == ["The thermal video is frozen 1 time(s): 0.67 to 1.30 s."]


@pytest.mark.parametrize(("visible", "thermal"), [([0] * 40, [0] * 40), (range(40), np.arange(40) // 4 * 4)])
def test_a_still_scene_or_a_slow_camera_is_no_freeze(tmp_path, visible, thermal):
    source = open_source(videos(tmp_path, panning(RGB, visible), panning(HEAT, thermal)))
    assert not any(pair.frozen for pair in source.pairs()) and not source.notes


def test_levels_hold_steady_and_do_not_depend_on_the_share(tmp_path):
    frames = [HEAT.astype(np.uint16) + 7000 for _ in range(20)]
    for frame in frames[5::2]:
        frame[:8, :8] += 300  # something hot comes and goes
    inputs = videos(tmp_path, [RGB] * 20, frames)
    levels = {pair.name: pair.thermal.levels for pair in open_source(inputs).pairs()}
    assert np.abs(np.diff(list(levels.values()), axis=0)).max() < 6
    share = list(open_source(inputs).pairs(skip=list(levels)[:10], shard=(1, 2)))
    assert [(pair.name, pair.thermal.levels) for pair in share] == list(levels.items())[11::2]


def test_unaligned_false_colour_video(tmp_path):
    rgb, heat = record(true := make_rig())
    coloured = named_palette("ironbow").colours.round().astype(np.uint8)[heat]
    *_, pair = open_source(videos(tmp_path, [rgb] * 3, [coloured * 0, coloured, coloured])).pairs()
    assert miss(pair.rig, true) < 0.005 and np.abs(pair.thermal.values - heat).max() <= 1


def test_a_video_that_outlasts_the_other_or_breaks_off_is_a_problem(tmp_path):
    *pairs, problem = open_source(videos(tmp_path, [RGB] * 90, [HEAT] * 30)).pairs()
    assert len(pairs) == 30 and "last 2.00 s" in problem.reason
    whole = (tmp_path / "vi.mkv").read_bytes()
    *_, problem = open_source(Inputs(rgb=save(tmp_path / "cut.mkv", whole[: len(whole) // 2]))).pairs()
    assert isinstance(problem, Problem) and "breaks off" in problem.reason


@pytest.mark.parametrize("kept", [0, 700])
def test_a_video_without_frames_is_an_error(tmp_path, kept):
    path = save_video(tmp_path / "a.mkv", [scene()[0]], 30)
    with pytest.raises(MosaicError, match="yields no frame" if kept else "is empty"):
        open_source(Inputs(save(path, path.read_bytes()[:kept])))


def test_memory_does_not_grow_with_length(tmp_path):
    peaks = []
    for count in (30, 300):
        source = open_source(videos(tmp_path / str(count), panning(RGB, range(count)), panning(HEAT, range(count))))
        tracemalloc.start()
        assert sum(1 for _ in source.pairs()) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_several_recordings(tmp_path):
    for name in ("left", "right"):
        videos(tmp_path / name, [RGB], [HEAT])
    assert [source.name for source in open_videos(Inputs(tmp_path))] == ["left", "right"]
    with pytest.raises(MosaicError, match="one at a time"):
        open_source(Inputs(tmp_path))
    assert next(open_source(Inputs(tmp_path / "left" / "ir.mkv")).pairs()).rgb is None
    save(tmp_path / "left" / "vi.png", RGB)
    save(tmp_path / "left" / "ir.png", HEAT)
    assert open_videos(Inputs(tmp_path)) == []
