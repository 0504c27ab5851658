import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO

from mosaic_ir import load_model
from mosaic_ir.datasets.layouts import open_dataset
from mosaic_ir.datasets.synthetic.street import render_street
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.bands import write_thermal
from mosaic_ir.formats.images import write_image
from mosaic_ir.formats.video import VideoWriter
from tests.datasets import downloads as made
from tests.datasets.downloads import PERSON, save
from tests.test_manual import blocks

SHEEP = "0 0.5 0.5 0.25 0.5\n"


@pytest.fixture(scope="module")
def streets():
    return [render_street(seed, (96, 128)).pair for seed in range(7)]


@pytest.fixture
def recordings(streets, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for index, pair in enumerate(streets):
        write_image(Path(f"recordings/vi/é {index}.png"), pair.rgb)
        write_thermal(Path(f"recordings/ir/é {index}.tiff"), pair.thermal)


@pytest.fixture
def label(mosaic, warm_model, recordings):
    def run(*words, out="site"):
        done = mosaic("label", "recordings", "--rig", "none", "--model", warm_model, "-o", out, *words)
        assert done.status == 0, done.stderr
        return sorted(path.stem for path in Path(out, "images").iterdir())

    return run


def samples_of(path):
    return [sample for samples in open_dataset(path).splits.values() for sample in samples]


def test_the_loop_of_the_manual(mosaic, recordings, streets):
    """Its commands as they are printed, on a toy model in place of the bundled one."""
    save(made.own_yolo(Path("toy")) / "data.yaml", "names: [animal, person]")
    assert mosaic("train", "tiny", "--data", "toy", "--set", "steps=1", "-o", "base").status == 0
    base = "base/model.safetensors"
    cheap = {"label": ["--count", 5, "--size", 64, "--rig", "none"], "eval": ["--bands", "both", "--size", 64]}
    cheap["train"] = [f"--set={change}" for change in (f"start_from={base}", "steps=2", "batch=1", "crops=[[96,128]]")]
    for line in "".join(blocks("docs/own-classes.md", "sh")).splitlines():
        _, *words = shlex.split(line, comments=True)
        if "--masks" not in words:
            words += ["--model", base] * (words[0] == "label" and "--model" not in words)
            run = mosaic(*words, *cheap.get(words[0], []))
            assert run.status == 0, (line, run.stderr)
            if words[0] == "label":  # what a person does in a labelling tool
                site = Path(words[words.index("-o") + 1])
                for picture in (site / "images").iterdir():
                    save(site / f"corrected/obj_train_data/{picture.stem}.txt", SHEEP)
                save(site / "corrected/obj.names", "sheep")
    assert load_model("runs/site/model.safetensors").box_classes == ("animal", "person", "sheep")
    assert "recall/sheep" in json.loads(Path("scores/metrics.json").read_text())["results"][0]["scores"]
    assert (len(samples_of("site")), len(samples_of("site2"))) == (5, 2)


@pytest.mark.parametrize("form", ["yolo", "coco"])
def test_the_draft_opens_as_it_is_with_the_measured_values(label, streets, form):
    label("--format", form, "--classes", "sheep=person, lamb")
    dataset = open_dataset("site")
    assert {split: len(samples) for split, samples in dataset.splits.items()} == {"train": 6, "val": 1}
    assert dataset.box_classes == ("sheep", "lamb") and "model-labelled" in dataset.notes[0]
    assert bool(dataset.mask_classes) == (form == "coco")
    example = dataset.splits["train"][0].load()
    assert np.array_equal(example.pair.thermal.values, streets[0].thermal.values)
    assert np.array_equal(example.pair.rgb, streets[0].rgb) and example.pair.thermal.unit == "celsius"
    assert set(example.boxes.labels) == {0}
    assert len(COCO("site/tools/cvat.json").anns) == sum(len(s.load().boxes.labels) for s in samples_of("site"))


@pytest.mark.parametrize("place", ["site/corrected", "site", "export"])
@pytest.mark.parametrize("tool", ["CVAT YOLO", "CVAT COCO", "Label Studio"])
def test_an_export_finds_the_measured_frames_wherever_it_is_unpacked(label, streets, place, tool):
    first, empty, *_ = label("--count", 7)
    export, pictures = Path(place), [f"{first}.jpg", f"{empty}.jpg"]
    coco, tasks = made.coco(pictures), made.label_studio(pictures)
    coco["annotations"], tasks[1]["annotations"][0]["result"] = coco["annotations"][:2], []
    if tool == "CVAT YOLO":  # it writes no file for an empty frame
        save(export / f"labels/train/{first}.txt", made.yolo(["person", "car"]))
        save(export / "train.txt", "".join(f"data/images/train/{name}\n" for name in pictures))
        save(export / "data.yaml", "names: [person, car]\ntrain: train.txt")
    else:
        save(export / "annotations/instances_default.json", coco if tool == "CVAT COCO" else tasks)
    dataset = open_dataset(place)
    assert not dataset.problems and not any("model-labelled" in note for note in dataset.notes)
    full, none = (sample.load() for sample in samples_of("site" if "/" in place else place))
    assert np.array_equal(full.pair.thermal.values, streets[0].thermal.values) and not len(none.boxes.labels)
    assert dataset.box_classes[full.boxes.labels[0]] == "person"
    np.testing.assert_allclose(full.boxes.xyxy[0], PERSON, atol=1e-3)


def test_labels_that_were_edited_in_place_count_with_the_rest(label):
    first, *_ = label("--count", 3)
    save(Path(f"site/labels/{first}.txt"), "2 0.5 0.5 0.2 0.2")
    save(Path("site/classes.txt"), "car\nperson\nsheep")
    assert not open_dataset("site").notes
    assert [set(sample.load().boxes.labels) for sample in samples_of("site")] == [{2}, {1}, {1}]


@pytest.mark.parametrize("work", ["corrected/labels/{}.txt", "labels/{}.txt", "corrected/export.zip"])
def test_the_frames_of_a_corrected_set_are_never_overwritten(mosaic, label, work):
    label("--count", 2)
    names = label("--count", 3, "--overwrite")
    save(Path("site", work.format(names[0])), SHEEP)
    run = mosaic("label", "recordings", "--model", "none", "--classes", "sheep", "-o", "site", "--overwrite")
    assert "holds corrected labels" in run.error and len(list(Path("site/ir").iterdir())) == 3


def test_an_export_that_is_still_packed_is_named(label):
    first, *_ = label("--count", 2)
    save(Path("site/corrected/export.zip"), "PK")
    with pytest.raises(MosaicError, match=r"export\.zip is still packed"):
        open_dataset("site")
    save(Path(f"site/corrected/labels/{first}.txt"), SHEEP)
    assert len(samples_of("site")) == 1


def test_an_export_far_from_its_frames_is_refused_and_not_trained_on_as_pictures(label):
    label("--count", 1)
    for name in ("images", "labels"):
        shutil.copytree(f"site/{name}", f"export/{name}")
    shutil.rmtree("site")
    with pytest.raises(MosaicError, match="Move the export into that folder"):
        open_dataset("export")


def test_a_video_gives_only_the_frames_that_differ(mosaic, streets, tmp_path):
    with VideoWriter(tmp_path / "ir.webm", 5) as video:
        for index in (0, 0, 0, 1, 1, 1):
            video.write(np.dstack([made.mask() * 100 if index else made.mask()[::-1] * 100] * 3))
    run = mosaic("label", "--ir", tmp_path / "ir.webm", "--model", "none", "--classes", "a", "-o", tmp_path / "site")
    assert "Only 2 frames differ" in run.stderr and len(samples_of(tmp_path / "site")) == 2


def test_masks_outline_a_data_sets_own_boxes(mosaic, tmp_path, monkeypatch):
    def upper_triangles(picture, boxes):
        owners = np.full(picture.shape[:2], -1)
        for index, (x0, y0, x1, y1) in enumerate(boxes.round().astype(int)):
            owners[y0:y1, x0:x1][np.add.outer(np.linspace(0, 1, y1 - y0), np.linspace(0, 1, x1 - x0)) <= 1] = index
        return owners

    monkeypatch.setattr("mosaic_ir.labelling.outlines.Outliner", lambda device: upper_triangles)
    assert mosaic("label", made.own_yolo(tmp_path / "data"), "--masks", "-o", tmp_path / "out").status == 0
    dataset = open_dataset(tmp_path / "out")
    example = dataset.splits["val"][1].load()
    np.testing.assert_allclose(example.boxes.xyxy, [PERSON, made.CAR], atol=0.01)
    assert (example.mask[20, 20], example.mask[80, 38], example.mask[52, 70]) == (2, 0, 1)


def test_refusals(mosaic, label, warm_model):
    label("--count", 7)
    for words, cause in (
        (("--format", "voc"), "yolo or coco"),
        (("--count", 0), "1 or more"),
        (("--classes", "sheep=animal"), "has no class animal"),
        (("--model", "none"), "Name yours with --classes"),
        (("--unlike", "site"), "every frame looks like"),
        (("-o", "site"), "--overwrite"),
    ):
        assert cause in mosaic("label", "recordings", "--rig", "none", "--model", warm_model, "-o", "new", *words).error
    assert not Path("new").exists()
