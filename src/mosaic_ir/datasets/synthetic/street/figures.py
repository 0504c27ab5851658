"""People, bicycles and cars, in metres."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mosaic_ir.datasets.synthetic.street.canvas import Colour, Paint, Pen

COATS = [
    (0.5, 0.06, 0.05),
    (0.07, 0.14, 0.35),
    (0.55, 0.36, 0.1),
    (0.1, 0.25, 0.17),
    (0.45, 0.45, 0.47),
    (0.08, 0.08, 0.1),
]
TROUSERS = [(0.04, 0.06, 0.13), (0.03, 0.03, 0.035), (0.2, 0.17, 0.12)]
LACQUERS = [(0.75, 0.76, 0.78), (0.5, 0.03, 0.03), (0.06, 0.18, 0.48), (0.36, 0.39, 0.43)]
RUBBER = Paint((0.015, 0.015, 0.017), 17)
STEEL = Paint((0.55, 0.56, 0.6), 15)


def pick(rng: np.random.Generator, colours: list[Colour]) -> Colour:
    return colours[rng.integers(len(colours))]


def person(pen: Pen, rng: np.random.Generator, in_black: bool = False) -> None:
    """Someone walking. `turn` runs from facing the camera (0) to passing it (1)."""
    pen = pen.moved(0, zoom=rng.uniform(0.92, 1.05))
    turn, stride = rng.uniform(0.1, 1), rng.uniform(0.2, 0.33)
    hips, shoulders, step = 0.09 - 0.06 * turn, 0.2 - 0.09 * turn, stride * turn
    black = (0.02, 0.02, 0.025)
    skin = Paint((0.1, 0.06, 0.05) if in_black else (0.55, 0.33, 0.24), 35, grain=0.15, rounding=0.02)
    coat = Paint(black if in_black else pick(rng, COATS), rng.uniform(24, 28), grain=0.3, rounding=0.04)
    legs = Paint(black if in_black else pick(rng, TROUSERS), rng.uniform(28, 31), grain=0.3, rounding=0.025)

    def arm(side: int) -> None:
        top, swing = side * (shoulders - 0.01), -side * step * 0.7
        elbow, wrist = (
            (top + side * 0.055 * (1 - turn) + swing * 0.5, 1.14),
            (top + side * 0.04 + swing + 0.05 * turn, 0.91),
        )
        pen.oval(skin, wrist[0], wrist[1] - 0.05, 0.037, tall=1.7)
        sleeve = replace(coat, celsius=coat.celsius + 1.5, rounding=0.022)
        pen.line(sleeve, [(top * 0.8, 1.46), (top, 1.37), elbow, wrist], [0.035, 0.06, 0.052, 0.04])

    arm(1)
    for side in (1, -1):
        lift = 0.07 if side < 0 else 0
        knee, ankle = side * (hips + step * 0.5) + 0.05 * turn, side * (hips + step)
        joints = [
            (side * hips, 0.98),
            (side * hips * 0.6 + knee * 0.45, 0.76),
            (knee, 0.51),
            ((knee * 3 + ankle * 2) / 5 - 0.01, 0.35 + lift / 2),
            (ankle, 0.07 + lift),
        ]
        pen.line(legs, joints, [0.1, 0.092, 0.064, 0.066, 0.043])
        toe = ankle + 0.08 + 0.13 * turn
        shoe = [
            (ankle - 0.06, 0.13 + lift),
            (ankle + 0.05, 0.13 + lift),
            (toe, 0.04),
            (toe, -0.01),
            (ankle - 0.08, lift - 0.01),
        ]
        pen.shape(replace(legs, colour=black, celsius=23), shoe, smooth=1)
    lean, hem, waist = 0.03 * turn, rng.uniform(0.72, 0.9), shoulders * 0.5 + 0.075
    pen.line(skin, [(lean, 1.42), (lean * 1.3, 1.58)], 0.05)
    flank = np.array(
        [
            (0.05, 1.51),
            (shoulders + 0.05, 1.45),
            (waist + 0.02, 1.28),
            (waist - 0.01, 1.08),
            (waist + 0.03, hem + 0.04),
            (waist + 0.02, hem),
        ]
    )
    pen.shape(coat, np.concatenate([flank, flank[::-1] * (-1, 1)]) + np.array([lean / 2, 0]), smooth=2)
    if rng.random() < 0.4:  # a rucksack, which is cold
        pen.oval(Paint(black, 19, grain=0.3, rounding=0.03), -waist - 0.03, 1.22, 0.1, tall=2.1)
    arm(-1)
    pen.oval(Paint((0.04, 0.025, 0.02), 29, grain=0.3, rounding=0.02), lean * 1.2, 1.655, 0.095, tall=1.15)
    pen.oval(skin, lean * 1.2 + 0.03 * turn, 1.615, 0.075, tall=1.3)


def bicycle(pen: Pen, rng: np.random.Generator) -> None:
    pen, frame = pen.narrowed(rng.uniform(0.65, 0.8)), Paint(pick(rng, LACQUERS), 19)
    rear, front, crank, seat, head = (-0.53, 0.34), (0.55, 0.34), (-0.1, 0.29), (-0.26, 0.82), (0.37, 0.84)
    for hub in (rear, front):
        for angle in np.arange(7) * np.pi / 7:
            spoke = 0.3 * np.array([np.cos(angle), np.sin(angle)])
            pen.line(STEEL, [hub - spoke, hub + spoke], 0.001)
        pen.ring(replace(RUBBER, celsius=20), *hub, 0.3, 0.345)
        pen.ring(STEEL, *hub, 0.285, 0.303)
    for tube in [(rear, crank), (rear, seat), (crank, seat), (seat, head), (crank, (0.4, 0.74)), (front, head)]:
        pen.line(frame, tube, 0.02)
    pen.line(STEEL, [head, (0.33, 1.0), (0.27, 1.05), (0.12, 1.03)], 0.015)
    pen.line(STEEL, [seat, (-0.29, 0.94)], 0.014)
    pen.line(STEEL, [(-0.3, 0.74), (-0.78, 0.74), rear], 0.01)
    pen.oval(STEEL, *crank, 0.08)
    pen.shape(replace(RUBBER, celsius=24), [(-0.45, 0.92), (-0.45, 1.01), (-0.12, 0.97), (-0.12, 0.94)], smooth=1)
    pen.shape(Paint((0.25, 0.2, 0.14), 16, grain=0.4), [(0.43, 0.75), (0.7, 0.75), (0.75, 0.98), (0.4, 0.98)])


def car(pen: Pen, rng: np.random.Generator) -> None:
    """A saloon or an estate car that has been driven: engine, tyres and exhaust are warm, and the glass is cold."""
    pen = pen.moved(0, zoom=1.08).narrowed(0.8)
    colour, boot = pick(rng, LACQUERS), rng.choice([0.0, 0.6])
    body = Paint(colour, 16.5, grain=0.04, rounding=0.11)
    dark = Paint((colour[0] * 0.25, colour[1] * 0.25, colour[2] * 0.25), 18, grain=0.04)
    glass = Paint((0.03, 0.05, 0.075), 11.5, grain=0.2)
    pen.box(replace(RUBBER, celsius=26, rounding=0.05), -1.9, 0.15, 3.7, 0.3)
    roof = [(1.15, 1.0), (0.4, 1.46), (-0.3, 1.52), (-1.65 + boot, 1.47), (-2.08 + boot, 1.04)]
    nose = [(1.9, 0.2), (2.18, 0.22), (2.22, 0.55), (2.12, 0.8), (1.6, 0.93)]
    pen.shape(body, [*nose, *roof, (-2.13, 1.02), (-2.14, 0.7), (-2.22, 0.55), (-2.15, 0.26), (-1.8, 0.2)], smooth=2)
    pen.shape(replace(body, celsius=22, rounding=0.0), [(1.1, 0.96), (2.05, 0.77), (2.1, 0.55), (1.2, 0.7)], smooth=2)
    pen.box(dark, -0.95, 0.21, 1.9, 0.09)
    pen.line(replace(body, glow=0.12, rounding=0.0), [(-2.0, 0.88), (0, 0.84), (1.6, 0.78)], [0.008, 0.022, 0.006])
    pen.shape(glass, [(0.92, 0.98), (0.33, 1.36), (0.1, 1.4), (-0.22, 1.41), (-0.24, 0.99)])
    pen.shape(
        glass, [(-0.34, 0.99), (-0.32, 1.41), (-1.0, 1.39), (-1.5 + boot * 0.8, 1.35), (-1.82 + boot * 0.7, 1.04)]
    )
    for seam in [
        [(0.92, 0.96), (0.9, 0.3)],
        [(-0.29, 0.98), (-0.24, 0.3)],
        [(-1.25, 1.0), (-1.18, 0.76), (-0.9, 0.55)],
    ]:
        pen.line(dark, seam, 0.006)
    for handle in (-0.15, -1.1):
        pen.box(dark, handle, 0.85, 0.18, 0.03)
    pen.oval(dark, 0.78, 1.03, 0.1, tall=0.65)
    pen.shape(Paint((1, 0.95, 0.8), 30, glow=9), [(1.78, 0.82), (2.12, 0.76), (2.19, 0.62), (1.9, 0.68)], smooth=1)
    pen.shape(Paint((0.9, 0.03, 0.02), 23, glow=5), [(-2.15, 0.92), (-1.8, 0.9), (-1.9, 0.77), (-2.17, 0.74)], smooth=1)
    for axle in (-1.33, 1.36):
        _wheel(pen.moved(axle).narrowed(1 / 0.8), rng)


def _wheel(pen: Pen, rng: np.random.Generator) -> None:
    pen.oval(replace(RUBBER, celsius=27), 0, 0.39, 0.35, tall=0.9)
    pen.oval(Paint((0.035, 0.035, 0.04), 23, rounding=0.04), 0, 0.3, 0.3)
    pen.oval(replace(STEEL, celsius=17), 0, 0.3, 0.2)
    for angle in rng.uniform(0, 1) + np.arange(5) * 2 * np.pi / 5:
        pen.oval(replace(RUBBER, celsius=28), 0.12 * np.cos(angle), 0.3 + 0.12 * np.sin(angle), 0.047)
