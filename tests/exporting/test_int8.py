"""The steps that make an export fast, and that must leave its values as they are."""

import numpy as np
import onnx
import pytest
import torch
from onnx import numpy_helper

from mosaic_ir.exporting.int8 import quantised
from mosaic_ir.exporting.int8_convolutions import rounded
from mosaic_ir.exporting.int8_vit import even_out, quantise_linear_layers
from mosaic_ir.exporting.rewrites import rewrite
from mosaic_ir.exporting.tracing import trace
from mosaic_ir.models.onnx_file import open_session
from mosaic_ir.perception import vit
from tests.perception.networks import FAST, stirred, tiny

NETWORK = """
<ir_version: 10, opset_import: ["": 20]>
network (float[1, 3, H, W] bands) => (float[1, 16, ?, ?] maps, float[1, 16, ?, 8] tokens) {
    [stem] a = Conv<strides = [2, 2], pads = [3, 3, 3, 3]>(bands, stem_weight)
    [relu] b = Relu(a)
    [inner] c = Conv<pads = [1, 1, 1, 1]>(b, inner_weight)
    [skip] d = Add(b, c)
    [last] maps = Conv(d, last_weight)
    [wide] e = MatMul(maps, wide_weight)
    [narrow] tokens = MatMul(e, narrow_weight)
}
"""
SHAPES = {"stem": (16, 3, 7, 7), "inner": (16, 16, 3, 3), "last": (16, 16, 1, 1), "wide": (32, 32), "narrow": (32, 8)}


def test_inner_layers_become_seven_bit_and_keep_their_values():
    rng, model = np.random.default_rng(0), onnx.parser.parse_model(NETWORK)
    for name, shape in SHAPES.items():
        model.graph.initializer.append(
            numpy_helper.from_array(rng.normal(0, 0.1, shape).astype("f4"), f"{name}_weight")
        )
    *views, frame = rng.normal(size=(9, 1, 3, 32, 64)).astype(np.float32)
    wanted = open_session(model).run(None, {"bands": frame})
    small = quantised(model, views, vit_width=32)
    weights = {each.name: numpy_helper.to_array(each) for each in small.graph.initializer if len(each.dims) > 1}
    assert {name.partition("_")[0] for name in weights if weights[name].dtype == np.int8} == {"stem", "inner", "wide"}
    # Without VNNI, two products of a weight and a byte are added in 16 bits.
    assert all(2 * 255 * np.abs(each).max().item() < 2**15 for each in weights.values())
    assert {node.domain for node in small.graph.node} == {""}
    for found, right in zip(open_session(small).run(None, {"bands": frame}), wanted, strict=True):
        assert (found - right).std() < 0.04 * right.std()


def test_a_vit_layer_that_runs_twice_is_stored_once_and_in_eight_bits(monkeypatch, tmp_path):
    class Twice(torch.nn.Sequential):
        def forward(self, x):
            return self[0](x) + self[0](x[:, ::2]).mean()

    monkeypatch.setitem(vit.SHAPES, "tiny", vit.Shape(128, 2, 8, depth=4))
    network = tiny().merged()
    rewrite(network)
    graph = trace(Twice(network.backbone.vit.blocks[0].qkv), {"x": torch.zeros(1, 6, 128)}, ["y"], {})
    quantise_linear_layers(graph, path := tmp_path / "q.onnx", 128)
    assert [each.data_type for each in onnx.load(path).graph.initializer if len(each.dims) == 2] == [
        onnx.TensorProto.INT8
    ]


def test_rounding_keeps_each_kernels_sum_and_each_filters_range():
    weight = np.random.default_rng(0).normal(size=(8, 16, 3, 3)).astype(np.float32)
    step = np.abs(weight).max((1, 2, 3), keepdims=True) / 64
    exact, steps = weight / step, rounded(weight) / step
    np.testing.assert_allclose(steps, steps.round(), atol=1e-4)
    np.testing.assert_allclose(np.abs(steps).max((1, 2, 3)), 64, atol=1e-4)
    assert np.abs(steps - exact).max() < 1 and np.abs((steps - exact).sum((2, 3))).max() <= 0.501


@torch.no_grad()
def test_evening_out_changes_weights_and_no_output():
    network, bands = stirred(tiny()).merged(), torch.randn(1, 4, 64, 64)
    wanted, weight = network(bands)["mask_logits"], network.backbone.vit.blocks[0].qkv.weight.clone()
    even_out(network, [bands.numpy()])
    torch.testing.assert_close(network(bands)["mask_logits"], wanted, atol=1e-3, rtol=0)
    assert not torch.allclose(weight, network.backbone.vit.blocks[0].qkv.weight)


@torch.no_grad()
@pytest.mark.parametrize("form", [{}, FAST])
def test_the_faster_forms_change_no_feature(form):
    network, bands = stirred(tiny(**form), 0.1).merged(), torch.randn(1, 4, 64, 96)
    wanted = network.backbone(bands)
    assert wanted.offsets is None or wanted.offsets.abs().max() > 0.05
    rewrite(network)
    torch.testing.assert_close(network.backbone(bands)[:2], wanted[:2], atol=1e-3, rtol=1e-3)
