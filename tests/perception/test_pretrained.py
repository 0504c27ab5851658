import os
import pickle
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch
from timm.models.vision_transformer import VisionTransformer
from timm.models.vision_transformer_sam import VisionTransformerSAM
from torch.testing import assert_close

from mosaic_ir import MosaicError
from mosaic_ir.perception import pretrained, vit
from mosaic_ir.perception.config import Config
from mosaic_ir.perception.network import Mosaic
from mosaic_ir.training.starting_point import starting_network
from tests.perception.networks import HEADS, stirred, tiny_config


def arrays(module):
    return {key: value.numpy() for key, value in module.state_dict().items()}


@torch.no_grad()
def features(config, weights, bands):
    """Our ViT's last patch tokens, (B, H * W, C)."""
    ours = vit.ViT(config).eval()
    pretrained.initialise(ours, weights, "the oracle")
    height, width = bands.shape[2] // 16, bands.shape[3] // 16
    tokens = ours.embed(bands)
    for stage in range(4):
        tokens = ours.stage(stage, tokens, height, width)
    return ours.norm(tokens)[:, -height * width :]


def dinov2():
    return stirred(VisionTransformer(128, 16, embed_dim=32, depth=4, num_heads=2, init_values=0.5, num_classes=0))


def test_the_vit_equals_timms_dinov2_on_a_thermal_band_repeated_thrice():
    oracle, bands = dinov2(), torch.randn(2, 4, 128, 128)
    found = features(tiny_config(vit_input="thermal", rank=2), pretrained.our_names(arrays(oracle)), bands)
    assert_close(found, oracle.forward_features(bands[:, 3:].repeat(1, 3, 1, 1))[:, 1:], atol=1e-4, rtol=0)


def test_the_windowed_vit_equals_timms(monkeypatch):
    monkeypatch.setitem(vit.SHAPES, "sam", replace(vit.SHAPES["tiny-windowed"], positions=64))
    shape = {"embed_dim": 32, "depth": 8, "num_heads": 2, "window_size": 3, "global_attn_indexes": (1, 3, 5, 7)}
    oracle = stirred(VisionTransformerSAM(1024, 16, **shape, use_rel_pos=True, neck_chans=0), 0.1)
    weights = {key: value for key, value in arrays(oracle).items() if not key.startswith(("neck", "head"))}
    bands = torch.randn(1, 4, 80, 112)
    found = features(tiny_config(vit="sam", vit_input="visible"), pretrained.our_names(weights), bands)
    positions = torch.nn.functional.interpolate(oracle.pos_embed.permute(0, 3, 1, 2), (5, 7), mode="bicubic")
    wanted = oracle.blocks(oracle.patch_embed.proj(bands[:, :3]).add(positions).permute(0, 2, 3, 1))
    assert_close(found, wanted.flatten(1, 2), atol=1e-3, rtol=0)


@torch.no_grad()
@pytest.mark.skipif(not os.environ.get("MOSAIC_SLOW"), reason="downloads SAM and takes a minute; set MOSAIC_SLOW=1")
def test_the_windowed_vit_equals_sam_on_its_real_weights():
    oracle = (
        pytest.importorskip("transformers")
        .SamModel.from_pretrained("facebook/sam-vit-base", use_kernels=False)
        .vision_encoder
    )
    oracle.neck = torch.nn.Identity()
    bands = torch.randn(1, 4, 1024, 1024)
    found = features(
        Config(vit="sam-base", vit_input="visible"), pretrained.hub_weights("facebook/sam-vit-base"), bands
    )
    assert_close(found, oracle(bands[:, :3]).last_hidden_state.flatten(1, 2), atol=1e-3, rtol=0)


@pytest.fixture
def folder(monkeypatch, tmp_path):
    """A ViT that stands for one on the hub, in the folder that the environment names."""
    monkeypatch.setitem(vit.SHAPES, "hub", replace(vit.SHAPES["tiny"], hub="someone/vit"))
    monkeypatch.setenv(pretrained.FOLDER_VARIABLE, str(tmp_path))
    safetensors.torch.save_file(dinov2().state_dict(), tmp_path / "model.safetensors")
    return tmp_path


def test_a_vit_is_stored_only_once_it_is_tuned(folder):
    network, _ = starting_network("tiny", HEADS | {"vit": "hub", "rank": 2}, None)
    file, key = network.model_file(), "backbone.vit.blocks.0.qkv.weight"
    assert key not in file.weights
    assert {"backbone.vit.patch.weight", "backbone.vit.blocks.0.qkv.up"} <= file.weights.keys()
    assert torch.equal(Mosaic.from_file(file, "m").state_dict()[key], network.state_dict()[key])
    assert key in stirred(network).model_file().weights

    safetensors.torch.save_file(stirred(dinov2()).state_dict(), folder / "model.safetensors")
    with pytest.raises(MosaicError, match="not the someone/vit that m was trained on"):
        Mosaic.from_file(file, "m")


