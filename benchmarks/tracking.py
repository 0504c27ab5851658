"""IDF1 and CPU time of the tracker beside the `trackers` package's ByteTrack, on the same stored detections.

Each folder is a sequence in MOTChallenge's layout: seqinfo.ini, gt/gt.txt and det/det.txt. `trackers` brings a second
OpenCV, so install it in an environment of its own and run this there with PYTHONPATH=src.
"""

import argparse
import configparser
import time
from collections import Counter
from pathlib import Path

import numpy as np
import supervision
import trackers
from scipy.optimize import linear_sum_assignment

import mosaic_ir
from mosaic_ir.geometry import box_ious


def ours(fps):
    tracker = mosaic_ir.Tracker()

    def step(boxes, scores, seconds):
        tracked = tracker.update(mosaic_ir.Detections(boxes, scores, np.zeros(len(boxes), int), ("person",)), seconds)
        return tracked.boxes, tracked.ids

    return step


def bytetrack(fps):
    tracker = trackers.ByteTrackTracker(frame_rate=fps)

    def step(boxes, scores, seconds):
        tracked = tracker.update(supervision.Detections(boxes, confidence=scores, class_id=np.zeros(len(boxes), int)))
        return tracked.xyxy[tracked.tracker_id >= 0], tracked.tracker_id[tracked.tracker_id >= 0]

    return step


def read(path):
    """Rows of frame, id, left, top, right, bottom, score. In the labels, a score of 0 marks what is no pedestrian."""
    rows = np.loadtxt(path, delimiter=",", usecols=range(7), ndmin=2)
    rows[:, 4:6] += rows[:, 2:4]
    return rows[rows[:, 6] > 0]


def score(folders, make, every):
    matched = boxes_in_all = frames = seconds = 0
    for folder in folders:
        (info := configparser.ConfigParser()).read(folder / "seqinfo.ini")
        fps, truth, found = (
            float(info["Sequence"]["frameRate"]),
            read(folder / "gt/gt.txt"),
            read(folder / "det/det.txt"),
        )
        step, together = make(fps / every), Counter()
        for frame in range(1, int(truth[:, 0].max()) + 1, every):
            labelled, given = truth[truth[:, 0] == frame], found[found[:, 0] == frame]
            began = time.process_time()
            boxes, ids = step(given[:, 2:6], given[:, 6], frame / fps)
            seconds, frames = seconds + time.process_time() - began, frames + 1
            boxes_in_all += len(labelled) + len(ids)
            together.update((labelled[i, 1], ids[j]) for i, j in np.argwhere(box_ious(labelled[:, 2:6], boxes) >= 0.5))
        people, tracks = (np.unique(side, return_inverse=True)[1] for side in zip(*together, strict=True))
        table = np.zeros((people.max() + 1, tracks.max() + 1))
        table[people, tracks] = list(together.values())
        matched += table[linear_sum_assignment(table, maximize=True)].sum()
    return 200 * matched / boxes_in_all, 1000 * seconds / frames


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", nargs="+", type=Path)
    folders = parser.parse_args().sequences
    for every in (1, 5):
        for name, make in (("MOSAIC", ours), ("ByteTrack", bytetrack)):
            idf1, milliseconds = score(folders, make, every)
            print(f"one frame in {every}, {name}: IDF1 {idf1:.1f}, {milliseconds:.2f} ms of CPU a frame")


if __name__ == "__main__":
    main()
