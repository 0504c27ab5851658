import numpy as np
import pytest

from mosaic_ir.datasets.sample import Example, Sample
from mosaic_ir.datasets.synthetic.views import Scenes, cut_views
from mosaic_ir.datasets.synthetic.weather import THERMAL, VISIBLE, under
from mosaic_ir.metrics.stitching import overlap_likeness
from mosaic_ir.pair import Pair
from tests.stitching.scenes import picture, scene

RGB, HEAT = picture(scene(0)[0]), picture(10 * scene(0)[1])


@pytest.mark.parametrize("seed", range(12))
def test_the_stated_homography_lays_one_view_on_the_other(seed):
    views = cut_views([RGB, HEAT[::2, ::2]], (192, 256), np.random.default_rng(seed))
    assert views.a.shape == views.b.shape == (192, 256, 4)
    assert overlap_likeness(views.a, views.b, views.a_from_b)[0] > 38


@pytest.mark.parametrize("visible", VISIBLE)
@pytest.mark.parametrize("thermal", THERMAL)
def test_weather_keeps_the_geometry_and_the_range(visible, thermal):
    clean = cut_views([RGB, HEAT], (48, 64), rng := np.random.default_rng(1))
    views = under(clean, visible, thermal, rng)
    assert views.a_from_b is clean.a_from_b and views.a.shape == clean.a.shape
    assert views.a.min() >= 0 and views.a.max() <= 255
    if visible == "blind":
        assert abs(np.corrcoef(views.a[..., 0].ravel(), clean.a[..., 0].ravel())[0, 1]) < 0.1


def test_a_frame_borrows_the_band_that_it_lacks():
    seen = Sample("seen", frozenset({"rgb"}), lambda: Example(Pair(RGB)))
    felt = Sample("felt", frozenset({"thermal"}), lambda: Example(Pair(thermal=HEAT)))
    assert not Scenes([seen], 280)
    assert [band.shape for band in Scenes([seen, felt], 280).draw(np.random.default_rng(0))] == [
        (160, 280, 3),
        (160, 280),
    ]
