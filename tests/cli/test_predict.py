import csv
import json
import os
import re
import sys

import cv2
import numpy as np
import pytest
from pycocotools.coco import COCO

from mosaic_ir import Pair, Rig
from mosaic_ir.datasets.synthetic.street import render_street
from mosaic_ir.formats.bands import write_thermal
from mosaic_ir.formats.images import read_image, write_image
from mosaic_ir.formats.video import Video, VideoWriter
from mosaic_ir.geometry import resizing, translation
from mosaic_ir.jobs.predict.named_file import NamedFile
from mosaic_ir.sources.pairing import Match
from mosaic_ir.thermal import Thermal, to_display
from tests.cameras import flir_counts, flir_jpeg


def add_pair(folder, name, size_hw=(45, 61), warm=True):
    """A cool scene, with a warm patch at x 20..28, y 10..18 whose hottest pixel has 41.5 degrees."""
    celsius = np.full(size_hw, 12.0)
    if warm:
        celsius[10:18, 20:28], celsius[12, 22] = 35, 41.5
    write_thermal(folder / "ir" / f"{name}.tiff", Thermal(celsius, "celsius"))
    write_image(folder / "vi" / f"{name}.jpg", np.full((*size_hw, 3), (60, 30, 20), np.uint8))
    return folder


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def written(out):
    return json.loads((out / "detections.json").read_text())


@pytest.fixture
def pairs(tmp_path):
    for name, warm in [("a.1", True), ("night/b", False), ("=1+1", True)]:
        add_pair(tmp_path / "in", name, warm=warm)
    return tmp_path / "in"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_writes_coco_masks_saliency_overlays_and_measurements(mosaic, pairs, out, warm_model):
    assert mosaic("predict", "--rgb", pairs / "vi", "--ir", pairs / "ir", "--model", warm_model, "-o", out).status == 0
    coco = COCO(out / "detections.json")
    assert [image["file_name"] for image in coco.imgs.values()] == ["=1+1.jpg", "a.1.jpg", "night/b.jpg"]
    (found,) = coco.imgToAnns[2]
    assert not coco.imgToAnns[3]
    assert coco.cats[found["category_id"]]["name"] == "person"
    assert (found["bbox"], found["score"]) == ([20, 10, 8, 8], 0.75)
    assert (found["highest"], found["mean"], found["unit"]) == (41.5, 35.1, "celsius")
    expected = np.zeros((45, 61), np.uint8)
    expected[10:18, 20:28] = 1
    assert np.array_equal(read_image(out / "masks/a.1.png"), 2 * expected)
    assert np.array_equal(read_image(out / "saliency/a.1.png"), 255 * expected)
    assert read_image(out / "overlays/night/b.jpg").shape == (45, 122, 3)
    assert [(row["frame"], row["highest"]) for row in rows(out / "detections.csv")] == [
        ("'=1+1", "41.5"),
        ("a.1", "41.5"),
    ]


def test_min_score_and_one_band(mosaic, pairs, out, warm_model):
    assert mosaic("predict", "--ir", pairs / "ir", "--model", warm_model, "--min-score", 0.8, "-o", out).status == 0
    assert (len(written(out)["images"]), written(out)["annotations"]) == (3, [])
    assert read_image(out / "overlays/a.1.jpg").shape == (45, 61, 3)


def test_hot_spots_need_no_model(mosaic, pairs, out):
    assert mosaic("predict", pairs, "--model", "none", "--hotspots", 5, "-o", out).status == 0
    spot = rows(out / "hotspots.csv")[1]
    assert [float(spot[key]) for key in ["left", "top", "right", "bottom", "surroundings", "highest"]] == [
        20,
        10,
        28,
        18,
        12,
        41.5,
    ]
    assert [len(image["hotspots"]) for image in written(out)["images"]] == [1, 1, 0]


def test_an_emissivity_override_is_used_and_recorded(mosaic, tmp_path, out):
    celsius = np.full((60, 80), 20.0)
    celsius[20:26, 30:36] = 50
    (file := tmp_path / "FLIR1.jpg").write_bytes(flir_jpeg(flir_counts(celsius, emissivity=0.6)))
    assert mosaic("predict", file, "--model", "none", "--hotspots", 5, "--emissivity", 0.6, "-o", out).status == 0
    (spot,) = rows(out / "hotspots.csv")
    assert float(spot["highest"]) == pytest.approx(50, abs=0.1)
    assert (spot["emissivity"], spot["overridden"]) == ("0.6", "True")
    assert written(out)["images"][0]["radiometry"]["overridden"]
    assert "overridden" in (out / "index.html").read_text()


