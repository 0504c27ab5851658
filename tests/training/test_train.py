import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

from mosaic_ir import load_model
from mosaic_ir.jobs.train import build_task
from mosaic_ir.models.model_file import read_model, write_model
from mosaic_ir.training.loop import Run
from mosaic_ir.training.recipe_file import BUNDLED, read_recipe
from mosaic_ir.training.starting_point import starting_network
from mosaic_ir.training.state import RunState
from tests.perception.networks import stirred, tiny


def settings(*changes):
    return [word for change in changes for word in ("--set", change)]


def run_of(data, out, *changes):
    recipe = read_recipe("tiny", changes)
    return Run(build_task(recipe, [data]), recipe, out, torch.device("cpu"))


def test_an_interrupted_run_ends_with_the_same_weights(mosaic, streets, tmp_path, monkeypatch):
    changes = settings(
        "steps=8", "save_every=3", "validate_every=2", "average=0.9", "accumulate=2", "model.drop_path=0.2"
    )
    train = ["train", "tiny", "--data", streets, *changes, "-o"]
    assert mosaic(*train, tmp_path / "whole").status == 0
    advance = RunState.advance

    def until_five(state, rate):
        if state.step == 5:
            raise KeyboardInterrupt
        advance(state, rate)

    with monkeypatch.context() as patch:
        patch.setattr(RunState, "advance", until_five)
        assert mosaic(*train, tmp_path / "broken").status != 0
    assert "--resume" in mosaic(*train, tmp_path / "broken").error
    assert "another rate" in mosaic(*train, tmp_path / "broken", "--resume", *settings("rate=1")).error
    assert (
        mosaic(
            "train", tmp_path / "broken/recipe.yaml", "--data", streets, "-o", tmp_path / "broken", "--resume"
        ).status
        == 0
    )

    whole, resumed = (read_model(tmp_path / name / "model.safetensors") for name in ("whole", "broken"))
    np.testing.assert_equal(resumed.weights, whole.weights)
    assert resumed.card["scores"] == whole.card["scores"]
    assert {"AP50", "mIoU"} <= whole.card["scores"].keys()
    assert list((tmp_path / "whole/events").iterdir())


def test_the_vit_waits_for_its_turn_and_then_every_parameter_learns(streets, tmp_path):
    run = run_of(streets, tmp_path, "steps=8", "warmup=0")
    start = {name: value.clone() for name, value in run.task.named_parameters()}

    def unmoved(steps):
        for batches in run.batches.stream(steps, run.device):
            run._step(batches)
        return {name for name, value in run.task.named_parameters() if torch.equal(value, start[name])}

    assert unmoved(range(4)) >= {name for name in start if ".vit." in name}
    assert not {name for name in unmoved(range(4, 8)) if "backbone" in name}
    factors = dict(run.task.rate_factors())
    assert [factors[block.qkv.weight] for block in run.task.network.backbone.vit.blocks] == pytest.approx(
        0.7 ** np.arange(4, 0, -1)
    )


def test_tiny_learns_its_frames(streets, tmp_path):
    run = run_of(streets, tmp_path, "steps=60", "rate=0.005", "class_weighting=0.5")
    totals = [sum(run._step(batches).values()).item() for batches in run.batches.stream(range(60), run.device)]
    assert np.mean(totals[-10:]) < 0.6 * np.mean(totals[:5])


@pytest.mark.parametrize(
    "change",
    [
        "model.dfs=false",
        "model.fafb_spatial=false",
        "model.cfe_attention=false",
        "model.adapter=false",
        "model.vit_input=visible",
        "model.rank=2",
        "thaw_at=1",
        "precision=bf16",
        "optimizer=sgd",
        "workers=1",
    ],
)
def test_each_variant_trains_and_loads(mosaic, streets, tmp_path, change):
    assert (
        mosaic("train", "tiny", "--data", streets / "train", *settings("steps=2", change), "-o", tmp_path).status == 0
    )
    assert load_model(tmp_path / "model.safetensors").tasks == ("boxes", "mask")


def test_going_on_from_a_model_keeps_the_rows_of_known_classes(mosaic, streets, tmp_path):
    mosaic("train", "tiny", "--data", streets, *settings("steps=2"), "-o", tmp_path)
    before = read_model(tmp_path / "model.safetensors").weights["detector.stages.0.classes.weight"]
    network, _ = starting_network(
        "tiny", {"box_classes": ("dog", "car"), "mask_classes": ()}, str(tmp_path / "model.safetensors")
    )
    assert np.array_equal(network.detector.stages[0].classes.weight[1:].detach(), before[2:])
    assert network.segmenter is None


def test_a_finished_model_is_lost_neither_to_resume_nor_to_a_run_that_starts_from_it(mosaic, streets, tmp_path):
    (model := tmp_path / "model.safetensors").write_bytes(b"weeks of work")
    train = ["train", "tiny", "--data", streets, "-o", tmp_path]
    assert "no run to go on with" in mosaic(*train, "--resume").error
    assert "holds the input" in mosaic(*train, "--overwrite", *settings(f"start_from={model}")).error
    assert model.read_bytes() == b"weeks of work"


@torch.no_grad()
def test_a_change_of_rank_keeps_what_was_learned(tmp_path):
    earlier, bands = stirred(tiny(rank=2), 0.05), torch.randn(1, 4, 64, 64)
    write_model(tmp_path / "m.safetensors", earlier.model_file())
    network, _ = starting_network("tiny", {"rank": 0}, str(tmp_path / "m.safetensors"))
    torch.testing.assert_close(network.eval()(bands)["mask_logits"], earlier(bands)["mask_logits"], atol=0.02, rtol=0)