def test_with_no_network_the_error_names_the_way_out(monkeypatch):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.delenv(pretrained.FOLDER_VARIABLE, raising=False)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    monkeypatch.setitem(pretrained.REVISIONS, "someone/vit", "0" * 40)
    with pytest.raises(MosaicError, match=r"cannot download someone/vit .* MOSAIC_VIT_DIR"):
        pretrained.hub_weights("someone/vit")


VITDET = {
    "vit": "tiny-windowed",
    "vit_input": "visible",
    "detail": False,
    "rpn_convs": 2,
    "roi_convs": (16,) * 4,
    "box_classes": ("car", "forklift", "People"),
}


def vitdet_checkpoint():
    """detectron2's names, at width 32 for 768, 16 for 256 and 32 for 1024."""
    shapes = {"backbone.net.pos_embed": (1, 197, 32)}

    def layer(name, *shape, bias=None, norm=False):
        shapes[f"{name}.weight"] = shape
        shapes.update(
            {f"{name}.{part}": (bias or shape[0],) for part in (("norm.weight", "norm.bias") if norm else ("bias",))}
        )

    layer("backbone.net.patch_embed.proj", 32, 3, 16, 16)
    for n in range(8):
        parts = {
            "norm1": (32,),
            "norm2": (32,),
            "attn.qkv": (96, 32),
            "attn.proj": (32, 32),
            "mlp.fc1": (128, 32),
            "mlp.fc2": (32, 128),
        }
        for name, shape in parts.items():
            layer(f"backbone.net.blocks.{n}.{name}", *shape)
        shapes |= {f"backbone.net.blocks.{n}.attn.rel_pos_{axis}": (127 if n % 2 else 5, 16) for axis in "hw"}
    layer("backbone.simfp_2.0", 32, 16, 2, 2, bias=16)
    layer("backbone.simfp_2.1", 16)
    layer("backbone.simfp_2.3", 16, 8, 2, 2, bias=8)
    layer("backbone.simfp_3.0", 32, 16, 2, 2, bias=16)
    for level, index, width in ((2, 4, 8), (3, 1, 16), (4, 0, 32), (5, 1, 32)):
        layer(f"backbone.simfp_{level}.{index}", 16, width, 1, 1, norm=True)
        layer(f"backbone.simfp_{level}.{index + 1}", 16, 16, 3, 3, norm=True)
    for name, rows, side in (
        ("conv.conv0", 16, 3),
        ("conv.conv1", 16, 3),
        ("objectness_logits", 3, 1),
        ("anchor_deltas", 12, 1),
    ):
        layer(f"proposal_generator.rpn_head.{name}", rows, 16, side, side)
    for stage in range(3):
        for conv in range(1, 5):
            layer(f"roi_heads.box_head.{stage}.conv{conv}", 16, 16, 3, 3, norm=True)
        layer(f"roi_heads.box_head.{stage}.fc1", 32, 16 * 49)
        layer(f"roi_heads.box_predictor.{stage}.cls_score", 81, 32)
        layer(f"roi_heads.box_predictor.{stage}.bbox_pred", 4, 32)
    layer("roi_heads.mask_head.predictor", 80, 16, 1, 1)
    rng = np.random.default_rng(0)
    return {key: rng.standard_normal(shape, np.float32) for key, shape in shapes.items()}


def start_from(tmp_path, stored):
    (tmp_path / "vitdet.pkl").write_bytes(pickle.dumps({"model": stored, "__author__": "a test"}, 2))
    return starting_network("tiny", VITDET, str(tmp_path / "vitdet.pkl"))[0]


def test_vitdet_is_imported_whole_with_the_rows_of_matching_classes(tmp_path):
    stored = vitdet_checkpoint()
    ours = arrays(start_from(tmp_path, stored))
    taken = {value.tobytes() for value in ours.values()}
    cut = ("pos_embed", "cls_score", "mask_head")
    assert [
        key for key, value in stored.items() if value.tobytes() not in taken and not any(word in key for word in cut)
    ] == []
    assert np.array_equal(ours["backbone.vit.positions"].reshape(196, 32), stored["backbone.net.pos_embed"][0, 1:])
    assert np.array_equal(
        ours["detector.stages.2.classes.weight"][[0, 2, 3]],
        stored["roi_heads.box_predictor.2.cls_score.weight"][[2, 0, 80]],
    )


def test_vitdet_is_imported_strictly_and_runs_no_code(tmp_path):
    stored = vitdet_checkpoint()
    del stored["roi_heads.box_head.1.fc1.bias"]
    with pytest.raises(MosaicError, match=r"1 missing \(stages.1.fc.bias\)"):
        start_from(tmp_path, stored)
    with pytest.raises(MosaicError, match="it would run"):
        start_from(tmp_path, {"weight": print})
