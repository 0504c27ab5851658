import numpy as np
import pytest

from mosaic_ir import MosaicError, read_pair
from mosaic_ir.errors import Problem
from mosaic_ir.sources import Inputs, open_source, stills
from tests.cameras import jpeg, make_rig, miss, record, save, save_pair, scene


@pytest.mark.parametrize("size_hw", [(1, 1), (2, 300), (24, 24), (321, 481)])
@pytest.mark.parametrize("kind", ["plain", "dark", "blank thermal", "unrelated"])
def test_bands_of_one_size_pass_unchanged(tmp_path, size_hw, kind):
    rgb, heat = scene(0, size_hw)
    rgb = rgb * (kind != "dark")
    heat = {"blank thermal": heat * 0, "unrelated": scene(1, size_hw)[1]}.get(kind, heat)
    pair = read_pair(*save_pair(tmp_path, "a", (rgb, heat)))
    assert pair.rig is None and np.array_equal(pair.rgb, rgb) and np.array_equal(pair.thermal.values, heat)


@pytest.mark.parametrize("offset", [(4, 2), (8, 0), (30, -12)])
def test_parallax_is_left_and_an_offset_is_mended(tmp_path, offset):
    slight, gross = (make_rig(1, 0, shift, thermal_hw=(240, 320)) for shift in ((2, 1), offset))
    assert read_pair(*save_pair(tmp_path / "slight", "a", record(slight))).rig is None
    files = save_pair(tmp_path / "gross", "a", record(gross))
    source = open_source(Inputs(tmp_path / "gross"))
    (pair,) = source.pairs()
    assert miss(pair.rig, gross) < 0.003 and pair.size_hw == (240, 320) and "out of line" in source.notes[0]
    assert read_pair(*files, rig="none").rig is None


def test_a_folder_gets_one_rig_whatever_the_share(tmp_path, monkeypatch):
    true = make_rig()
    for seed in range(4):
        rgb, heat = record(true, seed)
        save_pair(tmp_path, seed, (rgb * (seed != 2), heat))  # one is too dark to align by itself
    monkeypatch.setattr(stills, "find_rig", None)  # no pair is searched alone
    shares = [list(open_source(Inputs(tmp_path)).pairs(skip={"0"}, shard=(rank, 2))) for rank in range(2)]
    assert [[pair.file_name for pair in share] for share in shares] == [["vi/2.png"], ["vi/1.png", "vi/3.png"]]
    assert len({pair.rig.thermal_from_rgb.tobytes() for share in shares for pair in share}) == 1
    assert miss(shares[0][0].rig, true) < 0.004


@pytest.mark.parametrize("zooms", [(1.5, 1.5, 1.5, 2), (1.5, 1.5, 1.5, 1.58), (1.5, 2)])
def test_a_lens_that_zooms_between_shots_is_followed(tmp_path, zooms):
    for seed, zoom in enumerate(zooms):
        save_pair(tmp_path, seed, record(make_rig(zoom), seed))
    assert [pair.rig.zoom for pair in open_source(Inputs(tmp_path)).pairs()] == pytest.approx(zooms, rel=0.01)


def test_bands_that_cannot_be_aligned_are_refused_up_front(tmp_path):
    for seed in range(2):
        save_pair(tmp_path, seed, (scene(seed)[0], record(make_rig(), seed + 2)[1]))
    with pytest.raises(MosaicError, match="cannot align"):
        open_source(Inputs(tmp_path))


def test_a_bad_file_is_listed_in_a_batch_and_raised_alone(tmp_path):
    files = [save_pair(tmp_path, name, scene(0, (48, 64))) for name in "abc"]
    save(files[1][1], b"not a picture")
    first, second, third = open_source(Inputs(tmp_path)).pairs()
    assert (first.name, third.name) == ("a", "c") and isinstance(second, Problem) and "b.png" in second.reason
    with pytest.raises(MosaicError, match=r"b\.png is text"):
        read_pair(*files[1])


def test_a_swapped_folder_is_refused_whole(tmp_path):
    for seed in range(4):
        rgb, heat = scene(seed, (48, 64))
        save_pair(tmp_path, seed, (rgb * (seed != 0), heat))  # the black frame alone would pass
    with pytest.raises(MosaicError, match="swapped"):
        open_source(Inputs(rgb=tmp_path / "ir", ir=tmp_path / "vi"))


def test_a_rig_for_other_frames_is_refused(tmp_path):
    with pytest.raises(MosaicError, match="the rig is for 320x240 visible with 128x96 thermal"):
        read_pair(*save_pair(tmp_path, "a", scene()), rig=make_rig())


def test_either_band_may_be_left_out(tmp_path):
    rgb, ir = save_pair(tmp_path, "a", scene(0, (48, 64)))
    assert read_pair(rgb).thermal is None and read_pair(rgb=ir).thermal is None
    assert read_pair(ir).rgb is None and read_pair(ir=ir).rgb is None


def test_one_pair_out_of_line_among_aligned_ones_is_mended(tmp_path):
    shifted = make_rig(1, 0, (9, 0), thermal_hw=(240, 320))
    for seed in range(5):
        save_pair(tmp_path, seed, record(shifted, seed) if seed == 2 else scene(seed))
    rigs = [pair.rig for pair in open_source(Inputs(tmp_path)).pairs()]
    assert miss(rigs.pop(2), shifted) < 0.003 and rigs == [None] * 4


def test_photos_that_only_illustrate_cost_no_frame(tmp_path):
    for seed in range(2):
        photo, _ = save_pair(tmp_path, seed, (scene(seed)[0], record(make_rig(), seed + 2)[1]))
    save(photo, photo.read_bytes()[:999])
    loose, bare = open_source(Inputs(tmp_path), must_align=False).pairs()
    assert loose.rgb is None and np.array_equal(loose.loose_photo, scene(0)[0]) and loose.thermal and bare.thermal


def test_a_still_carries_its_capture(tmp_path):
    rgb, heat = scene(0, (48, 64))
    photo = save(tmp_path / "v.jpg", jpeg(rgb, DateTimeOriginal="2025:05:30 12:15:40"))
    assert read_pair(photo, save(tmp_path / "t.png", heat)).capture.taken.minute == 15
