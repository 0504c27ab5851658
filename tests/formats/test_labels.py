import json
from contextlib import suppress

import cv2
import numpy as np
import pytest
from pycocotools import mask as coco_mask

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.labels.box import Box, FrameLabels
from mosaic_ir.formats.labels.coco import read_coco, write_coco
from mosaic_ir.formats.labels.cvat import read_cvat
from mosaic_ir.formats.labels.label_studio import read_label_studio, write_label_studio
from mosaic_ir.formats.labels.masks import read_class_ids
from mosaic_ir.formats.labels.polygons import fill, trace
from mosaic_ir.formats.labels.voc import is_difficult, read_voc, write_voc
from mosaic_ir.formats.labels.yolo import read_yolo, write_yolo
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
        (made.cvat(["a"]), read_cvat),
        (made.label_studio(["a"]), read_label_studio),
    ],
    ids=["voc", "coco", "yolo", "cvat", "label studio"],
)
def test_damage_is_read_or_refused_but_never_a_crash(tmp_path, content, read):
    path, rng, survived = save(tmp_path / "labels", content), np.random.default_rng(0), 0
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    for _ in range(150):
        damaged = whole.copy()
        damaged[rng.integers(len(whole))] = rng.choice(list(b'019-e. "<>{}\n\0\xff'))
        path.write_bytes(damaged.tobytes())
        with suppress(MosaicError):
            survived += bool(read(path))
    assert 0 < survived < 150


def test_masks_of_colours_unknown_ids_or_another_size_are_refused(tmp_path):
    ids = made.mask()
    for picture, cause in ((made.bands("")[0], "colours"), (ids + 1, "class id 3"), (ids[1:], "128x95")):
        with pytest.raises(MosaicError, match=cause):
            read_class_ids(save(tmp_path / "a.png", picture), 3, ids.shape)


@pytest.mark.parametrize(
    ("rest", "keypoint_values"),
    [("0.49 0.42 0.51 0.58", 4), ("0.49 0.42 2 0.51 0.58 1", 0), ("0.49 0.42 1", 0), ("0 0 0 0 0 0", 0), ("17", 0)],
)
def test_keypoints_and_track_numbers_are_no_polygon(tmp_path, rest, keypoint_values):
    (box,) = read_yolo(save(tmp_path / "a.txt", f"0 0.5 0.5 0.2 0.4 {rest}"), ["person"], keypoint_values)
    assert box.xyxy == pytest.approx((0.4, 0.3, 0.6, 0.7)) and not box.outline


def test_a_turned_rectangle_is_a_box_and_no_outline(tmp_path):
    (box,) = read_yolo(save(tmp_path / "a.txt", "0 0.2 0.1 0.5 0.3 0.4 0.6 0.1 0.4"), ["car"])
    assert (box.xyxy, box.outline) == ((0.1, 0.1, 0.5, 0.6), ())


def blobs(seed):
    return cv2.resize(np.random.default_rng(seed).random((6, 8)), (40, 30)) > 0.55


@pytest.mark.parametrize("seed", range(6))
def test_an_outline_holds_exactly_its_pixels_with_their_holes_and_parts(tmp_path, seed):
    inside = blobs(seed)
    assert np.array_equal(fill(trace(inside), inside.shape), inside)
    (rough,) = trace(inside, rough=True)
    assert len(rough) < len(trace(inside)[0]) / 2 and (fill([rough], inside.shape) != inside).mean() < 0.1

    labels, runs = made.coco(["a"]), coco_mask.encode(np.asfortranarray(inside, np.uint8))
    painted = {"segmentation": runs | {"counts": runs["counts"].decode()}, "iscrowd": 1}
    labels["annotations"][0] |= painted | {"attributes": {"occluded": False}}  # as CVAT writes a painted mask
    labels["annotations"][1] |= painted
    mask, crowd = read_coco(save(tmp_path / "a.json", labels)).frames["a"].boxes
    assert np.array_equal(fill(mask.outline, inside.shape), inside) and not mask.ignored and crowd.ignored


def test_cvats_shapes(tmp_path):
    shapes = """<box label="a" xtl="10" ytl="20" xbr="50" ybr="40" rotation="90"/><points label="a" points="1,2"/>
        <ellipse label="a" cx="30" cy="30" rx="20" ry="10"/><polygon label="a" points="1,2;9,2;5,8"/>
        <mask label="a" left="4" top="6" width="3" height="2" rle="1, 2, 1, 1, 1"/>"""
    track = '<track label="b"><box frame="3" outside="0" {0}/><box frame="4" outside="1" {0}/></track>'
    track = track.format('xtl="1" ytl="2" xbr="3" ybr="4"')
    found = read_cvat(
        save(tmp_path / "a.xml", f'<annotations><image name="x.jpg">{shapes}</image>{track}</annotations>')
    )
    boxes = found.frames["x.jpg"].boxes
    expected = [(20, 10, 40, 50), (10, 20, 50, 40), (1, 2, 9, 8), (4, 6, 7, 8)]
    np.testing.assert_allclose([box.xyxy for box in boxes], expected)
    assert [bool(box.outline) for box in boxes] == [False, True, True, True]
    assert np.argwhere(fill(boxes[3].outline, (9, 9))).tolist() == [[6, 5], [6, 6], [7, 5]]
    assert (list(found.frames), found.passed_over) == (["x.jpg", "frame_000003"], ["points"])


def test_label_studio_turns_a_box_about_its_corner_and_skipped_tasks_are_unlabelled(tmp_path):
    tasks = made.label_studio(["a.jpg", "b.jpg", "c.jpg"])
    tasks[0]["annotations"][0]["result"][1]["value"]["rotation"] = 90
    tasks[1]["annotations"][0]["was_cancelled"], tasks[2]["annotations"] = True, []
    (frame,) = read_label_studio(save(tmp_path / "a.json", tasks)).frames.values()
    np.testing.assert_allclose(frame.boxes[1].xyxy, (40, 48, 64, 96))


def test_what_is_written_reads_back(tmp_path):
    boxes, classes = [Box.around("été <1>", [8, 4, 40, 4, 20, 32]), Box("no", (2, 3, 10, 20))], ["no", "été <1>"]
    frames = {"a b.jpg": FrameLabels(boxes, (40, 80))}
    write_coco(tmp_path / "a.json", frames, classes, "")
    write_label_studio(tmp_path / "b.json", frames, classes, "")
    write_voc(tmp_path / "a.xml", boxes)
    write_yolo(tmp_path / "a.txt", boxes, classes, (40, 80), outlines=True)
    save(tmp_path / "b.json", json.loads((tmp_path / "b.json").read_text().replace('"predictions"', '"annotations"')))
    assert read_coco(tmp_path / "a.json").frames["a b.jpg"].boxes == boxes
    assert [(box.name, box.xyxy) for box in read_voc(tmp_path / "a.xml")] == [(box.name, box.xyxy) for box in boxes]
    tasks, lines = (
        read_label_studio(tmp_path / "b.json").frames["a b.jpg"].boxes,
        read_yolo(tmp_path / "a.txt", classes),
    )
    for read, scale in ((tasks, 1), (lines, [80, 40, 80, 40])):
        assert [(box.name, bool(box.outline)) for box in read] == [("été <1>", True), ("no", False)]
        np.testing.assert_allclose(np.multiply([box.xyxy for box in read], scale), [box.xyxy for box in boxes])