def test_a_dry_run_shows_the_start_and_trains_nothing(mosaic, streets, tmp_path):
    shown = mosaic("train", "tiny", "--data", streets, "--dry-run", "-o", tmp_path / "run").stdout
    assert all(
        words in shown for words in ("4 frames to train", "boxes: person, bicycle, car", "weights: ", "parameters: ")
    )
    assert [path.name for path in tmp_path.glob("*/[!.]*")] == ["batch.jpg"]


def test_a_run_that_diverges_says_so_and_writes_no_model(mosaic, streets, tmp_path):
    changes = settings("steps=4", "rate=1e30", "clip=null", "validate_every=2")
    assert "diverged" in mosaic("train", "tiny", "--data", streets, *changes, "-o", tmp_path).error
    assert not (tmp_path / "model.safetensors").exists()


def test_resume_takes_moved_data_but_no_other(mosaic, streets, tmp_path):
    train = ["train", "tiny", *settings("steps=4", "stop_at=1"), "-o", tmp_path / "run", "--data"]
    assert mosaic(*train, streets).status == 0
    moved = shutil.copytree(streets, tmp_path / "moved", copy_function=shutil.copy)
    for name in ("train/labels/1.txt", "train/ir/1.png", "train/Segmentation_labels/1.png"):
        shutil.copy(moved / name.replace("1", "2"), moved / name)
        assert "other data" in mosaic(*train, moved, "--resume").error
        shutil.copy(streets / name, moved / name)
    assert mosaic(*train, moved, "--resume", *settings("stop_at=2")).status == 0


def test_a_run_of_the_first_release_resumes(mosaic, streets, tmp_path):
    train = ["train", "tiny", "--data", streets, *settings("steps=2"), "-o", tmp_path]
    assert mosaic(*train, *settings("stop_at=1")).status == 0
    stored = torch.load(tmp_path / "resume.pt")
    del stored["data"]
    torch.save(stored, tmp_path / "resume.pt")
    shutil.rmtree(tmp_path / ".mosaic")
    assert mosaic(*train, "--resume").status == 0
    assert read_model(tmp_path / "model.safetensors").card["steps"] == 2
    assert not (tmp_path / "replaced").exists()


def test_training_never_rewrites_the_users_recipe(mosaic, streets, tmp_path):
    mine = BUNDLED["tiny"].read_text() + "# my notes\n"
    (recipe := tmp_path / "recipe.yaml").write_text(mine)
    train = ["train", recipe, "--data", streets / "train", *settings("steps=1"), "-o", tmp_path]
    for flag in ("--resume", "--resume", "--overwrite"):
        assert mosaic(*train, flag).status == 0
        assert recipe.read_text() == mine
    assert read_recipe(str(tmp_path / "recipe-used.yaml")).steps == 1
    assert len(list(tmp_path.glob("events/*"))) == 1


def test_a_run_goes_on_where_nothing_can_be_compiled(streets, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "cache"))
    with torch._inductor.config.patch({"cpp.cxx": (str(tmp_path / "no-compiler"),)}):
        run_of(streets / "train", tmp_path, "steps=1", "compile=true").train()
    assert "without torch.compile" in capsys.readouterr().err
    assert (tmp_path / "model.safetensors").exists()


def test_a_worker_that_is_not_forked_gets_no_weights_and_draws_the_same(streets, tmp_path):
    batches = run_of(streets, tmp_path).batches
    sent = pickle.loads(pickle.dumps(batches))
    assert all(tensor.is_meta for tensor in sent.task.state_dict().values())
    torch.testing.assert_close(sent[3], batches[3], atol=0, rtol=0)


def test_a_launchers_precision_and_accumulation_are_not_inherited(streets, tmp_path, monkeypatch):
    def weights():
        run = run_of(streets, tmp_path, "steps=1", "optimizer=sgd", "clip=null")
        run._step(run.batches[0])
        return run.task.state_dict()

    plain = weights()
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "fp16")
    monkeypatch.setenv("ACCELERATE_GRADIENT_ACCUMULATION_STEPS", "4")
    torch.testing.assert_close(weights(), plain, atol=0, rtol=0)


TWO_PROCESSES = """
import sys, torch
from pathlib import Path
from tests.training.test_train import run_of

run = run_of(Path(sys.argv[1]), Path(sys.argv[2]), "steps=6")
scores = run.train()
torch.save((run.task.state_dict(), scores), Path(sys.argv[2], f"{run.rank}.pt"))
del run  # it holds the process group, which must end before Python does
"""


def test_two_processes_stay_equal_after_the_thaw_and_score_as_one(streets, tmp_path):
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2", "--no-python"]
    subprocess.run([*launch, sys.executable, "-c", TWO_PROCESSES, streets, tmp_path], check=True, timeout=600)
    (first, scores), (second, _) = (torch.load(tmp_path / f"{rank}.pt", weights_only=False) for rank in range(2))
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    alone = run_of(streets, tmp_path, "steps=6").task.eval()
    key = "network.backbone.vit.blocks.0.qkv.weight"
    assert not torch.equal(first[key], alone.state_dict()[key])
    alone.load_state_dict(first)
    assert alone.validate() == pytest.approx(scores, abs=0.01)
