import numpy as np
import pytest

from mosaic_ir.models.scaling import scale_thermal, scaled_bands


@pytest.fixture
def scene():
    return np.random.default_rng(0).gamma(2, 20, (120, 160)).clip(0, 255).round().astype(np.float32)


@pytest.mark.parametrize(("gain", "level"), [(37, 7511), (0.1, -12.5), (0.001, 0)])
def test_level_and_gain_do_not_matter(scene, gain, level):
    np.testing.assert_allclose(scale_thermal(np.float32(scene * gain + level)), scale_thermal(scene), atol=1e-4)


def test_dead_pixels_and_gaps_leave_the_rest_alone(scene):
    damaged = scene + 7000
    spots = np.random.default_rng(1).random(scene.shape) < 0.01
    damaged[spots] = np.resize([0, 65535, np.nan, np.inf], spots.sum())
    scaled = scale_thermal(damaged)
    assert np.abs(scaled).max() <= 4
    assert np.abs(scaled - scale_thermal(scene))[~spots].max() < 0.1


@pytest.mark.parametrize("value", [0, 21.5, np.nan])
def test_a_blank_band_is_a_missing_one(value):
    bands = scaled_bands(np.zeros((5, 7, 3), np.uint8), np.full((5, 7), value, np.float32), (64, 96))
    assert bands.shape == (64, 96, 4)
    assert not bands.any()
