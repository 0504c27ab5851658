"""Where the links found so far put the other views, as seen from one of them."""

from __future__ import annotations

from cmath import phase
from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np

from mosaic_ir.geometry import SizeHW
from mosaic_ir.stitching.placing.positions import Expectation, unit_similarity

LEAST_TOLERANCE, TOLERANCE_PER_LINK = 0.2, 0.03  # in half sides
FARTHEST = 1.2  # half sides between the centres of views that overlap well


class Odometry:
    """A link is kept as the similarity z -> factor * z + shift, on complex points in half sides from the centre."""

    def __init__(self, sizes: Sequence[SizeHW]) -> None:
        self._sizes = sizes
        self._steps: dict[int, list[tuple[int, complex, complex]]] = defaultdict(list)

    def add(self, a: int, b: int, a_from_b: np.ndarray) -> None:
        factor, shift = unit_similarity(a_from_b, self._sizes[a], self._sizes[b])
        self._steps[a].append((b, factor, shift))
        self._steps[b].append((a, 1 / factor, -shift / factor))

    def overlapping(self, b: int) -> list[tuple[int, Expectation]]:
        """The earlier views that b should overlap and has no link to. Those that would close a loop come first."""
        reached, queue, found = {b}, deque([(b, 1 + 0j, 0j, 0)]), []
        while queue:
            a, factor, shift, links = queue.popleft()
            if links > 1 and a < b and abs(shift) < FARTHEST:
                tolerance = LEAST_TOLERANCE + TOLERANCE_PER_LINK * links
                found.append((links < 3, abs(shift), a, Expectation(-shift / factor, -phase(factor), tolerance)))
            for other, step_factor, step_shift in self._steps[a]:
                if other not in reached:
                    reached.add(other)
                    queue.append((other, factor * step_factor, factor * step_shift + shift, links + 1))
        return [(a, expected) for *_, a, expected in sorted(found)]
