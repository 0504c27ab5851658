import cv2
import numpy as np
import pytest

from mosaic_ir import MosaicError, Thermal, calibrate, read_pair
from mosaic_ir.alignment.calibrate import MIN_SCORE, find_rig
from mosaic_ir.alignment.edges import Shot
from mosaic_ir.formats.bands import read_bands
from tests.cameras import dji_jpeg, jpeg, make_rig, miss, record, save, save_pair, scene


def shot(rgb, heat):
    return Shot.of(rgb, Thermal(heat))


@pytest.mark.parametrize("seed", range(5))
def test_a_random_rig_is_found_from_one_pair(seed):
    rng = np.random.default_rng(seed)
    true = make_rig(rng.uniform(1, 2.2), rng.uniform(-3, 3), rng.uniform(-15, 15, 2))
    found = find_rig([shot(*record(true, seed))], "pair")
    assert miss(found, true) < 0.004 and found.confidence > MIN_SCORE


def test_the_thermal_view_may_be_the_wider():
    rgb, heat = scene()
    found = find_rig([shot(cv2.resize(rgb[70:190, 60:220], None, fx=3, fy=3), heat)], "pair")
    np.testing.assert_allclose(found.to_thermal([[1, 1], [478, 358]]), [[60, 70], [219, 189]], atol=1)


def test_lens_distortion_is_found():
    true = make_rig(1.2, distortion=-0.12, thermal_hw=(160, 200))
    found = find_rig([shot(*record(true, seed)) for seed in range(2)], "pairs")
    assert found.distortion == pytest.approx(-0.12, abs=0.02) and miss(found, true) < 0.002


def test_dead_pixels_and_gaps_do_not_matter():
    rgb, heat = record(true := make_rig())
    values, luck = heat + np.float32(7000), np.random.default_rng(0).random(heat.shape)
    values[luck < 0.01], values[luck > 0.998], values[:20] = np.nan, 65535, np.nan
    assert miss(find_rig([shot(rgb, values)], "pair"), true) < 0.005


def test_pairs_too_weak_alone_are_enough_together(tmp_path):
    true, files = make_rig(), []
    for seed in range(8):
        rgb, heat = record(true, seed)
        noise = np.random.default_rng(seed).normal(110, 22, heat.shape)
        files.append(save_pair(tmp_path, seed, (rgb, np.uint8((noise + heat / 6).clip(0, 255)))))
    with pytest.raises(MosaicError, match="more pairs"):
        calibrate(files[:1])
    assert miss(calibrate(files), true) < 0.015


@pytest.mark.parametrize("thermal", ["another scene", "blank", "no data", "tiny"])
def test_weak_evidence_is_refused(thermal):
    heat = record(make_rig(), seed=1)[1]
    values = {"another scene": heat, "blank": heat * 0, "no data": heat * np.nan, "tiny": heat[:3, :4]}[thermal]
    with pytest.raises(MosaicError, match="--points"):
        find_rig([shot(scene(0)[0], values)] * 3, "pair")  # a repeated frame adds no evidence


def test_a_repeating_pattern_is_refused():
    rgb, heat = (np.tile(band[:32, :40], (8, 8, 1)[: band.ndim]) for band in scene(0, (64, 80)))
    with pytest.raises(MosaicError, match="cannot align"):
        find_rig([shot(rgb, heat[50:170, 60:220])], "solar farm")


@pytest.mark.parametrize(("focal", "zoom"), [(24, 1.5), (48, 3)])
def test_focal_lengths_guide_the_search_but_may_lie(tmp_path, focal, zoom):
    rgb, heat = record(true := make_rig())
    files = (
        save(tmp_path / "w.jpg", jpeg(rgb, FocalLengthIn35mmFilm=focal)),
        save(tmp_path / "t.jpg", dji_jpeg(heat, 2, FocalLengthIn35mmFilm=40)),
    )
    assert read_bands(*files).zoom == pytest.approx(zoom)
    assert miss(read_pair(*files).rig, true) < 0.005


@pytest.mark.parametrize("files", [[], ("a.jpg", "a.tiff"), [("a.jpg",)]])
def test_calibrate_says_what_it_takes(files):
    with pytest.raises(MosaicError, match="list of"):
        calibrate(files)
