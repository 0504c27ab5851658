import numpy as np
import pytest

from mosaic_ir.stitching.networks.seam import reconstruct
from tests.stitching.scenes import scene

RGB, HEAT = scene(0, (120, 300))
WHOLE = np.dstack([RGB, 8 * HEAT]).clip(20, 235)
COLUMNS = np.tile(np.arange(300), (120, 1))
LEFT, RIGHT = COLUMNS < 200, COLUMNS >= 100


def test_exposure_changes_evenly_and_only_inside_the_overlap():
    joined = reconstruct(WHOLE, WHOLE + 20, LEFT, RIGHT)
    np.testing.assert_array_equal(joined[:, :100], WHOLE[:, :100])
    np.testing.assert_array_equal(joined[:, 200:], WHOLE[:, 200:] + 20)
    assert np.abs(np.diff((joined - WHOLE).mean(axis=(0, 2)))).max() < 1


def test_something_that_one_view_alone_shows_is_kept_or_dropped_whole():
    visited = WHOLE.copy()
    visited[45:75, 144:156] = 255
    shown = (reconstruct(visited, WHOLE, LEFT, RIGHT) - WHOLE)[48:72, 146:154].mean() / (
        255 - WHOLE[48:72, 146:154]
    ).mean()
    assert not 0.25 < shown < 0.75


@pytest.mark.parametrize("right", [COLUMNS >= 200, COLUMNS >= 199, LEFT, COLUMNS < 50, COLUMNS < 0])
def test_any_overlap_of_equal_views_gives_that_view(right):
    joined = reconstruct(WHOLE * LEFT[..., None], WHOLE * right[..., None], LEFT, right)
    np.testing.assert_allclose(joined, WHOLE * (LEFT | right)[..., None], atol=2)
