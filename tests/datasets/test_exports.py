"""What labelling tools export, as it is unpacked."""

import shutil

import cv2
import numpy as np
import pytest

from mosaic_ir.classes import IGNORE
from mosaic_ir.datasets.layouts import is_dataset, open_dataset
from mosaic_ir.datasets.splits import scoring_split, training_samples
from mosaic_ir.errors import MosaicError
from mosaic_ir.geometry import resizing, translation
from mosaic_ir.rig import Rig
from tests.datasets import downloads as made
from tests.datasets.downloads import CAR, PERSON, save

YOLO = made.yolo(["car", "person"])
NAMES = "names: [car, person]\n"
HASHED = "a_jpg.rf.1f"
ROBOFLOW = made.coco([f"{HASHED}.jpg"])
ROBOFLOW["categories"] = [
    {"id": 0, "name": "site", "supercategory": "none"},
    *(category | {"supercategory": "site"} for category in ROBOFLOW["categories"]),
]
# Each file's content, with None for a picture. A name with {} is written for each split.
EXPORTS = {
    "Ultralytics": ("train val", {"images/{}/a.jpg": None, "labels/{}/a.txt": YOLO, "data.yaml": NAMES}),
    "Ultralytics, own names": (
        "day night",
        {
            "{}/images/a.jpg": None,
            "{}/labels/a.txt": YOLO,
            "site.yaml": f"{NAMES}train: D:\\set\\day\nval: night/images",
        },
    ),
    "Ultralytics, a folder for each band": (
        "train val",
        {"images/ir/{}/a.jpg": None, "images/visible/{}/a.jpg": None, "labels/ir/{}/a.txt": YOLO, "data.yaml": NAMES},
    ),
    "Roboflow YOLO": (
        "train valid",
        {
            f"{{}}/images/{HASHED}.jpg": None,
            f"{{}}/labels/{HASHED}.txt": YOLO,
            "data.yaml": f"train: ../train/images\nval: ../valid/images\ntest: ../test/images\n{NAMES}",
            "README.roboflow.txt": "2 images",
        },
    ),
    "Roboflow COCO": ("train valid", {f"{{}}/{HASHED}.jpg": None, "{}/_annotations.coco.json": ROBOFLOW}),
    "Roboflow VOC": ("train valid", {f"{{}}/{HASHED}.jpg": None, f"{{}}/{HASHED}.xml": made.voc()}),
    "CVAT YOLO": (
        "train valid",
        {
            "obj_{}_data/a.PNG": None,
            "obj_{}_data/a.txt": YOLO,
            "obj.names": "car\nperson",
            "train.txt": "data/obj_train_data/a.PNG",
            "valid.txt": "data/obj_valid_data/a.PNG",
        },
    ),
    "CVAT COCO": ("Train Validation", {"images/{}/a.jpg": None, "annotations/instances_{}.json": made.coco(["a.jpg"])}),
    "CVAT XML": ("all", {"images/a.jpg": None, "annotations.xml": made.cvat(["a.jpg"])}),
    "Label Studio YOLO": (
        "all",
        {"images/a.jpg": None, "labels/1a2b3c4d-a.txt": YOLO, "classes.txt": "car\nperson", "notes.json": {"info": {}}},
    ),
    "Label Studio COCO": ("all", {"images/1a__a.jpg": None, "result.json": made.coco(["images\\1a__a.jpg"])}),
    "Label Studio JSON": ("all", {"images/a.jpg": None, "project-1-at-2025.json": made.label_studio(["a.jpg"])}),
    "VOC, in its archive's folder": (
        "train val",
        {
            "VOC/JPEGImages/{}1.jpg": None,
            "VOC/Annotations/{}1.xml": made.voc(),
            "VOC/ImageSets/Main/train.txt": "train1",
            "VOC/ImageSets/Main/val.txt": "val1",
            "VOC/ImageSets/Main/train_val.txt": "val1 -1",
        },
    ),
}


def write(root, files, splits="all"):
    for name, content in ((name.format(split), content) for name, content in files.items() for split in splits.split()):
        save(root / name, made.bands(name)[1] if content is None else content)
    return root


def only(root):
    ((sample,),) = open_dataset(root).splits.values()
    return sample.load()


