"""Whether two views, laid over each other, show one scene."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mosaic_ir.stitching.placing.direct import Comparison

AGREES = 0.7  # correlation around a cell, in either band


@dataclass(frozen=True)
class Verdict:
    """Two parts of one street, lined up along their kerbs, reach a strength of about 25 and a share of 0.15."""

    strength: float  # grows with the cells that hold their place in every direction; a straight edge adds nothing
    share: float  # of the overlap's detail that agrees
    unmoved: bool  # the views lie exactly on each other, as a logo or a time stamp would have them

    @property
    def holds(self) -> bool:
        return self.strength > 30 and self.share > (0.5 if self.unmoved else 0.12)

    @property
    def sure(self) -> bool:
        """Whether further proposals can be spared."""
        return self.holds and self.strength > 100 and self.share > 0.3


def judge(seen: Comparison, unmoved: bool) -> Verdict:
    agrees = seen.likeness.max(axis=0) > AGREES
    detailed = agrees | (seen.detail.max(axis=0) > 0.3)
    firmness = np.linalg.eigvalsh(seen.information)[:, 0].clip(0, 2)
    return Verdict(float(firmness.sum()), float(agrees.sum() / max(1, detailed.sum())), unmoved)
