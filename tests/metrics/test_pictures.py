import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest

from mosaic_ir.formats.images import read_image
from mosaic_ir.geometry import translation
from mosaic_ir.metrics import fusion, stitching
from mosaic_ir.metrics.brisque import brisque, rectangle_within
from tests.stitching.scenes import picture, texture

PICTURES = [picture(255 * texture(np.random.default_rng(seed), (96, 128))) for seed in range(3)]


def test_values_worked_by_hand():
    ramp = np.tile(np.arange(0, 256, 4, dtype=np.uint8), (64, 1))
    assert fusion.entropy(ramp) == pytest.approx(6)
    assert fusion.spatial_frequency(ramp) == pytest.approx(4 * (63 / 64) ** 0.5)
    assert fusion.average_gradient(ramp) == pytest.approx(4 / 2**0.5 * (64 / 63) ** 2)
    assert fusion.mutual_information(ramp, ramp.T, ramp) == pytest.approx(np.log(64))
    assert fusion.qabf(ramp, ramp, ramp) == pytest.approx(0.9994 * 0.9879 / (1 + np.exp(-4.4)), abs=1e-3)


def test_a_black_border_outside_the_valid_area_counts_for_nothing():
    valid = np.pad(np.ones((96, 128), bool), 30)
    framed, plain = (
        fusion.fusion_scores(*(np.pad(each, 30) for each in PICTURES), valid),
        fusion.fusion_scores(*PICTURES),
    )
    for metric in ("EN", "SF", "AG", "MI"):
        assert framed[metric] == pytest.approx(plain[metric], rel=0.02)
    noisy = [np.where(valid, np.pad(each, 30), 99).astype(np.uint8) for each in PICTURES]
    assert fusion.fusion_scores(*noisy, valid) == framed
    assert rectangle_within(valid) == np.s_[30:126, 30:158]


def test_equal_to_the_published_values_of_vifb():
    folder = Path(os.environ.get("MOSAIC_DATA", ""), "reference/vifb")
    if not folder.is_dir():
        pytest.skip("needs VIFB's pictures below $MOSAIC_DATA")
    for name, published in json.loads((folder / "values.json").read_text()).items():
        stems = (f"{name.split('_')[0]}_VI", f"{name.split('_')[0]}_IR", name)
        scores = fusion.fusion_scores(*(read_image(folder / f"{stem}.jpg") for stem in stems))
        assert {metric: scores[metric] for metric in published} == pytest.approx(published, abs=1e-3)


def test_brisque_prefers_the_sharper_picture():
    pytest.importorskip("brisque")
    sharp = np.dstack([picture(PICTURES[0] + np.random.default_rng(0).normal(0, 3, (96, 128)))] * 3)
    assert brisque(sharp) < brisque(cv2.blur(sharp, (7, 7)))
    assert brisque(0 * sharp) is None


def test_placement_is_judged_inside_the_overlap():
    a, b, truth = PICTURES[0][:, :80], PICTURES[0][:, 48:], translation(48, 0)
    assert stitching.placement_scores(a, b, truth, truth) == pytest.approx(
        {"within 2 px": 1, "within 8 px": 1, "corner error": 0, "PSNR": 100, "SSIM": 1}
    )
    near, lost = (stitching.placement_scores(a, b, translation(x, y), truth) for x, y in ((51, 4), (900, 0)))
    assert (near["within 2 px"], near["within 8 px"], near["corner error"]) == (0, 1, 5) and near["SSIM"] < 0.5
    assert (lost["corner error"], lost["PSNR"], lost["SSIM"]) == (50, 0, 0)
    assert stitching.overlap_likeness(a + 5.0, b, truth)[0] == pytest.approx(20 * np.log10(255 / 5))
