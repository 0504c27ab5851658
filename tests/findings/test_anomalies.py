import cv2
import numpy as np
import pytest

from mosaic_ir import MosaicError, Thermal, find_anomalies
from mosaic_ir.findings.sky import scene_levels

Y, X = np.mgrid[:192, :240]
DELTAS = pytest.mark.parametrize("delta", [None, 3])


def seen(values, delta=None, unit="celsius", blur=0.7, **options):
    return find_anomalies(recorded(values, unit, blur), delta, **options)


def recorded(values, unit="celsius", blur=0.7):
    values = cv2.GaussianBlur(np.float32(values), (0, 0), blur) if blur else values
    return Thermal(values + np.random.default_rng(0).normal(0, 0.08, values.shape), unit)


def even(level=20.0):
    return np.full(Y.shape, level)


def under_a_sky():
    values = even(12) + cv2.GaussianBlur(np.random.default_rng(1).normal(0, 2, Y.shape), (0, 0), 2)
    return np.where(Y < 80, -40 + Y / 10 + 22 * np.exp(-((X - 60) ** 2 + (Y - 35) ** 2 * 4) / 900), values)


@DELTAS
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "window", [np.s_[90, 50:52], np.s_[40:48, 60:70], np.s_[50:110, 80:140], np.s_[-40:, :40], np.s_[25:165, 40:200]]
)
def test_a_thing_of_any_size_is_one_finding(window, sign, delta):
    values = even()
    values[window] += sign * 15
    (found,) = seen(values, delta, blur=0)
    ys, xs = Y[window], X[window]
    assert found.box == (xs.min(), ys.min(), xs.max() + 1, ys.max() + 1)
    assert (found.kind, found.area) == ("hot" if sign > 0 else "cold", xs.size)
    assert (found.delta, found.surroundings) == pytest.approx((sign * 15, 20), abs=0.45)


@pytest.mark.parametrize("seed", range(8))
def test_the_scene_sets_the_threshold_in_any_unit(seed):
    rng = np.random.default_rng(seed)
    values = cv2.GaussianBlur(rng.normal(0, 5, Y.shape), (0, 0), rng.uniform(1, 4))
    x, y = rng.integers(20, 170, 2)
    values[np.hypot(X - x, Y - y) < rng.uniform(2, 25)] = values.max() + np.ptp(values) / 2
    scene = recorded(values).values
    firsts = [find_anomalies(Thermal(scene * gain + level, "counts"))[0] for gain, level in [(1, 0), (64, 19000)]]
    assert firsts[0].box == firsts[1].box
    assert firsts[0].box[0] <= x < firsts[0].box[2]


@DELTAS
def test_findings_are_ranked_and_a_spot_is_measured_against_its_part(delta):
    values = even()
    values[30:150, 30:110], values[80:86, 60:66], values[40:46, 180:186] = 35, 44, 45
    assert [(round(each.mean), round(each.surroundings)) for each in seen(values, delta, blur=0)] == [
        (45, 20),
        (44, 35),
    ]


def test_delta_replaces_the_threshold():
    values = even()
    values[30:36, 30:36], values[80:86, 160:166] = 24, 30
    assert [len(seen(values, delta)) for delta in (None, 3, 5, 11)] == [2, 2, 1, 0]


@DELTAS
@pytest.mark.parametrize("unit", ["celsius", "counts"])
def test_sky_and_clouds_are_no_findings_and_no_surroundings(unit, delta):
    values = under_a_sky()
    values[30:80, 170:176] = 12  # a pole
    assert [each for each in seen(values, delta, unit) if each.y < 80] == []
    values[24:30, 170:176] = 30
    first = seen(values, delta, unit)[0]
    assert (first.y < 30, first.surroundings) == (True, pytest.approx(12, abs=1))


@pytest.mark.parametrize("rise", [8, 22])
def test_a_leak_in_a_winter_wall_is_no_cloud(rise):
    hill = rise * np.exp(-((X - 120) ** 2 + (Y - 100) ** 2) / 600)
    first = seen(hill - 22 + 3 * ((X % 60 < 5) | (Y % 50 < 4)))[0]
    assert (first.kind, first.x, first.y) == ("hot", pytest.approx(120, abs=6), pytest.approx(100, abs=6))
    assert seen(hill / 2 - 28) == []


@DELTAS
def test_the_rim_of_a_sky_that_no_temperature_fits_is_no_finding(delta):
    values = even(-14)
    values[120:126, 150:156] = 0
    beyond = 26 - X - Y / 3
    values = recorded(np.where(beyond > 0, -14 - 60 * beyond, values), blur=0).values
    found = find_anomalies(Thermal(np.where(beyond > 2.6, np.nan, values), "celsius"), delta)
    assert [(each.kind, each.box[0]) for each in found] == [("hot", 150)]


