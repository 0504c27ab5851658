import numpy as np

from mosaic_ir.labelling.selection import choose, uncertainty
from mosaic_ir.results import Detections


def glances(*levels):
    return [np.full(8, level, np.uint8) for level in levels]


def test_frames_that_differ_are_picked_and_copies_never():
    frames = glances(0, 2, 20, 120, 121, 240)
    assert choose(frames, 3) == [0, 3, 5]
    assert choose(frames, 6) == [0, 2, 3, 5]
    assert choose(frames, 6, known=glances(1, 122)) == [2, 5]


def test_of_two_frames_that_are_as_new_the_doubtful_one_is_picked():
    def found(*scores):
        return Detections(np.zeros((len(scores), 4)), np.array(scores), np.zeros(len(scores), int), ("person",))

    doubts = [uncertainty(found(0.99, 0.98, 0.99)), uncertainty(found(0.5)), uncertainty(found())]
    assert choose(glances(0, 190, 200), 1, doubts, known=glances(100)) == [1]
