import numpy as np
import pytest

from mosaic_ir import read_pair, read_thermal
from mosaic_ir.rig import Rig
from tests.cameras import flir_counts, flir_jpeg, make_rig, miss, record, save, save_pair, save_video

TRUE = make_rig()
THERMAL_XY = np.array([[10, 10], [120, 12], [110, 90], [8, 80], [60, 50]])
POINTS = "rgb_x,rgb_y,ir_x,ir_y\n" + "".join(
    "{:.1f},{:.1f},{:.0f},{:.0f}\n".format(*row) for row in np.hstack([TRUE.to_rgb(THERMAL_XY), THERMAL_XY])
)


@pytest.fixture
def blank(tmp_path):
    rgb, heat = record(TRUE)
    save_pair(tmp_path / "in", "a", (rgb, heat * 0))
    return tmp_path / "in"


def test_align_writes_a_rig_that_gives_the_same_output_again(mosaic, tmp_path):
    for seed in range(2):
        rgb, heat = record(TRUE, seed)
        files = save_pair(tmp_path / "in", f"day/{seed}", (rgb, heat.astype(np.uint16) + 7000))
    first, second = tmp_path / "first", tmp_path / "second"
    assert mosaic("align", tmp_path / "in", "-o", first).status == 0
    assert miss(Rig.load(first / "rig.json"), TRUE) < 0.004
    assert mosaic("align", tmp_path / "in", "-o", second, "--rig", first / "rig.json").status == 0
    for name in ("rig.json", "aligned/vi/day/1.png", "aligned/ir/day/1.tiff", "valid/day/1.png", "overlays/day/1.jpg"):
        assert (first / name).read_bytes() == (second / name).read_bytes()
    written = read_thermal(first / "aligned/ir/day/1.tiff")
    assert written.unit == "counts"
    assert np.array_equal(written.values, read_pair(*files, rig=first / "rig.json").aligned().thermal.values)
    assert str(tmp_path) not in (first / "index.html").read_text()
    assert "--overwrite" in mosaic("align", tmp_path / "in", "-o", first).error
    kept = (first / "overlays/day/1.jpg").stat().st_mtime_ns
    assert mosaic("align", tmp_path / "in", "-o", first, "--resume").status == 0
    assert (first / "overlays/day/1.jpg").stat().st_mtime_ns == kept


def test_align_takes_flir_files_and_videos(mosaic, tmp_path):
    rgb, heat = record(TRUE)
    flir = save(tmp_path / "a.jpg", flir_jpeg(flir_counts(heat / 8), photo=rgb, placement=(1.65, 5, -3)))
    rgb, ir = save_video(tmp_path / "v.mkv", [rgb] * 20, 30), save_video(tmp_path / "t.mkv", [heat] * 20, 30)
    for out, words in ((tmp_path / "flir", [flir]), (tmp_path / "video", ["--rgb", rgb, "--ir", ir])):
        assert mosaic("align", *words, "-o", out).status == 0
        assert miss(Rig.load(out / "rig.json"), TRUE) < 0.005 and 1 <= len(list(out.glob("overlays/**/*.jpg"))) <= 8


def test_points_are_the_way_out_of_a_refusal(mosaic, blank, tmp_path):
    out = tmp_path / "out"
    assert "--points" in mosaic("align", blank, "-o", out).error and not out.exists()
    points = save(tmp_path / "points.csv", (POINTS + ",,,\n").replace("\n", "\r\n").encode("utf-8-sig"))
    assert mosaic("align", blank, "-o", out, "--points", points).status == 0
    assert miss(Rig.load(out / "rig.json"), TRUE) < 0.001


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (POINTS.replace(",60,50", ",80,50"), "line 6: the points disagree"),
        (POINTS.replace(",60,50", ",600,50"), "line 6: a point lies outside"),
        (POINTS.replace(",60,50", ",nan,50"), "line 6: a point lies outside"),
        (POINTS.replace(".", ","), "line 2"),
        ("\n".join(POINTS.splitlines()[:3]), "too few"),
        (POINTS.splitlines()[0], "too few"),
        ("", "no column"),
    ],
)
def test_bad_points_are_named(mosaic, blank, tmp_path, text, words):
    points = save(tmp_path / "points.csv", text.encode())
    assert words in mosaic("align", blank, "-o", tmp_path / "out", "--points", points).error


def test_one_band_cannot_be_aligned(mosaic, blank, tmp_path):
    assert "both bands" in mosaic("align", "--rgb", blank / "vi", "-o", tmp_path / "out").error
