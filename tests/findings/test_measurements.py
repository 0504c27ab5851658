import numpy as np
import pytest

from mosaic_ir import MosaicError, Thermal
from mosaic_ir.findings.measurements import Measurement, find_hotspots, measure_boxes


def test_boxes_are_measured_over_the_pixels_with_data():
    values = np.array([[1, 2, np.nan], [-4, 5, np.nan]])
    boxes = [[-5, -5, 99, 99], [0, 0, 1, 2], [1.2, 1.2, 1.4, 1.4], [2, 0, 3, 2], [7, 7, 9, 9]]
    expected = [Measurement(5, 1, "celsius"), Measurement(1, -1.5, "celsius"), Measurement(5, 5, "celsius"), None, None]
    assert measure_boxes(Thermal(values, "celsius"), boxes) == expected
    assert measure_boxes(Thermal(values), boxes) == [None] * 5


def test_hotspots_stand_out_from_their_own_surroundings():
    values = np.random.default_rng(0).normal(20, 0.2, (120, 160))
    values[:50] -= 50  # a cold sky: the horizon is no hot spot, and a bird at -15 degrees is one
    values[10:13, 10:14], values[80:100, 60:85], values[90, 70] = -15, 28, 41
    values[70, 20], values[70, 30], values[60:110, 120:] = 900, -900, np.nan  # faulty pixels, and a gap
    pipe, bird = find_hotspots(Thermal(values, "celsius"), 5)
    assert (pipe.box, pipe.peak_xy, pipe.highest, pipe.area) == ((60, 80, 85, 100), (70, 90), 41, 500)
    assert (bird.box, bird.mean) == ((10, 10, 14, 13), -15)
    assert (pipe.surroundings, bird.surroundings) == pytest.approx((20, -30), abs=0.3)


@pytest.mark.parametrize("values", [np.ones((1, 1)), np.full((9, 9), np.nan)])
def test_nothing_to_find(values):
    assert find_hotspots(Thermal(values, "counts"), 1) == []


@pytest.mark.parametrize(("unit", "delta"), [("display", 5), ("celsius", 0), ("celsius", np.nan)])
def test_hotspots_need_measured_values_and_a_rise(unit, delta):
    with pytest.raises(MosaicError):
        find_hotspots(Thermal(np.ones((9, 9)), unit), delta)
