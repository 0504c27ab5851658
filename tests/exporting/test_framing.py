"""The graph's scaling, around a network that only hands its input on."""

import numpy as np
import onnx
import pytest

from mosaic_ir.exporting.framing import framed
from mosaic_ir.inference.backend import Contract
from mosaic_ir.inference.tiling import fitted
from mosaic_ir.models.onnx_file import open_session
from mosaic_ir.models.scaling import scaled_bands

NETWORK = """
<ir_version: 10, opset_import: ["": 20]>
network (float[1, 4, ?, ?] bands) => (float[1, 4, ?, ?] mask_logits) { mask_logits = Identity(bands) }
"""


def bands_in_graph(rgb, thermal, size, square=False):
    model = framed(onnx.parser.parse_model(NETWORK), Contract(size, square, (), tuple("abcd"), False))
    onnx.checker.check_model(model, full_check=True)
    model.graph.output.append(model.graph.value_info[0])
    return open_session(model).run(["net_bands"], {"rgb": rgb, "thermal": thermal})[0][0].transpose(1, 2, 0)


@pytest.mark.parametrize("damage", [0, np.nan, np.inf])
@pytest.mark.parametrize("part", [np.s_[10:60, 10:90], np.s_[:]])
def test_the_graph_scales_frames_as_the_predictor_does(damage, part):
    rng = np.random.default_rng(0)
    rgb, thermal = rng.integers(0, 256, (192, 352, 3), np.uint8), rng.gamma(2, 20, (192, 352)).astype(np.float32)
    thermal[part] += damage
    np.testing.assert_allclose(bands_in_graph(rgb, thermal, 352), scaled_bands(rgb, thermal, (192, 352)), atol=1e-4)


@pytest.mark.parametrize("square", [False, True])
@pytest.mark.parametrize("size_hw", [(130, 47), (7, 900), (480, 640), (512, 640)])
def test_the_graph_resizes_as_the_predictor_does(size_hw, square):
    ramp = np.add.outer(*(np.linspace(20, 110, side, dtype=np.float32) for side in size_hw))
    rgb = np.dstack([ramp, ramp / 2, 255 - ramp]).astype(np.uint8)
    wanted = scaled_bands(rgb, ramp, fitted(size_hw, 320, square))
    np.testing.assert_allclose(bands_in_graph(rgb, ramp, 320, square), wanted, atol=0.06)
