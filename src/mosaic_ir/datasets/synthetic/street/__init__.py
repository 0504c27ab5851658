"""A rendered street in both bands, with exact labels. It serves the demo and the tests."""

from __future__ import annotations

from functools import partial

import cv2
import numpy as np

from mosaic_ir.datasets.sample import Boxes, Example
from mosaic_ir.datasets.synthetic.street import figures, scenery
from mosaic_ir.datasets.synthetic.street.canvas import Canvas, Pen
from mosaic_ir.geometry import SizeHW
from mosaic_ir.pair import Pair
from mosaic_ir.thermal import Thermal

BOX_CLASSES = ("person", "bicycle", "car")
MASK_IDS = {"car": 1, "person": 2, "bicycle": 3}  # as in MSRS
BLOCK = 4 / 3  # the width, in heights, that holds one group of figures


def render_street(seed: int, size_hw: SizeHW = (480, 640), night: bool = True) -> Example:
    """A wider picture shows more of the street. The thermal band is in degrees Celsius; boxes hold what is in view."""
    canvas = Canvas(size_hw, np.random.default_rng(seed), night)
    scenery.backdrop(canvas)
    cast, smoke_at = _cast(canvas)
    for owner, (ground, x, kind) in enumerate(cast, start=1):
        facing = -1 if kind == "car" else int(canvas.rng.choice([-1, 1]))  # cars share a lane
        pen = canvas.pen(x, ground, facing, owner)
        _shadow(pen, {"person": 0.45, "bicycle": 0.8, "car": 2.0}[kind])
        draw = {"car": figures.car, "bicycle": figures.bicycle}.get(kind)
        (draw or partial(figures.person, in_black=abs(x - smoke_at) < 0.15))(pen, canvas.rng)
    if night:
        scenery.smoke(canvas, smoke_at)
    kinds = [kind for _, _, kind in cast]
    mask = np.array([0, *(MASK_IDS[kind] for kind in kinds)], np.uint8)[canvas.owner]
    pair = Pair(_photograph(canvas), _thermogram(canvas), name=f"street-{seed}")
    return Example(pair, _boxes(canvas.owner, kinds), mask, saliency=mask > 0)


def _cast(canvas: Canvas) -> tuple[list[tuple[float, float, str]], float]:
    """Each figure's row, column and kind, from far to near; and where two of them walk through smoke."""
    rng, blocks = canvas.rng, max(1, round(canvas.span / BLOCK))
    group = [(0.75, 0.19, "car"), (0.69, 0.52, "person"), (0.91, 0.42, "bicycle"), (0.92, 0.63, "person")]
    group += [(0.84, 0.77, "person"), (0.77, 0.87, "person")]
    cast, width, smoke_at = [], canvas.span / blocks, 0.0
    for block in range(blocks):
        mirrored = rng.random() < 0.5
        for ground, place, kind in group:
            x = (block + abs(mirrored - place) + rng.uniform(-0.012, 0.012)) * width
            cast.append((ground + rng.uniform(-0.08, 0.08) * (ground - scenery.WALLS), x, kind))
        smoke_at = (block + abs(mirrored - 0.83)) * width
    return sorted(cast), smoke_at


def _shadow(pen: Pen, metres: float) -> None:
    canvas, reach = pen.canvas, metres * pen.scale / pen.canvas.height
    under = canvas.blob(pen.x / canvas.height, pen.y / canvas.height, reach, 0.004 + reach / 14)
    canvas.radiance *= 1 - 0.85 * under[..., None]


def _photograph(canvas: Canvas) -> np.ndarray:
    radiance, size_wh = canvas.radiance.clip(0), (canvas.width, canvas.height)
    glare = cv2.resize((radiance - 0.7).clip(0), (max(1, round(120 * canvas.span)), 120), interpolation=cv2.INTER_AREA)
    bloom = 0.22 * cv2.GaussianBlur(glare, (0, 0), 1.3) + 0.4 * cv2.GaussianBlur(glare, (0, 0), 6)
    exposed = 1 - np.exp(-1.25 * (cv2.GaussianBlur(radiance, (3, 3), 0.5) + cv2.resize(bloom, size_wh)))
    noise = canvas.rng.standard_normal((*size_wh[::-1], 1), np.float32)
    return (255 * exposed ** (1 / 1.8) + 1.2 * noise).clip(0, 255).astype(np.uint8)


def _thermogram(canvas: Canvas) -> Thermal:
    noise = canvas.rng.standard_normal(canvas.celsius.shape, np.float32)
    return Thermal(cv2.GaussianBlur(canvas.celsius, (5, 5), 0.7) + 0.06 * noise, "celsius")


def _boxes(owner: np.ndarray, kinds: list[str]) -> Boxes:
    found = [(cv2.boundingRect((owner == index).view(np.uint8)), kind) for index, kind in enumerate(kinds, start=1)]
    seen = [((x, y, x + w, y + h), BOX_CLASSES.index(kind)) for (x, y, w, h), kind in found if w]
    xyxy = np.array([box for box, _ in seen], np.float32).reshape(-1, 4)
    return Boxes(xyxy, np.array([label for _, label in seen], np.int64), np.zeros(len(seen), bool))