def one_frame(root, labels, **more):
    return write(root, {"images/a.png": None, "labels/a.txt": labels, "data.yaml": NAMES} | more)


@pytest.mark.parametrize("tool", EXPORTS)
def test_each_export_is_read_as_it_is_unpacked(tmp_path, tool):
    splits, files = EXPORTS[tool]
    write(tmp_path, files, splits)
    for path in (tmp_path, *tmp_path.glob("*.yaml")):
        dataset = open_dataset(path)
        assert is_dataset(path) and not dataset.problems and sorted(dataset.box_classes) == ["car", "person"]
        assert [len(samples) for samples in dataset.splits.values()] == [1] * len(splits.split())
        assert len(training_samples(dataset)) == 1 and not any("not used" in note for note in dataset.notes)
        example = dataset.splits[scoring_split(dataset, None if splits == "all" else "val")][0].load()
        assert example.pair.thermal and [dataset.box_classes[i] for i in example.boxes.labels] == ["person", "car"]
        np.testing.assert_allclose(example.boxes.xyxy, [PERSON, CAR], atol=1e-4)


def test_the_band_is_stated_and_can_be_overruled(tmp_path):
    assert "taken for thermal" in open_dataset(one_frame(tmp_path, YOLO)).notes[0]
    assert only(one_frame(tmp_path, YOLO, **{"data.yaml": f"{NAMES}band: Visible"})).pair.thermal is None
    save(one_frame(tmp_path, YOLO) / "images/b.png", made.bands("b")[0])
    assert [sample.parts - {"boxes"} for sample in open_dataset(tmp_path).splits["all"]] == [{"rgb"}] * 2
    with pytest.raises(MosaicError, match="thermal or visible"):
        open_dataset(one_frame(tmp_path, YOLO, **{"data.yaml": "band: uv"}))


def test_class_lists_must_agree_as_far_as_they_go(tmp_path):
    assert open_dataset(one_frame(tmp_path, YOLO, **{"classes.txt": "Car\nPerson\nbus"})).box_classes[2] == "bus"
    with pytest.raises(MosaicError, match=r"classes\.txt, but car in .*data\.yaml"):
        open_dataset(one_frame(tmp_path, YOLO, **{"classes.txt": "person\ncar"}))


def test_validating_on_the_training_frames_does_not_empty_the_training_split(tmp_path):
    dataset = open_dataset(one_frame(tmp_path, YOLO, **{"data.yaml": f"{NAMES}train: images\nval: images"}))
    assert list(dataset.splits) == ["train"] and len(training_samples(dataset)) == 1


def test_the_keypoints_that_data_yaml_declares_are_dropped(tmp_path):
    one_frame(tmp_path, made.yolo(["car", "person"], " 0.1 0.2 0.3 0.4"), **{"data.yaml": f"{NAMES}kpt_shape: [2, 2]"})
    np.testing.assert_allclose(only(tmp_path).boxes.xyxy, [PERSON, CAR], atol=1e-4)


def test_polygons_give_masks_in_which_a_plain_box_is_unknown(tmp_path):
    mask = only(one_frame(tmp_path, "1 0 0 0.5 0 0 0.5\n0 0.75 0.75 0.25 0.25")).mask
    assert (mask[5, 5], mask[40, 60], mask[72, 96]) == (2, 0, IGNORE)
    assert open_dataset(tmp_path).mask_classes == ("unlabelled", "car", "person")


def test_cvats_masks_go_by_the_colours_of_its_label_map(tmp_path):
    colours = np.uint8([[0, 0, 0], [250, 50, 83], [51, 221, 255]])
    files = {"JPEGImages/a.jpg": None, "SegmentationClass/a.png": colours[made.mask()]}
    files["labelmap.txt"] = "# label:color_rgb:parts:actions\ncar:250,50,83::\nbackground:0,0,0::\nperson:51,221,255::"
    assert np.array_equal(only(write(tmp_path, files)).mask, made.mask())