def test_bad_frames_are_listed_and_the_rest_is_done(mosaic, pairs, out):
    (pairs / "vi/a.1.jpg").write_bytes(b"\xff\xd8 cut short")
    (pairs / "ir/night/b.tiff").unlink()
    write_image(pairs / "vi/picture.png", np.zeros((9, 9, 3), np.uint8))
    write_image(pairs / "ir/picture.png", np.zeros((9, 9), np.uint8))  # grey levels cannot show hot spots
    run = mosaic("predict", pairs, "--model", "none", "--hotspots", 5, "-o", out)
    assert run.status == 1
    assert run.stderr.count("not processed: ") == len(written(out)["info"]["not_processed"]) == 3
    assert [image["file_name"] for image in written(out)["images"]] == ["vi/=1+1.jpg"]
    assert "hot spots need measured values" in (out / "index.html").read_text()
    assert not any(bytes(pairs.parent) in file.read_bytes() for file in out.rglob("*") if file.is_file())


@pytest.mark.parametrize("words", [("--min-score", 30), ("--min-score", "nan"), ("--hotspots", 0), ("--hotspots", -2)])
def test_senseless_values_are_refused(mosaic, pairs, out, words):
    run = mosaic("predict", pairs, "--model", "none", *words, "-o", out)
    assert run.status == 2
    assert words[0] in run.stderr.splitlines()[-1]
    assert not out.exists()


def test_a_damaged_model_costs_no_earlier_result(mosaic, pairs, out, tmp_path):
    mosaic("predict", pairs, "--model", "none", "-o", out)
    (model := tmp_path / "cut.safetensors").write_bytes(b"\x40\0\0\0\0\0\0\0{")
    assert "cut.safetensors is damaged" in mosaic("predict", pairs, "--model", model, "-o", out, "--overwrite").error
    assert len(written(out)["images"]) == 3


def test_resume_refuses_a_model_file_that_has_changed(mosaic, pairs, out, warm_model):
    mosaic("predict", pairs, "--model", warm_model, "-o", out)
    warm_model.write_text("second")
    assert "model_sha256 was" in mosaic("predict", pairs, "--model", warm_model, "-o", out, "--resume").error


def test_one_pixel_and_black_bands(mosaic, tmp_path, out, warm_model):
    folder = add_pair(tmp_path / "in", "dot", (1, 1), warm=False)
    for band, shape in [("vi", (40, 50, 3)), ("ir", (40, 50))]:
        write_image(folder / band / "black.png", np.zeros(shape, np.uint8))
    assert mosaic("predict", folder, "--model", warm_model, "-o", out).status == 0
    assert [read_image(out / f"masks/{name}.png").shape for name in ("dot", "black")] == [(1, 1), (40, 50)]


def test_two_videos_give_a_video_and_a_record_for_each_frame(mosaic, tmp_path, out, warm_model):
    street = render_street(0, (96, 200)).pair
    thermal = cv2.cvtColor(to_display(street.thermal.values), cv2.COLOR_GRAY2RGB)
    for name, band, moves in [("rgb", street.rgb, range(20)), ("ir", thermal, [*range(6), *[5] * 9, *range(15, 20)])]:
        with VideoWriter(tmp_path / f"{name}.webm", 10) as video:
            for step in moves:
                video.write(band[:, 3 * step : 3 * step + 128])
    words = ["predict", "--rgb", tmp_path / "rgb.webm", "--ir", tmp_path / "ir.webm", "--model", warm_model, "-o", out]
    run = mosaic(*words)
    assert run.status == 0
    assert [image["time"] for image in written(out)["images"]] == pytest.approx(np.arange(20) / 10)
    assert [image["frozen"] for image in written(out)["images"]][2::8] == [False, True, False]
    assert [frame.pixels.shape for frame in Video(out / "overlay.webm").frames()] == [(96, 256, 3)] * 20
    assert len(list(out.glob("masks/*/*.png"))) == 20
    assert len(list(out.glob("report/*-small.jpg"))) == 2
    assert not list(out.glob(".mosaic/**/*.jpg"))
    page = (out / "index.html").read_text()
    assert all("is frozen" in told for told in (run.stderr, page, str(written(out)["info"]["notes"])))
    assert mosaic(*words, "--resume").status == 0
    assert (out / "index.html").read_text() == page
    next(out.glob("masks/*/*.png")).unlink()
    assert mosaic(*words, "--resume").status == 0
    (out / "overlay.webm").unlink()
    assert "--overwrite" in mosaic(*words, "--resume").error
    (tmp_path / "ir.webm").touch()
    assert "have changed" in mosaic(*words, "--resume").error


