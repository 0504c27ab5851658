import numpy as np
import pytest

from mosaic_ir import Detections, MosaicError, Pair, Thermal, Tracker
from mosaic_ir.tracking.events import Rules
from mosaic_ir.tracking.heat import HeatAlarm
from mosaic_ir.tracking.zones import Area, Line, Zones

SQUARE = np.float32([[200, 100], [400, 100], [400, 300], [200, 300]])
UPRIGHT = np.float32([[300, 100], [300, 300]])


def happenings(zones, *waypoints, noise=0.0, seed=0, classes=None):
    """What a person raises whose feet pass these (time, x, y), and who then vanishes."""
    times, xs, ys = np.transpose(waypoints)
    tracker, rules, random, events = Tracker(), Rules(zones, (480, 640), classes), np.random.default_rng(seed), []
    for time in np.arange(0, times[-1] + 3, 0.1):
        feet = np.interp(time, times, xs), np.interp(time, times, ys)
        box = np.tile(feet, 2) + np.array([-10, -50, 10, 0]) + random.normal(0, noise, 4)
        seen = Detections(box[None], np.ones(1), np.zeros(1, int), ("person", "car"))[: int(time <= times[-1])]
        tracker.update(seen, time)
        events += [
            (round(time, 1), event.kind, *event.details.values()) for event in rules.update(tracker.tracks, time)
        ]
    return events


def kinds(*arguments, **options):
    return [event[1] for event in happenings(*arguments, **options)]


ACROSS = (0, 100, 200), (8, 500, 200)  # reaches the square after 2 s, the line after 4, and leaves after 6


def test_without_zones_whatever_moves_is_an_event():
    assert happenings(Zones(), *ACROSS) == [(0.3, "appear")]
    assert kinds(Zones(), *ACROSS, classes=["car"]) == []


def test_what_never_moves_raises_nothing():
    assert kinds(Zones((Area("yard", SQUARE),), (Line("gate", UPRIGHT),)), (0, 300, 200), (30, 300, 200), noise=2) == []


def test_a_zone_with_a_least_stay():
    assert happenings(Zones((Area("yard", SQUARE, stay=1.45),)), *ACROSS) == [
        (3.5, "enter", "yard"),
        (6.2, "leave", "yard", pytest.approx(4.2)),
    ]
    assert kinds(Zones((Area("yard", SQUARE, stay=5),)), *ACROSS) == []
    assert kinds(Zones((Area("yard", SQUARE, classes=("car",)),)), *ACROSS) == []


def test_vanishing_in_a_zone_leaves_it():
    assert kinds(Zones((Area("yard", SQUARE),)), (0, 100, 200), (4, 300, 200)) == ["enter", "leave"]


@pytest.mark.parametrize("ends", [UPRIGHT, UPRIGHT[::-1]])
@pytest.mark.parametrize(("direction", "counted"), [("both", ["right", "left"]), ("left", ["left"])])
def test_a_line_counts_each_way_however_it_was_drawn(ends, direction, counted):
    events = happenings(Zones(lines=(Line("gate", ends, direction=direction),)), *ACROSS, (16, 100, 200))
    assert [event[-1] for event in events] == counted


@pytest.mark.parametrize("seed", range(4))
def test_lingering_on_an_edge_counts_once(seed):
    zones = Zones((Area("yard", SQUARE + 100),), (Line("gate", UPRIGHT),))
    path = (0, 200, 250), (2, 300, 250), (8, 300, 250), (10, 400, 250)
    assert sorted(kinds(zones, *path, noise=1.5, seed=seed)) == ["cross", "enter", "leave"]


def test_going_round_a_lines_end_is_no_crossing():
    assert kinds(Zones(lines=(Line("gate", UPRIGHT),)), (0, 100, 350), (8, 500, 350)) == []


def test_turning_back_within_a_lines_stay_is_no_crossing():
    zones = Zones(lines=(Line("gate", UPRIGHT, stay=2),))
    assert kinds(zones, (0, 200, 200), (3, 330, 200), (6, 200, 200)) == []
    assert happenings(zones, *ACROSS) == [(6.2, "cross", "gate", "right")]


def test_an_ignored_area_hides_those_in_it_unless_they_linger():
    inside = (0, 210, 200), (5, 390, 200)
    assert kinds(Zones(ignore=(Area("road", SQUARE),)), *inside) == []
    assert kinds(Zones(ignore=(Area("road", SQUARE, classes=("car",)),)), *inside) == ["appear"]
    assert happenings(Zones(ignore=(Area("road", SQUARE, stay=3),)), *inside) == [(3.0, "appear")]
    assert happenings(Zones(ignore=(Area("road", SQUARE + np.float32([-150, 0])),)), *ACROSS) == [(3.1, "appear")]


def test_what_someone_did_before_they_were_known_to_move_keeps_its_time_and_order():
    strip = np.float32([[0, 420], [640, 420], [640, 440], [0, 440]])
    zones = Zones((Area("step", strip),), (Line("edge", np.float32([[0, 450], [640, 450]])),))
    tracker, rules, events = Tracker(), Rules(zones, (480, 640)), []
    for time in np.arange(30) / 10:  # the top of a near walker's box stays put until 2 s
        box = np.float32([[100, 200 - 80 * max(time - 2, 0), 200, 478 - 50 * time]])
        tracker.update(Detections(box, np.ones(1), np.zeros(1, int), ("person",)), time)
        events += [(time > 2, event.kind, event.moment.time) for event in rules.update(tracker.tracks, time)]
    assert events == [(True, "cross", 0.6), (True, "enter", 0.9), (True, "leave", 1.7)]


def heated(value, where=np.s_[200:202, 300]):
    values = np.full((480, 640), 20.0)
    values[where] = value
    return Pair(thermal=Thermal(values, "celsius"))


def test_a_temperature_limit_alarms_once_and_ends_well_below_it():
    alarm = HeatAlarm(Area("boiler", SQUARE, stay=1, max_celsius=60), [], heated(20))
    values = [50, 70, 50, 61, 62.5, 59, 61, 59, 50, 50, 50, 50]
    events = [(time, event) for time, value in enumerate(values) for event in alarm.update(heated(value), time)]
    assert [(time, event.kind, event.details["highest"]) for time, event in events] == [
        (4, "hot", 62.5),
        (11, "cool", 50),
    ]


@pytest.mark.parametrize(
    "pair", [heated(300, np.s_[200, 250]), heated(300, np.s_[:50]), heated(300), heated(np.nan, ...)]
)
def test_a_faulty_pixel_and_heat_elsewhere_raise_no_alarm(pair):
    lamp = Area("lamp", np.float32([[290, 190], [310, 190], [310, 210], [290, 210]]))
    assert HeatAlarm(Area("boiler", SQUARE, max_celsius=60), [lamp], pair).update(pair, 0) == []


def test_a_limit_needs_degrees():
    with pytest.raises(MosaicError, match="--unit"):
        HeatAlarm(Area("boiler", SQUARE, max_celsius=60), [], Pair(thermal=np.zeros((9, 9), np.uint16)))
