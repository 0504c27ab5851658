"""A constant-velocity Kalman filter for a box, in seconds. Its noise is in units of the box's own size."""

from __future__ import annotations

import numpy as np

BOX_NOISE = 0.04  # of a detected edge
DRIFT = 0.003  # variance that a place gains in a second, besides what its speed explains
ACCELERATION = 0.02  # the same for the speed
FIRST_SPEED = 2.0  # sizes a second: the doubt about something seen once
GROWTH = 0.3  # the share of a size's trend that is carried forward, since most of it is an occluder's doing


class BoxFilter:
    """The state is (centre x, centre y, width, height) and its rate. All four share one covariance."""

    def __init__(self, box: np.ndarray, time: float) -> None:
        self.state, self.rate, self.time = to_state(box), np.zeros(4), time
        self._covariance = BOX_NOISE**2, 0.0, FIRST_SPEED**2  # of the place, of both, of the rate

    def predicted(self, time: float) -> tuple[np.ndarray, float]:
        """The state at that time, and the standard deviation of a detection around it, in sizes."""
        return self._state_at(time), (self._covariance_at(time)[0] + BOX_NOISE**2) ** 0.5

    def update(self, box: np.ndarray, time: float, score: float) -> None:
        state, (place, both, rate) = self._state_at(time), self._covariance_at(time)
        total = place + (BOX_NOISE / max(score, 0.1)) ** 2
        surprise = to_state(box) - state
        self.state, self.rate, self.time = state + place / total * surprise, self.rate + both / total * surprise, time
        self._covariance = place - place**2 / total, both - place * both / total, rate - both**2 / total

    def warp(self, now_from_before: np.ndarray) -> None:
        """Follow the camera's motion, a similarity."""
        linear, zoom = now_from_before[:2, :2], np.hypot(*now_from_before[:2, 0])
        self.state = np.concatenate([linear @ self.state[:2] + now_from_before[:2, 2], zoom * self.state[2:]])
        self.rate = np.concatenate([linear @ self.rate[:2], zoom * self.rate[2:]])

    def _state_at(self, time: float) -> np.ndarray:
        state = self.state + self.rate * (time - self.time) * (1, 1, GROWTH, GROWTH)
        state[2:] = np.maximum(state[2:], self.state[2:] / 2)
        return state

    def _covariance_at(self, time: float) -> tuple[float, float, float]:
        (place, both, rate), dt = self._covariance, time - self.time
        return (
            place + 2 * dt * both + dt**2 * rate + DRIFT * dt + ACCELERATION * dt**3 / 3,
            both + dt * rate + ACCELERATION * dt**2 / 2,
            rate + ACCELERATION * dt,
        )


def to_state(xyxy: np.ndarray) -> np.ndarray:
    return np.concatenate([(xyxy[..., :2] + xyxy[..., 2:]) / 2, xyxy[..., 2:] - xyxy[..., :2]], axis=-1)


def to_box(state: np.ndarray) -> np.ndarray:
    return np.concatenate([state[..., :2] - state[..., 2:] / 2, state[..., :2] + state[..., 2:] / 2], axis=-1)


def warp_box(dst_from_src: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Through a similarity. The box stays upright, and does not swell as the bounds of its corners would."""
    state = to_state(box)
    centre = dst_from_src[:2, :2] @ state[:2] + dst_from_src[:2, 2]
    return to_box(np.concatenate([centre, np.hypot(*dst_from_src[:2, 0]) * state[2:]]))
