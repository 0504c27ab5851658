"""Everything that carries no label: sky, houses, trees, lamps, the wet road and smoke."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from mosaic_ir.datasets.synthetic.street.canvas import EYE_METRES, HORIZON, Canvas, Paint, Pen
from mosaic_ir.datasets.synthetic.street.figures import pick

WALLS, FAR_KERB, NEAR_KERB = 0.65, 0.70, 0.86  # rows
PLASTERS = [
    (0.42, 0.17, 0.12),
    (0.55, 0.45, 0.32),
    (0.25, 0.33, 0.38),
    (0.5, 0.5, 0.48),
    (0.3, 0.2, 0.17),
    (0.3, 0.36, 0.28),
]
ROOM_LIGHTS = [(1.0, 0.55, 0.18), (1.0, 0.66, 0.3), (1.0, 0.78, 0.5), (0.55, 0.75, 0.9)]
NEONS = [(1.0, 0.1, 0.2), (0.05, 0.75, 0.8), (1.0, 0.45, 0.05), (0.2, 0.85, 0.35), (0.3, 0.4, 1.0)]
LAMP_LIGHT = (1.0, 0.68, 0.36)
IRON = Paint((0.05, 0.055, 0.06), 9.5)


def backdrop(canvas: Canvas) -> None:
    rng = canvas.rng
    lamps = np.arange(rng.uniform(0.1, 0.4), canvas.span + 0.2, 0.68)
    if canvas.night:
        pools = sum(0.3 * canvas.blob(x, 0.5, 0.17, 0.17) + 0.85 * canvas.blob(x, 0.76, 0.24, 0.16) for x in lamps)
        canvas.light[:] = np.array((0.075, 0.1, 0.18)) + np.multiply.outer(pools, np.array(LAMP_LIGHT))
    _sky(canvas)
    x = -rng.uniform(0, 0.2)
    while x < canvas.span:
        x += _house(canvas.pen(x, WALLS), rng) * (WALLS - HORIZON) / EYE_METRES
    _ground(canvas)
    for x in lamps:
        _tree(canvas.pen(x + rng.uniform(0.26, 0.42), WALLS + 0.018), rng)
        _lamp(canvas.pen(x - 0.045, FAR_KERB - 0.008))


def smoke(canvas: Canvas, x: float) -> None:
    """A bank that hides the visible band, and that long-wave infrared passes through."""
    billows = canvas.noise(7, 15, stretch=1.8) + 0.4 * canvas.noise(30, 70, stretch=1.8)
    bank = 5.5 * canvas.blob(x, 0.76, 0.2, 0.15) + 1.1 * canvas.blob(x + 0.1, 0.54, 0.15, 0.17)
    cover = 1 - np.exp(-bank * np.exp(0.42 * billows))[..., None]
    lit = (0.2 * canvas.light + np.array((0.04, 0.048, 0.062))) * (1 + 0.14 * billows[..., None])
    canvas.radiance += cover * (lit - canvas.radiance)


def _sky(canvas: Canvas) -> None:
    rng, low = canvas.rng, (canvas.y / HORIZON).clip(0, 1)[..., None] ** 1.6
    top, bottom = ((0.006, 0.014, 0.06), (0.2, 0.11, 0.2)) if canvas.night else ((0.25, 0.5, 1.2), (1.2, 1.3, 1.4))
    clouds = (canvas.noise(6, 14, 30, stretch=4) - 0.2).clip(0)
    canvas.radiance[:] = (1 - low) * top + low * bottom + clouds[..., None] * np.mean(bottom) * 0.09
    canvas.celsius[:] = 8.2 + 1.2 * low[..., 0] + 0.4 * clouds
    for x in np.arange(-0.05, canvas.span, 0.11):  # a distant skyline
        pen, width, floors = (
            canvas.pen(x + rng.uniform(0, 0.06), HORIZON + 0.01),
            int(rng.integers(4, 8)),
            int(rng.integers(17, 33)),
        )
        pen.box(Paint((0.2, 0.22, 0.3), rng.uniform(9.8, 10.6), grain=0.03), 0, 0, 3.0 * width + 1, 3.4 * floors + 2)
        for column, floor in rng.integers((0, 12), (width, floors), (9, 2)):
            pen.box(Paint(pick(rng, ROOM_LIGHTS), 12, glow=0.35), 1 + column * 3, floor * 3.4, 1.7, 1.3)


def _house(pen: Pen, rng: np.random.Generator) -> float:
    """Returns its width."""
    bays, floors, bay = rng.integers(2, 5), rng.integers(1, 4), rng.uniform(1.7, 2.2)
    width, height = bays * bay + 0.5, 3.7 + floors * 2.35
    wall = Paint(pick(rng, PLASTERS), rng.uniform(11, 13.5), grain=0.09)
    trim = Paint((0.55, 0.53, 0.48), wall.celsius - 1.2)
    pen.box(replace(wall, celsius=17), rng.uniform(0.5, width - 1.2), height, 0.6, rng.uniform(1.0, 1.7))
    if rng.random() < 0.6:
        pen.shape(
            Paint((0.1, 0.1, 0.12), 9.8, grain=0.2),
            [(0, height), (0.8, height + 1.1), (width - 0.8, height + 1.1), (width, height)],
        )
    pen.box(wall, 0, 0, width, height)
    pen.box(IRON, 0, 0, 0.08, height)
    for level in (3.3, height - 0.1):
        pen.box(trim, -0.08, level, width + 0.16, 0.2)
    for floor, column in np.ndindex(floors, bays):
        _window(pen.moved(0.25 + (column + 0.5) * bay, 4.0 + floor * 2.35), rng, trim)
    _shop(pen, rng, width)
    return float(width)


def _window(pen: Pen, rng: np.random.Generator, trim: Paint) -> None:
    lit = Paint(pick(rng, ROOM_LIGHTS), rng.uniform(15, 19), glow=rng.uniform(0.4, 1.6), grain=0.12)
    pane = (
        lit if rng.random() < 0.45 and pen.canvas.night else Paint((0.05, 0.08, 0.12), rng.uniform(9, 10.5), grain=0.2)
    )
    pen.box(trim, -0.58, -0.12, 1.16, 1.6)
    pen.box(pane, -0.48, 0, 0.96, 1.38)
    blind = rng.uniform(0.1, 0.9)
    pen.box(replace(pane, glow=pane.glow * 0.35, celsius=pane.celsius - 1.5), -0.48, 1.38 - blind, 0.96, blind)
    pen.box(IRON, -0.02, 0, 0.04, 1.38)


def _shop(pen: Pen, rng: np.random.Generator, width: float) -> None:
    open_late, front = rng.random() < 0.75, width - 2.2
    inside = Paint(pick(rng, ROOM_LIGHTS), 16.5, glow=1.1, grain=0.1) if open_late else Paint((0.1, 0.12, 0.14), 9.5)
    pen.box(IRON, 0.35, 0.3, front + 0.2, 2.85)
    pen.box(inside, 0.45, 0.5, front, 1.85)
    for x in np.arange(0.55, front + 0.1, 0.42):  # goods on shelves
        goods = Paint(pick(rng, PLASTERS), inside.celsius - 1.5, glow=inside.glow * 0.4)
        pen.box(goods, x, rng.choice([0.5, 1.2]), rng.uniform(0.15, 0.35), rng.uniform(0.2, 0.5))
    for x in np.linspace(0.45, 0.45 + front, int(front / 1.3) + 2)[1:-1]:
        pen.box(IRON, x, 0.5, 0.06, 1.85)
    pen.box(IRON, 0.45, 1.15, front, 0.04)
    neon, x = Paint(pick(rng, NEONS), 19 if open_late else 11, glow=3.0 * open_late), 0.45 + front * 0.2
    while x < 0.2 + front * 0.8:  # lettering, too far off to read
        pen.line(
            neon,
            rng.permutation([(0, 0), (0, 0.36), (0.2, 0.36), (0.2, 0), (0.1, 0.18)])[:3] + np.array([x, 2.56]),
            0.025,
        )
        x += 0.34
    pen.box(Paint(pick(rng, PLASTERS), 13, rounding=0.15), width - 1.35, 0, 0.95, 2.2)
    pen.box(inside, width - 1.35, 2.3, 0.95, 0.35)


def _ground(canvas: Canvas) -> None:
    first = round(WALLS * canvas.height)
    if first == canvas.height:  # a picture of one row
        return
    y = canvas.y[first:]
    depth, across = 1 / (y - HORIZON), (canvas.x - canvas.span / 2) * EYE_METRES / (y - HORIZON)
    road = (y > FAR_KERB) & (y < NEAR_KERB)
    course = np.floor(depth * 5)
    slab = across / 0.7 + course / 2
    joints = ((depth * 5 % 1 < 0.12) | (slab % 1 < 0.04)) * (y > NEAR_KERB)
    tone = np.sin(np.floor(slab) * 12.9 + course * 78.2)  # each slab has its own
    patches = canvas.noise(18, 45, stretch=5)[first:]
    kerbs = (abs(y - FAR_KERB) < 0.003) | (abs(y - NEAR_KERB) < 0.006)
    dashes = (abs(y - 0.775) < 0.0028) & (across % 3.5 < 1.9)
    albedo = np.where(road, 0.1 + 0.01 * patches, 0.19 + 0.025 * tone - 0.09 * joints) + 0.14 * kerbs + 0.5 * dashes
    albedo *= 1 + 0.1 * canvas.noise(150, 300)[first:]
    canvas.celsius[first:] = np.where(road, 12, 11 + 0.3 * tone - 0.7 * joints) + 0.3 * patches - 1.5 * (kerbs | dashes)
    # Wet ground mirrors the houses, drawn out downwards and broken by ripples.
    ripples = canvas.noise(120, 260, stretch=9)[first:]
    columns, rows = (
        (canvas.x + 0.005 * ripples) * canvas.height,
        (WALLS - 0.75 * (y - WALLS) + 0.004 * ripples) * canvas.height,
    )
    mirror = cv2.remap(canvas.radiance[:first], columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    mirror = cv2.GaussianBlur(mirror, (0, 0), 0.002 * canvas.height, sigmaY=0.012 * canvas.height)
    wetness = np.where(road, 0.26, 0.1) * (1 + 0.35 * patches).clip(0)
    canvas.radiance[first:] = albedo[..., None] * canvas.light[first:] + wetness[..., None] * mirror


def _tree(pen: Pen, rng: np.random.Generator) -> None:
    bark, top = Paint((0.1, 0.07, 0.05), 14.5, grain=0.25, rounding=0.05), rng.uniform(4.2, 5.2)
    pen.line(bark, [(0, 0), (0.03, 1.5), (-0.04, top)], [0.15, 0.1, 0.05])
    for side in (-1, 1):
        pen.line(bark, [(0, 2.2 + 0.2 * side), (0.5 * side, 3.0), (0.8 * side, top)], [0.06, 0.05, 0.02])
    for x, y in sorted(rng.uniform(-1, 1, (22, 2)).tolist(), key=lambda place: -place[1]):
        angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
        clump = np.stack([np.cos(angles), 0.8 * np.sin(angles)], axis=1) * rng.uniform(0.4, 0.75, (48, 1))
        green = rng.uniform(0.7, 1.4)
        leaves = Paint((0.09 * green, 0.19 * green, 0.06), rng.uniform(11.5, 13), grain=0.3, rounding=0.15)
        pen.moved(1.25 * x * np.sqrt(1 - 0.6 * y * y), top + 1.2 * y).shape(leaves, clump)


def _lamp(pen: Pen) -> None:
    pen.line(
        IRON,
        [(0, 0), (0, 0.9), (0, 1.0), (0, 4.6), (0.15, 4.95), (0.45, 5.1), (0.9, 5.1)],
        [0.08, 0.07, 0.045, 0.035, 0.03, 0.03, 0.04],
    )
    pen.oval(Paint((1, 0.8, 0.52), 31, glow=45), 0.72, 5.02, 0.2, tall=0.35)
