import pickle
import shutil

import cv2
import numpy as np
import pytest

from mosaic_ir.datasets.layouts import is_dataset, open_dataset
from mosaic_ir.datasets.splits import scoring_split, training_samples, validation_split
from mosaic_ir.errors import MosaicError
from tests.datasets import downloads as made
from tests.datasets.downloads import CAR, PERSON, save

BOTH = {"person": PERSON, "car": CAR}
EXPECTED = {
    made.flir: ("FLIR-aligned", {"train": 2, "validation": 2}, "validation", BOTH),
    made.llvip: ("LLVIP", {"train": 2, "test": 2}, "test", {"person": PERSON}),
    made.mfnet: ("MFNet", {"train": 2, "val": 1, "test": 2, "test_day": 1, "test_night": 1}, "test", "mask"),
    made.msrs: ("MSRS", {"train": 2, "test": 2}, "test", "mask"),
    made.m3fd_voc: ("M3FD", {"all": 2}, "all", {"People": PERSON, "Car": CAR}),
    made.m3fd_yolo: ("M3FD", {"train": 1, "val": 1}, "val", {"People": PERSON, "Car": CAR}),
    made.kaist: ("KAIST", {"train": 2, "test": 2}, "test", {"person": PERSON}),
    made.vt1000: ("VT1000", {"all": 2}, "all", "saliency"),
    made.vt5000: ("VT5000", {"train": 2, "test": 2}, "test", "saliency"),
    made.own_coco: ("pairs", {"train": 2, "val": 2}, "val", BOTH),
    made.own_voc: ("pairs", {"all": 2}, "all", BOTH),
    made.own_yolo: ("pairs", {"train": 2, "val": 2}, "val", BOTH),
    made.own_masks: ("pairs", {"all": 2}, "all", "mask"),
}


def first(root, split):
    return open_dataset(root).splits[split][0].load()


@pytest.mark.parametrize("make", made.LAYOUTS)
def test_each_layout_is_recognised_and_read(tmp_path, make):
    layout, counts, scored, labels = EXPECTED[make]
    dataset = pickle.loads(pickle.dumps(open_dataset(make(tmp_path / make.__name__))))
    assert is_dataset(dataset.root)
    assert (dataset.layout, dataset.problems, scoring_split(dataset)) == (layout, (), scored)
    assert {split: len(samples) for split, samples in dataset.splits.items()} == counts

    example = dataset.splits[scored][0].load()
    heat = example.pair.thermal.values
    assert heat[made.mask() == 2].mean() > heat[made.mask() == 1].mean() + 50 > heat[made.mask() == 0].mean() + 100
    if labels == "mask":
        assert np.array_equal(example.mask, made.mask())
        assert dataset.mask_classes[1:3] == ("car", "person")
    elif labels == "saliency":
        assert np.array_equal(example.saliency, made.mask() == 2)
    else:
        counted = ~example.boxes.ignored
        assert [dataset.box_classes[label] for label in example.boxes.labels[counted]] == list(labels)
        np.testing.assert_allclose(example.boxes.xyxy[counted], list(labels.values()), atol=1e-4)


@pytest.mark.parametrize(
    ("make", "split", "nights"),
    [
        (made.kaist, "test", [False, True]),
        (made.msrs, "test", [True, False]),
        (made.mfnet, "test", [False, True]),
        (made.own_voc, "all", [False, True]),
        (made.llvip, "test", [None, None]),
    ],
)
def test_day_and_night(tmp_path, make, split, nights):
    assert [sample.night for sample in open_dataset(make(tmp_path)).splits[split]] == nights


def test_a_frame_with_nobody_in_it_is_labelled(tmp_path):
    assert open_dataset(made.llvip(tmp_path)).splits["test"][1].load().boxes.xyxy.shape == (0, 4)


def test_a_missing_yolo_file_means_no_object_unless_the_whole_split_has_none(tmp_path):
    (made.own_yolo(tmp_path) / "labels/train/a.txt").unlink()
    shutil.rmtree(tmp_path / "labels/val")
    assert len(first(tmp_path, "train").boxes.labels) == 0
    assert first(tmp_path, "val").boxes is None
    assert "there are 1" in open_dataset(tmp_path).notes[0]


def test_kaist_trains_on_the_small_people_that_it_does_not_score(tmp_path):
    made.kaist(tmp_path)
    assert first(tmp_path, "train").boxes.ignored.tolist() == [False, False, True]
    assert first(tmp_path, "test").boxes.ignored.tolist() == [False, True, True]


def test_kaist_prefers_the_improved_test_labels(tmp_path):
    people = [
        (PERSON, 0, 0),
        (PERSON, 1, 0),
        (PERSON, 2, 0),
        (PERSON, 0, 1),
        ((4, 9, 30, 80), 0, 0),
        ((9, 9, 30, 63), 0, 0),
    ]
    labels = {
        "images": [{"id": 0, "im_name": "set06/V000/I00019"}],
        "categories": [{"id": 1, "name": "person"}],
        "annotations": [
            {"image_id": 0, "category_id": 1, "bbox": made.xywh(box), "occlusion": occlusion, "ignore": ignore}
            for box, occlusion, ignore in people
        ],
    }
    save(made.kaist(tmp_path) / "KAIST_annotation.json", labels)
    assert first(tmp_path, "test").boxes.ignored.tolist() == [False, False, True, True, True, True]


