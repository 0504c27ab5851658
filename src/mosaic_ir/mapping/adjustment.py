"""A bundle adjustment: the poses that best agree with the tie points, the recorded positions and any control points.

Each frame has its own patch of flat ground, with a height and a slope, so gentle terrain does not bend the map.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial.transform import Rotation

from mosaic_ir.mapping.camera import HEIGHT_ERROR, RECEIVER_NOISE, TILT_ERROR, YAW_ERROR, Lens, View, as_rows
from mosaic_ir.mapping.matching import TIES, Link

# A pose is eight corrections to a recorded view. The flight has one more pose: the error that all frames share.
SHIFT, HEIGHT, TURN, TILT, SLOPE = slice(0, 2), 2, 3, slice(4, 6), slice(6, 8)
_POSE, _LENS = 8, 2
_OWN_ERRORS = (0, 0, 0.03, 0.035, 0.005, 0.005, 0.03, 0.03)  # of one frame against its flight; a gimbal is steady
_TIE_ERROR = 1.5  # pixels
_CONTROL_ERROR = 0.03  # metres, on top of that
_DISTORTION_ERRORS = (0.05, 0.05)
_STEP = 1e-6


@dataclass(frozen=True, eq=False)
class Marks:
    """Sightings of control points."""

    frames: np.ndarray  # (N,)
    xy: np.ndarray  # (N, 2)
    ground: np.ndarray  # (N, 2)


class Adjustment:
    def __init__(self, recorded: Sequence[View]) -> None:
        self.recorded = recorded
        self._unknowns = np.zeros(_POSE * (len(recorded) + 1) + _LENS)
        self.poses = self._unknowns[: -_POSE - _LENS].reshape(-1, _POSE)
        self.shared, self._distortion = self._unknowns[-_POSE - _LENS : -_LENS], self._unknowns[-_LENS:]
        self._nadirs = np.array([view.nadir for view in recorded])
        self._heights = np.array([view.height for view in recorded])
        self._attitudes = np.array([view.ground_from_ray for view in recorded])
        self._own_errors = np.tile(_OWN_ERRORS, (len(recorded), 1))
        # Even an RTK position is off by the distance flown between the fix and the exposure.
        self._own_errors[:, SHIFT] = [[np.clip(view.bias, 0.2, RECEIVER_NOISE)] for view in recorded]
        # A tilt that all frames share can be told from a sloping site only as far as their headings differ.
        headings = self._attitudes[:, :2, 0] @ [1, 1j]
        tilt = 1e-5 + TILT_ERROR * max(0, 0.8 - abs(headings.mean()))
        self._shared_errors = np.array([1e-3, 1e-3, HEIGHT_ERROR, YAW_ERROR, tilt, tilt, 0.02, 0.02])

    @property
    def lens(self) -> Lens:
        return replace(self.recorded[0].lens, distortion=tuple(self._distortion.tolist()))

    def views(self) -> list[View]:
        nadirs, heights, homographies = self._geometry(self.poses)
        return [
            replace(view, lens=self.lens, nadir=(east, north), height=height, ground_from_ray=as_rows(homography))
            for view, (east, north), height, homography in zip(
                self.recorded, nadirs.tolist(), heights.tolist(), homographies, strict=True
            )
        ]

    def release_bias(self, shift: np.ndarray) -> None:
        """Let control points move the whole flight, starting with this shift."""
        self._shared_errors[SHIFT] = 10.0
        self.poses[:, SHIFT] += shift
        self.shared[SHIFT] += shift

    def solve(self, links: Sequence[Link], tolerances: Sequence[float], marks: Marks | None = None) -> None:
        """One Gauss-Newton step for each tolerance: the misfit, in pixels, beyond which a point counts less."""
        for tolerance in tolerances:
            terms = [self._recorded_term()]
            terms += [self._tie_term(links[start : start + 2000], tolerance) for start in range(0, len(links), 2000)]
            terms += [self._control_term(marks, tolerance)] if marks else []
            normal, gradient = (sum(parts[1:], parts[0]) for parts in zip(*terms, strict=True))
            factors = splu(normal.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
            step = factors.solve(gradient)
            largest = np.abs(step[:-_LENS].reshape(-1, _POSE)[:, HEIGHT:]).max()
            self._unknowns -= step * min(1, 0.3 / max(largest, 1e-9))

    def misfits(self, links: Sequence[Link]) -> np.ndarray:
        """The median distance of each link's tie points, in pixels."""
        if not links:
            return np.zeros(0)
        frames, xy = np.array([link.frames for link in links]), np.array([link.xy for link in links])
        return np.median(np.linalg.norm(self._tie_gaps(frames, xy)(), axis=-1), axis=1)

    def _geometry(self, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        turns = Rotation.from_rotvec(np.outer(poses[:, TURN], [0, 0, 1])).as_matrix()
        tilts = Rotation.from_rotvec(np.pad(poses[:, TILT], ((0, 0), (0, 1)))).as_matrix()
        homographies = turns @ self._attitudes @ tilts
        homographies[:, 2] += np.einsum("ni,nij->nj", poses[:, SLOPE], homographies[:, :2])
        return self._nadirs + poses[:, SHIFT], self._heights * np.exp(poses[:, HEIGHT]), homographies

    def _site_from_rays(self) -> np.ndarray:
        """(9, N, 3, 3): each frame's homography to metres from the first nadir, then with each unknown nudged."""
        stack = []
        for nudge in np.vstack([np.zeros(_POSE), _STEP * np.eye(_POSE)]):
            nadirs, heights, homographies = self._geometry(self.poses + nudge)
            homographies[:, :2] *= heights[:, None, None]
            homographies[:, :2] += (nadirs - self._nadirs[0])[:, :, None] * homographies[:, 2:]
            stack.append(homographies)
        return np.array(stack)

    def _rays(self, xy: np.ndarray) -> list[np.ndarray]:
        """Through the lens as it is, then with each distortion term nudged."""
        terms = self._distortion + np.vstack([np.zeros(_LENS), _STEP * np.eye(_LENS)])
        return [replace(self.lens, distortion=tuple(each)).to_rays(xy) for each in terms]

    def _tie_gaps(self, frames: np.ndarray, xy: np.ndarray) -> Callable[..., np.ndarray]:
        """Gaps (L, TIES, 2), with any one unknown nudged. In pixels, since in metres they shrink with the map."""
        homographies = self._site_from_rays()
        from_a, to_b = homographies[:, frames[:, 0]], np.linalg.inv(homographies)[:, frames[:, 1]]
        rays_a, rays_b = self._rays(xy[:, 0]), self._rays(xy[:, 1])

        def gaps(a: int = 0, b: int = 0, lens: int = 0) -> np.ndarray:
            return self.lens.focal_px * (_through(to_b[b] @ from_a[a], rays_a[lens]) - rays_b[lens][..., :2])

        return gaps

    def _tie_term(self, links: Sequence[Link], tolerance: float) -> tuple[sparse.csr_array, np.ndarray]:
        frames, xy = np.array([link.frames for link in links]), np.array([link.xy for link in links])
        frames[::2], xy[::2] = frames[::2, ::-1], xy[::2, ::-1]  # both ways, or later frames would tend to grow
        gaps_with = self._tie_gaps(frames, xy)
        gaps, counts = gaps_with(), {"a": _POSE, "b": _POSE, "lens": _LENS}
        nudged = [gaps_with(**{part: index + 1}) for part, count in counts.items() for index in range(count)]
        jacobian = (np.stack(nudged, axis=-1) - gaps[..., None]) / _STEP
        shares = np.array([[link.count / TIES] for link in links])
        weights = shares * _cauchy(np.linalg.norm(gaps, axis=-1) / tolerance) / max(_TIE_ERROR, tolerance / 2) ** 2
        return self._normal_equations(frames, jacobian, gaps, weights)

    def _control_term(self, marks: Marks, tolerance: float) -> tuple[sparse.csr_array, np.ndarray]:
        homographies, rays = self._site_from_rays()[:, marks.frames], self._rays(marks.xy[:, None])
        ground = _through(homographies[0], rays[0])
        nudged = [_through(each, rays[0]) for each in homographies[1:]]
        nudged += [_through(homographies[0], each) for each in rays[1:]]
        jacobian = (np.stack(nudged, axis=-1) - ground[..., None]) / _STEP
        gaps = ground - (marks.ground - self._nadirs[0])[:, None]
        errors = np.hypot(_TIE_ERROR * self._heights[marks.frames, None] / self.lens.focal_px, _CONTROL_ERROR)
        weights = _cauchy(np.linalg.norm(gaps, axis=-1) / (errors * tolerance)) / errors**2
        return self._normal_equations(marks.frames[:, None], jacobian, gaps, weights)

    def _normal_equations(
        self, frames: np.ndarray, jacobian: np.ndarray, gaps: np.ndarray, weights: np.ndarray
    ) -> tuple[sparse.csr_array, np.ndarray]:
        """Summed over blocks of points (B, N, 2), each of which depends on its frames' poses and on the distortion."""
        blocks, size = len(frames), len(self._unknowns)
        poses = (_POSE * frames[..., None] + np.arange(_POSE)).reshape(blocks, -1)
        columns = np.hstack([poses, np.tile(np.arange(size - _LENS, size), (blocks, 1))])
        weighted = (jacobian * weights[..., None, None]).reshape(blocks, -1, columns.shape[1]).swapaxes(1, 2)
        normal = weighted @ jacobian.reshape(blocks, -1, columns.shape[1])
        places = tuple(index.ravel() for index in np.broadcast_arrays(columns[:, :, None], columns[:, None]))
        gradient = np.bincount(columns.ravel(), (weighted @ gaps.reshape(blocks, -1, 1)).ravel(), size)
        return sparse.csr_array((normal.ravel(), places), (size, size)), gradient

    def _recorded_term(self) -> tuple[sparse.csr_array, np.ndarray]:
        """Each pose stays near the shared one, which stays near the record."""
        count, size = len(self.poses), len(self._unknowns)
        own = np.arange(_POSE * count)
        design = sparse.eye_array(size) - sparse.csr_array(
            (np.ones(len(own)), (own, len(own) + own % _POSE)), (size, size)
        )
        gaps = design @ self._unknowns
        errors = np.r_[self._own_errors.ravel(), self._shared_errors, _DISTORTION_ERRORS]
        weights = _cauchy(gaps / errors / 3) / errors**2
        weighted = design.T @ sparse.diags_array(weights)
        return weighted @ design, weighted @ gaps


def _cauchy(misfit: np.ndarray) -> np.ndarray:
    return 1 / (1 + misfit**2)


def _through(homographies: np.ndarray, rays: np.ndarray) -> np.ndarray:
    mapped = rays @ homographies.swapaxes(-1, -2)
    return mapped[..., :2] / mapped[..., 2:].clip(0.05)
