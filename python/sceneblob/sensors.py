"""The rays of sensors, as an origin and unit directions: scene.cast_rays(*rays)."""

import numpy as np
from numpy.typing import ArrayLike

from . import _inputs
from ._library import Array
from .errors import ArgumentError


def _unit(vectors: Array) -> Array:
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]


def camera_rays(intrinsics: ArrayLike, pose: ArrayLike, width: int,
                height: int) -> tuple[Array, Array]:
    """Through the centres of the pixels, in rows from the top, with directions of shape
    (height, width, 3). As in OpenCV, the camera looks along its +z, with +x right and +y down.
    `intrinsics` is 3 x 3, with (0, 0) at the picture's corner. `pose` is camera to world."""
    to_world = _inputs.matrices(pose, "the pose")
    from_pixels = np.linalg.inv(_inputs.reals(intrinsics, "intrinsics"))
    right, down, ahead = (to_world[:3, :3] @ from_pixels).T
    across = ((np.arange(width) + 0.5)[:, None] * right + ahead).astype(np.float32)
    rows = ((np.arange(height) + 0.5)[:, None, None] * down).astype(np.float32)
    return to_world[:3, 3], _unit(rows + across)


def pinhole_rays(eye: ArrayLike, target: ArrayLike, width: int, height: int, *,
                 fov_degrees: float = 60, up: ArrayLike = (0, 1, 0)) -> tuple[Array, Array]:
    """camera_rays for a camera at `eye` that looks at `target`. The field of view is vertical."""
    ahead = np.subtract(target, eye, dtype=float)
    right = np.cross(ahead, np.asarray(up, float))
    if not right.any():
        raise ArgumentError("the target must differ from the eye, and not lie along `up` from it")
    if not 0 < fov_degrees < 180:
        raise ArgumentError(f"the field of view must lie between 0 and 180, not be {fov_degrees}")
    pose = np.c_[_unit(np.array([right, np.cross(ahead, right), ahead])).T, eye]
    focal = height / 2 / np.tan(np.radians(fov_degrees) / 2)
    return camera_rays([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]], pose, width,
                       height)


def lidar_rays(pose: ArrayLike, elevations_degrees: ArrayLike,
               azimuth_count: int) -> tuple[Array, Array]:
    """One turn about the sensor's +z, from its +x towards +y, with directions of shape
    (beams, azimuth_count, 3). `pose` is a matrix or a position. A sensor that moves during the turn
    has a pose for each azimuth."""
    to_world = _inputs.matrices(pose, "the pose")
    elevations = np.radians(_inputs.reals(elevations_degrees, "elevations")).reshape(-1, 1, 1)
    azimuths = np.arange(azimuth_count)[:, None] * (2 * np.pi / azimuth_count)
    x, y, z = (_unit(to_world[..., :3, axis]) for axis in range(3))
    level = (np.cos(azimuths) * x + np.sin(azimuths) * y).astype(np.float32)
    directions = np.cos(elevations).astype(np.float32) * level
    directions += (np.sin(elevations) * z).astype(np.float32)
    return to_world[..., :3, 3], directions