@DELTAS
def test_the_suns_glow_is_no_finding(delta):
    away = np.hypot(X - 120, Y + 4)
    assert seen(-29 + 16 * np.exp(-away / 60) + 9 * np.exp(-(away**2) / 150), delta) == []


def test_the_span_leaves_the_sky_out():
    low, high = scene_levels(recorded(under_a_sky(), blur=0))
    assert 10 < low < high < 14


@DELTAS
@pytest.mark.parametrize("filler", [np.nan, 0, -999, 65535])
def test_a_border_without_data_is_no_finding(filler, delta):
    values = even(-12)
    values[90:96, 100:106] = 8
    values = np.where(abs(Y - 96) + 0.9 * abs(X - 120) > 130, filler, recorded(values).values)
    (found,) = find_anomalies(Thermal(values, "celsius"), delta)
    assert found.surroundings == pytest.approx(-12, abs=0.1)


@DELTAS
def test_dead_pixels_and_lines_are_no_findings_and_no_peaks(delta):
    values = even()
    values[50:70, 50:70] = 30
    values = recorded(values).values
    values[tuple(np.random.default_rng(0).integers(0, 190, (2, 400)))] = -40
    values[60, 60], values[100, 100], values[150], values[:, 200] = 900, 35, 60, 5
    (found,) = find_anomalies(Thermal(values, "celsius"), delta)
    assert found.value == pytest.approx(30, abs=0.4)


@DELTAS
def test_shading_and_slopes_are_no_findings(delta):
    assert seen(20 - 5 * (np.hypot(X - 120, Y - 96) / 150) ** 2, delta) == []
    assert seen(20 + X / 20, delta) == []


@DELTAS
def test_a_step_at_a_seam_is_no_finding(delta):
    views = 1 + ((abs(X - 120) < 40) & (abs(Y - 96) < 40))
    values = even() + 8 * (views == 2)
    assert seen(values, delta, blur=0, views=views) == []
    values[90:96, 110:116] += 6
    assert [round(each.surroundings) for each in seen(values, delta, blur=0, views=views)] == [28]


@DELTAS
@pytest.mark.parametrize("gap", [3, 12])
@pytest.mark.parametrize("apart", [4, -4, 0])
def test_among_modules_the_odd_one_counts(apart, gap, delta):
    modules = (gap <= X % 36) & (gap <= Y % 36) & (X < 216) & (Y < 180)
    found = seen(even() + modules * (10 + apart * ((X // 36 == 2) & (Y // 36 == 3))), delta)
    assert [(each.x // 36, each.y // 36) for each in found] == [(2, 3)] * bool(apart)
    assert all(each.mean - each.surroundings == pytest.approx(apart, abs=0.8) for each in found)


@DELTAS
def test_the_ground_between_rows_is_no_finding(delta):
    assert seen(even() + 12 * ((Y + X // 4) % 50 > 12), delta) == []


def test_many_faults_do_not_hide_each_other():
    values, rng = even(), np.random.default_rng(3)
    for index in range(15):
        x, y = 48 * (index % 5) + rng.integers(4, 34), 64 * (index // 5) + rng.integers(4, 50)
        values[y : y + 5, x : x + 5] += rng.uniform(8, 12)
    assert len(seen(values)) == 15


@pytest.mark.parametrize("wrong", [(np.ones((9, 9)),), (Thermal(even(), "celsius"), "5"), (Thermal(even()),)])
def test_wrong_arguments(wrong):
    with pytest.raises(MosaicError):
        find_anomalies(*wrong)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(30))
def test_any_frame_gives_findings_that_hold_their_own_values(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(0, rng.choice([0, 0.1, 50]), rng.choice([1, 5, 6, 17, 33, 70], 2)).round(rng.integers(3))
    for filler in rng.choice([np.nan, np.inf, -3e38, -40, 0, 25, 65535], 3):
        y, x, height, width = rng.integers(0, [*values.shape, 40, 40])
        values[y : y + height, x : x + width] = filler
    values[rng.random(values.shape) < rng.choice([0, 0, 0.1, 0.97])] = np.nan
    thermal = Thermal(values, rng.choice(["celsius", "counts"]))
    scene_levels(thermal)
    for found in find_anomalies(thermal, [None, 2][seed % 2]):
        left, top, right, bottom = found.box
        assert (left <= found.x < right, top <= found.y < bottom) == (True, True)
        assert (found.delta > 0) == (found.kind == "hot")
        assert found.value == thermal.values[found.y, found.x]
