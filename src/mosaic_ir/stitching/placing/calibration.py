"""What a few trial links tell about a large set of views: at which size to compare them, and through which lens."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mosaic_ir.stitching.lens import Lens
from mosaic_ir.stitching.placing.evidence import Evidence, coarse_evidence
from mosaic_ir.stitching.placing.link import Linker, Links, refined
from mosaic_ir.stitching.placing.positions import Edge

BARRELS = 0, 0.04, 0.08, 0.12, 0.16, 0.2, 0.24
PLATEAU = 0.99  # of the greatest strength: its peak is flat, so the middle of the lenses that reach this is taken
LENS_GAIN = 1.1  # in the links' strength; for less, the views are left as they are


def calibrate(fine: list[Evidence], trials: Sequence[Edge], linker: Linker) -> tuple[list[Evidence], Links]:
    """The form of the views in which they link best, and the trials that held."""
    views, found = fine, try_links(fine, trials, linker, thorough=False)
    if 2 * len(found) < len(trials):
        coarse = coarse_evidence([one.view for one in fine])
        found, on_coarse = (try_links(each, trials, linker) for each in (fine, coarse))
        if len(on_coarse) > len(found):
            views, found = coarse, on_coarse
    lens, found = _fit_lens(views, found)
    return [one.straightened(lens) for one in views] if lens else views, found


def try_links(views: Sequence[Evidence], edges: Sequence[Edge], linker: Linker, thorough: bool = True) -> Links:
    found = {(a, b): linker.link(views[a], views[b], thorough) for a, b in edges}
    return {edge: link for edge, link in found.items() if link and link.verdict.holds}


def _fit_lens(views: Sequence[Evidence], links: Links) -> tuple[Lens | None, Links]:
    """The one lens under which these links are strongest, and the links under it, if that is clearly better."""
    if len(links) < 3 or len({one.view.size_hw for one in views}) > 1:
        return None, links
    fits, strengths = [links], []
    for lens in map(Lens, BARRELS):
        again = {
            (a, b): refined(views[a].straightened(lens), views[b].straightened(lens), link.a_from_b)
            for (a, b), link in fits[-1].items()
        }
        fits.append({edge: link for edge, link in again.items() if link})
        strengths.append(sum(link.verdict.strength for link in fits[-1].values()))
        if strengths[-1] < PLATEAU * max(strengths):
            break
    if max(strengths) > LENS_GAIN * strengths[0]:
        plateau = np.flatnonzero(np.array(strengths) >= PLATEAU * max(strengths))
        return Lens(float(np.take(BARRELS, plateau).mean())), fits[1 + round(plateau.mean())]
    return None, links
