"""Local warps for what one matrix cannot do: parallax, and a lens's distortion."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from mosaic_ir.geometry import SizeHW, pixel_grid, project, resizing
from mosaic_ir.stitching.layout import Placement
from mosaic_ir.stitching.painting.exposure import Correction
from mosaic_ir.stitching.painting.pictures import Pictures
from mosaic_ir.stitching.painting.tiles import cut_tile, draft_size, scaled_size, smooth_field

VIEW_SIDES = 176, 400  # the draft shows half a view's pixels across, within these bounds
MESH_SIDE = 40
STEEPEST = 0.35  # change of shift per pixel; at 1 the picture would fold
WORTHWHILE = 0.03  # gain in correlation; for less, straight lines are left straight


def warp_locally(placements: Sequence[Placement], canvas_hw: SizeHW, pictures: Pictures) -> Iterator[Placement]:
    """Bend each view in turn onto the mosaic of those before it."""
    grid_hw = draft_size(placements, canvas_hw, np.clip(max(placements[0].size_hw) / 2, *VIEW_SIDES))
    mosaic, filled = np.zeros((len(pictures.bands), *grid_hw), np.uint8), np.zeros(grid_hw, np.uint8)
    for number, placement in enumerate(placements):
        draft_hw = scaled_size(placement.size_hw, grid_hw[1] / canvas_hw[1])
        greys = [_grey(band.images[number], band.corrections[number], draft_hw) for band in pictures.bands]
        if number and min(draft_hw) >= 48:
            on_canvas = placement.to_canvas(project(resizing(draft_hw, placement.size_hw), pixel_grid(draft_hw)))
            on_grid = project(resizing(canvas_hw, grid_hw), on_canvas).astype(np.float32)
            shared = cv2.erode(cv2.remap(filled, on_grid, None, cv2.INTER_LINEAR), np.ones((5, 5), np.uint8)) == 255
            targets = [cv2.remap(band, on_grid, None, cv2.INTER_LINEAR) for band in mosaic]
            if shared.any() and (mesh := _mesh(targets, greys, shared)) is not None:
                scale = np.divide(placement.size_hw, draft_hw)[::-1]
                placement = replace(placement, warp=_composed(placement, mesh * scale))
        yield placement
        if number + 1 < len(placements):
            tile = cut_tile(placement, canvas_hw, grid_hw)
            cover = tile.common_cover(band.valid[number] for band in pictures.bands)
            for band, grey in zip(mosaic, greys, strict=True):
                np.copyto(band[tile.window], tile.take(grey), where=cover)
            filled[tile.window][cover] = 255


def _composed(placement: Placement, mesh: np.ndarray) -> np.ndarray:
    """The view's warp so far, and then the mesh."""
    if placement.warp is not None:
        nodes = project(resizing(mesh.shape[:2], placement.size_hw), pixel_grid(mesh.shape[:2]))
        first = placement.shifts(nodes)
        mesh = first + replace(placement, warp=mesh.astype(np.float32)).shifts(nodes + first)
    return mesh.round(2).astype(np.float32)


def _grey(image: np.ndarray, correction: Correction, size_hw: SizeHW) -> np.ndarray:
    mixing = np.r_[correction.gain / len(correction.gain), correction.offset.mean()]
    return cv2.transform(cv2.resize(image, size_hw[::-1], interpolation=cv2.INTER_AREA), mixing[None])


def _mesh(targets: list[np.ndarray], greys: list[np.ndarray], shared: np.ndarray) -> np.ndarray | None:
    """Smooth shifts that lay the view's bands on the targets, or None if they would gain too little."""
    mesh_wh = scaled_size(shared.shape, MESH_SIDE / max(shared.shape))[::-1]

    def agreement(flow: np.ndarray) -> float:
        correlations = [_correlation(target, grey, flow) for target, grey in zip(targets, greys, strict=True)]
        return float(np.max(correlations, axis=0)[shared].mean())

    flows, trusts = [], []
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    finder.setFinestScale(0 if max(shared.shape) > 200 else 1)
    finder.setVariationalRefinementIterations(0)
    for target, grey in zip(targets, greys, strict=True):
        flow = finder.calc(np.where(shared, target, grey), grey, None)  # type: ignore[call-overload]
        trust = shared * ((_correlation(target, grey, flow) - 0.5) / 0.4).clip(0, 1) ** 2
        trusts.append(cv2.resize(trust, mesh_wh, interpolation=cv2.INTER_AREA))
        flows.append(cv2.resize(flow * trust[..., None], mesh_wh, interpolation=cv2.INTER_AREA))
    trust = np.sum(trusts, axis=0)
    wanted = np.sum(flows, axis=0) / (trust[..., None] + 1e-6)
    mesh = np.zeros_like(wanted)
    # Coarse to fine. What disagrees with its surroundings, such as a person who walked on, counts for less.
    for sigma, tolerance in ((4, 10), (3, 4), (2, 3), (1.3, 2)):
        rest = wanted - mesh
        mesh = mesh + smooth_field(rest, trust / (1 + (rest**2).sum(axis=2) / tolerance**2) ** 2, sigma)
    cell = shared.shape[1] / mesh_wh[0]
    while max(np.abs(np.diff(mesh, axis=axis)).max(initial=0) for axis in (0, 1)) > STEEPEST * cell:
        mesh = cv2.GaussianBlur(mesh, (0, 0), 1)
    flow = cv2.resize(mesh, shared.shape[::-1])
    return mesh if agreement(flow) > agreement(0 * flow) + WORTHWHILE else None


def _correlation(target: np.ndarray, grey: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """Local correlation of the target with the view shifted by `flow`. It is low where either is blank."""
    flags = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    pictures = target, cv2.remap(grey, flow, None, flags, borderMode=cv2.BORDER_REPLICATE)
    a, b = (picture - cv2.boxFilter(picture, cv2.CV_32F, (5, 5)) for picture in pictures)
    aa, bb, ab = (cv2.blur(product, (7, 7)) for product in (a * a, b * b, a * b))
    return ab / np.sqrt((aa + 1) * (bb + 1))
