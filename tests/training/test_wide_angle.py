import cv2
import numpy as np
import pytest
import torch

from mosaic_ir.errors import MosaicError
from mosaic_ir.jobs.train import build_task
from mosaic_ir.models.model_file import read_model
from mosaic_ir.stitching.networks.reconstruction import Layers
from mosaic_ir.stitching.networks.reconstruction_losses import ContentLoss
from mosaic_ir.training.recipe_file import read_recipe
from tests.stitching.scenes import picture, scene

SLIM = {
    "homography-paper": ["homography={widths: [4, 4, 8, 8], radii: [2, 1], head_width: 4, solver: regress}"],
    "reconstruction-paper": ["reconstruction={widths: [4, 8], height: 32, width: 64}", "fusion.width=2"],
    "joint-paper": [f"start_{name}={name}" for name in ("homography", "reconstruction", "fusion")],
}


def write_pairs(folder, pairs):
    for index, (rgb, heat) in enumerate(pairs):
        for band, values in (("vi", rgb), ("ir", 10 * heat)):
            (folder / band).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(folder / band / f"{index}.png"), picture(values))
    return folder


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("frames"), [scene(seed, (120, 160)) for seed in range(3)])


@pytest.fixture
def sets(tmp_path):
    for seed in range(2):
        rgb, heat = scene(seed, (120, 220))
        write_pairs(tmp_path / f"sets/{seed}", [(rgb[:, x : x + 160], heat[:, x : x + 160]) for x in (0, 60)])
    return tmp_path / "sets"


@pytest.mark.parametrize("name", ["homography", "reconstruction", "joint", "fusion", "fusion-fast", *SLIM])
def test_every_recipe_trains_and_leaves_a_model(mosaic, frames, tmp_path, name):
    changes = ["steps=1", "batch=1", *SLIM.get(name, []), *["content_weight=0"] * name.startswith(("rec", "joint"))]
    run = mosaic(
        "train", name, "--data", frames, "-o", tmp_path, *(word for each in changes for word in ("--set", each))
    )
    assert run.status == 0, run.stderr
    assert read_model(tmp_path / "model.safetensors").kind == read_recipe(name).task
    assert (tmp_path / "homography.safetensors").exists() == name.startswith("joint")


def test_the_homography_network_learns(frames):
    task = build_task(read_recipe("homography", ["homography.widths=[4, 8, 8, 16]"]), [frames])
    batch, optimizer, totals = task.draw(np.random.default_rng(0), 0, 1), torch.optim.Adam(task.parameters(), 5e-3), []
    for _ in range(12):
        optimizer.zero_grad()
        (total := sum(task(batch).values())).backward()
        optimizer.step()
        totals.append(total.item())
    assert totals[-1] < 0.7 * totals[0]


def test_unlabelled_sets_teach_every_network(sets):
    task = build_task(read_recipe("joint", ["content_weight=0"]), [sets])
    batch = task.draw(np.random.default_rng(0), 0, 2)
    losses = task(batch)
    sum(losses.values()).backward()
    assert not batch["known"].any() and losses["matching"] == 0 and losses["overlap"] > 0
    for network in (task.homography.bands[0].encoder, task.homography.merger, task.network, task.fusion):
        assert 0 < sum(each.grad.abs().sum() for each in network.parameters()) < np.inf


def test_a_set_of_three_views_is_named(sets):
    write_pairs(sets / "odd", [scene(0, (48, 64))] * 3)
    with pytest.raises(MosaicError, match="odd holds 3 views"):
        build_task(read_recipe("homography"), [sets])


def test_the_content_loss_prefers_the_views_to_their_blur():
    view, valid = torch.rand(1, 4, 16, 16, generator=torch.Generator().manual_seed(0)), torch.ones(1, 1, 16, 16)
    content, layers = ContentLoss(4), Layers(view, view, valid, valid)
    assert content(view, layers) == 0 < content(torch.nn.functional.avg_pool2d(view, 3, 1, 1), layers)
