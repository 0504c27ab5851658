import numpy as np
import pytest

from mosaic_ir import Detections, MosaicError, Pair, Tracker
from tests.watching import BrightThings, ground, yard

CLASSES = ("person", "animal")


def found(*boxes, score=0.9, label=0):
    count = len(boxes)
    return Detections(np.reshape(boxes, (-1, 4)).astype(float), np.full(count, score), np.full(count, label), CLASSES)


def person(x, y=100):
    return np.array([x, y, x + 20, y + 50])


def ids_along(frames, tracker=None):
    """The ids given to (time, detections)."""
    tracker = tracker or Tracker()
    return [tracker.update(detections, time).ids.tolist() for time, detections in frames]


@pytest.mark.parametrize("fps", [2, 5, 30])
@pytest.mark.parametrize("seed", range(3))
def test_a_runner_keeps_one_id_at_any_rate_and_with_dropped_frames(fps, seed):
    random = np.random.default_rng(seed)
    times = [index / fps for index in range(4 * fps) if index < 3 or random.random() > 0.3]
    ids = ids_along((time, found(person(150 * time) + random.normal(0, 1, 4))) for time in times)
    assert ids == [[1]] * len(times)


def test_two_who_pass_each_other_keep_their_ids_through_the_occlusion():
    def frame(time):
        near, far = person(100 + 40 * time), person(260 - 40 * time, 96)
        return found(near) if abs(time - 2) < 0.5 else found(near, far)

    assert ids_along((time, frame(time)) for time in np.arange(0, 4, 0.1))[-1] == [1, 2]


@pytest.mark.parametrize("noise", [0, 0.15])
def test_a_queue_keeps_its_ids_over_a_frozen_second(noise):
    random = np.random.default_rng(0)

    def frame(time):
        shown = 2 if 2 < time < 3.2 else time  # afterwards, the second stands where the first was frozen
        return found(*(person(start + 50 * shown) + random.normal(0, noise, 4) for start in (100, 0)))

    assert set(map(tuple, ids_along((time, frame(time)) for time in np.arange(0, 5, 0.04)))) == {(1, 2)}


def test_someone_who_stops_dead_and_later_turns_back_is_one_track():
    ids = ids_along((time, found(person(50 * min(time, 2) - 50 * max(time - 6, 0)))) for time in np.arange(0, 8, 0.1))
    assert ids == [[1]] * 80


def test_the_class_is_the_vote_of_a_life():
    tracker = Tracker()
    labels = [1, 0, 0, 0, 1, 1, 0]
    names = [tracker.update(found(person(i), label=label), i / 10).names[0] for i, label in enumerate(labels)]
    assert names[2:6:2] == ["person", "person"]
    assert [(track.id, track.name) for track in tracker.tracks] == [(1, "person")]


def test_weak_detections_continue_a_track_but_start_none():
    frames = [(0, found(person(0))), *((i / 10, found(person(i), person(300), score=0.3)) for i in range(1, 40))]
    assert ids_along(frames) == [[1]] * 40


def test_a_single_false_box_gets_no_id_and_a_long_absence_a_new_one():
    frames = [found(person(0)), found(person(0), person(300)), found(), found(person(0)), found(person(0))]
    assert ids_along(zip([0, 0.1, 0.2, 5, 5.1], frames, strict=True)) == [[1], [1], [], [], [2]]


def test_a_jerk_of_the_camera_is_told_from_the_boxes_alone():
    crowd = [person(0), person(60, 120), person(120, 80), person(180, 140)]
    frames = ((i / 10, found(*(box + np.tile([55 * (i > 9), 0], 2) for box in crowd))) for i in range(15))
    assert ids_along(frames) == [[1, 2, 3, 4]] * 15


def follow(frames):
    tracker = Tracker()
    for index, frame in enumerate(frames):
        pair = Pair(thermal=frame)
        tracker.update(BrightThings().predict(pair).detections, index / 10, pair)
    return [(track.id, track.moved) for track in tracker.tracks]


def test_under_a_panning_camera_only_the_walker_has_moved():
    pans = np.cumsum(np.random.default_rng(0).uniform(0, 5, 20))
    assert follow(yard(70, 100 + 2 * index, pan=pan) for index, pan in enumerate(pans)) == [(1, False), (2, True)]


def test_a_box_that_hops_about_on_an_unchanging_picture_has_not_moved():
    tracker, pair = Tracker(), Pair(thermal=ground())
    for index in range(40):
        tracker.update(found(person(40 + 12 * (index // 5 % 2), 30)), index / 10, pair)
    assert [(track.id, track.moved) for track in tracker.tracks] == [(1, False)]


def test_someone_who_steps_into_view_and_stands_has_moved():
    assert follow(yard(20, *[90] * (index > 25)) for index in range(40)) == [(1, False), (2, True)]


def test_frames_without_times_and_boxes_without_area():
    tracker = Tracker()
    frames = [found(person(5 * index), [9, 9, 9, 20], [np.nan] * 4) for index in range(3)]
    assert [tracker.update(frame).ids.tolist() for frame in frames] == [[1]] * 3


def test_time_may_not_run_backwards():
    with pytest.raises(MosaicError, match="new Tracker"):
        ids_along([(1, found()), (0, found())])
