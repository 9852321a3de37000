"""The signed distance grid of an open scan: distance_grid.py scan.obj grid.npy slice.png"""

import sys

import numpy as np
import sceneblob as sb

scene = sb.load(sys.argv[1])
centre, reach = scene.bounds.mean(axis=0), 0.65 * np.ptp(scene.bounds, axis=0).max()
x, y, z = (middle + np.linspace(-reach, reach, 49) for middle in centre)
np.save(sys.argv[2], scene.signed_distance(np.stack(np.meshgrid(x, y, z, indexing="ij"), axis=-1)))

across, down = np.meshgrid(np.linspace(-reach, reach, 240), np.linspace(reach, -reach, 240))
cut = scene.signed_distance(centre + np.dstack([across, down, 0 * down]))[..., None] / reach
bands = np.where(cut < 0, [70, 130, 220], [240, 170, 70]) * (1 - 0.2 * (cut * 12 // 1 % 2))
sb.save_image(sys.argv[3], np.where(abs(cut) < 0.008, 0, bands).astype(np.uint8))
