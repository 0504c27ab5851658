import shutil

import pytest

from tests.datasets import downloads as made
from tests.datasets.downloads import save


@pytest.mark.parametrize("make", made.LAYOUTS)
def test_a_sound_data_set_has_no_fault(mosaic, tmp_path, make):
    run = mosaic("inspect", make(tmp_path))
    assert run.status == 0, run.stderr
    assert "size: 128x96" in run.stdout


def test_pairs_and_classes_are_counted(mosaic, tmp_path):
    assert (
        "validation: 2 pairs\n  size: 128x96\n  boxes on 2: person 2, car 2, bicycle 0"
        in mosaic("inspect", made.flir(tmp_path / "a")).stdout
    )
    assert (
        "masks on 2: background 76.56%, car 9.38%, person 14.06%"
        in mosaic("inspect", made.own_masks(tmp_path / "b")).stdout
    )


@pytest.mark.parametrize(
    ("file", "content", "fault"),
    [
        ("ir/train/a.png", None, "no thermal frame"),
        ("test.txt", "", "lists no frame"),
        ("labels/train/z.txt", "", "train/z: "),
        ("labels/train/a.txt", "5 0.5 0.5 0.1 0.1", "line 1: class 5"),
        ("labels/train/a.txt", "0 0.5 0.5 0 0.1", "no area"),
        ("labels/train/a.txt", "0 1.2 0.5 0.1 0.1", "outside the 128x96 frame"),
        ("labels/train/a.txt", "0 0.5 0.5 0.1 0.1\n" * 2, "twice"),
        ("ir/train/a.png", "not a picture", "a.png"),
        ("ir/train/a.png", made.mask()[::2, ::2], "align"),
    ],
)
def test_each_fault_is_listed_once(mosaic, tmp_path, file, content, fault):
    path = made.own_yolo(tmp_path) / file
    path.unlink() if content is None else save(path, content)
    run = mosaic("inspect", tmp_path)
    assert run.status == 1
    assert sum(fault in line for line in (run.stdout + run.stderr).splitlines()) == 1
    assert "val: 2 pairs" in run.stdout


def test_a_frame_in_two_splits_is_found_by_list_and_by_content(mosaic, tmp_path):
    save(made.mfnet(tmp_path / "listed") / "val.txt", "00001D")
    shutil.copy(made.msrs(tmp_path / "copied") / "train/ir/00001D.png", tmp_path / "copied/test/ir/00055D.png")
    assert "00001D: the same frame is in train and in val" in mosaic("inspect", tmp_path / "listed").stderr
    assert "00055D: the same frame is in test and in train (as 00001D)" in mosaic("inspect", tmp_path / "copied").stderr
