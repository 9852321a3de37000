"""Hours of sun on a georeferenced terrain, at 47 degrees north on the shortest day:
sun_hours.py terrain.obj hours.png"""

import sys

import numpy as np
import sceneblob as sb


def sun_hours(scene: sb.Scene, east: np.ndarray, north: np.ndarray) -> np.ndarray:
    hour, latitude, tilt = np.radians(np.arange(-177.5, 180, 5)), *np.radians([47, -23.44])
    sun = np.c_[-np.cos(tilt) * np.sin(hour),  # East, north and up, every 20 minutes.
                np.sin(tilt) * np.cos(latitude) - np.cos(tilt) * np.sin(latitude) * np.cos(hour),
                np.sin(tilt) * np.sin(latitude) + np.cos(tilt) * np.cos(latitude) * np.cos(hour)]
    sky = np.dstack(np.broadcast_arrays(east, north[:, None], scene.bounds[1, 2] + 1))
    ground = scene.cast_rays(sky, [0, 0, -1]).position + [0, 0, 0.1]
    return np.sum(~scene.occluded(ground[:, :, None], sun[sun[:, 2] > 0]), axis=-1) / 3


def map_axes(scene: sb.Scene) -> tuple[np.ndarray, np.ndarray]:
    (west, south, _), (east, north, _) = scene.bounds
    return np.arange(west + 2.5, east, 5), np.arange(north - 2.5, south, -5)


if __name__ == "__main__":
    terrain = sb.load(sys.argv[1])
    hours = sun_hours(terrain, *map_axes(terrain))
    sb.save_image(sys.argv[2], ([25, 35, 90] + hours[..., None] * [26, 22, 2]).astype(np.uint8))
