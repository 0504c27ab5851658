import numpy as np
import pytest

from mosaic_ir.thermal import SteadyLevels, display_levels, to_display
from tests.cameras import scene

HEAT = scene()[1]


def test_display_withstands_dead_pixels_and_leaves_values_alone():
    values = HEAT + np.float32(7500)
    clean = to_display(values)
    values[::31, ::29], values[5::37, 3::23], values[0, :9] = 65535, 0, np.nan
    before, shown = values.copy(), to_display(values)
    assert np.median(np.abs(shown.astype(int) - clean)) <= 4 and not shown[0, :9].any()
    assert np.array_equal(values, before, equal_nan=True)


def test_display_does_not_depend_on_gain_or_level():
    assert np.abs(to_display(HEAT * 0.01 - 30).astype(int) - to_display(HEAT)).max() <= 1


@pytest.mark.parametrize("value", [0, 7000, np.nan, np.inf])
def test_a_blank_frame_is_shown_blank(value):
    assert np.ptp(to_display(np.full((3, 3), value))) == 0


def test_steady_levels_do_not_linger_on_a_blank_first_frame():
    levels = SteadyLevels()
    levels.update(HEAT * 0 + 100)
    assert levels.update(HEAT) == display_levels(HEAT)