def test_rig_none_is_recorded(mosaic, pairs, out):
    assert mosaic("predict", pairs, "--model", "none", "--rig", "none", "-o", out).status == 0
    assert written(out)["info"]["rig"] == "none"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_in_another_encoding(mosaic, tmp_path, out):
    write_image(tmp_path / "in" / os.fsdecode(b"caf\xe9.png"), np.zeros((9, 9), np.uint8))
    assert mosaic("predict", tmp_path / "in", "--model", "none", "-o", out).status == 0
    assert "caf" in mosaic("inspect", tmp_path / "in").stdout


def test_boxes_fit_the_visible_file_that_they_name(mosaic, tmp_path, out, warm_model):
    folder = add_pair(tmp_path / "in", "a")
    write_image(folder / "vi/a.jpg", np.full((150, 200, 3), (60, 30, 20), np.uint8))
    rgb_from_thermal = translation(30, 20) @ resizing((45, 61), (90, 122))
    Rig(np.linalg.inv(rgb_from_thermal), (150, 200), (45, 61)).save(tmp_path / "rig.json")
    mosaic("predict", folder, "--rig", tmp_path / "rig.json", "--model", warm_model, "--hotspots", 5, "-o", out)
    coco = COCO(out / "detections.json")
    assert [coco.imgs[1][key] for key in ("file_name", "width", "height")] == ["vi/a.jpg", 200, 150]
    assert coco.imgs[1]["hotspots"][0]["bbox"] == [70, 40, 16, 16]
    assert coco.anns[1]["bbox"] == pytest.approx([70, 40, 16, 16], abs=2)
    assert coco.loadRes(str(out / "results.json")).anns[1]["bbox"] == coco.anns[1]["bbox"]
    assert (coco.dataset["licenses"], coco.anns[1]["segmentation"]) == ([], [])


@pytest.mark.parametrize(("shown_hw", "is_written"), [((120, 160), False), ((160, 120), True)])
def test_boxes_fit_a_cameras_own_picture(tmp_path, shown_hw, is_written):
    write_image(file := tmp_path / "a.jpg", np.zeros((*shown_hw, 3), np.uint8))
    pair = Pair(None, np.zeros((60, 80), np.uint16), name="a", file_name="a.jpg")
    named = NamedFile.of(pair, Match("a", None, file))
    expected = ("frames/a.jpg", (60, 80), (1, 2, 3, 4)) if is_written else ("a.jpg", shown_hw, (2, 4, 6, 8))
    assert (named.name, named.size_hw, named.box(pair, (1, 2, 3, 4))) == expected


def test_classes_choose_boxes_and_masks(mosaic, pairs, out, warm_model):
    words = ["predict", pairs, "--model", warm_model, "-o", out, "--overwrite", "--classes"]
    for names, count in [("Pedestrian, car", 2), ("car", 0)]:
        mosaic(*words, names)
        assert (len(written(out)["annotations"]), read_image(out / "masks/a.1.png").max()) == (count, count)
    assert "It has: car, person." in mosaic(*words, "boat").error


def test_a_part_of_a_video_keeps_its_times(mosaic, tmp_path, out, warm_model):
    with VideoWriter(tmp_path / "a.webm", 10) as video:
        for level in range(40):
            video.write(np.full((32, 32, 3), (4 * level, 90, 20), np.uint8))
    mosaic(
        "predict",
        "--rgb",
        tmp_path / "a.webm",
        "--model",
        warm_model,
        "--start",
        1,
        "--end",
        3,
        "--every",
        5,
        "-o",
        out,
    )
    assert [image["time"] for image in written(out)["images"]] == [1, 1.5, 2, 2.5]
    assert [frame.time for frame in Video(out / "overlay.webm").frames()] == pytest.approx([0, 0.5, 1, 1.5])
    assert re.findall(r'"seek": ([\d.]+)', (out / "index.html").read_text()) == ["0.002", "1.002"]


def test_a_folder_in_which_every_frame_fails_leaves_the_earlier_result(mosaic, tmp_path):
    for name in "ab":
        write_image(tmp_path / f"ir/{name}.png", np.random.default_rng(0).integers(256, size=(32, 40), dtype=np.uint8))
    command = ["predict", "--ir", tmp_path / "ir", "--model", "none", "-o", tmp_path / "out"]
    assert mosaic(*command).status == 0
    before = (tmp_path / "out/detections.json").read_bytes()
    assert "no frame can be used" in mosaic(*command, "--hotspots", 5, "--overwrite").error
    assert (tmp_path / "out/detections.json").read_bytes() == before
