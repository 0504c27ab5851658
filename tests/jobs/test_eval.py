import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mosaic_ir import Predictor, load_model
from mosaic_ir.metrics import published
from tests.datasets import downloads as made
from tests.datasets.downloads import save

TWO_PROCESSES = "--standalone --local-addr=127.0.0.1 --nproc-per-node=2 --no-python"


@pytest.fixture
def score(mosaic, tmp_path):
    def run(data, *words, status=0):
        done = mosaic("eval", "--data", data, *words, "-o", tmp_path / "out", "--overwrite")
        assert done.status == status, done.stderr
        return json.loads((tmp_path / "out/metrics.json").read_text())

    return run


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A data set with boxes and masks, by day and by night, and a tiny model that has begun to learn it."""
    from mosaic_ir.jobs.train import train
    from mosaic_ir.training.recipe_file import read_recipe

    folder = tmp_path_factory.mktemp("trained")
    data = made.msrs(folder / "data")
    made.save_pair(data / "test/vi/00056D.png", data / "test/ir/00056D.png")
    save(data / "classes.txt", "car\nperson")
    for path in data.glob("*/ir/*"):
        save(path.parent.parent / f"labels/{path.stem}.txt", made.yolo(["car", "person"]))
    train(read_recipe("tiny", ["steps=12"]), [data], folder / "run", "cpu", False, False)
    return data, folder / "run/model.safetensors"


def overall(metrics):
    return metrics["results"][0]["scores"]


def test_a_model_is_scored_on_each_band_by_day_and_night(score, trained, tmp_path):
    data, model = trained
    metrics = score(data, "--model", model, "--size", 128)
    assert [(row["bands"], row["time"], row["frames"]) for row in metrics["results"]] == [
        (bands, *time) for bands in ("both", "ir", "rgb", "shifted") for time in (("all", 3), ("day", 2), ("night", 1))
    ]
    assert (metrics["data"]["split"], metrics["data"]["box_classes"]) == ("test", ["car", "person"])
    assert (metrics["model"]["name"], metrics["model"]["size"], metrics["paper"]) == ("model.safetensors", 128, None)
    assert "thermal alone" in (tmp_path / "out/index.html").read_text()


def test_each_row_gives_the_model_the_bands_that_it_names(score, trained, monkeypatch):
    seen, real = [], Predictor.predict_many
    monkeypatch.setattr(
        Predictor, "predict_many", lambda self, pairs, *rest: seen.append(pairs) or real(self, pairs, *rest)
    )
    score(trained[0], "--model", trained[1], "--shift", 5)
    both, thermal, visible, shifted = seen[0]
    assert thermal.rgb is None and visible.thermal is None and shifted.thermal is both.thermal
    assert np.array_equal(shifted.rgb[5:, 5:], both.rgb[:-5, :-5])


def test_the_files_of_predict_score_as_the_model_does(mosaic, score, trained, tmp_path):
    data, model = trained
    bands = "--rgb", data / "test/vi", "--ir", data / "test/ir"
    assert mosaic("predict", *bands, "--model", model, "--min-score", 0.01, "-o", tmp_path / "found").status == 0
    direct = overall(score(data, "--model", model, "--bands", "both"))
    assert direct["mIoU"] > 0
    assert overall(score(data, "--predictions", tmp_path / "found")) == pytest.approx(direct, abs=0.05)


def test_two_processes_give_the_scores_of_one(score, trained, tmp_path):
    data, model = trained
    launch = [sys.executable, "-m", "torch.distributed.run", *TWO_PROCESSES.split()]
    command = [Path(sys.executable).with_name("mosaic"), "eval", "--data", data, "--model", model, "--device", "cpu"]
    done = subprocess.run([*launch, *command, "-o", tmp_path / "two"], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Scores") == 1
    assert json.loads((tmp_path / "two/metrics.json").read_text()) == score(data, "--model", model, "--device", "cpu")


def test_a_model_trained_on_msrs_is_not_compared_on_mfnet(score, trained, tmp_path, monkeypatch):
    model = load_model(trained[1])
    model.card = {"data": "The training split of MSRS (frames from MFNet)"}
    monkeypatch.setattr("mosaic_ir.inference.loading.load_model", lambda *_, **__: model)
    monkeypatch.setattr(published, "PAPER", [replace(row, frames=2) for row in published.PAPER])
    metrics = score(made.mfnet(tmp_path / "data"), "--model", trained[1])
    assert metrics["paper"] is None
    assert any("trained on MSRS" in note for note in metrics["notes"])


def test_the_papers_figure_stands_only_beside_its_whole_test_set(score, tmp_path, monkeypatch):
    data = made.flir(tmp_path / "data")
    names = [f"FLIR_{number:05}_PreviewData.jpeg" for number in (2, 3, 8864, 8865)]
    found = "--predictions", save(tmp_path / "found.json", made.coco(names))
    assert score(data, *found)["paper"] is None
    monkeypatch.setattr(published, "PAPER", [replace(row, frames=2) for row in published.PAPER])
    assert score(data, *found)["paper"]["mAP"] == 48.9
    assert score(data, *found, "--split", "train")["paper"] is None


def test_result_files_in_each_form(score, tmp_path):
    data = made.own_coco(tmp_path / "data")
    results = [item | {"score": 0.9} for item in made.coco("cd")["annotations"][:3]]
    save(tmp_path / "yolo/c.txt", made.yolo(["person", "car"], " 0.9"))
    save(tmp_path / "yolo/d.txt", made.yolo(["person", "car"], " 0.9").splitlines()[0])
    save(tmp_path / "yolo/classes.txt", "Pedestrian\ncar")
    whole = made.coco(["c.jpg", "d.jpg"]) | {"annotations": results}
    for found in (save(tmp_path / "list.json", results), save(tmp_path / "whole.json", whole), tmp_path / "yolo"):
        scores = overall(score(data, "--predictions", found))
        assert (scores["AP50/person"], scores["AP50/car"]) == pytest.approx((100, 100 * 51 / 101))


def test_misses_and_false_boxes_are_counted_at_the_score_of_predict_and_shown_worst_first(score, tmp_path):
    data = made.own_coco(tmp_path / "data")
    found = made.coco(["c.jpg", "d.jpg"])
    for item, sureness in zip(found["annotations"], (0.3, 0.9, 0.4, 0.9), strict=True):
        item["score"] = sureness
    found["annotations"].append(found["annotations"][2] | {"category_id": 7, "score": 0.6})
    metrics = score(data, "--predictions", save(tmp_path / "found.json", found))
    scores = overall(metrics)
    assert (scores["AP50"], scores["recall/person"], scores["recall/car"]) == (100, 0, 100)
    assert {"labelled": "person", "found": "car", "count": 1} in metrics["errors"]["confusion"]
    assert "would raise F1 on these frames from 57.1 to 88.9" in metrics["notes"][0]
    page = (tmp_path / "out/index.html").read_text()
    assert page.index('"name": "d"') < page.index('"name": "c"')
    assert (page.count('"label": "missed person"'), page.count('"label": "false car"')) == (2, 1)
    assert overall(score(data, "--predictions", tmp_path / "found.json", "--min-score", 0.2))["recall"] == 100


def test_the_gallery_shows_the_labels_that_are_ignored(score, tmp_path):
    data, labels = tmp_path / "data", made.coco(["c.jpg"])
    labels["annotations"][1]["iscrowd"] = 1
    save(data / "images/c.jpg", np.zeros((96, 128, 3), np.uint8))
    save(data / "annotations.json", labels)
    score(data, "--predictions", save(tmp_path / "found.json", [labels["annotations"][0] | {"score": 0.1}]))
    page = (tmp_path / "out/index.html").read_text()
    assert (page.count('"label": "missed person"'), page.count('"label": "ignored car"')) == (1, 1)


def test_all_splits_can_be_scored_together(score, tmp_path):
    data = made.own_coco(tmp_path / "data")
    found = save(tmp_path / "yolo/c.txt", made.yolo(["person", "car"], " 0.9")).parent
    frames = [score(data, "--predictions", found, *words)["data"]["frames"] for words in ([], ["--split", "all"])]
    assert frames == [2, 4]


def test_kaist_results_give_the_miss_rate(score, tmp_path):
    found = save(tmp_path / "found.txt", "1,16,12,24,72,0.9\r\n2,64,48,48,24,0.95\r\n")
    rows = score(made.kaist(tmp_path / "data"), "--predictions", found)["results"]
    assert {row["time"]: row["scores"]["MR"] for row in rows} == pytest.approx({"all": 50, "day": 0, "night": 100})


def test_saliency_maps_may_have_the_networks_size(score, tmp_path):
    for name in ("1", "01"):
        save(tmp_path / f"maps/{name}.png", np.uint8(255 * (made.mask() == 2)).repeat(2, 0).repeat(2, 1))
    scores = overall(score(made.vt1000(tmp_path / "data"), "--predictions", tmp_path / "maps"))
    assert scores == pytest.approx({"S": 1, "adpE": 1, "adpF": 1, "MAE": 0}, abs=1e-3)


def test_frames_that_cannot_be_scored_are_listed_without_their_folder(score, tmp_path):
    save(tmp_path / "masks/00004N.png", made.mask())
    metrics = score(made.msrs(tmp_path / "data"), "--predictions", tmp_path / "masks", status=1)
    assert overall(metrics)["mIoU"] == 100
    assert [problem["name"] for problem in metrics["not_processed"]] == ["00055D"]
    assert "Only 1 of the split's 2 frames were scored." in metrics["notes"]
    assert not any(str(tmp_path) in path.read_text() for path in (tmp_path / "out").glob("[!.]*.*"))


@pytest.mark.parametrize(("model", "metric"), [("auto", "Qabf"), ("homography", "corner error")])
def test_fusion_and_placement_need_no_labels(score, tmp_path, model, metric):
    made.save_pair(tmp_path / "data/vi/a.png", tmp_path / "data/ir/a.png")
    assert overall(score(tmp_path / "data", "--model", model))[metric] > 0


def test_refusals(mosaic, trained, tmp_path):
    data, model = trained
    other = made.own_yolo(tmp_path / "other")
    save(other / "data.yaml", "names: [boar, deer]")
    for words, cause in (
        ((data, "--split", "val"), "Choose with --split: test, train"),
        ((data, "--bands", "uv"), "Choose from both, ir"),
        ((data, "--predictions", "x.json"), "Leave out --model"),
        ((data, "-o", save(tmp_path / "taken/metrics.json", "{}").parent), "--overwrite"),
        ((other,), "labels boar, deer"),
        ((made.vt1000(tmp_path / "vt"),), "no such labels"),
        ((made.own_masks(tmp_path / "thermal"), "--bands", "rgb"), "Use --bands ir"),
        ((tmp_path / "absent",), "not a folder"),
    ):
        assert cause in mosaic("eval", "--model", model, "--data", *words).error
    for found, cause in (
        (save(tmp_path / "numbered.json", made.coco("a")["annotations"]), "no such numbers"),
        (save(tmp_path / "foreign.json", made.coco(["z.jpg"])), "no result for these frames"),
        (save(tmp_path / "cut.json", '{"images": ['), "not in COCO's form"),
        (save(tmp_path / "short.txt", "1,2,3"), "line 1"),
    ):
        assert cause in mosaic("eval", "--data", data, "--predictions", found).error


@pytest.mark.skipif("MOSAIC_DATA" not in os.environ, reason="needs KAIST's test labels")
@pytest.mark.parametrize(("method", "miss_rate"), [("MLPD", 7.58), ("MBNet", 8.13)])
def test_published_kaist_miss_rates(score, method, miss_rate):
    data = Path(os.environ["MOSAIC_DATA"], "reference/kaist")
    assert round(overall(score(data, "--predictions", data / f"{method}_result.txt"))["MR"], 2) == miss_rate
