import numpy as np
import pytest

from mosaic_ir import MosaicError, Thermal
from mosaic_ir.measurements import Measurement, find_hotspots, measure_boxes


def test_boxes_are_measured_over_the_pixels_with_data():
    values = np.array([[1, 2, np.nan], [-4, 5, np.nan]])
    boxes = [[-5, -5, 99, 99], [0, 0, 1, 2], [1.2, 1.2, 1.4, 1.4], [2, 0, 3, 2], [7, 7, 9, 9]]
    expected = [Measurement(5, 1, "celsius"), Measurement(1, -1.5, "celsius"), Measurement(5, 5, "celsius"), None, None]
    assert measure_boxes(Thermal(values, "celsius"), boxes) == expected
    assert measure_boxes(Thermal(values), boxes) == [None] * 5


def test_hotspots_are_the_hot_findings():
    values = np.random.default_rng(0).normal(20, 0.2, (120, 160))
    values[80:100, 60:85], values[90:92, 70], values[20:30, 20:30] = 28, 29, 5
    (pipe,) = find_hotspots(Thermal(values, "celsius"), 5)
    assert (pipe.box, pipe.peak_xy, pipe.highest, pipe.area) == ((60, 80, 85, 100), (70, 90), 29, 500)
    assert pipe.surroundings == pytest.approx(20, abs=0.1)


@pytest.mark.parametrize("values", [np.ones((1, 1)), np.full((9, 9), np.nan)])
def test_nothing_to_find(values):
    assert find_hotspots(Thermal(values, "counts"), 1) == []


@pytest.mark.parametrize(("unit", "delta"), [("display", 5), ("celsius", 0), ("celsius", np.nan)])
def test_hotspots_need_measured_values_and_a_rise(unit, delta):
    with pytest.raises(MosaicError):
        find_hotspots(Thermal(np.ones((9, 9)), unit), delta)
