"""The pretrained models are stood in for: every outline fills the middle of its box."""

import numpy as np
import pytest

from mosaic_ir.classes import IGNORE
from mosaic_ir.datasets.layouts import open_dataset
from mosaic_ir.formats.images import write_image
from mosaic_ir.formats.labels.box import Box
from mosaic_ir.formats.labels.voc import write_voc
from mosaic_ir.results import Detections


def outlines(picture, boxes):
    owners = np.full(picture.shape[:2], -1, np.int32)
    for index, (left, top, right, bottom) in enumerate(boxes.round().astype(int)):
        owners[top + 2 : bottom - 2, left + 2 : right - 2] = index
    return owners


def finds(*_):
    boxes = np.float32([[0, 0, 40, 30], [50, 0, 70, 20], [50, 40, 60, 60]])
    return Detections(boxes, np.array([0.99, 0.99, 0.8]), np.array([0, 0, 1]), ("car", "person"))


@pytest.fixture
def prepared(mosaic, monkeypatch, tmp_path):
    monkeypatch.setattr("mosaic_ir.jobs.prepare.Outliner", lambda _: outlines)
    monkeypatch.setattr("mosaic_ir.jobs.prepare.CocoDetector", lambda _: finds)

    def run(source, written=None):
        assert mosaic("prepare", f"--{source}", tmp_path / source, "-o", tmp_path / "out").status == 0
        dataset = open_dataset(tmp_path / "out" / (written or source))
        return dataset, {sample.name: sample.load() for samples in dataset.splits.values() for sample in samples}

    return run


GREY = np.random.default_rng(0).integers(256, size=(64, 80), dtype=np.uint8)
COLOUR = np.dstack([GREY, GREY[::-1], GREY[:, ::-1]])


def test_msrs_keeps_its_own_masks_and_gets_tight_and_missing_cars(prepared, tmp_path):
    home = tmp_path / "msrs/train"
    for name in ("00100D", "00510D"):
        write_image(home / f"vi/{name}.png", COLOUR)
        write_image(home / f"ir/{name}.png", GREY)
        (home / "labels").mkdir(exist_ok=True)
        (home / f"labels/{name}.txt").write_text("0 0.25 0.25 0.5 0.5")
    (home / "classes.txt").write_text("car")
    write_image(home / "Segmentation_labels/00100D.png", GREY % 9)
    dataset, examples = prepared("msrs")
    assert [sample.name for sample in dataset.splits["val"]] == ["00510D"]
    assert np.array_equal(examples["00100D"].mask, GREY % 9)
    made = examples["00510D"]
    assert made.boxes.xyxy[:2].tolist() == [[2, 2, 38, 30], [52, 2, 68, 18]]
    assert made.boxes.ignored.tolist() == [False, False, True]
    assert made.mask[[10, 0, 50], [10, 0, 20]].tolist() == [1, 0, IGNORE]


def test_the_bundled_models_label_road_furniture_in_thermal_training_frames(prepared, monkeypatch, tmp_path):
    chances = np.zeros((9, *GREY.shape))
    chances[0] = 1
    chances[[0, 5], :, 20:30] = 0.5
    chances[0, :, 30:40], chances[5, :, 30:40] = 0.9, 0.1
    monkeypatch.setattr("mosaic_ir.jobs.prepare.furniture.chances", lambda *_: chances)
    home = tmp_path / "msrs/train"
    (home / "labels").mkdir(parents=True)
    (home / "classes.txt").write_text("car")
    for name in ("00100D", "00510D"):
        write_image(home / f"ir/{name}.png", GREY)
        (home / f"labels/{name}.txt").write_text("0 0.25 0.25 0.5 0.5")
    _, examples = prepared("msrs", "msrs-thermal")
    assert examples["00100D"].mask[[10, 55, 55, 55], [25, 10, 25, 35]].tolist() == [1, 0, 5, IGNORE]
    assert (examples["00510D"].mask[55, :40] == IGNORE).all()  # validation is not on the models' own word


def test_voc_gives_animals_and_leaves_buses_in_doubt_and_sheep_out(prepared, tmp_path):
    for name, kinds in (("000001", ["dog", "bus", "chair"]), ("000002", ["sheep"])):
        write_image(tmp_path / f"voc/JPEGImages/{name}.jpg", COLOUR)
        boxes = [Box(kind, (25 * k, 0, 25 * k + 20, 20)) for k, kind in enumerate(kinds)]
        write_voc(tmp_path / f"voc/Annotations/{name}.xml", boxes)
    dataset, examples = prepared("voc")
    (example,) = examples.values()
    assert dataset.box_classes == ("person", "bicycle", "car", "animal")
    assert [dataset.box_classes[label] for label in example.boxes.labels] == ["animal", "car"]
    assert example.boxes.ignored.tolist() == [False, True]
    assert example.mask[10, [10, 35, 60]].tolist() == [dataset.mask_classes.index("animal"), IGNORE, 0]


def test_a_photo_of_other_things_becomes_a_pair_in_which_they_stand_out_unlabelled(prepared, tmp_path):
    for number in range(1, 9):
        write_image(tmp_path / f"voc/JPEGImages/{number:06}.jpg", np.full_like(COLOUR, 90))
        write_voc(tmp_path / f"voc/Annotations/{number:06}.xml", [Box("chair", (20, 20, 50, 50))])
    prepared("voc")
    decoys = [sample.load() for sample in open_dataset(tmp_path / "out/decoys").splits["train"]]
    assert len(decoys) == 8
    assert not any(len(decoy.boxes.labels) or decoy.mask.any() for decoy in decoys)
    heat = np.mean([decoy.pair.thermal.values for decoy in decoys], axis=0)
    assert heat[44:47, 25:45].mean() > heat[52:55, 25:45].mean() + 500
