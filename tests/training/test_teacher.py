"""Fine-tuning keeps what the model knew."""

import shutil

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from mosaic_ir import MosaicError
from mosaic_ir.classes import IGNORE
from mosaic_ir.jobs.train import build_task
from mosaic_ir.models.model_file import read_model, write_model
from mosaic_ir.perception.heads.boxes import IGNORED, PADDING, Found, covered
from mosaic_ir.perception.heads.fpn import Context
from mosaic_ir.perception.network import Mosaic
from mosaic_ir.training.recipe_file import read_recipe
from mosaic_ir.training.starting_point import starting_network
from mosaic_ir.training.state import RunState
from mosaic_ir.training.teacher import Teacher
from tests.perception.networks import FAST, stirred, tiny, tiny_config


@pytest.fixture
def earlier(tmp_path):
    file = stirred(tiny(**FAST, masked_boxes=True), 0.05).model_file()
    file.card["data"] = "old streets"
    write_model(path := tmp_path / "earlier.safetensors", file)
    return path


@pytest.fixture
def sheep(streets, tmp_path):
    data = shutil.copytree(streets / "train", tmp_path / "data", ignore=shutil.ignore_patterns("Segmentation*"))
    (data / "classes.txt").write_text("sheep\nCar\ncart")
    return data


@pytest.mark.parametrize("only_new", [False, True])
def test_old_classes_and_heads_stay_unless_told_otherwise(mosaic, sheep, earlier, tmp_path, only_new):
    changes = [f"--set={each}" for each in ("steps=2", f"start_from={earlier}", f"only_new={only_new}", "imitation=1")]
    assert mosaic("train", "tiny", "--data", sheep, *changes, "-o", tmp_path / "run").status == 0
    file = read_model(tmp_path / "run/model.safetensors")
    config = Mosaic.config_of(file, "run")
    assert config.box_classes == (("sheep", "Car", "cart") if only_new else ("person", "car", "sheep", "cart"))
    assert bool(config.mask_classes) == config.saliency == (not only_new)
    assert only_new or not config.masked_boxes  # no masks here would teach the mask head what the boxes teach
    assert file.card["history"] == ["old streets"]


def test_the_teacher_labels_only_what_the_data_leaves_open():
    student = tiny_config(box_classes=("person", "car", "van"), mask_classes=("unlabelled", "car", "person", "van"))
    teacher = Teacher(tiny(**FAST), student)
    boxes = torch.tensor([[[0.0, 0, 9, 9], [20, 0, 29, 9], [40, 0, 49, 9], [0, 20, 9, 29]]])
    found = Found(boxes, torch.tensor([[0.9, 0.9, 0.9, 0.3]]), torch.tensor([[0, 1, 1, 1]]))
    teacher.network.detector.forward = lambda _: found
    teacher.network.segmenter.forward = lambda _: [
        torch.eye(3)[[1] * 8 + [2] * 8].T[None, :, None].expand(1, 3, 16, 16)
    ]
    mask = torch.tensor([0, 3, IGNORE, 0], dtype=torch.uint8).repeat_interleave(16)[None, :, None].expand(1, 64, 64)
    batch = {
        "bands": torch.zeros(1, 4, 64, 64),
        "valid": torch.ones(1, 64, 64, dtype=torch.bool),
        "boxes": boxes[:, 2:3],
        "labels": torch.tensor([[2]]),
        "has_boxes": torch.tensor([True]),
        "box_listed": torch.tensor([[True, False, True]]),
        "mask_listed": torch.tensor([[True, False, True, True]]),
        "mask": mask,
        "saliency": mask,
    }
    batch, _ = teacher(batch)
    assert batch["labels"].tolist() == [[2, PADDING, 1, PADDING, IGNORED]]
    assert np.array_equal(batch["mask"][0, 8:48:16, [4, 60]], [[1, 0], [3, 3], [1, 2]])


def test_a_new_class_starts_as_the_mean_of_the_old_and_learns_faster(sheep, earlier):
    recipe = read_recipe("tiny", [f"start_from={earlier}", "new_rate=30", "weight_decay=0"])
    task = build_task(recipe, [sheep])
    state, rows = RunState(task, recipe), task.network.detector.levels[0].classes.weight
    before = rows.detach().clone()
    assert_close(before[2], before[:2].mean(0), atol=1e-3, rtol=0)
    rows.grad = torch.ones_like(rows)
    state.advance(0.001)
    assert (before - rows).mean((1, 2, 3)).tolist() == pytest.approx([0.001, 0.001, 0.03, 0.03], rel=0.01)


def test_old_scores_are_held_only_where_the_data_is_silent(sheep, earlier):
    changes = [f"start_from={earlier}", "retention=1", "rehearsal=0.25", "settle_at=0"]
    (task := build_task(read_recipe("tiny", changes), [sheep])).begin_step(0)
    batch = task.draw(np.random.default_rng(0), 0, 4)
    assert batch["box_listed"].tolist() == [[False, True, True, True]] * 4 + [[False] * 4]
    assert batch["has_boxes"].tolist() == [True] * 4 + [False] and batch["bands"][4].std() > 0.1
    assert task(batch)["retention"] < 1e-6

    features = task.teacher.network.features(batch["bands"], batch["valid"])
    cells = task.network.detector.cells(features)
    on_objects = covered(cells.centres, batch["boxes"])

    def held(crops, label, where=slice(None)):
        logits = cells.logits.detach().clone()
        logits[crops, where, label] -= 3
        return task.teacher.retention_loss(logits, features, batch) > 1e-3

    assert held(0, 0) and held(4, 0) and held(4, 1)
    assert on_objects[0].any() and not (held(0, 1) or held(0, 0, on_objects[0]) or held(slice(None), 2))