def test_a_flat_fourth_channel_is_still_mfnets_thermal_band(tmp_path):
    save(made.mfnet(tmp_path) / "images/00003D.png", np.dstack([made.bands("")[0], 100 * made.mask()]))
    assert np.array_equal(first(tmp_path, "val").pair.thermal.values, 100 * made.mask())


def test_an_unknown_palette_needs_its_colour_bar(tmp_path):
    bar = cv2.resize(np.uint8([[[0, 200, 0], [200, 0, 200], [255, 255, 0]]]), (256, 4), interpolation=cv2.INTER_LINEAR)
    save(made.own_masks(tmp_path) / "ir/a.png", bar[0][made.bands("a")[1]])
    with pytest.raises(MosaicError, match="colour_bar"):
        first(tmp_path, "all")
    save(tmp_path / "colour_bar.png", bar)
    assert np.median(np.abs(first(tmp_path, "all").pair.thermal.values - made.bands("a")[1])) <= 1


def test_vt_reads_an_unknown_palette_by_its_brightness(tmp_path):
    rgb = made.bands("")[0]
    (made.vt1000(tmp_path) / "T/01.jpg").unlink()
    save(tmp_path / "T/01.png", rgb)
    assert np.array_equal(first(tmp_path, "all").pair.thermal.values, cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))


def test_splits_that_number_their_classes_differently_agree_by_name(tmp_path):
    for split, classes in (("train", ["car", "person"]), ("val", ["person", "car"])):
        made.save_pair(tmp_path / split / "vi/a.png", tmp_path / split / "ir/a.png")
        save(tmp_path / split / "labels/a.txt", made.yolo(classes))
        save(tmp_path / split / "labels/classes.txt", "\n".join(classes))
    assert first(tmp_path, "train").boxes.labels.tolist() == first(tmp_path, "val").boxes.labels.tolist() == [1, 0]


def test_two_typings_of_a_class_are_one_class(tmp_path):
    save(made.m3fd_voc(tmp_path) / "Annotation/00000.xml", made.voc([("car", CAR)]))
    assert open_dataset(tmp_path).box_classes == ("Car", "People")
    assert first(tmp_path, "all").boxes.labels.tolist() == [0]


def test_held_out_frames_are_never_trained_on(tmp_path):
    save(made.mfnet(tmp_path) / "train.txt", "00001D\n00003D\n00005N\n00001D\n")
    dataset = open_dataset(tmp_path)
    assert [sample.name for sample in training_samples(dataset)] == ["00001D"]
    assert validation_split(dataset) == "val"


def test_a_test_split_is_neither_watched_nor_trained_on(tmp_path):
    assert validation_split(open_dataset(made.msrs(tmp_path))) is None
    shutil.rmtree(tmp_path / "train")
    with pytest.raises(MosaicError, match="Add a split called train"):
        training_samples(open_dataset(tmp_path))


def test_what_would_be_a_guess_is_refused(tmp_path):
    (made.m3fd_yolo(tmp_path / "m3fd") / "classes.txt").unlink()
    made.vt1000(tmp_path / "vt/VT821")
    made.vt1000(tmp_path / "vt/VT1000")
    save(tmp_path / "one-band/images/a.png", made.mask())
    for folder, cause in (("m3fd", "classes.txt"), ("vt", "several data sets"), ("one-band", "no known layout")):
        with pytest.raises(MosaicError, match=cause):
            open_dataset(tmp_path / folder)


def test_unlabelled_pairs_are_no_data_set(tmp_path):
    made.save_pair(tmp_path / "vi/a.png", tmp_path / "ir/a.png")
    made.save_pair(tmp_path / "W/a.png", tmp_path / "T/a.png")
    assert not is_dataset(tmp_path)


@pytest.mark.parametrize("make", made.LAYOUTS)
def test_files_saved_on_windows_or_a_mac_read_the_same(tmp_path, make):
    def contents():
        dataset = open_dataset(tmp_path)
        boxes = [sample.load().boxes for samples in dataset.splits.values() for sample in samples]
        return (
            dataset.box_classes,
            dataset.mask_classes,
            dataset.problems,
            [each and each.xyxy.tolist() for each in boxes],
        )

    make(tmp_path)
    clean = contents()
    for path in list(filter(lambda path: path.is_file(), tmp_path.rglob("*"))):
        if path.suffix in (".txt", ".xml", ".json", ".yaml"):
            save(path, "\ufeff" + path.read_text().replace("\n", " \r\n") + "\r\n\r\n")
        save(path.with_name(f"._{path.name}"), "\0\5\26\7")
    assert contents() == clean


@pytest.mark.parametrize("make", made.LAYOUTS)
def test_tiny_trains_on_each_layout_and_is_scored_there(mosaic, tmp_path, make):
    data, run = make(tmp_path / "data"), tmp_path / "run"
    trained = mosaic("train", "tiny", "--data", data, "--set", "steps=2", "-o", run)
    assert trained.status == 0, trained.stderr
    scored = mosaic("eval", "--model", run / "model.safetensors", "--data", data, "--bands", "ir", "--size", 64)
    assert scored.status == 0, scored.stderr
    labels = EXPECTED[make][3]
    assert ("mIoU" if labels == "mask" else "adpE" if labels == "saliency" else "AP50") in scored.stdout
