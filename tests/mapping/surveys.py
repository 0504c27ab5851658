"""A generated flight, taken through the steps that `survey` takes."""

import numpy as np

from mosaic_ir.capture import Camera, Position
from mosaic_ir.datasets.synthetic.flight import FOCAL_35MM
from mosaic_ir.formats.bands import read_thermal
from mosaic_ir.formats.metadata import read_capture
from mosaic_ir.geometry import pixel_grid
from mosaic_ir.jobs.survey.site import Sighting, SiteOptions, keep_frame
from mosaic_ir.mapping.frames import FlightFrame
from mosaic_ir.pair import Pair


def keep(out, paths, photo=None):
    pairs = (Pair(photo, read_thermal(path), name=path.stem, capture=read_capture(path)) for path in paths)
    return [keep_frame(out, pair, SiteOptions()) for pair in pairs]


def errors(site, drone, poses):
    """Metres by which points of each placed frame miss their true place, (N, 2)."""
    xy = np.array([[0.5, 0.5], [0.1, 0.1], [0.9, 0.2], [0.2, 0.9]]) * drone.size_hw[::-1]
    true = (poses[int(name[-4:]) - 1].to_ground(xy, drone.size_hw) for name in site.frames)
    return np.vstack(
        [drone.to_metres(site.to_ground(name, xy)) - at for name, at in zip(site.frames, true, strict=True)]
    )


def rms(metres):
    return float(np.sqrt((metres**2).sum(axis=1).mean()))


def pixel_of(place, pose, drone):
    """The pixel nearest to a ground point, or None if the frame does not show it."""
    apart = np.linalg.norm(pose.to_ground(pixel_grid(drone.size_hw), drone.size_hw) - place, axis=-1)
    y, x = np.unravel_index(apart.argmin(), apart.shape)
    return (int(x), int(y)) if 2 < x < apart.shape[1] - 3 and 2 < y < apart.shape[0] - 3 else None


def sighting(index, xy, kind="hot"):
    x, y = xy
    return Sighting(f"DJI_{index + 1:04d}", kind, x, y, (x - 2, y - 2, x + 3, y + 3), 25, 45, 25)


def recorded(poses, drone, camera=None):
    """The frames as their metadata describes them, with no pixels."""
    camera = camera or Camera(focal_px=FOCAL_35MM * np.hypot(*drone.size_hw) / np.hypot(36, 24))
    places = drone.to_degrees([(pose.east, pose.north) for pose in poses])
    return [
        FlightFrame(
            f"DJI_{index + 1:04d}",
            drone.size_hw,
            "celsius",
            pose.seconds,
            Position(*place, None, pose.height, pose.yaw, pose.pitch, pose.roll),
            camera=camera,
        )
        for index, (pose, place) in enumerate(zip(poses, places, strict=True))
    ]
