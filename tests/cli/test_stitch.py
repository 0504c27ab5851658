import csv
import json
import shutil

import cv2
import numpy as np
import pytest

from mosaic_ir import MosaicError, read_thermal
from mosaic_ir.batch.video_spool import VideoSpool
from mosaic_ir.datasets.synthetic.street import render_street
from mosaic_ir.formats.bands import write_thermal
from mosaic_ir.formats.images import write_image
from mosaic_ir.formats.video import Video
from mosaic_ir.models.model_file import find_model
from tests.stitching.scenes import SIZE_HW, picture, pose, scene, shoot

PLACES = {"left": pose(10, 40), "right": pose(150, 46, 3)}


def save(folder, view):
    write_image(folder / "vi" / f"{view.name}.png", view.rgb)
    write_thermal(folder / "ir" / f"{view.name}.tiff", view.thermal)


@pytest.fixture
def views(tmp_path):
    rgb, heat = scene(0)
    heat[120:170, 330:350] = 40
    for name, place in PLACES.items():
        save(tmp_path / "views", shoot((rgb, heat), place, name))
    return tmp_path / "views"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def names(folder):
    return {path.name for path in folder.iterdir() if path.is_file()}


def test_all_files_are_written_and_an_earlier_result_is_kept_or_wholly_replaced(mosaic, views, out):
    assert mosaic("stitch", views, "-o", out).status == 0
    assert names(out) == {"fused.png", "rgb.png", "thermal.tiff", "valid.png", "layout.json", "index.html"}
    thermal = read_thermal(out / "thermal.tiff")
    assert (thermal.unit, np.nanmax(thermal.values)) == ("celsius", 40)
    np.testing.assert_array_equal(cv2.imread(str(out / "valid.png"), 0) > 0, np.isfinite(thermal.values))
    assert "--overwrite" in mosaic("stitch", views, "-o", out).error
    (out / "mine.txt").write_text("keep")
    assert mosaic("stitch", "--ir", views / "ir", "-o", out, "--overwrite").status == 0
    assert names(out) == {"fused.png", "thermal.tiff", "valid.png", "layout.json", "index.html", "mine.txt"}


def test_dropped_and_damaged_views_are_named_and_the_rest_is_stitched(mosaic, views, out):
    for name in ("stranger", "broken"):
        save(views, shoot(scene(5), pose(0, 0), name))
    (views / "vi/broken.png").write_bytes(b"\x89PNG")
    run = mosaic("stitch", views, "-o", out, "--method", "features")
    page = (out / "index.html").read_text()
    assert run.status == 1
    assert all(name in text for name in ("stranger", "broken") for text in (run.stderr, page))
    assert str(views) not in page + (out / "layout.json").read_text()


def test_a_refusal_writes_nothing(mosaic, views, out):
    save(views, shoot(scene(5), pose(0, 0), "right"))
    assert "left and right do not link up" in mosaic("stitch", views, "-o", out, "--method", "features").error
    assert not out.exists()


def test_predict_answers_in_the_panoramas_pixels(mosaic, views, out, warm_model):
    assert mosaic("stitch", views, "-o", out, "--predict", "--model", warm_model).status == 0
    (found,) = json.loads((out / "detections.json").read_text())["annotations"]
    np.testing.assert_allclose(found["bbox"], [320, 82, 20, 50], atol=3)
    assert found["highest"] == 40
    assert cv2.imread(str(out / "masks/panorama.png")).shape == cv2.imread(str(out / "fused.png")).shape


def test_hot_spots_are_listed_and_neither_seams_nor_borders_are(mosaic, views, out):
    rgb, heat = scene(0)
    heat[120:170, 330:350] = 40
    save(views, shoot((rgb, heat), PLACES["left"], "left", drift=12))
    assert mosaic("stitch", "--ir", views / "ir", "-o", out, "--hotspots", 10).status == 0
    (spot,) = csv.DictReader((out / "hotspots.csv").read_text("utf-8-sig").splitlines())
    assert float(spot["highest"]) == 40
    assert "Seams" in (out / "index.html").read_text()
    assert "measured values" in mosaic("stitch", "--rgb", views / "vi", "-o", out, "--hotspots", 5, "--overwrite").error


def test_a_layout_places_views_that_could_not_be_linked(mosaic, views, out, tmp_path):
    mosaic("stitch", views, "-o", out)
    save(views, shoot(scene(5), pose(0, 0), "right"))
    again = "stitch", views, "--layout", out / "layout.json", "-o", tmp_path / "again", "--overwrite"
    assert mosaic(*again).status == 0
    assert (tmp_path / "again/valid.png").read_bytes() == (out / "valid.png").read_bytes()
    save(views, shoot(scene(5), pose(0, 0), "third"))
    assert "is for 2 views, not 3" in mosaic(*again).error


