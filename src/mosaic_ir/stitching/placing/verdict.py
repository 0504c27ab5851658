"""Whether two views, laid over each other, show one scene."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mosaic_ir.stitching.placing.direct import Comparison

AGREES = 0.7  # correlation around a cell, in either band


@dataclass(frozen=True)
class Verdict:
    """The limits lie just above what two parts of one street reach when their kerbs are lined up."""

    strength: float  # grows with the cells that hold their place in every direction; a straight edge adds nothing
    share: float  # of the overlap's detail that agrees, in the better band
    unmoved: bool  # the views lie exactly on each other, as a logo or a time stamp would have them
    rivalled: bool = False  # another placement fits about as well
    astray: bool = False  # the views meet, but not where the network put them
    expected: bool | None = None  # whether recorded positions or other links put the views here; None if none say

    @property
    def merit(self) -> float:
        """Of links that hold. A false one over a repeating pattern can be strong, but much of its overlap disagrees."""
        return self.strength * self.share

    @property
    def holds(self) -> bool:
        # Chance has few places to choose from where the views were expected, so less evidence will do there.
        strength, share, both = (7, 0.06, 1.1) if self.expected else (12, 0.1, 3)
        enough = self.strength > strength and self.share > (0.5 if self.unmoved else share)
        enough = enough and self.merit > both
        return enough and not (self.rivalled or self.astray or self.expected is False)

    @property
    def sure(self) -> bool:
        """Whether further proposals can be spared."""
        strength, share = (40, 0.2) if self.expected else (80, 0.3)
        return self.holds and self.strength > strength and self.share > share


def judge(seen: Comparison, unmoved: bool) -> Verdict:
    agrees = seen.correlations > AGREES
    detailed = agrees | (seen.detail > 0.3)
    if unmoved:  # a logo on a blank band must not speak for the other band
        agrees, detailed = (np.atleast_2d(cells.any(axis=0)) for cells in (agrees, detailed))
    share = (agrees.sum(axis=1) / (detailed.sum(axis=1) + 20)).max()  # a handful of cells proves little
    # Noise along a strong edge passes for a little firmness, which a scene of lines would add up.
    firmness = (seen.firmness - 0.05 * np.trace(seen.information, axis1=1, axis2=2)).clip(0, 2)
    return Verdict(float(firmness.sum()), float(share), unmoved)
