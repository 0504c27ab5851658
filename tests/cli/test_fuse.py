import json

import cv2
import numpy as np
import pytest

import mosaic_ir
from mosaic_ir.formats.bands import read_rgb
from mosaic_ir.formats.video import Video, VideoWriter
from tests.stitching.scenes import picture, scene

ALIGNED = ("--rig", "none")  # spares the search for an offset


def bands(seed, size_hw=(48, 64)):
    rgb, heat = scene(seed, size_hw)
    return picture(rgb / 2), picture(10 * heat - 100)


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate(("a", "night/b")):
        for band, values in zip(("vi", "ir"), bands(seed, (120, 160)), strict=True):
            (path := tmp_path / f"in/{band}/{name}.png").parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(path), values)
    return tmp_path / "in"


def test_stills_mirror_their_folders_and_equal_the_library(mosaic, folder, tmp_path):
    out = tmp_path / "out"
    assert mosaic("fuse", folder, *ALIGNED, "-o", out).status == 0
    pair = mosaic_ir.read_pair(folder / "vi/night/b.png", folder / "ir/night/b.png")
    np.testing.assert_array_equal(read_rgb(out / "fused/night/b.png"), mosaic_ir.fuse(pair))
    assert "night/b" in (out / "index.html").read_text()
    assert "--overwrite" in mosaic("fuse", folder, *ALIGNED, "-o", out).error
    assert mosaic("fuse", folder, *ALIGNED, "-o", out, "--overwrite", "--format", "jpg", "--levels", 0, 99).status == 0
    assert sorted(path.name for path in (out / "fused").rglob("*.*")) == ["a.jpg", "b.jpg"]


def test_a_bad_file_is_listed_and_resume_does_only_what_is_left(mosaic, folder, tmp_path):
    damaged, out = folder / "ir/night/b.png", tmp_path / "out"
    content = damaged.read_bytes()
    damaged.write_bytes(content[:200])
    assert mosaic("fuse", folder, *ALIGNED, "-o", out).status == 1
    written = (out / "fused/a.png").stat().st_mtime_ns
    damaged.write_bytes(content)
    assert mosaic("fuse", folder, *ALIGNED, "-o", out, "--resume", "--method", "network").error
    assert mosaic("fuse", folder, *ALIGNED, "-o", out, "--resume").status == 0
    assert (out / "fused/a.png").stat().st_mtime_ns == written and (out / "fused/night/b.png").exists()


def test_a_video_does_not_flicker_when_something_hot_comes_in(mosaic, tmp_path):
    rgb, heat = bands(0, (96, 256))
    with VideoWriter(tmp_path / "vi.webm", 10) as seen, VideoWriter(tmp_path / "ir.webm", 10) as felt:
        for index in range(6):
            seen.write(rgb)
            felt.write(np.dstack([np.where(np.arange(256) < 30 * (index % 2), 255, heat).astype(np.uint8)] * 3))
    out = tmp_path / "out"
    assert mosaic("fuse", "--rgb", tmp_path / "vi.webm", "--ir", tmp_path / "ir.webm", *ALIGNED, "-o", out).status == 0
    levels = [frame.pixels[:, 128:].mean() for frame in Video(out / "fused.webm").frames()]
    assert len(levels) == 6 and np.ptp(levels) < 1


def test_refusals_write_nothing(mosaic, folder, tmp_path):
    out = tmp_path / "out"
    assert "both bands" in mosaic("fuse", "--rgb", folder / "vi", "-o", out).error
    assert "no model" in mosaic("fuse", folder, "--model", "absent.onnx", "-o", out).error
    assert "lower first" in mosaic("fuse", folder, "--levels", 9, 1, "-o", out).error
    assert not out.exists()


@pytest.mark.parametrize(("model", "metric", "rows"), [("auto", "Qabf", 1), ("homography", "corner error", 3)])
def test_eval_needs_no_labels(mosaic, folder, tmp_path, model, metric, rows):
    assert mosaic("eval", "--model", model, "--data", folder, "-o", tmp_path / "out").status == 0
    results = json.loads((tmp_path / "out/metrics.json").read_text())["results"]
    assert len(results) == rows and results[0]["frames"] == 2 and results[0]["scores"][metric] > 0
