from dataclasses import replace

import pytest

from mosaic_ir.datasets.synthetic.flight import Drone, Pose, strips
from mosaic_ir.mapping.flights import split_flights
from tests.mapping.surveys import recorded

SITE = strips(4, 8)


def split(poses, timed=False):
    poses = poses if timed else [replace(pose, seconds=2 * index) for index, pose in enumerate(poses)]
    flights, left_out = split_flights(recorded(poses, Drone()))
    return [len(flight) for flight in flights], {int(name[-4:]) - 1: reason for name, reason in left_out.items()}


def moved(poses, east=0, seconds=0):
    return [replace(pose, east=pose.east + east, seconds=pose.seconds + seconds) for pose in poses]


def test_take_off_and_transit_are_named():
    climb = [Pose(-90, -40, height) for height in (3, 10, 18, 25)]
    way = [Pose(-90 + 13 * step, -40 + 6 * step) for step in range(6)]
    sizes, left_out = split([*climb, *way, *SITE])
    assert sizes == [32]
    assert [left_out[index] for index in range(10)] == ["take-off or landing"] * 4 + ["transit"] * 6


def test_a_slanting_climb_is_take_off():
    climb = [Pose(0, -7 * steps, 30 - 3 * steps) for steps in (5, 4, 3, 2)]
    assert split([*climb, *SITE]) == ([32], dict.fromkeys(range(4), "take-off or landing"))


@pytest.mark.parametrize(
    "poses",
    [
        strips(1, 40),
        [*strips(1, 20), *(Pose(7 * step, 140, yaw=90) for step in range(20))],
        [replace(pose, height=25 + 0.3 * pose.north) for pose in SITE],
        [*SITE, *(Pose(30, -7 * step, yaw=180) for step in range(1, 5))],
        strips(3, 5, step=19, spacing=24),
    ],
    ids=["a pipeline", "with a bend", "up a hill", "one strip is longer", "hardly any overlap"],
)
def test_no_frame_of_the_work_itself_is_left_out(poses):
    assert split(poses) == ([len(poses)], {})


@pytest.mark.parametrize(
    ("east", "seconds", "sizes"),
    [(0, 3600, [32, 32]), (0, 400, [32, 32]), (0, 120, [32, 32]), (900, 400, [32, 32]), (40, 400, [64])],
    ids=["an hour later", "after landing", "after a pause", "another site", "the rest, on a fresh battery"],
)
def test_a_second_flight(east, seconds, sizes):
    assert split([*SITE, *moved(SITE, east, seconds)], timed=True) == (sizes, {})


def test_the_way_between_two_sites_parts_them():
    sizes, left_out = split([*SITE, *(Pose(east, 0) for east in range(50, 290, 15)), *moved(SITE, 300)])
    assert len(sizes) == 2 and min(sizes) >= 32 and max(sizes) <= 34
    assert set(left_out.values()) == {"transit"}


def test_a_wild_fix_is_left_out():
    poses = [*SITE[:16], Pose(4e6, 1e6), *SITE[17:]]
    sizes, left_out = split(poses)
    assert sizes == [31] and list(left_out) == [16]
