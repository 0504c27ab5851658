from contextlib import suppress

import numpy as np
import pytest

from mosaic_ir.datasets.names import NameIndex
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.labels.coco import read_coco
from mosaic_ir.formats.labels.masks import read_class_ids
from mosaic_ir.formats.labels.voc import is_difficult, read_voc
from mosaic_ir.formats.labels.yolo import read_yolo
from tests.datasets import downloads as made
from tests.datasets.downloads import save


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2 0.5 0.5 0.1 0.1", "class 2"),
        ("-1 0.5 0.5 0.1 0.1", "class -1"),
        ("0 320 240 50 80", "not shares"),
        ("0 0.5 nan 0.1 0.1", "not shares"),
        ("0 0.5 0.5 -0.1 0.1", "negative"),
        ("0 0.5 0.5 0.1", "neither a box nor a polygon"),
        ("0 0,5 0,5 0,1 0,1", "0,5"),
    ],
)
def test_a_bad_yolo_line_is_named(tmp_path, line, cause):
    with pytest.raises(MosaicError, match=f"line 2: .*{cause}"):
        read_yolo(save(tmp_path / "a.txt", f"1 0.5 0.5 0.1 0.1\n{line}"), ["car", "person"])


def test_a_yolo_polygon_gives_its_bounds(tmp_path):
    (box,) = read_yolo(save(tmp_path / "a.txt", "0 0.1 0.4 0.3 0.2 0.5 0.9"), ["car"])
    assert box.xyxy == (0.1, 0.2, 0.5, 0.9)


def test_difficult_objects_and_crowds_are_ignored(tmp_path):
    assert read_voc(save(tmp_path / "a.xml", made.voc(extra="<difficult>1</difficult>")), is_difficult)[0].ignored
    labels = made.coco(["a.jpg"])
    labels["annotations"][1]["iscrowd"] = 1
    assert [box.ignored for box in read_coco(save(tmp_path / "a.json", labels)).frames["a.jpg"].boxes] == [False, True]


@pytest.mark.parametrize(
    ("content", "read"),
    [
        (made.voc(), read_voc),
        (made.coco(["a", "b"]), read_coco),
        (made.yolo(["car", "person"]), lambda path: read_yolo(path, "ab")),
    ],
    ids=["voc", "coco", "yolo"],
)
def test_damage_is_read_or_refused_but_never_a_crash(tmp_path, content, read):
    path, rng, survived = save(tmp_path / "labels", content), np.random.default_rng(0), 0
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    for _ in range(300):
        damaged = whole.copy()
        damaged[rng.integers(len(whole))] = rng.choice(list(b'019-e. "<>{}\n\0\xff'))
        path.write_bytes(damaged.tobytes())
        with suppress(MosaicError):
            survived += bool(read(path))
    assert 0 < survived < 300


def test_masks_of_colours_unknown_ids_or_another_size_are_refused(tmp_path):
    ids = made.mask()
    for picture, cause in ((made.bands("")[0], "colours"), (ids + 1, "class id 3"), (ids[1:], "128x95")):
        with pytest.raises(MosaicError, match=cause):
            read_class_ids(save(tmp_path / "a.png", picture), 3, ids.shape)


def test_a_name_finds_one_frame_or_none():
    index = NameIndex((name, name) for name in ("train/1", "val/1", "train/01", "v1.2"))
    entries = ("1", "01.jpg", "D:\\set\\val\\1.PNG", "test/01", "v1.2", "001")
    assert [index.find(entry) for entry in entries] == [None, "train/01", "val/1", None, "v1.2", None]
