"""The log-average miss rate of the Caltech and KAIST pedestrian benchmarks."""

from __future__ import annotations

import numpy as np

from mosaic_ir.metrics.precision_recall import Ranking

FALSE_ALARMS_PER_FRAME = np.logspace(-2, 0, 9).round(4)  # rounded as in the benchmark's script


def log_average_miss_rate(people: Ranking, frames: int) -> float:
    """In percent. Which people count is up to the labels: see `TrueBoxes.ignored`."""
    missed = 1 - np.r_[0, people.hits.cumsum()] / people.objects
    false_alarms = (~people.hits).cumsum() / frames
    rates = missed[np.searchsorted(false_alarms, FALSE_ALARMS_PER_FRAME, side="right")]
    return float(100 * rates.prod() ** (1 / len(rates)))