def test_dont_care_is_ignored_for_every_class(tmp_path):
    write(tmp_path, {"JPEGImages/a.jpg": None, "Annotations/a.xml": made.voc([*made.OBJECTS, ("DontCare", CAR)])})
    boxes = only(tmp_path).boxes
    assert open_dataset(tmp_path).box_classes == ("car", "person") and boxes.labels[boxes.ignored].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("size", "outcome"),
    [((256, 192), 0.5), ((0, 0), 1), ((96, 128), "turned"), ((128, 128), "128x128"), ((64, 48), "64x48")],
)
def test_a_coco_size_that_is_not_the_frames_is_mended_or_named(tmp_path, size, outcome):
    labels = made.coco(["a.png"])
    labels["images"][0] |= dict(zip(("width", "height"), size, strict=True))
    write(tmp_path, {"images/a.png": None, "annotations.json": labels})
    if isinstance(outcome, str):
        with pytest.raises(MosaicError, match=outcome):
            only(tmp_path)
    else:
        np.testing.assert_allclose(only(tmp_path).boxes.xyxy, np.multiply([PERSON, CAR], outcome))


@pytest.mark.parametrize("drawn_on", ["thermal by default", "visible by size", "visible by word", "visible by folder"])
def test_labels_follow_bands_of_different_size(tmp_path, drawn_on):
    """The thermal camera sees the middle of the visible frame, at half the resolution."""
    rig = Rig(resizing((72, 96), (36, 48)) @ translation(-16, -12), (96, 128), (36, 48))
    rgb, thermal = made.bands("a")
    small = cv2.resize(thermal[12:84, 16:112], (48, 36), interpolation=cv2.INTER_AREA)
    labels = made.coco(["a.png"])
    labels["images"][0] |= {"width": 128, "height": 96}
    files = {
        "thermal by default": {"labels/a.txt": "1 0.125 0.5 0.25 1\n0 0.75 0.6666667 0.5 0.3333333"},
        "visible by size": {"annotations.json": labels},
        "visible by word": {"labels/a.txt": YOLO, "data.yaml": f"{NAMES}band: visible"},
        "visible by folder": {"vi/labels/a.txt": YOLO},
    }[drawn_on]
    write(tmp_path, {"vi/a.png": rgb, "ir/a.png": small, "data.yaml": NAMES} | files)
    write(tmp_path, {"masks/a.png": made.mask(), "mask_classes.txt": "unlabelled\ncar\nperson"})
    rig.save(tmp_path / "rig.json")
    example = only(tmp_path)
    assert example.pair.size_hw == (72, 96) and np.array_equal(example.mask, made.mask()[12:84, 16:112])
    np.testing.assert_allclose(example.boxes.xyxy, np.subtract([PERSON, CAR], (16, 12) * 2), atol=1e-3)
    assert any("drawn on" in note for note in open_dataset(tmp_path).notes) == drawn_on.endswith(("default", "folder"))


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"labels/a.txt": YOLO, "classes.txt": "car\nperson"}, "no pictures"),
        ({"a.jpg": None, "a.txt": YOLO}, "nothing names them"),
        ({"train/a.jpg": None, "train/_annotations.csv": "filename,xmin"}, "_annotations.csv"),
        ({"a.jpg": None, "a.json": {"shapes": []}}, "a.json"),
        ({"ir/a.jpg": None, "labels.csv": "a,1"}, "labels.csv"),
        ({"ir/a.jpg": None, "Annotations/a.xml": made.voc(), "labels/a.txt": YOLO}, "a.txt, are not used"),
        ({"ir/a.jpg": None, "Annotations/a.xml": made.voc(), "old/labels/a.xml": made.voc([])}, "a.xml, are not used"),
        ({"ir/a.jpg": None, "Annotations/a.xml": made.voc(), "masks/a.png": made.mask()}, "Only the boxes are used"),
    ],
)
def test_inspect_passes_over_no_labels_in_silence(mosaic, tmp_path, files, said):
    run = mosaic("inspect", write(tmp_path, files))
    assert said in run.stdout + run.stderr


def test_notes_beside_pictures_are_no_labels(tmp_path):
    write(tmp_path, {"a.jpg": None, "a.txt": "taken at 10 m", "flight.json": {"height": 10}, "log.csv": "1,2"})
    shutil.copy(tmp_path / "a.txt", tmp_path / "README.txt")
    assert not is_dataset(tmp_path)
