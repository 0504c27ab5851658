import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from mosaic_ir import MosaicError
from mosaic_ir.models.model_file import ModelFile, read_model, write_model
from mosaic_ir.perception.config import PRESETS, Config
from mosaic_ir.perception.heads.boxes import Targets
from mosaic_ir.perception.network import Mosaic
from tests.perception.networks import FAST, HEADS, stirred, tiny

DENSE = ("mask_logits", "saliency_logits", "scores")
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=[pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]),
]


def dense(outputs):
    return {name: outputs[name].cpu() for name in DENSE}


def smooth(outputs):
    """bf16's rounding can change which boxes survive NMS, but hardly the best score."""
    return dense(outputs) | {"scores": outputs["scores"][:, :1].cpu()}


@torch.no_grad()
@pytest.mark.parametrize("size_hw", [(1, 1), (33, 70), (96, 64)])
@pytest.mark.parametrize("changes", [{}, {"vit": "tiny-windowed", "detail": False, "vit_input": "thermal"}, FAST])
def test_any_size_works(size_hw, changes):
    outputs = tiny(**changes)(torch.randn(2, 4, *size_hw))
    assert outputs["boxes"].shape == (2, 100, 4)
    assert outputs["mask_logits"].shape == (2, 3, *(-(-side // 32) * 8 for side in size_hw))
    assert all(value.isfinite().all() for value in outputs.values())


@torch.no_grad()
@pytest.mark.parametrize("changes", [{}, FAST | {"vit": "tiny"}])
def test_merging_and_batching_change_nothing(changes):
    network, bands = stirred(tiny(rank=2, **changes), 0.05), torch.randn(2, 4, 64, 96)
    merged = copy.deepcopy(network).merged()
    alone = [dense(merged(image[None])) for image in bands]
    assert_close(
        {name: torch.cat([each[name] for each in alone]) for name in DENSE}, dense(network(bands)), atol=1e-3, rtol=0
    )


@torch.no_grad()
@pytest.mark.parametrize("device", DEVICES)
def test_bf16_stays_close_to_fp32(device):
    network, bands = stirred(tiny(), 0.05).merged(), torch.randn(1, 4, 64, 96)
    wanted = smooth(network(bands))
    with torch.autocast(device, torch.bfloat16):
        assert_close(smooth(network.to(device)(bands.to(device))), wanted, atol=0.1, rtol=0)


@torch.no_grad()
@pytest.mark.parametrize("device", DEVICES)
def test_the_network_compiles_as_one_graph(device):
    network, bands = stirred(tiny(), 0.05).merged(), torch.randn(1, 4, 64, 96)
    wanted = dense(network(bands))
    compiled = torch.compile(network.to(device), fullgraph=True, backend="eager" if device == "cpu" else "inductor")
    assert_close(dense(compiled(bands.to(device))), wanted, atol=1e-2, rtol=0)


def test_training_on_crops_traces_as_one_graph_and_whole_frames_keep_the_whole_table():
    vit = tiny().backbone.vit
    crop, frame = torch.randn(1, 4, 32, 64), torch.randn(1, 4, 96, 128)
    predicted = vit.embed(frame)
    assert_close(vit.train().embed(frame), predicted)
    assert torch.compile(vit.embed, fullgraph=True, backend="eager")(crop).shape == (1, 9, 32)


def test_base_has_the_papers_sizes_and_never_reads_a_value_back():
    with torch.device("meta"):  # which has no values, so any wait for one would raise
        network = Mosaic(Config(**PRESETS["base"], **HEADS, vit="vitdet-base"))
        bands, targets = torch.empty(2, 4, 128, 160), Targets(torch.empty(2, 8, 4), torch.empty(2, 8, dtype=torch.long))
        features = network.eval().backbone(bands)
        assert len(network.detector.losses(features, targets, torch.empty(2, dtype=torch.bool))) == 8
        assert network.detector(features).boxes.shape == (2, 100, 4)
    assert [block.window for block in network.backbone.vit.blocks] == [14, 14, 0] * 4
    assert sum(value.numel() for value in network.backbone.vit.parameters()) == pytest.approx(85.5e6, rel=0.01)


@torch.no_grad()
def test_a_model_file_gives_the_network_back(tmp_path):
    network, bands = stirred(tiny(), 0.05), torch.randn(1, 4, 64, 64)
    write_model(tmp_path / "m.safetensors", network.model_file())
    assert_close(
        dense(Mosaic.from_file(read_model(tmp_path / "m.safetensors"), "m")(bands)),
        dense(network(bands)),
        atol=0.02,
        rtol=0,
    )


def test_weights_that_fit_in_part_are_refused_with_their_keys():
    file = tiny().model_file()
    weights = {key: value for key, value in file.weights.items() if key != "saliency.classes.bias"} | {
        "extra": np.zeros(1)
    }
    with pytest.raises(MosaicError, match=r"1 missing \(saliency.classes.bias\); 1 unexpected \(extra\)"):
        Mosaic.from_file(replace(file, weights=weights), "m")


@pytest.mark.parametrize("fault", ["absent", "damaged", "of another kind"])
def test_a_wrong_model_file_is_named(tmp_path, fault):
    path = tmp_path / "m.safetensors"
    if fault != "absent":
        write_model(path, ModelFile("fusion", {}, {"w": np.zeros(100)}))
    if fault == "damaged":
        path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(MosaicError, match=r"m\.safetensors"):
        read_model(path, Mosaic.kind)