def test_a_runs_networks_are_taken_by_their_kind(mosaic, out, tmp_path, monkeypatch):
    from mosaic_ir.models.stored import StoredNetwork

    street, run, loaded = render_street(3, (300, 520), night=False).pair, tmp_path / "run", []
    for name, place in {"left": pose(20, 40), "right": pose(160, 46, 2)}.items():
        save(tmp_path / "views", shoot((street.rgb.astype(np.float32), street.thermal.values), place, name))
    command = "stitch", tmp_path / "views", "-o", out, "--networks", run, "--method"
    assert "Add --method network" in mosaic(*command, "auto").error
    assert "is no folder" in mosaic(*command, "network").error
    run.mkdir()
    assert "holds no homography" in mosaic(*command, "network").error

    for stem, kind in {"a": "reconstruction", "b": "fusion", "c": "homography"}.items():
        shutil.copy(find_model(kind), run / f"{stem}.safetensors")
    load = StoredNetwork.load.__func__
    spy = classmethod(lambda cls, path, device: loaded.append(path.stem) or load(cls, path, device))
    monkeypatch.setattr(StoredNetwork, "load", spy)
    assert mosaic(*command, "network").status == 0
    assert sorted(loaded) == ["a", "b", "c"]

    (run / "a.safetensors").unlink()
    assert mosaic(*command, "network", "--overwrite").status == 0
    shutil.copy(run / "b.safetensors", run / "a.safetensors")
    assert "both fusion models" in mosaic(*command, "network").error


def film(folder, name, fps, seconds):
    """A warm block crosses the scene at 100 pixels a second."""
    writers, bands = [], scene(0)
    for band in ("vi", "ir"):
        (folder / band).mkdir(parents=True, exist_ok=True)
        path = str(folder / band / f"{name}.avi")
        writers.append(cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"MJPG"), fps, SIZE_HW[::-1]))
    for index in range(round(fps * seconds)):
        heat, left = bands[1].copy(), 300 + round(100 * index / fps)
        heat[120:170, left : left + 20] = 50
        view = shoot((bands[0], heat), PLACES[name])
        writers[0].write(view.rgb)
        writers[1].write(np.dstack([picture(view.thermal.values * 5)] * 3))
    for writer in writers:
        writer.release()


def test_a_fixed_rigs_videos_become_one_wide_video_paired_by_time(mosaic, views, out, tmp_path):
    mosaic("stitch", views, "-o", out)
    film(tmp_path / "rig", "left", 5, 0.8)
    film(tmp_path / "rig", "right", 10, 0.8)
    assert mosaic("stitch", tmp_path / "rig", "--layout", out / "layout.json", "-o", tmp_path / "wide").status == 0
    frames = [frame.pixels for frame in Video(tmp_path / "wide/fused.webm").frames()]
    middles = [np.median(np.nonzero(frame[95:120].mean(axis=(0, 2)) > 190)) for frame in frames]
    np.testing.assert_allclose(middles, [300, 320, 340, 360], atol=3)


def test_a_stopped_video_is_carried_on_and_only_with_its_own_files(mosaic, out, tmp_path, monkeypatch):
    for name in PLACES:
        film(tmp_path / "rig", name, 5, 0.8)
    add, added = VideoSpool.add, []

    def fill_the_disk_once(spool, name, frame):
        added.append(name)
        if len(added) == 3:
            raise MosaicError("no room")
        add(spool, name, frame)

    monkeypatch.setattr(VideoSpool, "add", fill_the_disk_once)
    command = "stitch", "--rgb", tmp_path / "rig/vi", "-o", out
    assert "no room" in mosaic(*command, "--crop").error
    assert "crop was True" in mosaic(*command, "--resume").error
    assert mosaic(*command, "--crop", "--resume").status == 0
    assert [int(name[-6:]) for name in added] == [0, 1, 2, 2, 3]
    np.testing.assert_allclose([frame.time for frame in Video(out / "fused.webm").frames()], [0, 0.2, 0.4, 0.6])
    film(tmp_path / "rig", "right", 5, 1)
    assert "checksum" in mosaic(*command, "--crop", "--resume").error


def test_videos_need_no_layout_and_one_that_ends_early_is_reported(mosaic, out, tmp_path):
    film(tmp_path / "rig", "left", 2, 1)
    film(tmp_path / "rig", "right", 2, 3)
    run = mosaic("stitch", tmp_path / "rig", "-o", out)
    assert (run.status, names(out)) == (1, {"fused.webm", "layout.json", "index.html"})
    assert "goes on after left ends at 1.0 s" in run.stderr
    assert "one recording" in mosaic("stitch", "--ir", tmp_path / "rig/ir/left.avi", "-o", tmp_path / "one").error
