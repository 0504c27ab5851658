import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from mosaic_ir import MosaicError, Pair, Thermal, fuse
from mosaic_ir.fusion import picture
from mosaic_ir.fusion.losses import FusionWeights, fusion_losses
from mosaic_ir.fusion.network import FusionNetwork
from mosaic_ir.fusion.runners import load_runner
from mosaic_ir.metrics.fusion import qabf
from mosaic_ir.models.model_file import read_model, write_model
from tests.stitching.scenes import texture

PERSON = np.s_[40:80, 60:76]


def street(size_hw=(120, 160)):
    """A coloured, textured ground, and a person whom only the thermal band shows."""
    rgb = (texture(np.random.default_rng(0), size_hw)[..., None] * [90, 110, 130]).clip(0, 255).astype(np.uint8)
    heat = np.full(size_hw, 20, np.uint8)
    heat[PERSON] = 150
    return rgb, cv2.GaussianBlur(heat, (0, 0), 1)


@pytest.mark.parametrize("method", ["auto", "network"])
def test_people_stand_out_while_detail_and_colour_stay(method):
    rgb, heat = street()
    before, after = (
        cv2.cvtColor(each, cv2.COLOR_RGB2YCrCb).astype(int) for each in (rgb, fuse(Pair(rgb, heat), method))
    )
    assert after[PERSON][..., 0].mean() - after[40:80, 80:96, 0].mean() > 80
    assert np.corrcoef(before[:, 110:, 0].ravel(), after[:, 110:, 0].ravel())[0, 1] > 0.98
    assert np.abs(before - after)[..., 1:].mean() < 0.5


@pytest.mark.parametrize("size_hw", [(64, 96), (37, 51), (1, 1), (3, 70)])
def test_numpy_and_torch_agree(size_hw):
    bands = np.random.default_rng(1).random((2, *size_hw), np.float32)
    with torch.no_grad():
        expected = FusionNetwork.load("fusion-fast")(*torch.tensor(bands)[:, None, None])[0, 0]
    np.testing.assert_allclose(load_runner("fusion-fast")(*bands), expected, atol=1 / 255)


def test_tiles_leave_no_seam(monkeypatch):
    pair = Pair(*street((130, 330)))
    whole = fuse(pair)
    monkeypatch.setattr(picture, "TILE", 64)
    assert cv2.absdiff(whole, fuse(pair)).max() <= 1


def test_the_unit_of_measured_values_does_not_matter():
    rgb, heat = street()
    celsius, counts = (fuse(Pair(rgb, Thermal(heat * gain + 7, "celsius"))) for gain in (0.125, 32.0))
    assert cv2.absdiff(celsius, counts).max() <= 1


def test_a_video_frame_keeps_the_levels_that_it_was_given():
    rgb, heat = street()
    steady = fuse(Pair(rgb, Thermal(heat, "counts", levels=(0, 255))))
    np.testing.assert_array_equal(steady, fuse(Pair(rgb, heat)))
    assert (steady != fuse(Pair(rgb, Thermal(heat, "counts")))).any()


def test_holes_show_the_other_band_and_leave_no_halo():
    rgb, heat = np.full((64, 96, 3), 60, np.uint8), np.full((64, 96), 140, np.float32)
    whole, valid = fuse(Pair(rgb, Thermal(heat))), np.ones((64, 96), bool)
    heat[:, :20], valid[50:] = np.nan, False
    holed = fuse(Pair(rgb, Thermal(heat)), valid=valid)
    np.testing.assert_array_equal(holed[:50, 20:], whole[:50, 20:])
    assert (holed[:50, :20] == 60).all() and not holed[50:].any()
    np.testing.assert_array_equal(fuse(Pair(rgb, Thermal(heat * np.nan))), rgb)


def test_one_band_shows_as_it_is():
    rgb, heat = street()
    np.testing.assert_array_equal(fuse(Pair(rgb)), rgb)
    np.testing.assert_array_equal(fuse(Pair(thermal=heat)), np.dstack([heat] * 3))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "best"}, "auto or network"),
        ({"levels": (5, 5)}, "lower first"),
        ({"levels": 5}, "two numbers"),
        ({"levels": ("a", "b")}, "two numbers"),
        ({"method": ["auto"]}, "auto or network"),
        ({"model": 3}, "name or file"),
        ({"device": 0}, "such as 'cpu'"),
        ({"valid": np.ones((2, 2))}, "shape"),
        ({"model": "homography"}, "a fusion model is needed"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(MosaicError, match=cause):
        fuse(Pair(*street()), **options)


def test_incomplete_weights_are_refused(tmp_path):
    model = read_model("fusion-fast")
    write_model(tmp_path / "cut.safetensors", replace(model, weights=dict(list(model.weights.items())[1:])))
    with pytest.raises(MosaicError, match="do not fit"):
        fuse(Pair(*street()), model=tmp_path / "cut.safetensors")


def test_the_default_imports_no_torch():
    code = "import sys, numpy, mosaic_ir as m; z = numpy.zeros((8, 8, 3), 'u1'); m.fuse(m.Pair(z, z[..., 0]))"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)


def test_the_edge_loss_is_one_less_qabf():
    rgb, heat = street()
    bands = [np.pad(band, 2) for band in (rgb[..., 1] // 2 + heat // 2, rgb[..., 1], heat)]  # alike at the rim
    tensors = [torch.tensor(band)[None, None] / 255 for band in bands]
    lost = fusion_losses(*tensors, FusionWeights(edges=1))["edges"].item()
    assert 1 - lost == pytest.approx(qabf(bands[1], bands[2], bands[0]), abs=0.04)  # angles wrap differently