@pytest.mark.parametrize(("size", "half_view", "shown"), [(128, True, 1), (4096, True, 0.5), (4096, False, 1)])
def test_large_things_are_learnt_at_the_size_of_the_half_view(sheep, size, half_view, shown, monkeypatch):
    changes = [f"model.size={size}", f"model.half_view={half_view}", "augment={halve_large: true}"]
    task = build_task(read_recipe("tiny", changes), [sheep])
    monkeypatch.setattr("mosaic_ir.training.augment.sampler.cut", lambda _, frame_hw, *rest: frame_hw)
    assert max(task.sampler.crop(0, (64, 64), np.random.default_rng(0))) == size * shown


@torch.no_grad()
def test_a_vit_that_joins_a_trained_pool_changes_nothing_at_first(earlier):
    bands = torch.randn(1, 4, 64, 96)
    before, after = (starting_network("tiny", changes, str(earlier))[0].eval() for changes in ({}, {"vit": "tiny"}))
    assert after.backbone.vit and not before.backbone.vit
    assert_close(after(bands), before(bands))


def test_the_vit_learns_only_once_it_has_joined_and_can_leave_again(streets, earlier, tmp_path):
    changes = [f"start_from={earlier}", "model.vit=tiny", "only_new=true", "steps=4", "join_at=0.5", "thaw_at=0"]
    task = build_task(read_recipe("tiny", changes), [streets])
    for step in (1, 2):
        task.begin_step(step)
        sum(task(task.draw(np.random.default_rng(0), step, 2)).values()).backward()
        assert (task.network.backbone.vit.patch.weight.grad is None) == (step == 1)
    write_model(tmp_path / "whole.safetensors", task.network.model_file())
    left = starting_network("tiny", {"vit": None}, str(tmp_path / "whole.safetensors"))[0]
    assert not left.backbone.vit
    assert_close(left.neck.wide.weight, task.network.neck.wide.weight, atol=1e-3, rtol=0)
    with pytest.raises(MosaicError, match="join_at needs"):
        build_task(read_recipe("tiny", ["join_at=0.5"]), [streets])
    with pytest.raises(MosaicError, match="needs adapter=true"):
        starting_network("tiny", {"adapter": False}, str(earlier))


def test_a_run_of_the_first_release_goes_on_without_the_classes_that_it_dropped(mosaic, streets, earlier, tmp_path):
    train = ["train", "tiny", "--data", streets, "--set=steps=3", f"--set=start_from={earlier}", "-o", tmp_path / "run"]
    assert mosaic(*train, "--only-new", "--set=stop_at=1").status == 0
    state = torch.load(tmp_path / "run/resume.pt")
    del state["recipe"]["only_new"], state["data"]
    torch.save(state, tmp_path / "run/resume.pt")
    for last in (2, 3):
        assert mosaic(*train, "--resume", f"--set=stop_at={last}").status == 0
    file = read_model(tmp_path / "run/model.safetensors")
    assert file.card["steps"] == 3 and not Mosaic.config_of(file, "run").saliency


@pytest.mark.parametrize(("name", "rois", "thaw_at"), [("street", 80, 0), ("street", 80, 1), ("saliency", 48, 0)])
def test_a_run_from_a_model_of_the_first_release_keeps_that_network(mosaic, streets, tmp_path, name, rois, thaw_at):
    changes = ["steps=3", "batch=1", "preset=small", "model.vit=tiny", "model.size=128", f"thaw_at={thaw_at}"]
    train = ["train", "tiny", "--data", streets, "-o", tmp_path, *(f"--set={each}" for each in changes)]
    assert mosaic(*train, "--set=stop_at=1", f"--set=model.rois={rois}").status == 0
    state = torch.load(tmp_path / "resume.pt")
    state["recipe"]["start_from"] = name
    del state["recipe"]["only_new"], state["recipe"]["model"]["rois"], state["data"]
    torch.save(state, tmp_path / "resume.pt")
    for last in (2, 3):
        assert mosaic(*train, "--resume", f"--set=start_from={name}", f"--set=stop_at={last}").status == 0
    file = read_model(tmp_path / "model.safetensors")
    config = Mosaic.config_of(file, "run")
    assert (file.card["steps"], config.heads, config.rois) == (3, "paper", rois)


def test_named_sources_share_a_batch_as_the_recipe_says(streets):
    sources = "sources={train: {share: 3}, val: {augment: {drop_rgb: 1}}}"
    task = build_task(read_recipe("tiny", [sources, "augment={}"]), [streets])
    assert task.draw(np.random.default_rng(0), 0, 8)["bands"][:, :3].any((1, 2, 3)).tolist() == [True] * 6 + [False] * 2
    with pytest.raises(MosaicError, match="one folder that holds train, val"):
        build_task(task.recipe, [streets / "train"])


def test_what_all_tokens_share_cannot_switch_the_vit_off():
    context = stirred(Context(8, (4, 4, 4, 4))).train()
    stages = list(torch.randn(4, 2, 8, 4, 6))
    assert_close(context([x + 20 * torch.randn(8, 1, 1) for x in stages]), context(stages), atol=1e-3, rtol=0)


def test_the_rate_warms_up_again_when_the_vit_joins():
    recipe = read_recipe("tiny", ["schedule=constant", "rate=1", "warmup=3", "join_at=0.5"])
    assert [recipe.rate_at(step, 20) for step in (0, 3, 9, 10, 11, 13)] == [0.25, 1, 1, 0.25, 0.5, 1]
